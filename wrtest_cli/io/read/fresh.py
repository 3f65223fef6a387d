"""Whole new tables, read in a model's own columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.io.read.chunks import RowOptions, reader_for
from wrtest_cli.io.read.table import Table
from wrtest_cli.io.read.whole_table import WholeTable
from wrtest_cli.schema.columns import Schema
from wrtest_cli.schema.dataset import LabelledTable, ReadCounts

# From a table's number and its label cells, if it has any, to the owner of each row or of them all.
type Owners = Callable[[int, Texts | None], Ints | int]


def read_labelled(
    tables: Sequence[Table], schema: Schema, label: str | None, owners_of: Owners, options: RowOptions
) -> tuple[list[LabelledTable], ReadCounts]:
    counts = ReadCounts()
    loaded: list[WholeTable] = []
    found = []
    for file, table in enumerate(tables):
        table.borrow_names([schema.layout])
        label_place = table.place_of(label)
        keep = [] if label_place is None else [table.names[label_place]]
        reader = reader_for(table, schema, replace(options, keep=keep))
        whole = WholeTable(table, reader.selection, loaded, one_sample=label_place is None)
        loaded.append(whole)
        owners = np.broadcast_to(owners_of(file, None if label_place is None else whole.text(label_place)), whole.rows)
        found.append(whole.labelled(reader, replace(schema, label=label), owners, options.skip_bad_rows, counts))
    return found, counts
