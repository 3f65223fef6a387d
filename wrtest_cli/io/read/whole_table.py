"""A whole table in memory, for the commands that need all its rows at once."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.io.read.chunks import ChunkReader
from wrtest_cli.io.read.decoding import Decoder
from wrtest_cli.io.read.table import Block, Selection, Table
from wrtest_cli.limits import MOST_HYPOTHESES, MOST_ROWS, MOST_VALUES
from wrtest_cli.schema.chunk import Chunk
from wrtest_cli.schema.columns import Schema
from wrtest_cli.schema.dataset import LabelledTable, ReadCounts
from wrtest_cli.schema.labels import OTHER, UNLABELLED
from wrtest_cli.text import shown


class WholeTable:
    def __init__(self, table: Table, selection: Selection, earlier: Sequence[WholeTable], one_sample: bool) -> None:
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

    def labelled(
        self, reader: ChunkReader, schema: Schema, owners: Ints, skip_bad_rows: bool, counts: ReadCounts
    ) -> LabelledTable:
        """A bad row is refused, or else counted, only if it may belong to some hypothesis."""
        rows = Chunk.joined([reader.read(block) for block in self.blocks])
        bad = self.broken | ((owners != OTHER) & rows.bad) | (owners == UNLABELLED)
        if bad.any() and not skip_bad_rows:
            raise self._complaint(reader, rows, int(bad.argmax()), schema, may_skip=bool(bad.mean() <= 0.5))
        if bad.sum() > max(np.sum(owners != OTHER) / 2, 1):
            raise self._mostly_bad(reader, rows, schema, int(bad.sum()))
        counts.bad += int(bad.sum())
        counts.other_classes += int(np.sum((owners == OTHER) & ~bad))
        owners = np.where(bad, UNLABELLED, owners)
        for name, gaps in zip(schema.names, np.isnan(rows.values)[owners >= 0].sum(axis=0).tolist(), strict=True):
            if gaps:
                counts.gaps[name] = counts.gaps.get(name, 0) + gaps
        return LabelledTable(rows, owners)

    def _complaint(self, reader: ChunkReader, rows: Chunk, row: int, schema: Schema, may_skip: bool) -> InputError:
        block = next(block for block in self.blocks if row < block.first_row - 1 + len(block))
        in_block = row - (block.first_row - 1)
        if rows.bad[row]:
            return reader.complaint(block, in_block, may_skip)
        remedy = "Fill it in" + ", or pass over such rows with `bad_rows=skip`" * may_skip
        where = f"{block.where(in_block)}, column {shown(schema.label or '')}"
        return InputError(f"{where}: the label is missing. {remedy}.")

    def _mostly_bad(self, reader: ChunkReader, rows: Chunk, schema: Schema, bad: int) -> InputError:
        """What is left after skipping most rows is not the sample that the user meant."""
        faulty = np.vstack([reader.decoder.decode(block).faulty_cells for block in self.blocks]) & ~self.broken[:, None]
        blamed = int(faulty.sum(axis=0).argmax())
        examples = faulty[:, blamed] if faulty.any() else rows.bad
        if not examples.any():
            return InputError(f"{self.table.name}: {bad:,} of {self.rows:,} rows have no label. Check `label`.")
        first = self._complaint(reader, rows, int(examples.argmax()), schema, may_skip=False)
        remedy = f" Or leave {shown(schema.names[blamed])} out with `ignore` at fit." * bool(faulty.any())
        return InputError(f"{bad:,} of {self.rows:,} rows are bad, too many to skip. {first}{remedy}")


def check_sample_size(file: str, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{file}: a sample has more rows than the limit of {MOST_ROWS:,}. Use a part of it.")
