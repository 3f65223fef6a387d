"""Which of the candidate columns count, now that all their cells are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, runs_of, stacked
from wrtest_cli.errors import InputError
from wrtest_cli.io.read.candidates import CandidateColumns, some_left
from wrtest_cli.io.read.table import unnamed
from wrtest_cli.io.read.whole_table import WholeTable
from wrtest_cli.schema.bookkeeping import ID, bookkeeping_reason, is_named_as_id, might_be_bookkeeping
from wrtest_cli.schema.columns import FLAG, NUMBER, Column, Schema
from wrtest_cli.schema.gap_codes import GapCodes, gap_codes
from wrtest_cli.schema.leaks import leaked_labels, names_the_sample, running_totals
from wrtest_cli.schema.levels import Levels, find_levels, holds_numbers
from wrtest_cli.text import listed


@dataclass(frozen=True)
class Cells:
    """The candidates' cells in all the tables. Only rows that belong to a hypothesis have a say."""

    loaded: Sequence[WholeTable]
    places: Sequence[list[int]]  # for each table, where each candidate stands
    owned: Flags
    owners: Ints  # of the owned rows, like `files`
    files: Ints


def choose_columns(
    candidates: CandidateColumns, cells: Cells, missing: Sequence[str], all_wanted: bool
) -> tuple[list[Column], dict[str, str]]:
    """The columns to use, and why each other one is left out. `all_wanted` overrides every reason."""
    columns, reasons = _kinds(candidates, cells, GapCodes(missing))
    schema = Schema(tuple(columns), {}, [], [], missing=tuple(missing))
    values = stacked([own.raw_values(schema, at) for own, at in zip(cells.loaded, cells.places, strict=True)])
    values = values if cells.owned.all() else values[cells.owned]
    numeric = np.array([column.kind == NUMBER for column in columns])
    for number, codes in gap_codes(values).items():
        if numeric[number]:
            columns[number] = replace(columns[number], codes=codes)
            values[np.isin(values[:, number], codes), number] = np.nan
    if all_wanted:
        return columns, candidates.ignored
    reasons |= _too_sparse(candidates.names, values, cells.owners)
    values[np.isinf(values)] = np.nan
    left = numeric & [name not in reasons for name in candidates.names]
    suspects = _not_measurements(candidates.names, values, left, cells)
    if len(reasons) + len(suspects) < len(columns):  # else they are the measurements, sorted
        reasons |= suspects
    ignored = candidates.ignored | {name: reasons[name] for name in candidates.names if name in reasons}
    used = np.array([name not in ignored for name in candidates.names])
    names = some_left(np.compress(used, candidates.names).tolist(), ignored, cells.loaded[0].table.name)
    _refuse_leaks(names, values if used.all() else values[:, used], cells.owners)
    return [column for column in columns if column.name not in ignored], ignored


def _kinds(candidates: CandidateColumns, cells: Cells, declared: GapCodes) -> tuple[list[Column], dict[str, str]]:
    columns = []
    reasons = {}
    for number, name in enumerate(candidates.names):
        column = Column(name)
        if name in candidates.as_text:
            parts = [own.text(at[number]) for own, at in zip(cells.loaded, cells.places, strict=True)]
            texts = np.concatenate(parts)[cells.owned]
            if name in candidates.categorical or not holds_numbers(texts, declared):
                levels = find_levels(name, texts, declared)
                column = levels.column
                if name not in candidates.categorical and (reason := _reason_against(levels, cells)):
                    reasons[name] = reason
        columns.append(column)
    return columns, reasons


def _reason_against(levels: Levels, cells: Cells) -> str | None:
    column = levels.column
    if is_named_as_id(column.name):
        return ID
    if levels.is_free_text:
        return "free text or id"
    if len(column.levels) == 1:
        return None if column.kind == FLAG else "text that never changes"
    return "it only names the sample" if names_the_sample(levels.of_rows, cells.owners, cells.files) else None


def _too_sparse(names: list[str], values: Floats, owners: Ints) -> dict[str, str]:
    """Were such a column kept, the little that it holds would stand for a whole sample."""
    gaps = np.isnan(values)
    if not gaps.any():
        return {}
    shares = np.array([gaps[owners == owner].mean(axis=0) for owner in np.unique(owners)])
    return {
        names[number]: "empty" if shares[:, number].min() == 1 else "mostly missing in a sample"
        for number in np.flatnonzero(shares.max(axis=0) > 0.5)
    }


def _not_measurements(names: list[str], values: Floats, left: Flags, cells: Cells) -> dict[str, str]:
    by_file = [values[own] for own in runs_of(cells.files)]
    nameless = {name for own in cells.loaded for place, name in enumerate(own.table.names) if name == unnamed(place)}
    reasons = {}
    with np.errstate(over="ignore", invalid="ignore"):
        for number in np.flatnonzero(left & running_totals(values, cells.owners, cells.files)):
            reasons[names[number]] = "a running total: it only rises"
        for number in np.flatnonzero(left & might_be_bookkeeping(names, by_file)):
            series = [rows[:, number][~np.isnan(rows[:, number])] for rows in by_file]
            name = "" if names[number] in nameless else names[number]
            if any(map(len, series)) and (reason := bookkeeping_reason(name, series)):
                reasons[names[number]] = reason
    return reasons


def _refuse_leaks(names: list[str], values: Floats, owners: Ints) -> None:
    leaks = leaked_labels(values, owners)
    if leaked := np.compress(leaks, names).tolist():
        raise InputError(
            f"Column {listed(leaked)} has one value on every null row and on no other, so it looks like a leaked "
            "label, and would make every figure too good. Leave it out with `ignore` or, if it is a real "
            "measurement, name the columns to use with `columns`."
        )
