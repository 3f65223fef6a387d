"""Tables of any length, taken through a watch piece by piece."""

from collections.abc import Iterable, Iterator

from wrtest_cli.errors import InputError
from wrtest_cli.io.read.chunks import RowOptions, reader_for
from wrtest_cli.io.read.table import Table
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.watch import Watch
from wrtest_cli.schema.chunk import Chunk

# A machine costs some microseconds in each chunk, and its past is read again. So a fleet's chunks are made longer.
_ROWS_FOR_EACH_MACHINE = 256
_ROWS_FOR_EACH_PAST_ROW = 4
_LEAST_FLEET_ROWS = 1 << 16
_MOST_FLEET_ROWS = 1 << 18
_MOST_FLEET_VALUES = 1 << 23  # keeps memory flat


def watched(watch: Watch, tables: Iterable[Table], options: RowOptions) -> Iterator[Update]:
    for table in tables:
        yield from watch.push(read_chunks(table, watch.model, options), table.is_live)
    yield from watch.finish()


def read_chunks(table: Table, model: FittedModel, options: RowOptions) -> Iterator[Chunk]:
    """Every row before a bad one is handed on before that is reported, so that it hides no alarm."""
    reader = reader_for(table, model.schema, options)
    held: list[Chunk] = []
    failure = None
    try:
        for block in table.blocks(reader.selection):
            chunk = reader.read(block)
            if chunk.bad.any() and not options.skip_bad_rows:
                good = int(chunk.bad.argmax())
                held += [chunk.head(good)] if good else []
                raise reader.complaint(block, good, may_skip=len(block) < 3 or float(chunk.bad.mean()) < 0.9)
            held.append(chunk)
            if table.is_live or sum(map(len, held)) >= _worthwhile_rows(chunk, model):
                chunk, held = Chunk.joined(held), []
                yield chunk
    except InputError as error:
        failure = error
    if held:
        yield Chunk.joined(held)
    if failure:
        raise failure


def _worthwhile_rows(chunk: Chunk, model: FittedModel) -> int:
    if chunk.group_numbers is None:
        return 0
    machines = len(chunk.groups)
    rows = min(max(machines * _ROWS_FOR_EACH_MACHINE, _LEAST_FLEET_ROWS), _MOST_FLEET_ROWS)
    rows = max(rows, machines * model.memory * _ROWS_FOR_EACH_PAST_ROW)
    return min(rows, _MOST_FLEET_VALUES // len(model.schema.columns))
