"""What the time column says: how long a row lasts, and whether rows come newest first."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from wrtest_cli.arrays import Floats, Texts, evenly_spaced
from wrtest_cli.errors import InputError
from wrtest_cli.schema.cells import is_number, to_number
from wrtest_cli.text import shown

_YEAR_FIRST = re.compile(r"\d{4}-\d\d-\d\d")
_COMPARED_ROWS = 41
_STEP_ROWS = 2000
_EPOCH_UNITS = (1e9, 1e6, 1e3, 1.0)  # nanoseconds to seconds
_EPOCH_SECONDS = (5e8, 5e9)  # from 1985 to 2128


def row_seconds(cells: Texts, time_format: str | None) -> float | None:
    """The usual step between rows. None if the cells do not show it, or show it in two ways."""
    steps = []
    for seconds in _readings(cells[:_STEP_ROWS], time_format, needs_unit=True) if len(cells) > 1 else []:
        moves = np.flatnonzero(np.diff(seconds))  # a coarse clock gives several rows one time
        if np.mean(np.diff(seconds) < 0) > 0.1:  # the rows are not in order
            continue
        if len(moves) > 1:
            steps.append(float(np.median(np.diff(seconds[moves + 1]) / np.diff(moves))))
        elif len(moves):
            steps.append(float(seconds[-1] - seconds[0]) / (len(seconds) - 1))
    return steps[0] if steps and steps[0] > 0 and np.allclose(steps, steps[0]) else None


def check_order(file: str, column: str, cells: Texts, time_format: str | None) -> None:
    """Refuse rows whose times plainly fall. A clock that is put back falls once, which is no reason."""
    some = cells[evenly_spaced(len(cells), _COMPARED_ROWS)]
    if len(some) < 2 or (_YEAR_FIRST.match(some[0]) and some[0] <= some[-1]):  # the usual case needs no parsing
        return
    falling = [_falls(seconds) for seconds in _readings(some, time_format, needs_unit=False)]
    span = f"from {shown(str(some[0]).strip())} to {shown(str(some[-1]).strip())}"
    if falling and all(falling):
        raise InputError(
            f"{file}, column {shown(column)}: the times fall, {span}, so the newest row comes first. "
            "The order of rows matters here: sort the file with the oldest first."
        )
    if any(falling):
        raise InputError(
            f"{file}, column {shown(column)}: the times, {span}, rise or fall as the day or the month comes first. "
            "Say which with `time_format` at fit, such as %d/%m/%Y."
        )


def check_format(file: str, column: str, cells: Texts, time_format: str) -> None:
    if len(cells) and not _readings(cells[:_COMPARED_ROWS], time_format, needs_unit=False):
        raise InputError(
            f"{file}, column {shown(column)}: {shown(str(cells[0]))} does not match `time_format` {time_format}. "
            "Give a format as strptime takes it, such as %d/%m/%Y %H:%M."
        )


def in_seconds(cells: Texts, time_format: str | None) -> list[Floats]:
    """Each cell's time, or NaN, in each way that reads most of them. None at all where they show no unit."""
    if time_format is None and all(map(_YEAR_FIRST.match, cells)):  # the usual case does not need pandas
        with suppress(ValueError):
            times = map(datetime.fromisoformat, cells)
            return [np.array([time.replace(tzinfo=time.tzinfo or UTC).timestamp() for time in times])]
    return _cell_readings(cells, time_format, needs_unit=True)


def _falls(seconds: Floats) -> bool:
    steps = np.diff(seconds)
    falls = int(np.sum(steps < 0))
    return falls >= 3 and falls >= 0.9 * int(np.count_nonzero(steps))


def _readings(cells: Texts, time_format: str | None, needs_unit: bool) -> list[Floats]:
    """Without the cells that are no times."""
    return [seconds[np.isfinite(seconds)] for seconds in _cell_readings(cells, time_format, needs_unit)]


def _cell_readings(cells: Texts, time_format: str | None, needs_unit: bool) -> list[Floats]:
    """The cells in seconds, in each way that reads most of them: two, where day and month could be swapped."""
    texts = [cell.strip() for cell in cells.tolist()]
    filled = list(filter(None, texts))
    if not filled:
        return []
    if time_format is None and is_number(filled[0]):
        return _numeric_readings(np.array([to_number(text.replace(",", ".")) for text in texts]), needs_unit)
    in_doubt = time_format is None and not filled[0][:4].isdigit()  # a year is always followed by the month
    readings = [_parsed(texts, time_format, day_first) for day_first in ((False, True) if in_doubt else (False,))]
    counts = [int(np.isfinite(seconds).sum()) for seconds in readings]
    return [seconds for seconds, count in zip(readings, counts, strict=True) if count == max(counts) > len(filled) / 2]


def _parsed(texts: list[str], time_format: str | None, day_first: bool) -> Floats:
    import pandas as pd

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            times = pd.to_datetime(texts, format=time_format, dayfirst=day_first, errors="coerce", utc=True)
        except ValueError, OverflowError:
            return np.zeros(0)
    return np.asarray((times - times.min()).total_seconds(), float) if times.notna().any() else np.zeros(0)


def _numeric_readings(numbers: Floats, needs_unit: bool) -> list[Floats]:
    """A number shows its unit only if it counts from 1970."""
    readable = np.isfinite(numbers)
    numbers = np.where(readable, numbers, np.nan)
    if not needs_unit or not readable.any():
        return [numbers]
    first = numbers[readable.argmax()]
    return [numbers / unit for unit in _EPOCH_UNITS if _EPOCH_SECONDS[0] < first / unit < _EPOCH_SECONDS[1]]
