"""New tables, read in a model's own columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.tables.decoding import model_places, selection_for
from wrtest_cli.tables.loaded import Loaded, Recording, Tally
from wrtest_cli.tables.schema import Schema
from wrtest_cli.tables.table import Table

# From a table's number and its label cells, if it has any, to the owner of each row or of them all.
type Owners = Callable[[int, Texts | None], Ints | int]


def read_recordings(
    tables: Sequence[Table], schema: Schema, label: str | None, owners_of: Owners, skip_bad_rows: bool
) -> tuple[list[Recording], Tally]:
    schema = replace(schema, label=label)
    tally = Tally()
    loaded: list[Loaded] = []
    recordings = []
    for file, table in enumerate(tables):
        places = model_places(table, schema)
        label_place = table.place_of(label)
        texts = [label_place, table.place_of(schema.group), table.place_of(schema.time_column)]
        own = Loaded(table, selection_for(schema, places, texts), loaded, one_sample=label_place is None)
        loaded.append(own)
        owners = np.broadcast_to(owners_of(file, None if label_place is None else own.text(label_place)), own.rows)
        recordings += own.recordings(file, schema, places, owners, skip_bad_rows, tally)
    return recordings, tally
