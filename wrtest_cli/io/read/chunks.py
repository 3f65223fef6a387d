"""From a table's blocks to chunks. Every command reads its rows through here, so all of them see the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Ints, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.io.read.decoding import Decoder, model_places
from wrtest_cli.io.read.table import Block, Selection, Table
from wrtest_cli.schema.cells import GAP, is_date, label_key
from wrtest_cli.schema.chunk import Chunk, Group
from wrtest_cli.schema.columns import NUMBER, Schema
from wrtest_cli.schema.distinct import factorize
from wrtest_cli.text import shown

NO_GROUP = "off"
_PREVIEWED_COLUMNS = 20  # for a time column that the model does not know


@dataclass(frozen=True)
class RowOptions:
    """What the user said of new rows, beyond what the model remembers."""

    keep: Sequence[str] = ()
    time: str | None = None  # in place of the model's
    group: str | None = None  # likewise
    missing: Sequence[str] = ()  # beside the model's
    skip_bad_rows: bool = False

    def group_column(self, schema: Schema) -> str | None:
        return None if self.group == NO_GROUP else self.group or schema.group


@dataclass(frozen=True)
class ColumnPlaces:
    """Where columns stand in one table."""

    inputs: Sequence[int]  # the schema's own
    time: int | None
    group: int | None
    kept: Sequence[int] = ()


class ChunkReader:
    """For the blocks of one table, read with one selection."""

    def __init__(self, schema: Schema, table: Table, places: ColumnPlaces, selection: Selection) -> None:
        self.selection = selection
        self.decoder = Decoder(schema, table, places.inputs, selection)
        self._table = table
        self._places = places
        self._groups = [Group()]
        self._numbers = {"": 0}  # a group's key, and each of its spellings → its place among those
        if places.group is not None:
            self._group_numbers(np.array(table.first_cells(places.group), object))

    def read(self, block: Block) -> Chunk:
        places = self._places
        decoded = self.decoder.decode(block)
        chunk = Chunk(
            file=block.file,
            first_row=block.first_row,
            values=decoded.values,
            bad=decoded.bad,
            times=None if places.time is None else block.cells(places.time),
            time_column=None if places.time is None else self._table.names[places.time],
            kept=[block.text(place) for place in places.kept],
            written_at=self._table.written_at(),
        )
        if places.group is None:
            return chunk
        numbers = self._group_numbers(block.text(places.group))
        return _with_bad_rows(replace(chunk, group_numbers=numbers, groups=self._groups), numbers == 0)

    def complaint(self, block: Block, row: int, may_skip: bool) -> InputError:
        """Why a row is bad, naming file, line, column and remedy."""
        decoded = self.decoder.decode(block)
        if decoded.bad[row] or self._places.group is None:
            problem = self.decoder.problem(block, decoded, row)
        else:  # machines may take turns, so the row before says nothing of whose this is
            column = shown(self._table.names[self._places.group])
            problem = f"{block.where(row)}, column {column}: the row does not say which group it is from. Fill it in."
        return InputError(problem + " Or pass over such rows with `bad_rows=skip`." * may_skip)

    def _group_numbers(self, cells: Texts) -> Ints:
        which, distinct = factorize(cells)
        for cell in distinct:
            if cell not in self._numbers:
                key = label_key(cell)
                if key not in self._numbers:
                    self._numbers[key] = len(self._groups)
                    self._groups.append(Group(key, cell.strip()))
                self._numbers[cell] = self._numbers[key]
        return np.array([self._numbers[cell] for cell in distinct], np.int64)[which]


def reader_for(table: Table, schema: Schema, options: RowOptions) -> ChunkReader:
    """For new rows. A table without the model's group column is one recording."""
    inputs = model_places(table, schema)
    kept = table.require(options.keep, "Check `keep`.")
    group_column = options.group_column(schema)
    if options.group and group_column:
        table.require([group_column], "Check `group`.")
    group = table.place_of(group_column)
    time = _time_place(table, schema, options.time, [*inputs, group])

    numbers = [place for column, place in zip(schema.columns, inputs, strict=True) if column.kind == NUMBER]
    levels = [place for column, place in zip(schema.columns, inputs, strict=True) if column.kind != NUMBER]
    texts = dict.fromkeys(place for place in [*levels, *kept, time, group] if place is not None)
    schema = replace(schema, missing=(*schema.missing, *options.missing))
    return ChunkReader(schema, table, ColumnPlaces(inputs, time, group, kept), Selection(numbers, list(texts)))


def _time_place(table: Table, schema: Schema, named: str | None, used: Sequence[int | None]) -> int | None:
    """The column that the user named, or the model's, or else the first of dates."""
    if named:
        return table.require([named], "Check `time`.")[0]
    place = table.place_of(schema.time_column)
    if place is not None:
        return place
    others = sorted(set(range(len(table.names))).difference(used))[:_PREVIEWED_COLUMNS]
    return next((place for place in others if is_date(table.preview(place).word or "")), None)


def _with_bad_rows(chunk: Chunk, bad: Flags) -> Chunk:
    if not bad.any():
        return chunk
    return replace(chunk, values=np.where(bad[:, None], GAP, chunk.values), bad=chunk.bad | bad)
