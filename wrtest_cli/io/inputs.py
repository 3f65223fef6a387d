"""New files, read in a model's own columns."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import Table, open_table
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.write.atomic import is_stdout
from wrtest_cli.model.model import Model, Schema
from wrtest_cli.tables.cells import label_key
from wrtest_cli.tables.choice import hypothesis_labels
from wrtest_cli.tables.labels import Collector, LeftOut

_SCORES_OPENING = b"file,"


def model_columns(table: Table, schema: Schema, earlier_header: Sequence[str] = ()) -> list[int]:
    """By name. Where the file or the model's own files had no header, by position if the widths agree."""
    table.borrow_names([earlier_header, schema.layout, schema.columns])
    unnamed = [f"c{number + 1}" for number in range(len(table.names))]
    if schema.layout == unnamed and all(number is None for number in table.find(schema.columns)):
        return [unnamed.index(name) for name in schema.columns]
    return table.require(schema.columns, "The model needs every column that it was fitted on.")


def check_scores_output(path: str, schema: Schema, reading: ReadOptions) -> None:
    """`detect -o logs/*.csv`, with the output's name forgotten, must not cost a log."""
    if is_stdout(path) or not Path(path).is_file():
        return
    try:
        with closing(Source(path, reading)) as source:
            if source.read_at(0, len(_SCORES_OPENING)) == _SCORES_OPENING:
                return
            table = Table(source, reading)
            columns = model_columns(table, schema)
    except InputError:
        return
    if table.layout and not any(table.layout.texts[column] or table.layout.blank[column] for column in columns):
        raise InputError(f"{path} holds rows that this model could score, not scores. Choose another output path.")


def read_null_rows(files: Sequence[str], schema: Schema, reading: ReadOptions) -> tuple[Floats, LeftOut]:
    collector = Collector(None, None, schema.lags)
    files = list({Path(file).resolve(): file for file in files}.values())  # a file given twice shows nothing more
    return _read(collector, files, [0] * len(files), ["null"], schema, reading)[0], collector.left_out


def read_labelled_rows(
    files: Sequence[str], label: str | None, classes: Sequence[str] | None, model: Model, reading: ReadOptions
) -> tuple[list[Floats], LeftOut]:
    """One sample for each of the model's hypotheses, in its order. Files or classes with its own names go by name."""
    fitted = [hypothesis.label for hypothesis in model.hypotheses]
    labels = hypothesis_labels(files, label, classes or (fitted if label else None))
    if len(labels) != len(fitted):
        raise InputError(
            f"The model has {len(fitted)} hypotheses ({', '.join(model.names)}), but {len(labels)} were given. "
            "Give one file or class for each, in that order."
        )
    order = _order_by_name(labels, fitted) or _order_by_name(labels, model.names) or range(len(labels))
    files, labels = files if label else [files[at] for at in order], [labels[at] for at in order]
    collector = Collector(label, labels if label else None, model.schema.lags)
    return _read(collector, files, range(len(files)), labels, model.schema, reading), collector.left_out


def _order_by_name(given: list[str], own: list[str]) -> list[int] | None:
    keys, wanted = list(map(label_key, given)), list(map(label_key, own))
    return [keys.index(key) for key in wanted] if sorted(keys) == sorted(set(wanted)) else None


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
