"""From a block of cells to values in a model's own columns, and why a row has none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.io.read.table import Block, Selection, Table, unnamed
from wrtest_cli.schema.cells import GAP, flag_key, is_gap, is_number, is_number_with_unit, label_key
from wrtest_cli.schema.columns import FLAG, NUMBER, UNSEEN, Column, Schema
from wrtest_cli.schema.distinct import by_distinct
from wrtest_cli.schema.gap_codes import GapCodes
from wrtest_cli.text import shown


@dataclass(frozen=True)
class Decoded:
    values: Floats  # row × column, with NaN all across a bad row
    bad: Flags
    faulty_cells: Flags  # row × column: those that make a row bad


def model_places(table: Table, schema: Schema) -> list[int]:
    """By name. Where the table or the model's own files had no header, by position if the widths agree."""
    table.borrow_names([schema.layout, schema.names])
    if numbered := _numbered_places(table, schema):
        return numbered
    by_position = list(map(unnamed, range(len(table.names))))
    if schema.layout == by_position and all(place is None for place in table.find(schema.names)):
        return [by_position.index(name) for name in schema.names]
    return table.require(schema.names, "The model needs every column that it was fitted on.")


def _numbered_places(table: Table, schema: Schema) -> list[int]:
    """pandas calls columns without names 0, 1, …, and keeps those numbers in a CSV file, or beside other columns."""
    if not table.has_header or schema.layout != list(map(unnamed, range(len(schema.layout)))):
        return []
    numbers = {name: str(number) for number, name in enumerate(schema.layout)}
    if not set(numbers.values()) <= set(table.names):
        return []
    return table.require([numbers[name] for name in schema.names], "")


class Decoder:
    """For the blocks of one table, read with one selection."""

    def __init__(self, schema: Schema, table: Table, places: Sequence[int], selection: Selection) -> None:
        self._schema = schema
        self._table = table
        self._places = places
        self._declared = GapCodes(schema.missing)
        slots = {place: slot for slot, place in enumerate(selection.numbers)}
        self._from_numbers = [number for number, place in enumerate(places) if place in slots]
        self._from_text = [number for number, place in enumerate(places) if place not in slots]
        self._slots = [slots[places[number]] for number in self._from_numbers]
        self._in_place = not self._from_text and self._slots == list(range(len(slots)))
        self._coded = [(number, column.codes) for number, column in enumerate(schema.columns) if column.codes]

    def decode(self, block: Block) -> Decoded:
        values = self.values(block)
        if np.isfinite(values).all() and not block.broken.any():
            return Decoded(values, block.broken, np.zeros(values.shape, bool))
        faulty = np.isinf(values) if self._schema.allows_gaps else ~np.isfinite(values)
        bad = block.broken | faulty.any(axis=1) | np.isnan(values).all(axis=1)
        return Decoded(np.where(bad[:, None], GAP, values), bad, faulty)

    def problem(self, block: Block, decoded: Decoded, row: int) -> str:
        """Why a row is bad, naming file, line, column and remedy."""
        where = block.where(row)
        problem = block.flaw(row)
        if problem is None and decoded.faulty_cells[row].any():
            place = self._places[int(decoded.faulty_cells[row].argmax())]
            where += f", column {shown(self._table.names[place])}"
            problem = _cell_problem(block.cell(row, place))
        problem = problem or "every column in use is missing, so there is nothing to score. Delete the row."
        return f"{where}: {problem}"

    def values(self, block: Block) -> Floats:
        """Cell by cell, whatever the rest of the row holds: NaN for a gap, and infinite where unreadable."""
        values = self._as_typed(block)
        return self._without_codes(values) if self._declared.numbers or self._coded else values

    def _as_typed(self, block: Block) -> Floats:
        if self._in_place:
            return block.numbers
        values = np.empty((len(block), len(self._places)))
        values[:, self._from_numbers] = block.numbers[:, self._slots]
        for number in self._from_text:
            values[:, number] = by_distinct(
                block.text(self._places[number]), self._reader(self._schema.columns[number])
            )
        return values

    def _reader(self, column: Column) -> Callable[[str], float]:
        key = flag_key if column.kind == FLAG else label_key
        levels = {key(level): float(number) for number, level in enumerate(column.levels)}

        def read(cell: str) -> float:
            if is_gap(cell) or self._declared.covers(cell):
                return GAP
            return self._table.number(cell) if column.kind == NUMBER else levels.get(key(cell), UNSEEN)

        return read

    def _without_codes(self, values: Floats) -> Floats:
        coded = np.isin(values, self._declared.numbers) & [column.kind == NUMBER for column in self._schema.columns]
        for number, codes in self._coded:
            coded[:, number] |= np.isin(values[:, number], codes)
        return np.where(coded, GAP, values)


def _cell_problem(cell: str) -> str:
    if not cell:
        return "the value is empty, and this model takes no gaps. Fill it in, or fit the model again."
    if is_number(cell) and re.search(r"[.,]", cell) and not re.search(r"[eE][+]?\d{3}", cell):
        return (
            f"{shown(cell)} has a decimal comma or a thousands separator that could be read two ways. "
            "Name the decimal mark with `decimal=,` or `decimal=.` (the other mark then groups thousands)."
        )
    if is_number_with_unit(cell) and not is_number(cell):
        return f"{shown(cell)} has a unit or symbol. Save plain numbers, or leave the column out with `ignore` at fit."
    return f"{shown(cell)} is not a finite number. Correct it or, if it marks a gap, name it in `missing`."
