"""The warnings of a stream, in words."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import InputError
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.events import Event, warning
from wrtest_cli.monitors.health import Failure
from wrtest_cli.monitors.verdicts import Place, Stretch
from wrtest_cli.tables.schema import Schema
from wrtest_cli.text import counted, listed, shown

_UNUSUAL = 0.95  # among the null's rows


def sensor_warnings(failures: Sequence[Failure], stretch: Stretch, schema: Schema, left_out: bool) -> list[Event]:
    """Columns that fail at the same row share one warning. `left_out` says that a stuck one now counts as a gap."""

    def kind(failure: Failure) -> tuple[int, bool, int]:
        return failure.at, bool(np.isnan(failure.value)), failure.rows

    events = []
    for (at, missing, rows), alike in groupby(sorted(failures, key=kind), kind):
        own = list(alike)
        names = [schema.names[failure.column] for failure in own]
        place = stretch.place(at)
        subject = f"Column {listed(names)} has" if len(names) == 1 else f"Columns {listed(names)} have"
        state = "missing" if missing else f"stuck at {own[0].value:g}" if len(own) == 1 else "stuck"
        outlook = " Faults are judged from the other columns meanwhile." * (
            (missing or left_out) and len(own) < len(schema.columns)
        )
        message = f"{subject} been {state} for {rows} rows at {spelled(place)}, far longer than in the samples."
        events.append(warning("; ".join(names), f"{message} Check the sensor.{outlook}", place))
    return events


def baseline_warnings(model: Model, first_rows: Floats, place: Place) -> list[Event]:
    """A fault in the baseline would pass for normal from then on, so the plain features are asked as well."""
    described, scored = model.features.describe(first_rows, model.features.baseline(first_rows))
    opening = f"The first {counted(len(first_rows), 'row')}, up to {spelled(place)}, are the baseline"
    remedy = "Start the log, or a new state, at normal rows."
    if not scored.any():
        return [warning("baseline", f"{opening}, but hold no whole window of good rows. {remedy}", place)]
    rows = model.detector.filler.fill(described[scored])
    plain = model.features.scopes[0]
    resembled = [
        hypothesis.name
        for hypothesis in model.hypotheses[1:]
        if _lies_with(rows[:, plain], model.hypotheses[0].ball.features[:, plain], hypothesis.ball.features[:, plain])
    ]
    if not resembled and np.mean(model.detector.score(described[scored]).null < 0) <= 0.5:
        return []
    like = f" ({', '.join(resembled)})" * bool(resembled)
    return [warning("baseline", f"{opening}, but look faulty already{like}. That fault may go unseen. {remedy}", place)]


def _lies_with(rows: Floats, null: Floats, fault: Floats) -> bool:
    """On the line from the null's mean to the fault's: past the middle, and past nearly all null rows."""
    direction = (fault.mean(axis=0) - null.mean(axis=0)) / (null.var(axis=0) + fault.var(axis=0) + 1e-300)
    middle = (null.mean(axis=0) + fault.mean(axis=0)) @ direction / 2
    return bool(np.median(rows @ direction) > max(float(middle), float(np.quantile(null @ direction, _UNUSUAL))))


def mixed_groups_error(column: str, group: str, place: Place) -> InputError:
    return InputError(
        f"{spelled(place)}, column {shown(column)}: {shown(group)} goes on after the rows of another group. The order "
        "of rows matters here: sort the file by that column, or give each group its own file and its own `state`."
    )


def short_recording_warning(group: str, place: Place) -> Event:
    message = (
        f"The recording {shown(group)} ended before {spelled(place)}, too soon for any of its rows to be scored. "
        "Give each group its own file and its own `state`."
    )
    return warning("no scores", message, place)


def skipped_warning(count: int, first: Place) -> Event:
    return warning(
        "bad rows", f"Skipped {counted(count, 'bad row')}, the first at {first.file} row {first.row}.", first
    )


def spelled(place: Place) -> str:
    return f"{place.file} row {place.row}" + f" ({place.time})" * bool(place.time)
