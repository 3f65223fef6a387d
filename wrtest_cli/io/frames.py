"""A DataFrame or an array, read exactly as its CSV would be."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from wrtest_cli.arrays import Floats, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.parallel import blocks_of
from wrtest_cli.tables.cells import is_number, lacks_value, to_number, typical_word
from wrtest_cli.tables.decoding import by_distinct
from wrtest_cli.tables.table import Block, Glimpse, Selection, Table, unnamed

_GLIMPSED_ROWS = 200
_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 20


@dataclass(frozen=True)
class FrameBlock(Block):
    frame: pd.DataFrame

    def where(self, row: int) -> str:
        return f"{self.file}, row {self.first_row + row}"

    def cell(self, row: int, column: int) -> str:
        return str(_as_text(self.frame.iloc[row : row + 1, column])[0])


class FrameTable(Table):
    def __init__(self, name: str, rows: Any) -> None:
        self.name = name
        self._frame = _as_frame(name, rows)
        self.has_header = not isinstance(self._frame.columns, pd.RangeIndex)
        self.names = [
            str(column).strip() if self.has_header else unnamed(place) for place, column in enumerate(self._frame)
        ]
        self.has_row_names = self.names[0] == "Unnamed: 0"

    @cached_property
    def _numeric(self) -> list[bool]:
        return [dtype.kind in "fiu" for dtype in self._frame.dtypes]

    def glimpse(self, column: int) -> Glimpse:
        if self._numeric[column]:
            return Glimpse(None, plain=True)
        cells = [cell.strip() for cell in _as_text(self._frame.iloc[:_GLIMPSED_ROWS, column])]
        valued = [cell for cell in cells if not lacks_value(cell)]
        return Glimpse(typical_word(valued), plain=bool(valued) and all(map(is_number, valued)))

    def number(self, cell: str) -> float:
        return to_number(cell.strip())

    def blocks(self, selection: Selection) -> Iterator[Block]:
        size = min(_BLOCK_ROWS, max(_BLOCK_VALUES // len(self.names), 512))
        for rows in blocks_of(len(self._frame), size) if len(self._frame) else []:
            part = self._frame.iloc[rows]
            texts = [_as_text(part.iloc[:, column]) for column in selection.texts]
            numbers = self._numbers(part, selection.numbers)
            yield FrameBlock(self.name, selection, rows.start + 1, numbers, texts, np.zeros(len(part), bool), part)

    def _numbers(self, part: pd.DataFrame, columns: list[int]) -> Floats:
        numbers = np.empty((len(part), len(columns)))
        typed = [slot for slot, column in enumerate(columns) if self._numeric[column]]
        numbers[:, typed] = part.iloc[:, [columns[slot] for slot in typed]].to_numpy(float, na_value=np.nan)
        for slot, column in enumerate(columns):
            if not self._numeric[column]:
                numbers[:, slot] = by_distinct(_as_text(part.iloc[:, column]), self.number)
        return numbers


def _as_frame(name: str, rows: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(rows)
    except ValueError, TypeError:
        raise InputError(
            f"{name} must be a DataFrame, an array of rows × columns, or the path of a CSV file."
        ) from None
    if not frame.shape[1]:
        raise InputError(f"{name} has no columns.")
    return frame


def _as_text(cells: pd.Series[Any]) -> Texts:
    which, distinct = pd.factorize(cells)
    return np.array([*map(str, distinct), ""], object)[which]  # a gap is −1
