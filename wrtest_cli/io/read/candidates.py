"""Which columns are worth reading, as far as their names and first cells tell."""

from collections.abc import Sequence
from dataclasses import dataclass

from wrtest_cli.errors import InputError
from wrtest_cli.io.read.options import TableOptions
from wrtest_cli.io.read.table import Table
from wrtest_cli.schema.bookkeeping import DATE
from wrtest_cli.schema.cells import fold, is_date
from wrtest_cli.text import listed, shown


@dataclass(frozen=True)
class CandidateColumns:
    names: list[str]
    as_text: set[str]  # those that may not be numbers
    categorical: set[str]  # those that the user called categories
    ignored: dict[str, str]  # the other columns → why they are left out
    time: str | None


def find_candidates(tables: Sequence[Table], options: TableOptions) -> CandidateColumns:
    places = _places(tables)
    chosen = _named(places, options.columns, "columns")
    categorical = set(_named(places, options.categorical, "categorical"))
    roles = {"the label": options.label, "the group": options.group, DATE: options.time}
    given = dict.fromkeys(_named(places, options.ignore, "ignore"), "named in --ignore")
    for (role, name), argument in zip(roles.items(), ("label", "group", "time"), strict=True):
        given |= dict.fromkeys(_named(places, [name] if name else [], argument), role)
    if len(set(chosen)) < len(chosen) or any(given.get(name) in ("the label", "the group") for name in chosen):
        raise InputError("`columns` names a column twice, or names the label or group. Name each measurement once.")
    seen = {name: _reason_at_a_glance(found, len(tables)) for name, found in places.items()}
    wanted = set(chosen)
    ignored = {}
    for name in places:
        reason = None if name in wanted or name in categorical else seen[name]
        if reason := given.get(name) or ("not in --columns" if chosen and name not in wanted else reason):
            ignored[name] = reason
    names = some_left([name for name in chosen or places if name not in ignored], ignored, tables[0].name)
    as_text = {name for name in names if not all(table.preview(place).plain for table, place in places[name])}
    dates = [name for name in places if given.get(name) == DATE] or [name for name in places if seen[name] == DATE]
    return CandidateColumns(names, as_text | categorical, categorical, ignored, dates[0] if dates else None)


def some_left(names: list[str], ignored: dict[str, str], file: str) -> list[str]:
    if not names:
        reasons = "; ".join(f"{shown(name)}: {reason}" for name, reason in list(ignored.items())[:8])
        raise InputError(f"{file} has no column to learn from ({reasons}). Check `delimiter`, or use `columns`.")
    return names


def _places(tables: Sequence[Table]) -> dict[str, list[tuple[Table, int]]]:
    """Each column, as the first table to have it spells it → where it stands in each table."""
    places: dict[str, list[tuple[Table, int]]] = {}
    for table in tables:
        spelling = {fold(name): name for name in places}
        for place, name in enumerate(table.names):
            places.setdefault(name if name in places else spelling.get(fold(name), name), []).append((table, place))
    return places


def _named(places: dict[str, list[tuple[Table, int]]], typed: Sequence[str], argument: str) -> list[str]:
    """A name typed exactly as a column has it means that column alone."""
    found = []
    for name in typed:
        matches = [name] if name in places else [other for other in places if fold(other) == fold(name)]
        if not matches:
            raise InputError(f"`{argument}` names {shown(name)}, but the columns are {listed(list(places))}.")
        found += matches
    return found


def _reason_at_a_glance(places: list[tuple[Table, int]], tables: int) -> str | None:
    if any(place == 0 and table.has_row_names for table, place in places):
        return "row names"
    previews = [table.preview(place) for table, place in places]
    if any(preview.word and is_date(preview.word) for preview in previews):  # another file may hold serial numbers
        return DATE
    if len(places) != tables and not any(preview.plain for preview in previews):
        return "not once in every file"
    return None
