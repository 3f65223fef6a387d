"""Write CSV by whole columns of bytes: `DataFrame.to_csv` takes longer than reading and scoring together.

A column is a matrix with one row of bytes for each cell, padded with zeros that `join_columns` removes.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.lfd.band import SCORE_DECIMALS
from wrtest_cli.monitoring.verdicts import UNIT, in_units
from wrtest_cli.text import printable

type ByteColumn = NDArray[np.uint8]

_FOUR_DIGITS = (
    (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8).view(np.uint32).ravel()
)
_FORMULA = re.compile(r"\s*(?:[=@＝＠＋－]|[+-](?!([\d.,]*\d([eE][+-]?\d+)?)?\s*$))")
_NEEDS_CARE = re.compile(r"[^\w .:/+\-\n]|^\s*[+-]|^ | $", re.MULTILINE)


def text_cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, so that gets an apostrophe, unless it is a number."""
    text = printable(text)
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text


def text_cells(texts: Sequence[str]) -> list[bytes]:
    """Most columns, such as times and ids, need no care at all, and one search can tell."""
    joined = "\n".join(texts)
    if _NEEDS_CARE.search(joined) or joined.count("\n") != len(texts) - 1:
        joined = "\n".join(text_cell(text.strip()) for text in texts)
    return joined.encode().split(b"\n")


def header_line(names: Sequence[str]) -> bytes:
    return (",".join(map(text_cell, names)) + "\n").encode()


def choice_column(choices: Sequence[str], chosen: Ints) -> ByteColumn:
    """−1 chooses an empty cell."""
    table = np.array([text_cell(choice).encode() for choice in choices] + [b""])
    return table.view(np.uint8).reshape(len(table), -1).take(chosen, axis=0)


def integer_column(values: Ints, shown: Flags | None = None) -> ByteColumn:
    places = len(str(int(values.max(initial=0))))
    digits = _digits(values, places)
    for place in range(1, places):
        if values.min() < 10**place:
            digits[:, -1 - place] *= values >= 10**place
    return digits if shown is None else digits * shown[:, None]


def score_column(values: Floats) -> ByteColumn:
    """Every digit that a score has. NaN gives an empty cell."""
    units = in_units(values)
    whole = np.abs(units) // UNIT
    sign, point = (units < 0).astype(np.uint8) * ord("-"), np.full(len(units), ord("."), np.uint8)
    column = np.column_stack(
        [sign, integer_column(whole), point, _digits(np.abs(units) - whole * UNIT, SCORE_DECIMALS)]
    )
    column[np.isnan(values)] = 0
    return column


def _digits(values: Ints, places: int) -> ByteColumn:
    groups = np.empty((len(values), -(-places // 4)), np.uint32)
    for group in reversed(range(groups.shape[1])):
        higher = values // 10_000
        groups[:, group], values = _FOUR_DIGITS[values - higher * 10_000], higher
    return groups.view(np.uint8)[:, -places:]


def join_columns(columns: Sequence[ByteColumn], texts: Sequence[Sequence[str]] = ()) -> bytes:
    """Lines of the columns, followed by the free texts, which are too uneven in length for a matrix."""
    lines = np.full((len(columns[0]), sum(column.shape[1] + 1 for column in columns)), ord(","), np.uint8)
    start = 0
    for column in columns:
        lines[:, start : start + column.shape[1]] = column
        start += column.shape[1] + 1
    lines[:, -1] = ord("\n")
    data: bytes = lines[lines != 0].tobytes()
    if not texts:
        return data
    return b"\n".join(map(b",".join, zip(data.split(b"\n")[:-1], *map(text_cells, texts), strict=True))) + b"\n"
