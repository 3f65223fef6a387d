"""The one reader that every command uses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from types import TracebackType
from typing import Self

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.blocks import Block, Selection, parse
from wrtest_cli.io.csv.layout import Layout, find_layout
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import Piece, Source
from wrtest_cli.parallel import imap
from wrtest_cli.tables.cells import fold, shown

_MOST_HEAD_LINES = 2000
_LEAST_ROWS_FOR_A_TOTAL = 5


class Table:
    """An open file whose layout is known. `layout` is None where the file holds nothing at all."""

    def __init__(self, source: Source, options: ReadOptions, live: bool = False, header: Sequence[str] = ()) -> None:
        """`header` is that of the log which this one continues."""
        self.source, self.name, self.options = source, source.name, options
        self.rows = 0
        self._pieces = source.pieces()
        self._head = self._read_head(least_lines=2 if live and source.is_pipe else 10)
        self.layout = find_layout(self.name, self._head.text, options, header)
        self.names = self.layout.names if self.layout else []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.source.close()

    def _read_head(self, least_lines: int) -> Piece:
        """Enough lines to show the layout. A live pipe is not kept waiting once it has shown a row of numbers."""
        head = Piece("", 1, True)
        for piece in self._pieces:
            head = Piece(head.text + piece.text, 1, piece.last)
            lines, last_line = self.source.lines - self.options.skip_rows, head.text.rstrip().rpartition("\n")[2]
            if lines >= _MOST_HEAD_LINES or (lines >= least_lines and any(map(str.isdigit, last_line))):
                break
        return head

    def resume(self, offset: int, lines: int, rows: int, mid_line: bool) -> None:
        """Go on from where an earlier run stopped."""
        self.source.resume(offset, lines, mid_line)
        self._head, self._pieces, self.rows = Piece("", lines + 1, False), self.source.pieces(), rows

    def borrow_names(self, candidates: Sequence[Sequence[str]]) -> None:
        """A file without a header takes the first list of names that is as long as its rows."""
        if self.layout and not self.layout.has_header:
            self.names = next((list(names) for names in candidates if len(names) == len(self.names)), self.names)
            self.layout = replace(self.layout, names=self.names)

    def find(self, wanted: Sequence[str]) -> list[int | None]:
        """Each column's number: by its exact name, or else whatever its letter case, Unicode form and spacing."""
        exact: dict[str, list[int]] = {}
        folded: dict[str, list[int]] = {}
        for number, name in enumerate(self.names):
            exact.setdefault(name, []).append(number)
            folded.setdefault(fold(name), []).append(number)
        claimed = {number for name in wanted for number in exact.get(name, [])}
        found: list[int | None] = []
        for name in wanted:
            numbers = exact.get(name) or [number for number in folded.get(fold(name), []) if number not in claimed]
            if len(numbers) > 1:
                raise InputError(
                    f"{self.name}: columns {numbers[0] + 1} and {numbers[1] + 1} of the header have the duplicate name "
                    f"{shown(name)}. Rename one, or leave both out with --ignore at fit."
                )
            found.append(numbers[0] if numbers else None)
        return found

    def require(self, wanted: Sequence[str], remedy: str) -> list[int]:
        found = self.find(wanted)
        if missing := [name for name, number in zip(wanted, found, strict=True) if number is None]:
            headless = "" if self.layout and self.layout.has_header else " (it has no header)"
            raise InputError(
                f"{self.name} has no column {listed(missing)}. Its columns{headless} are {listed(self.names)}. {remedy}"
            )
        return [number for number in found if number is not None]

    def blocks(self, selection: Selection) -> Iterator[Block]:
        layout = self.layout
        if layout is None:
            return
        for column in set(selection.numbers).intersection(layout.doubtful):
            line, cell = layout.doubtful[column]
            raise InputError(
                f"{self.name}, line {line}, column {shown(self.names[column])}: the point in {shown(cell)} may be a "
                "thousands separator. If so, use --decimal , or save the file without separators; if not, --decimal ."
            )
        pieces = (_from_line(piece, layout) for piece in chain([self._head], self._pieces))
        mapper = map if self.source.is_pipe else imap  # reading ahead would hold back a live pipe's rows
        totals = np.zeros(len(selection.numbers)) if self.rows == 0 else None
        for block in mapper(lambda piece: parse(self.name, piece, layout, selection), pieces):
            if not len(block):
                continue
            if totals is not None:
                totals += np.ones(len(block)) @ np.clip(np.nan_to_num(block.numbers, copy=True), -1e150, 1e150)
                if (
                    block.piece.last
                    and self.rows + len(block) > _LEAST_ROWS_FOR_A_TOTAL
                    and _is_total(block.numbers, totals)
                ):
                    block.numbers[-1] = np.nan
            self.rows += len(block)
            yield replace(block, first_row=self.rows - len(block) + 1)


def open_table(name: str, options: ReadOptions) -> Table:
    source = Source(name, options)
    try:
        table = Table(source, options)
        if table.layout is None:
            raise InputError(f"{name} is empty. Give a file with a row for each observation.")
    except BaseException:
        source.close()
        raise
    return table


def first_complaint(block: Block, bad: Flags) -> InputError:
    row, column = np.argwhere(bad)[0]
    return InputError(block.complaint(int(row), int(column)))


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(shown, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _from_line(piece: Piece, layout: Layout) -> Piece:
    skip = layout.first_line - piece.first_line
    return piece if skip <= 0 else Piece("".join(piece.text.split("\n", skip)[skip:]), layout.first_line, piece.last)


def _is_total(numbers: Floats, totals: Floats) -> bool:
    """Whether the last row, which `totals` includes, is the sum of all the others and not so by chance."""
    last = numbers[-1]
    sums = np.abs(totals / 2 - last / 2 - last / 2) <= 0.0005 * np.abs(last)
    telling = sums & (last != 0) & (np.abs(last) > np.nan_to_num(np.abs(numbers[:-1])).max(axis=0, initial=0))
    enough = np.count_nonzero(sums & (last != 0)) >= 2 or (len(last) == 1 and last[0] != np.round(last[0]))
    return bool(sums.all() and telling.any() and enough)
