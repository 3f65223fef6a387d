"""Sort a caller's keyword arguments into the sets of options that check them."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from wrtest_cli.checks import check_count
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.inputs import Named, Rows, named
from wrtest_cli.tables.schema import Schema

_LISTS = {"classes", "names", "columns", "ignore", "categorical", "missing", "keep"}


class Arguments:
    def __init__(self, given: Mapping[str, Any]) -> None:
        """None stands for an argument that was not given."""
        self._left = {
            name: _as_list(value) if name in _LISTS else value for name, value in given.items() if value is not None
        }

    def take(self, name: str, default: Any = None) -> Any:
        return self._left.pop(name, default)

    def take_set[Options](self, kind: type[Options], **settled: Any) -> Options:
        names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        return kind(**{name: self._left.pop(name) for name in names if name in self._left} | settled)

    def take_seed(self) -> int:
        seed: int = self.take("seed", 0)
        check_count("seed", seed, 0, 2**63)
        return seed

    def finish(self) -> None:
        if self._left:
            raise InputError(f"Unknown argument {', '.join(map(repr, self._left))}.")


def _as_list(value: Any) -> list[str]:
    """One name may stand alone, and a label or a code may be a number."""
    return [str(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else [str(value)]


def named_samples(samples: Mapping[Any, Rows] | Rows, default_name: str) -> tuple[list[Named], list[str]]:
    """The tables and, if they came in a mapping, the key of each."""
    tables, keys = [], []
    if isinstance(samples, Mapping):
        for key, rows in samples.items():
            own = named(rows, str(key))
            tables += own
            keys += [str(key)] * len(own)
    else:
        tables = named(samples, default_name)
    if not tables:
        raise InputError("No rows were given.")
    return tables, keys


def with_missing(schema: Schema, reading: ReadOptions) -> Schema:
    return replace(schema, missing=(*schema.missing, *reading.missing))
