"""Let a command take a dataclass of options as one parameter, so that shared options are declared once."""

import inspect
import signal
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flattened(**values: Any) -> None:
        grouped = {name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()}
        try:
            command(**values, **grouped)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader has all that it wanted
            raise typer.Exit(128 + signal.SIGPIPE) from None

    parameters = [p for name, p in own.items() if name not in groups] + [
        p for group in members.values() for p in group.values()
    ]
    flattened.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    flattened.__annotations__ = {p.name: p.annotation for p in parameters}
    return flattened
