"""Sort the keywords that a verb declares into the sets of options that check them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal

from wrtest_cli.checks import check_count
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.chunks import RowOptions
from wrtest_cli.io.read.inputs import Named, Tables, named

type Names = str | int | Iterable[str | int]  # one may stand alone, and a column, label or code may be a number
type Samples = Mapping[Any, Tables] | Tables
type LossName = Literal["hinge", "exp", "logistic", "squared-hinge"]
type Radius = Literal["auto", "bootstrap"] | float | Sequence[float]
type Mode = Literal["rows", "batch", "cusum"]
type Novel = Literal["alarm", "ignore"]
type BadRows = Literal["error", "skip"]
type DecimalMark = Literal[".", ","]

_LISTS = {"classes", "names", "columns", "ignore", "categorical", "missing", "keep"}
_COLUMNS = {"label", "group", "time"}


class Arguments:
    """A verb's own keywords, as its `locals()` holds them; or the command line's options, under the same names."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        """None stands for an argument that was not given."""
        self._given = {name: _as_text(name, value) for name, value in given.items() if value is not None}

    def get(self, name: str, default: Any = None) -> Any:
        return self._given.get(name, default)

    def options[Options](self, kind: type[Options]) -> Options:
        names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        return kind(**{name: self._given[name] for name in names if name in self._given})

    @property
    def seed(self) -> int:
        seed: int = self.get("seed", 0)
        check_count("seed", seed, 0, 2**63)
        return seed

    @property
    def row_options(self) -> RowOptions:
        reading = self.options(ReadOptions)
        keep, time, group = self.get("keep", []), self.get("time"), self.get("group")
        return RowOptions(keep, time, group, reading.missing, reading.skip_bad_rows)


def _as_text(name: str, value: Any) -> Any:
    if name in _COLUMNS:
        return str(value)
    if name not in _LISTS:
        return value
    return [str(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else [str(value)]


def named_samples(samples: Samples, default_name: str) -> tuple[list[Named], list[str]]:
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
