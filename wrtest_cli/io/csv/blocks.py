"""Parse a piece of text into numbers and text.

pandas reads every piece whose rows all have the header's shape. It would pad short rows and shift long ones without a
word, so any other piece is read cell by cell, which is also how a bad cell is found and described.
"""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Texts
from wrtest_cli.io.csv.dialect import without_terminators
from wrtest_cli.io.csv.layout import Layout
from wrtest_cli.io.csv.rows import BLANKS, filled, split_rows
from wrtest_cli.io.csv.source import Piece
from wrtest_cli.io.read.table import Block, Selection
from wrtest_cli.schema.cells import GAP, is_number, lacks_value
from wrtest_cli.schema.distinct import worth_pandas

_COMMON_GAPS = ["", "NaN", "nan", "NA", "?", "null", "NULL", "N/A", "n/a"]  # these need no closer look

type _Parsed = tuple[Floats, list[Texts], Flags]


@dataclass(frozen=True)
class CsvBlock(Block):
    layout: Layout
    piece: Piece

    @cached_property
    def rows(self) -> list[tuple[int, list[str]]]:
        """Each row's line in the piece, and its cells."""
        return _rows(self.piece, self.layout)

    def where(self, row: int) -> str:
        return f"{self.file}, line {self.piece.first_line + self.rows[row][0]}"

    def cell(self, row: int, column: int) -> str:
        cells = self.rows[row][1]
        return cells[column] if column < len(cells) else ""

    def flaw(self, row: int) -> str | None:
        cells, layout = self.rows[row][1], self.layout
        if not _fits(cells, layout):
            return self._raggedness(cells)
        if self.broken[row]:
            return "this looks like a totals row, not an observation. Delete the line."
        if self.first_row + row == 1 and not any(map(is_number, cells)) and not all(map(lacks_value, cells)):
            return (
                "this row holds no numbers. If it is a units row, delete it; "
                "if it is the header, pass over the lines above it with `skip_rows`."
            )
        return None

    def _raggedness(self, cells: list[str]) -> str:
        layout = self.layout
        width = len(layout.names)
        expected = f"the header has {layout.least_width}" if layout.has_header else f"other rows have {width}"
        found = f"{len(filled(cells))} fields, but {expected}"
        if len(self) > 2 and all(len(other) < layout.least_width for _, other in self.rows[1:]):
            line = next((line for line, other in self.rows if is_number(other[0])), 0) + self.piece.first_line
            return (
                f"{found}, and every row is shorter than the header. "
                f"Mend the header, or pass over it with `skip_rows={line - 1}`."
            )
        hint = " If its numbers hold commas, save it with semicolons or quotes, and name the `decimal` mark."
        return f"{found} (a ragged row). Mend or delete the line." + hint * (
            layout.delimiter == "," and len(cells) > width
        )


def parse(file: str, piece: Piece, layout: Layout, selection: Selection) -> CsvBlock:
    """Its `first_row` is left for the caller, which knows how many rows came before."""
    parsed = None
    if not piece.last or worth_pandas(piece.text.count("\n") * len(layout.names)):
        parsed = _parse_regular(without_terminators(piece.text, layout.delimiter), layout, selection)
    numbers, texts, broken = parsed or _parse_cell_by_cell(piece, layout, selection)
    return CsvBlock(file, selection, 1, numbers, texts, broken, layout, piece)


