"""Parse a piece of text into numbers.

pandas reads every piece whose rows all have the header's shape. It would pad short rows and shift long ones without a
word, so any other piece is read cell by cell, which is also how a bad cell is found and described.
"""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wrtest_cli.arrays import Floats, Texts
from wrtest_cli.io.csv.dialect import without_terminators
from wrtest_cli.io.csv.layout import Layout
from wrtest_cli.io.csv.source import Piece
from wrtest_cli.tables.cells import (
    BLANKS,
    filled,
    is_missing,
    is_number,
    is_number_with_unit,
    shown,
    split_rows,
    to_number,
)

_GAPS = ["", "NaN", "nan", "NA"]  # the commonest missing values, which need no closer look
_SKIP = "or use --bad-rows skip"
_SUMMARY_ROW = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std|stdev|min|max|count")


@dataclass(frozen=True)
class Selection:
    """Column numbers."""

    numbers: list[int]
    texts: list[int]


@dataclass(frozen=True)
class Block:
    file: str
    layout: Layout
    selection: Selection
    piece: Piece
    numbers: Floats  # NaN for a bad cell, and all across a row that is not data
    texts: list[Texts]
    first_row: int = 1

    def __len__(self) -> int:
        return len(self.numbers)

    def complaint(self, row: int, column: int | None) -> str:
        """Why a cell is NaN, naming file, line, column and remedy. Without a column, why the row's label is bad."""
        line, cells = _rows(self.piece, self.layout)[row]
        where, names = f"{self.file}, line {self.piece.first_line + line}", self.layout.names
        if not _fits(cells, self.layout):
            expected = f"the header has {len(names)}" if self.layout.has_header else f"other rows have {len(names)}"
            hint = " If its numbers hold commas, save it with semicolons or quotes, and name the --decimal mark."
            hint *= self.layout.delimiter == "," and len(cells) > len(names)
            remedy = f"Mend or delete the line, {_SKIP}.{hint}"
            return f"{where}: {len(filled(cells))} fields, but {expected} (a ragged row). {remedy}"
        number = self.selection.texts[0] if column is None else self.selection.numbers[column]
        cell = cells[number] if number < len(cells) else ""
        where += f", column {shown(names[number])}"
        if _is_summary(cells, self.layout) or not np.isnan(_number(cell, self.layout)):
            return f"{where}: this looks like a totals row, not an observation. Delete the line, {_SKIP}."
        if self.first_row + row == 1 and not any(map(is_number, cells)) and not all(map(is_missing, cells)):
            return (
                f"{where}: this row holds no numbers. If it is a units row, delete it, {_SKIP}; "
                "if it is the header, pass over the lines above it with --skip-rows."
            )
        return f"{where}: {_cell_complaint(cell)}"


def _cell_complaint(cell: str) -> str:
    if is_missing(cell):
        return f"{shown(cell) + ' is not a finite number' if cell else 'the value is empty'}. Fill it in, {_SKIP}."
    if is_number(cell) and re.search(r"[.,]", cell) and not re.search(r"[eE][+]?\d{3}", cell):
        return (
            f"{shown(cell)} has a decimal comma or a thousands separator that could be read two ways. "
            "Name the decimal mark with --decimal , or --decimal . (the other mark then groups thousands)."
        )
    if is_number_with_unit(cell) and not is_number(cell):
        return f"{shown(cell)} has a unit or symbol. Save plain numbers, or leave the column out with --ignore at fit."
    return f"{shown(cell)} is not a finite number. Correct it, {_SKIP}."


def parse(file: str, piece: Piece, layout: Layout, selection: Selection) -> Block:
    text = without_terminators(piece.text, layout.delimiter)
    numbers, texts = _parse_regular(text, layout, selection) or _parse_cell_by_cell(piece, layout, selection)
    if piece.last:
        _blank_summary_rows(numbers, text, layout)
    return Block(file, layout, selection, piece, numbers, texts)


