"""Whole tables in memory, and the recordings that they hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.limits import MOST_HYPOTHESES, MOST_ROWS, MOST_VALUES
from wrtest_cli.tables.cells import label_key
from wrtest_cli.tables.decoding import Decoded, Decoder
from wrtest_cli.tables.distinct import factorize
from wrtest_cli.tables.labels import OTHER, UNLABELLED
from wrtest_cli.tables.schema import Schema
from wrtest_cli.tables.table import Block, Selection, Table
from wrtest_cli.tables.times import check_order
from wrtest_cli.text import shown

_TIMED_ROWS = 5000


@dataclass(frozen=True)
class Recording:
    """A file, or those of its rows that share a value of the group column, in their order."""

    name: str
    file: int
    rows: Ints  # their numbers in the file, from 1
    values: Floats  # NaN all across a bad row
    owners: Ints  # each row's hypothesis, or a negative number if it is bad or has none
    times: Texts  # of the first rows, if the table has a time column


@dataclass
class Tally:
    """Rows that were read and not used, and gaps in those that were."""

    bad: int = 0
    other_classes: int = 0
    gaps: dict[str, int] = field(default_factory=dict)


class Loaded:
    def __init__(self, table: Table, selection: Selection, earlier: Sequence[Loaded], one_sample: bool) -> None:
        """`earlier` tables count towards the limits, which are checked as the rows come."""
        self.table = table
        self.selection = selection
        self.blocks: list[Block] = []
        self.rows = 0
        self.cells = 0
        for block in table.blocks(selection):
            self.blocks.append(block)
            self.rows += len(block)
            self.cells += len(block) * (len(selection.numbers) + len(selection.texts))
            check_sample_size(table.name, self.rows // (1 if one_sample else MOST_HYPOTHESES))
            if self.cells + sum(other.cells for other in earlier) > MOST_VALUES:
                raise InputError(
                    f"{table.name}: rows × columns is past the limit of {MOST_VALUES:,} values. "
                    "Use fewer rows, or fewer columns with `columns`."
                )
        if not self.rows:
            raise InputError(f"{table.name} has a header but no rows. Give a file with a row for each observation.")
        self.broken = np.concatenate([block.broken for block in self.blocks])

    def text(self, place: int) -> Texts:
        return np.concatenate([block.text(place) for block in self.blocks])

    def raw_values(self, schema: Schema, places: Sequence[int]) -> Floats:
        decoder = Decoder(schema, self.table, places, self.selection)
        return np.vstack([decoder.values(block) for block in self.blocks])

    def recordings(
        self, file: int, schema: Schema, places: Sequence[int], owners: Ints, skip_bad_rows: bool, tally: Tally
    ) -> list[Recording]:
        """A bad row is refused, or else counted, only if it may belong to some hypothesis."""
        decoder = Decoder(schema, self.table, places, self.selection)
        decoded = [decoder.decode(block) for block in self.blocks]
        values = np.vstack([part.values for part in decoded])
        bad = (
            self.broken | ((owners != OTHER) & np.concatenate([part.bad for part in decoded])) | (owners == UNLABELLED)
        )
        if bad.any() and not skip_bad_rows:
            raise self._complaint(decoder, decoded, int(bad.argmax()), schema, may_skip=bool(bad.mean() <= 0.5))
        if bad.sum() > max(np.sum(owners != OTHER) / 2, 1):
            raise self._mostly_bad(decoder, decoded, schema, int(bad.sum()))
        tally.bad += int(bad.sum())
        tally.other_classes += int(np.sum((owners == OTHER) & ~bad))
        owners = np.where(bad, UNLABELLED, owners)
        for name, gaps in zip(schema.names, np.isnan(values)[owners >= 0].sum(axis=0).tolist(), strict=True):
            if gaps:
                tally.gaps[name] = tally.gaps.get(name, 0) + gaps
        rows = np.arange(1, self.rows + 1)
        return [
            Recording(name, file, rows[own], values[own], owners[own], self._times(schema, rows[own][:_TIMED_ROWS] - 1))
            for name, own in self._groups(schema).items()
        ]

    def _groups(self, schema: Schema) -> dict[str, Ints | slice]:
        place = self.table.place_of(schema.group)
        if place is None:
            return {self.table.name: slice(None)}
        which, cells = factorize(self.text(place))
        group_of_cell, _ = factorize(np.array([label_key(cell) for cell in cells], object))
        groups = group_of_cell[which]
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
        return {cells[which[own[0]]].strip(): own for own in members}

    def _times(self, schema: Schema, rows: Ints) -> Texts:
        place = self.table.place_of(schema.time_column)
        if place in self.selection.texts:
            return self.text(place)[rows]
        if place in self.selection.numbers:
            slot = self.selection.numbers.index(place)
            return np.concatenate([block.numbers[:, slot] for block in self.blocks])[rows].astype(str).astype(object)
        return np.zeros(0, object)

    def _complaint(
        self, decoder: Decoder, decoded: list[Decoded], row: int, schema: Schema, may_skip: bool
    ) -> InputError:
        block, part = next(
            (block, part)
            for block, part in zip(self.blocks, decoded, strict=True)
            if row < block.first_row - 1 + len(block)
        )
        row -= block.first_row - 1
        if part.bad[row]:
            return decoder.complaint(block, part, row, may_skip)
        remedy = "Fill it in" + ", or pass over such rows with `bad_rows=skip`" * may_skip
        return InputError(f"{block.where(row)}, column {shown(schema.label or '')}: the label is missing. {remedy}.")

    def _mostly_bad(self, decoder: Decoder, decoded: list[Decoded], schema: Schema, bad: int) -> InputError:
        """What is left after skipping most rows is not the sample that the user meant."""
        faulty = np.vstack([part.faulty_cells for part in decoded]) & ~self.broken[:, None]
        blamed = int(faulty.sum(axis=0).argmax())
        rows = faulty[:, blamed] if faulty.any() else np.concatenate([part.bad for part in decoded])
        if not rows.any():
            return InputError(f"{self.table.name}: {bad:,} of {self.rows:,} rows have no label. Check `label`.")
        first = self._complaint(decoder, decoded, int(rows.argmax()), schema, may_skip=False)
        remedy = f" Or leave {shown(schema.names[blamed])} out with `ignore` at fit." * bool(faulty.any())
        return InputError(f"{bad:,} of {self.rows:,} rows are bad, too many to skip. {first}{remedy}")


def check_sample_size(file: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{file}: a sample has more rows than the limit of {MOST_ROWS:,}. Use a part of it.")


def check_oldest_first(recordings: Sequence[Recording], schema: Schema) -> None:
    for recording in recordings:
        check_order(recording.name, schema.time_column or "", recording.times, schema.time_format)
