"""Output that scripts read, and wording that needs no table. None of it goes through rich."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from wrtest_cli.text import printable, with_flags


def print_json(content: dict[str, Any]) -> None:
    warnings = list(map(with_flags, content.get("warnings", [])))
    print(json.dumps(content | {"warnings": warnings}, allow_nan=False), flush=True)


def tell(message: str) -> None:
    """One line on stderr, with the library's arguments spelt as flags."""
    print(printable(with_flags(message)), file=sys.stderr, flush=True)


def print_warnings(warnings: Sequence[str]) -> None:
    """Whatever else is asked for: silence must mean health."""
    sys.stdout.flush()
    for warning in warnings:
        tell(f"Warning: {warning}")


def interval(bounds: tuple[float, float]) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}"


def upper(bound: float | None, decimals: int = 4) -> str:
    """An upper bound stays one when it is printed."""
    if bound is None:
        return "none"
    return f"{-(-bound * 10**decimals // 1) / 10**decimals:.{decimals}f}"
