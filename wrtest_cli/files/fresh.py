"""New files, read in a model's own columns."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.detection.model import Model, Schema
from wrtest_cli.errors import InputError
from wrtest_cli.files.labelled import Collector, LeftOut
from wrtest_cli.files.read_options import ReadOptions
from wrtest_cli.files.samples import hypothesis_labels
from wrtest_cli.files.table import Table, open_table


def model_columns(table: Table, schema: Schema, earlier_header: Sequence[str] = ()) -> list[int]:
    """By name. Where the file or the model's own files had no header, by position if the widths agree."""
    table.borrow_names([earlier_header, schema.layout, schema.columns])
    unnamed = [f"c{number + 1}" for number in range(len(table.names))]
    if schema.layout == unnamed and all(number is None for number in table.find(schema.columns)):
        return [unnamed.index(name) for name in schema.columns]
    return table.require(schema.columns, "The model needs every column that it was fitted on.")


def read_null_rows(files: Sequence[str], schema: Schema, reading: ReadOptions) -> tuple[Floats, LeftOut]:
    collector = Collector(None, None, schema.lags)
    return _read(collector, files, [0] * len(files), ["null"], schema, reading)[0], collector.left_out


def read_labelled_rows(
    files: Sequence[str], label: str | None, classes: Sequence[str] | None, model: Model, reading: ReadOptions
) -> tuple[list[Floats], LeftOut]:
    """One sample for each of the model's hypotheses, in its order."""
    fitted = [hypothesis.label for hypothesis in model.hypotheses]
    labels = hypothesis_labels(files, label, classes or (fitted if label else None))
    if len(labels) != len(fitted):
        raise InputError(
            f"The model has {len(fitted)} hypotheses ({', '.join(model.names)}), but {len(labels)} were given. "
            "Give one file or class for each, in that order."
        )
    collector = Collector(label, labels if label else None, model.schema.lags)
    return _read(collector, files, range(len(files)), labels, model.schema, reading), collector.left_out


def _read(
    collector: Collector,
    files: Sequence[str],
    owners: Sequence[int],
    names: list[str],
    schema: Schema,
    reading: ReadOptions,
) -> list[Floats]:
    for file, owner in zip(files, owners, strict=True):
        with open_table(file, reading) as table:
            collector.read(table, model_columns(table, schema), owner)
    return [rows for rows, _ in collector.samples(np.ones(len(schema.columns), bool), names, reading.skip_bad_rows)]
