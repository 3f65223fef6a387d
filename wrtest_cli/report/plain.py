"""Output that scripts read, and wording that needs no table. None of it goes through rich."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from wrtest_cli.text import printable


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, allow_nan=False), flush=True)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def some_of(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def interval(bounds: tuple[float, float]) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}"


def upper(bound: float, decimals: int = 4) -> str:
    """An upper bound stays one when it is printed."""
    return f"{-(-bound * 10**decimals // 1) / 10**decimals:.{decimals}f}"