def _parse_regular(text: str, layout: Layout, selection: Selection) -> _Parsed | None:
    data = text.rstrip("\n").encode(errors="replace") + b"\n"
    rows, width = _regular_shape(data, layout.delimiter)
    if width == len(layout.names) + 1 and data.count(layout.delimiter.encode() + b"\n") == rows:
        width -= 1
    if not layout.least_width <= width <= len(layout.names) or max(selection.numbers + selection.texts) >= width:
        return None
    import pandas as pd

    gaps: Any = dict.fromkeys(set(selection.numbers) - set(selection.texts), _COMMON_GAPS)
    try:
        table = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if layout.delimiter == BLANKS else layout.delimiter,
            decimal=layout.decimal,
            header=None,
            usecols=sorted({*selection.numbers, *selection.texts}),
            dtype=dict.fromkeys(selection.texts, object),
            keep_default_na=False,
            na_values=gaps if selection.texts else _COMMON_GAPS,
            skipinitialspace=True,
            low_memory=False,
        )
        measured = table[selection.numbers]
        if len(table) != rows or any(dtype.kind not in "fiu" for dtype in set(measured.dtypes)):
            return None
    except ValueError, OverflowError:
        return None
    numbers = np.array(measured.to_numpy(np.float64), order="C")
    texts = [table[column].to_numpy() for column in selection.texts]
    if _may_hold_other_lines(numbers, texts, [layout.names[column] for column in selection.texts]):
        return None
    return numbers, texts, np.zeros(rows, bool)


def _may_hold_other_lines(numbers: Floats, texts: list[Texts], names: list[str]) -> bool:
    """An empty row or a repeated header is no row at all. Neither holds a number."""
    gaps = np.isnan(numbers)
    if numbers.size and not gaps.any():
        return False
    suspects = np.flatnonzero(gaps.all(axis=1))
    for cells, name in zip(texts, names, strict=True):
        suspects = suspects[[cell.strip('\ufeff" ') in ("", name) for cell in cells[suspects]]]
    return bool(len(suspects))


def _regular_shape(data: bytes, delimiter: str) -> tuple[int, int]:
    """Lines, and fields in each. (0, 0) if those differ, or if quotes hide a line end."""
    codes = np.frombuffer(data, np.uint8)
    if delimiter == BLANKS:
        solid = codes > 32
        marks = np.flatnonzero((codes == 10) | (solid & ~np.roll(solid, 1)))
    else:
        marks = np.flatnonzero((codes == 10) | (codes == ord(delimiter)))
    if b'"' in data:
        quoted = (np.searchsorted(np.flatnonzero(codes == 34), marks) & 1) > 0
        if delimiter == BLANKS or (codes[marks[quoted]] == 10).any():
            return 0, 0
        marks = marks[~quoted]
    ends = codes[marks] == 10
    rows = int(ends.sum())
    width = len(marks) // rows
    if b"\0" in data or len(marks) != rows * width or not ends[width - 1 :: width].all():
        return 0, 0
    return rows, width - (delimiter == BLANKS)


def _parse_cell_by_cell(piece: Piece, layout: Layout, selection: Selection) -> _Parsed:
    rows = [cells for _, cells in _rows(piece, layout)]
    fits = np.array([_fits(cells, layout) for cells in rows], bool)
    rows = [cells + [""] * (len(layout.names) - len(cells)) for cells in rows]
    numbers = np.array([[layout.number(cells[column]) for column in selection.numbers] for cells in rows])
    numbers = numbers.reshape(len(rows), len(selection.numbers))
    numbers[~fits] = GAP
    texts = [np.where(fits, np.array([cells[column] for cells in rows], object), "") for column in selection.texts]
    return numbers, texts, ~fits


def _rows(piece: Piece, layout: Layout) -> list[tuple[int, list[str]]]:
    split = split_rows(without_terminators(piece.text, layout.delimiter), layout.delimiter)
    return [(line, cells) for line, cells in split if any(cells) and not _repeats_header(cells, layout)]


def _repeats_header(cells: list[str], layout: Layout) -> bool:
    """As `cat` and a restarted logger leave it."""
    if len(cells) < layout.least_width or (cells[-1] and cells[-1] != layout.names[-1]):
        return False
    named = [(cell.lstrip("\ufeff").strip('"'), name) for cell, name in zip(cells, layout.names, strict=False) if cell]
    return (
        len(named) >= layout.least_width - 1
        and all(cell == name for cell, name in named)
        and not any(is_number(cell) for cell, _ in named)
    )


def _fits(cells: list[str], layout: Layout) -> bool:
    return len(cells) >= layout.least_width and not any(cells[len(layout.names) :])
