"""Which numeric columns are no measurement: ids, counters, clocks and leaked labels."""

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
DATE = "date or time"
_EPOCH_SIZED = 1e9
_DATE_FORM = re.compile(r"\d+[-/.:]\d+[-/.:]\d+|\d:\d\d|\d{4}-\d\d")


def text_reason(example: str) -> str:
    return DATE if _DATE_FORM.search(example) else "text"


def bookkeeping_reason(name: str, by_file: Sequence[Floats]) -> str | None:
    """Why a column records where or when a row was taken, if it does. A measurement that merely trends gives None."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    values, steps = np.concatenate(by_file), [np.diff(part) for part in by_file if len(part) > 1]
    whole = bool((values == np.round(values)).all())
    if _CLOCK_WORDS.intersection(words) or (" ".join(words) in _CLOCK_NAMES and values.min(initial=np.inf) > 1e4):
        return "clock"
    timely = bool(_ORDERED_WORDS.intersection(words)) and not _DURATION_WORDS.intersection(words)
    if values.min(initial=np.inf) >= _EPOCH_SIZED and (
        timely or (whole and not name and values.max() < 2 * values.min())
    ):
        return "clock"  # in any order: rows drawn at random from two recordings still give it away
    if whole and (
        _ID_WORDS.intersection(words) or (" ".join(words) in _ID_NAMES and len(np.unique(values)) > len(values) / 4)
    ):
        return "id"
    if not steps:
        return None
    count, every = sum(map(len, steps)), np.concatenate(steps)
    even = sum(int(np.sum(np.abs(part - np.median(part)) < 0.05 * np.abs(np.median(part)))) for part in steps)
    if whole and count >= 4 and max(np.mean(every == 1), np.mean(every == -1)) >= 0.9:
        return "row counter"
    if whole and count >= 4 and name in _R_ROW_NAMES and (every > 0).all():
        return "row names"
    ordered = max(np.mean(every >= 0), np.mean(every <= 0)) >= 0.95 and every.any()
    if ordered and count >= 3 and (timely or np.median(values) >= _EPOCH_SIZED):
        return "clock"
    return "clock or counter: it moves in equal steps" if count >= 8 and even >= 0.9 * count else None


def might_be_bookkeeping(names: Sequence[str], by_file: Sequence[Floats]) -> Flags:
    """A quick look at all columns at once, which spares wide tables the close one."""
    heads = np.vstack([np.diff(rows[:200], axis=0) for rows in by_file])
    ordered = np.maximum((heads >= 0).sum(axis=0), (heads <= 0).sum(axis=0)) >= 0.75 * len(heads)
    hints = re.compile("|".join(_ID_WORDS | _ID_NAMES | _CLOCK_WORDS | _CLOCK_NAMES | {"unnamed"}), re.IGNORECASE)
    large = (np.vstack([rows[:200] for rows in by_file]) >= _EPOCH_SIZED).any(axis=0)
    return np.asarray(ordered | large | [bool(hints.search(name)) for name in names])


def leaked_labels(samples: Sequence[Floats]) -> Flags:
    """Columns that are constant within each sample and differ between them. With few rows that can be chance."""
    if samples[0].shape[1] < 2 or sum(map(len, samples)) < 10 or min(map(len, samples)) < 2:
        return np.zeros(samples[0].shape[1], bool)
    constant = np.all([(rows == rows[0]).all(axis=0) for rows in samples], axis=0)
    return np.asarray(constant & np.any([rows[0] != samples[0][0] for rows in samples], axis=0))
