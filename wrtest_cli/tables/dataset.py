"""From tables to what `fit` learns from: hypotheses, columns and recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Ints, stacked
from wrtest_cli.errors import InputError
from wrtest_cli.tables.bookkeeping import CLOCK
from wrtest_cli.tables.candidates import Candidates, find_candidates
from wrtest_cli.tables.choice import Cells, choose_columns
from wrtest_cli.tables.distinct import factorize
from wrtest_cli.tables.habits import with_habits
from wrtest_cli.tables.labels import Classes, absent_parts, distinct_labels, owners_by_name, plain_classes
from wrtest_cli.tables.loaded import Loaded, Recording, Tally, check_sample_size
from wrtest_cli.tables.options import TableOptions
from wrtest_cli.tables.schema import Clock, Schema
from wrtest_cli.tables.table import Selection, Table
from wrtest_cli.tables.times import check_format, row_seconds
from wrtest_cli.text import listed, shown


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    names: list[str]  # of the hypotheses
    labels: list[str]  # their values in the label column, or else their names
    recordings: list[Recording]
    tally: Tally


def read_dataset(
    tables: Sequence[Table], options: TableOptions, missing: Sequence[str], skip_bad_rows: bool
) -> Dataset:
    for table in tables:
        table.borrow_names([other.names for other in tables if other.has_header])
    by_file = None if options.label else owners_by_name([table.name for table in tables], options.names)
    candidates = find_candidates(tables, options)
    remedy = "Check `columns`." if options.columns else "Add it there, or leave it out with `ignore`."
    places = [table.require(candidates.names, remedy) for table in tables]
    loaded: list[Loaded] = []
    for table, found in zip(tables, places, strict=True):
        loaded.append(Loaded(table, _selection(table, found, candidates, options), loaded, by_file is not None))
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
    tally = Tally()
    recordings = []
    for file, own in enumerate(loaded):
        used = own.table.require(schema.names, remedy)
        recordings += own.recordings(file, schema, used, owners[file], skip_bad_rows, tally)
    names = _names(labels, options) if options.label else labels
    return Dataset(_completed(schema, recordings, names), names, labels, recordings, tally)


def _selection(table: Table, places: list[int], candidates: Candidates, options: TableOptions) -> Selection:
    as_text = [name in candidates.as_text for name in candidates.names]
    numbers = [place for place, text in zip(places, as_text, strict=True) if not text]
    texts = [place for place, text in zip(places, as_text, strict=True) if text]
    for argument, name in (("label", options.label), ("group", options.group), ("time", options.time)):
        texts += table.require([name] if name else [], f"Check `{argument}`.")
    time = table.place_of(candidates.time)
    return Selection(numbers, list(dict.fromkeys(texts + ([] if time is None else [time]))))


def _owners_by_label(loaded: Sequence[Loaded], options: TableOptions) -> tuple[list[str], list[Ints]]:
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


def _cells(loaded: Sequence[Loaded], places: Sequence[list[int]], owners: Sequence[Ints]) -> Cells:
    all_owners = np.concatenate(owners)
    broken = np.concatenate([own.broken for own in loaded])
    owned = (all_owners >= 0) & (~broken | broken.all())
    files = np.repeat(np.arange(len(loaded)), [own.rows for own in loaded])
    return Cells(loaded, places, owned, all_owners[owned], files[owned])


def _completed(schema: Schema, recordings: Sequence[Recording], names: list[str]) -> Schema:
    """With what only the good rows can tell."""
    owners = np.concatenate([recording.owners for recording in recordings])
    for number, name in enumerate(names):
        if not np.any(owners == number):
            raise InputError(f"The sample {shown(name)} has only bad rows. Mend them.")
    values = stacked([recording.values for recording in recordings])
    owned = owners >= 0
    columns = with_habits(schema.columns, values if owned.all() else values[owned], owners[owned])
    clock = schema.clock
    if clock:
        longest = max(recordings, key=lambda recording: len(recording.times))
        if clock.format:
            check_format(longest.name, clock.column, longest.times, clock.format)
        clock = replace(clock, row_seconds=row_seconds(longest.times, clock.format))
    return replace(schema, columns=columns, clock=clock)
