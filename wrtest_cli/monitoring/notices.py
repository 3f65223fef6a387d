"""The warnings of a stream, in words."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.events import Event, warning
from wrtest_cli.monitoring.health import Failure
from wrtest_cli.monitoring.intake import Arrival
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.track import Track
from wrtest_cli.schema.columns import Schema
from wrtest_cli.text import counted, listed, shown


def warning_at(place: Place, name: str, message: str) -> Event:
    """In a fleet, the message begins with its machine."""
    return warning(name, f"Group {shown(place.group)}: " * bool(place.group) + message, place)


def sensor_warnings(arrival: Arrival, schema: Schema) -> list[Event]:
    """Columns that fail at the same row share one warning."""

    def kind(failure: Failure) -> tuple[int, bool, int]:
        return failure.at, bool(np.isnan(failure.value)), failure.rows

    events = []
    for (at, missing, rows), alike in groupby(sorted(arrival.failures, key=kind), kind):
        own = list(alike)
        names = [schema.names[failure.column] for failure in own]
        (place,) = arrival.rows.places(np.array([at]))
        subject = f"Column {listed(names)} has" if len(names) == 1 else f"Columns {listed(names)} have"
        state = "missing" if missing else f"stuck at {own[0].value:g}" if len(own) == 1 else "stuck"
        message = f"{subject} been {state} for {rows} rows at {place.spelled()}, far longer than in the samples."
        message += " Check the sensor."
        if (missing or arrival.stuck_are_gaps) and len(own) < len(schema.columns):
            message += " Faults are judged from the other columns meanwhile."
        events.append(warning_at(place, "; ".join(names), message))
    return events


def skipped_warning(count: int, first: Place) -> Event:
    message = f"Skipped {counted(count, 'bad row')}, the first at {first.file} row {first.row}."
    return warning("bad rows", message, first)


def ungrouped_warning(file: str, column: str) -> Event:
    message = (
        f"{file} has no column {shown(column)}, so its rows are taken for one machine's. "
        "Name the right column with `group` or, if they are one machine's, give `group=off`."
    )
    return warning("no group", message, file=file)


def unscored_warning(model: FittedModel, rows: int) -> Event:
    return warning("no scores", f"None of the {counted(rows, 'row')} could be scored{_needed_rows(model)}.")


def unscored_group_warnings(model: FittedModel, tracks: Iterable[Track]) -> list[Event]:
    names = [track.name for track in tracks if track.name and not track.was_scored]
    subject = f"group {listed(names)}" if len(names) == 1 else f"groups {listed(names)}"
    return [warning("no scores", f"No row of {subject} could be scored{_needed_rows(model)}.")] if names else []


def _needed_rows(model: FittedModel) -> str:
    needed = max(model.features.warm_up, model.features.memory) + 1
    return f": a file or recording needs at least {needed:,} rows in a run" * (needed > 1)