def _parse_regular(text: str, layout: Layout, selection: Selection) -> tuple[Floats, list[Texts]] | None:
    data = text.rstrip("\n").encode(errors="replace") + b"\n"
    rows, width = _regular_shape(data, layout.delimiter)
    if width == len(layout.names) + 1 and data.count(layout.delimiter.encode() + b"\n") == rows:
        width -= 1
    if not layout.least_width <= width <= len(layout.names) or max(selection.numbers + selection.texts) >= width:
        return None
    gaps: Any = dict.fromkeys(set(selection.numbers) - set(selection.texts), _GAPS) if selection.texts else _GAPS
    try:
        table = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if layout.delimiter == BLANKS else layout.delimiter,
            decimal=layout.decimal,
            header=None,
            usecols=sorted({*selection.numbers, *selection.texts}),
            dtype=dict.fromkeys(selection.texts, object),
            keep_default_na=False,
            na_values=gaps,
            skipinitialspace=True,
            low_memory=False,
        )
        measured = table[selection.numbers]
    except (ValueError, OverflowError):
        return None
    if len(table) != rows or any(dtype.kind not in "fiu" for dtype in set(measured.dtypes)):
        return None
    numbers = np.array(measured.to_numpy(np.float64), order="C")
    if not (finite := np.isfinite(numbers)).all():
        if not finite.any(axis=1).all():  # perhaps an empty row, which is not counted
            return None
        numbers[~finite] = np.nan
    return numbers, [table[column].to_numpy() for column in selection.texts]


def _regular_shape(data: bytes, delimiter: str) -> tuple[int, int]:
    """Lines, and fields in each. (0, 0) if those differ, or if quotes hide a delimiter or a line end."""
    codes = np.frombuffer(data, np.uint8)
    if delimiter == BLANKS:
        solid = codes > 32
        marks = np.flatnonzero((codes == 10) | (solid & ~np.roll(solid, 1)))
    else:
        marks = np.flatnonzero((codes == 10) | (codes == ord(delimiter)))
    ends = codes[marks] == 10
    rows = int(ends.sum())
    width = len(marks) // rows
    hidden = b'"' in data and (delimiter == BLANKS or (np.searchsorted(np.flatnonzero(codes == 34), marks) & 1).any())
    if hidden or b"\0" in data or len(marks) != rows * width or not ends[width - 1 :: width].all():
        return 0, 0
    return rows, width - (delimiter == BLANKS)


def _parse_cell_by_cell(piece: Piece, layout: Layout, selection: Selection) -> tuple[Floats, list[Texts]]:
    rows = [cells for _, cells in _rows(piece, layout)]
    fits = np.array([_fits(cells, layout) for cells in rows], bool)
    rows = [cells + [""] * (len(layout.names) - len(cells)) for cells in rows]
    numbers = np.array([[_number(cells[column], layout) for column in selection.numbers] for cells in rows])
    numbers = numbers.reshape(len(rows), len(selection.numbers))
    numbers[~fits] = np.nan
    return numbers, [
        np.where(fits, np.array([cells[column] for cells in rows], object), "") for column in selection.texts
    ]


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


def _number(cell: str, layout: Layout) -> float:
    return to_number(cell, layout.decimal, layout.grouped)


def _is_summary(cells: list[str], layout: Layout) -> bool:
    """It begins with a word such as Total, in a column that does not otherwise hold that word."""
    column, word = next((at, cell) for at, cell in enumerate(cells) if cell)
    usual = layout.texts[column] if column < len(layout.texts) else None
    return bool(_SUMMARY_ROW.fullmatch(word.lower().rstrip(":"))) and word != usual


def _blank_summary_rows(numbers: Floats, text: str, layout: Layout) -> None:
    lines = text.rsplit("\n", 9)[-9:]
    rows = [cells for _, cells in split_rows("\n".join(lines), layout.delimiter) if any(cells)]
    for back, cells in enumerate(reversed(rows[-len(numbers) :] if len(numbers) else []), 1):
        if not _is_summary(cells, layout) or text.count(next(filter(None, cells))) > 1:
            break
        numbers[-back] = np.nan
