"""Which numeric columns are no measurement: ids, counters and clocks."""

import re
from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Flags, Floats

_ID_WORDS = {"id", "uid", "uuid", "idx", "rowid", "rownum", "serial"}
_ID_NAMES = {"index", "row", "row number", "row no", "no", "nr", "record", "seq", "sequence", "line", "unnamed 0"}
_CLOCK_WORDS = {"timestamp", "datetime", "epoch", "unixtime"}
_CLOCK_NAMES = {"date", "time stamp", "ts"}
_ORDERED_WORDS = {
    "time",
    "t",
    "date",
    "elapsed",
    "seconds",
    "secs",
    "millis",
    "tick",
    "ticks",
    "uptime",
    "sample",
    "frame",
}
_DURATION_WORDS = {"response", "reaction", "cycle", "rise", "fall", "wait", "service", "processing", "dwell", "lead"}
_R_ROW_NAMES = {"X", "...1"}
_EPOCH_SIZED = 1e9
DATE = "date or time"
CLOCK = "clock"
ID = "id"


def _words(name: str) -> list[str]:
    """`patientID` and `patient_id` both give patient, id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_as_id(name: str) -> bool:
    return bool(_ID_WORDS.intersection(_words(name)))


def bookkeeping_reason(name: str, by_file: Sequence[Floats]) -> str | None:
    """Why a column records where or when a row was taken, if it does. A measurement that merely trends gives None."""
    words = _words(name)
    values = np.concatenate(by_file)
    whole = bool((values == np.round(values)).all())
    least = values.min(initial=np.inf)
    if _CLOCK_WORDS.intersection(words) or (" ".join(words) in _CLOCK_NAMES and least > 1e4):
        return CLOCK
    timely = bool(_ORDERED_WORDS.intersection(words)) and not _DURATION_WORDS.intersection(words)
    if least >= _EPOCH_SIZED and (timely or (whole and not name and values.max() < 2 * least)):
        return CLOCK  # in any order: rows drawn at random from two recordings still give it away
    numbered = " ".join(words) in _ID_NAMES and len(np.unique(values)) > len(values) / 4
    if whole and (is_named_as_id(name) or numbered):
        return ID
    steps_by_file = [np.diff(part) for part in by_file if len(part) > 1]
    if not steps_by_file:
        return None
    steps = np.concatenate(steps_by_file)
    if whole and len(steps) >= 4 and max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.9:
        return "row counter"
    if whole and len(steps) >= 4 and name in _R_ROW_NAMES and (steps > 0).all():
        return "row names"
    ordered = max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.95 and steps.any()
    if ordered and len(steps) >= 3 and (timely or np.median(values) >= _EPOCH_SIZED):
        return CLOCK
    even = sum(np.sum(np.abs(part - np.median(part)) < 0.05 * np.abs(np.median(part))) for part in steps_by_file)
    return "clock or counter: it moves in equal steps" if len(steps) >= 8 and even >= 0.9 * len(steps) else None


def might_be_bookkeeping(names: Sequence[str], by_file: Sequence[Floats]) -> Flags:
    """A quick look at all columns at once, which spares wide tables the close one."""
    heads = np.vstack([np.diff(rows[:200], axis=0) for rows in by_file])
    ordered = np.maximum((heads >= 0).sum(axis=0), (heads <= 0).sum(axis=0)) >= 0.75 * len(heads)
    hints = re.compile("|".join(_ID_WORDS | _ID_NAMES | _CLOCK_WORDS | _CLOCK_NAMES | {"unnamed"}), re.IGNORECASE)
    large = (np.vstack([rows[:200] for rows in by_file]) >= _EPOCH_SIZED).any(axis=0)
    return np.asarray(ordered | large | [bool(hints.search(name)) for name in names])
