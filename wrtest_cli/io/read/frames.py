"""A DataFrame or an array, read exactly as its CSV would be."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from wrtest_cli.arrays import Floats, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.io.read.table import Block, Preview, Selection, Table, unnamed
from wrtest_cli.parallel import blocks_of
from wrtest_cli.schema.cells import is_number, lacks_value, to_number, typical_word
from wrtest_cli.schema.columns import Schema
from wrtest_cli.schema.distinct import by_distinct

type OneRow = Mapping[Any, object] | Sequence[object]

_PREVIEWED_ROWS = 200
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
        frame = as_frame(name, rows)
        labels: list[Any] = frame.columns.tolist()
        # pandas numbers columns that have no names. Such columns keep their numbers when they are reordered.
        self.has_header = set(labels) != set(range(len(labels)))
        self.frame = frame if self.has_header else frame.sort_index(axis=1)
        self.names = [str(label).strip() if self.has_header else unnamed(place) for place, label in enumerate(labels)]
        self.has_row_names = self.names[0] == "Unnamed: 0"

    @cached_property
    def _numeric(self) -> list[bool]:
        return [dtype.kind in "fiu" for dtype in self.frame.dtypes]

    def preview(self, column: int) -> Preview:
        if self._numeric[column]:
            return Preview(None, plain=True)
        cells = [cell.strip() for cell in _as_text(self.frame.iloc[:_PREVIEWED_ROWS, column])]
        valued = [cell for cell in cells if not lacks_value(cell)]
        return Preview(typical_word(valued), plain=bool(valued) and all(map(is_number, valued)))

    def number(self, cell: str) -> float:
        return to_number(cell.strip())

    def blocks(self, selection: Selection) -> Iterator[Block]:
        size = min(_BLOCK_ROWS, max(_BLOCK_VALUES // len(self.names), 512))
        for rows in blocks_of(len(self.frame), size) if len(self.frame) else []:
            part = self.frame.iloc[rows]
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


def as_frame(name: str, rows: Any) -> pd.DataFrame:
    try:
        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(_named_columns(rows))
    except ValueError, TypeError:
        raise InputError(
            f"{name} must be a DataFrame, an array of rows × columns, or the path of a CSV file."
        ) from None
    if not frame.shape[1]:
        raise InputError(f"{name} has no columns.")
    return frame


def _named_columns(rows: Any) -> Any:
    """pandas would drop the names of another library's frame. Anything else is left as it is."""
    if isinstance(rows, np.ndarray | list | tuple | Mapping | pd.Series):
        return rows
    import narwhals

    frame = narwhals.from_native(rows, pass_through=True, allow_series=True)
    if isinstance(frame, narwhals.Series):
        frame = frame.to_frame()
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        return rows
    return {column.name: column.to_numpy() for column in frame.iter_columns()}  # `to_pandas` would need pyarrow


def as_table(rows: Any, schema: Schema) -> Any:
    """One row, as a table of it. Anything else is left as it is, as is a list of readings of a single column."""
    if isinstance(rows, tuple) and hasattr(rows, "_asdict"):  # as `itertuples` gives them
        rows = rows._asdict()
    if isinstance(rows, pd.Series) and (len(schema.columns) > 1 or schema.names[0] in rows.index):
        rows = rows.to_dict()
    if isinstance(rows, Mapping) and all(map(pd.api.types.is_scalar, rows.values())):
        return [{name: _as_typed(cell) for name, cell in rows.items()}]
    is_flat = isinstance(rows, list | tuple | np.ndarray) and len(rows) > 0 and pd.api.types.is_scalar(rows[0])
    if is_flat and len(schema.columns) > 1 and not all(isinstance(cell, str | os.PathLike) for cell in rows):
        return [list(map(_as_typed, rows))]
    return rows


def _as_typed(cell: object) -> object:
    """A row that was taken from a table of numbers holds machine 51 as 51.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def _as_text(cells: pd.Series[Any]) -> Texts:
    which, distinct = pd.factorize(cells)
    return np.array([*map(str, distinct), ""], object)[which]  # a gap is −1
