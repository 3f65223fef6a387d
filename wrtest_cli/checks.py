"""Checks of the arguments that callers pass, shared by every set of options."""

import math
import re
from collections.abc import Collection
from numbers import Integral, Real

from wrtest_cli.errors import InputError

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_557_600}
_DURATION = re.compile(r"(\d+\.?\d*|\.\d+) *(s|min|m|h|d|w|y)")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in list(choices):
        raise InputError(f"`{name}` must be one of {', '.join(choices)}; not {value!r}.")


def check_count(name: str, value: object, least: int, most: int) -> None:
    """None passes: it stands for an option that was not given."""
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"`{name}` must be a whole number from {least:,} to {most:,}, not {value!r}.")


def check_between(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    """Strictly between, which also keeps NaN out. None passes."""
    if value is not None and not (isinstance(value, Real) and low < float(value) < high):
        limits = "a finite number" if low == -math.inf else f"above {low:g} and below {high:g}"
        raise InputError(f"`{name}` must be {limits}, not {value!r}.")


def seconds_in(name: str, duration: str) -> float:
    match = _DURATION.fullmatch(str(duration).strip())
    if not match or not float(match[1]):
        raise InputError(f"`{name}` takes a length of time such as 90s, 15m, 12h, 30d or 2w; not {duration!r}.")
    return float(match[1]) * _SECONDS[match[2]]
