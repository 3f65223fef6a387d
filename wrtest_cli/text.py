"""Wording that every layer needs: counts, lists, and users' text made harmless to a terminal."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_CELL = 40
_ARGUMENT = re.compile(r"`([a-z][a-z0-9_]*)(?:=([^`]*))?`")
_ARGUMENTS = frozenset(
    {
        *("label", "classes", "names", "group", "columns", "ignore", "categorical", "time", "time_format"),
        *("delimiter", "decimal", "header", "skip_rows", "encoding", "missing", "bad_rows"),
        *("lags", "span", "baseline", "loss", "radius", "norm", "scale", "guide", "folds", "weights", "max_type1"),
        *("tol", "solver", "seed", "threads", "alpha", "arl", "batch_size", "novel", "mode", "threshold"),
        *("keep", "explain", "state", "stale", "events", "sequences", "window", "replay"),
    }
)


def printable(text: str) -> str:
    """Control characters become their escapes, such as \\x1b."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shown(cell: str) -> str:
    """A user's text, quoted and cut short, for a message."""
    return f"'{cell[:_LONGEST_CELL]}…'" if len(cell) > _LONGEST_CELL else f"'{cell}'"


def some_of(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(names: Sequence[str], most: int = 12) -> str:
    return some_of([shown(name) for name in names], most)


def with_flags(message: str) -> str:
    """The library's `max_type1` and `bad_rows=skip`, as the command line spells them."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1], match[2]
        if name not in _ARGUMENTS:  # a user's own text
            return match[0]
        option = "--" + "no-" * (value == "False") + name.replace("_", "-")
        return option if value in (None, "True", "False") else f"{option} {value}"

    return _ARGUMENT.sub(flag, message) if "`" in message else message


def duration(seconds: float) -> str:
    unit, length = next(
        (unit, length)
        for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
        if seconds >= 2 * length or length == 1
    )
    return f"{seconds / length:.0f} {unit}"
