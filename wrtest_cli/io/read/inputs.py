"""Open whatever the caller gave as a table."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, Protocol, TypeIs

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import read_table
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.read.table import Table


class Frame(Protocol):
    """A pandas or polars DataFrame, an array of rows × columns, or their like."""

    @property
    def shape(self) -> tuple[int, ...]: ...


type TableLike = Frame | str | os.PathLike[str] | Sequence[Sequence[object]]  # a path is that of a CSV file
type Tables = TableLike | Sequence[TableLike]
type Named = tuple[str, TableLike]  # the name stands in for a path that the rows lack


def is_path(rows: object) -> TypeIs[str | os.PathLike[str]]:
    return isinstance(rows, str | os.PathLike)


def named(rows: Any, name: str) -> list[Named]:
    """One table, or a list of them. A list of plain lists is one table's rows."""
    several = isinstance(rows, list | tuple) and all(
        is_path(part) or len(getattr(part, "shape", ())) == 2 for part in rows
    )
    parts: list[TableLike] = list(rows) if several else [rows]
    return [
        (os.fspath(part) if is_path(part) else f"{name}{number}" if len(parts) > 1 else name, part)
        for number, part in enumerate(parts, 1)
    ]


@contextmanager
def open_table(table: Named, options: ReadOptions, is_log: bool = False) -> Iterator[Table]:
    name, rows = table
    if not is_path(rows):
        from wrtest_cli.io.read.frames import FrameTable

        yield FrameTable(name, rows)
        return
    with closing(Source(name, options)) as source:
        found = read_table(source, options, is_log)
        if found is None:
            raise InputError(f"{name} is empty. Give a file with a row for each observation.")
        yield found


@contextmanager
def open_tables(tables: Sequence[Named], options: ReadOptions) -> Iterator[list[Table]]:
    with ExitStack() as stack:
        yield [stack.enter_context(open_table(table, options)) for table in tables]


def one_by_one(tables: Sequence[Named], options: ReadOptions) -> Generator[Table]:
    """Logs, each open only while it is being read."""
    for table in tables:
        with open_table(table, options, is_log=True) as opened:
            yield opened
