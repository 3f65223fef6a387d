"""From tables to what `fit` learns from: hypotheses, columns and rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrtest_cli.arrays import Ints, stacked
from wrtest_cli.errors import InputError
from wrtest_cli.io.read.candidates import CandidateColumns, find_candidates
from wrtest_cli.io.read.choice import Cells, choose_columns
from wrtest_cli.io.read.chunks import ChunkReader, ColumnPlaces
from wrtest_cli.io.read.options import TableOptions
from wrtest_cli.io.read.table import Selection, Table
from wrtest_cli.io.read.whole_table import WholeTable, check_sample_size
from wrtest_cli.schema.bookkeeping import CLOCK
from wrtest_cli.schema.column_stats import with_statistics
from wrtest_cli.schema.columns import Clock, Schema
from wrtest_cli.schema.dataset import Dataset, LabelledTable, ReadCounts
from wrtest_cli.schema.distinct import factorize
from wrtest_cli.schema.labels import Classes, absent_parts, distinct_labels, owners_by_name, plain_classes
from wrtest_cli.schema.times import check_format
from wrtest_cli.text import listed, shown


def read_dataset(
    tables: Sequence[Table], options: TableOptions, missing: Sequence[str], skip_bad_rows: bool
) -> Dataset:
    for table in tables:
        table.borrow_names([other.names for other in tables if other.has_header])
    by_file = None if options.label else owners_by_name([table.name for table in tables], options.names)
    candidates = find_candidates(tables, options)
    remedy = "Check `columns`." if options.columns else "Add it there, or leave it out with `ignore`."
    places = [table.require(candidates.names, remedy) for table in tables]
    loaded: list[WholeTable] = []
    for table, found in zip(tables, places, strict=True):
        loaded.append(WholeTable(table, _selection(table, found, candidates, options), loaded, by_file is not None))
    if by_file:
        labels = by_file[0]
        owners = [np.full(own.rows, owner) for own, owner in zip(loaded, by_file[1], strict=True)]
    else:
        labels, owners = _owners_by_label(loaded, options)
    columns, ignored = choose_columns(candidates, _cells(loaded, places, owners), missing, bool(options.columns))
    time = candidates.time or next((name for name, reason in ignored.items() if reason == CLOCK), None)
    schema = Schema(
        columns=tuple(columns),
        ignored=ignored,
        layout=tables[0].names,
        files=[table.name for table in tables],
        label=options.label,
        group=options.group,
        clock=Clock(time, options.time_format) if time else None,
        missing=tuple(missing),
    )
    counts = ReadCounts()
    labelled = [
        whole.labelled(_reader(whole, schema), schema, own, skip_bad_rows, counts)
        for whole, own in zip(loaded, owners, strict=True)
    ]
    names = _names(labels, options) if options.label else labels
    return Dataset(_completed(schema, labelled, names), names, labels, labelled, counts)


def _reader(whole: WholeTable, schema: Schema) -> ChunkReader:
    table, selection = whole.table, whole.selection
    time = table.place_of(schema.time_column)
    was_read = time in selection.texts or time in selection.numbers
    places = ColumnPlaces(table.require(schema.names, ""), time if was_read else None, table.place_of(schema.group))
    return ChunkReader(schema, table, places, selection)


def _selection(table: Table, places: list[int], candidates: CandidateColumns, options: TableOptions) -> Selection:
    as_text = [name in candidates.as_text for name in candidates.names]
    numbers = [place for place, text in zip(places, as_text, strict=True) if not text]
    texts = [place for place, text in zip(places, as_text, strict=True) if text]
    for argument, name in (("label", options.label), ("group", options.group), ("time", options.time)):
        texts += table.require([name] if name else [], f"Check `{argument}`.")
    time = table.place_of(candidates.time)
    return Selection(numbers, list(dict.fromkeys(texts + ([] if time is None else [time]))))


def _owners_by_label(loaded: Sequence[WholeTable], options: TableOptions) -> tuple[list[str], list[Ints]]:
    label = options.label or ""
    cells = [own.text(own.table.require([label], "")[0]) for own in loaded]
    whole_rows = np.concatenate([texts[~own.broken] for own, texts in zip(loaded, cells, strict=True)])
    seen = distinct_labels(factorize(whole_rows)[1])
    labels = list(options.classes) or plain_classes(label, seen)
    owners = [Classes(labels).owners(texts) for texts in cells]
    files = ", ".join(own.table.name for own in loaded)
    for number, name in enumerate(labels):
        check_sample_size(files, sum(int(np.sum(own == number)) for own in owners))
        if absent := absent_parts(name, seen):
            raise InputError(
                f"No row of {files} has {listed(absent)} in column {shown(label)}. "
                f"Its labels are {listed(seen)}. Check `classes`."
            )
    return labels, owners


def _names(labels: list[str], options: TableOptions) -> list[str]:
    names = list(options.names or labels)
    if len(set(names)) != len(labels) or len(names) != len(labels):
        raise InputError(f"`names` needs {len(labels)} different names, one for each class.")
    return names


def _cells(loaded: Sequence[WholeTable], places: Sequence[list[int]], owners: Sequence[Ints]) -> Cells:
    all_owners = np.concatenate(owners)
    broken = np.concatenate([own.broken for own in loaded])
    owned = (all_owners >= 0) & (~broken | broken.all())
    files = np.repeat(np.arange(len(loaded)), [own.rows for own in loaded])
    return Cells(loaded, places, owned, all_owners[owned], files[owned])


def _completed(schema: Schema, tables: Sequence[LabelledTable], names: list[str]) -> Schema:
    """With what only the good rows can tell."""
    owners = np.concatenate([table.rows.in_track_order(table.owners) for table in tables])
    for number, name in enumerate(names):
        if not np.any(owners == number):
            raise InputError(f"The sample {shown(name)} has only bad rows. Mend them.")
    values = stacked([table.rows.in_track_order(table.rows.values) for table in tables])
    owned = owners >= 0
    columns = with_statistics(schema.columns, values if owned.all() else values[owned], owners[owned])
    clock = schema.clock
    if clock:
        timed = [table.rows for table in tables if table.rows.times is not None]
        longest = max(timed, key=lambda rows: int(rows.segments.sizes.max()))
        if clock.format:
            times = longest.first_times(int(longest.segments.sizes.argmax()))
            check_format(longest.file, clock.column, times, clock.format)
        clock = replace(clock, row_seconds=longest.row_seconds(clock.format))
    return replace(schema, columns=columns, clock=clock)
