"""Options come in groups: each is declared once as a dataclass, and has its own heading in --help."""

import inspect
import signal
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand

_BROKEN_PIPE_EXIT_CODE = 128 + getattr(signal, "SIGPIPE", 13)


def add_command(app: typer.Typer, name: str, command: Callable[..., None]) -> None:
    """A parameter of `command` that is such a dataclass stands for all its fields. Its docstring is their heading."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {key: found.annotation for key, found in own.items() if is_dataclass(found.annotation)}
    members = {key: inspect.signature(group).parameters for key, group in groups.items()}
    headings = {field: groups[key].__doc__.rstrip(".") for key, fields in members.items() for field in fields}

    @wraps(command)
    def flattened(**values: Any) -> None:
        grouped = {key: group(**{field: values.pop(field) for field in members[key]}) for key, group in groups.items()}
        try:
            command(**values, **grouped)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader has all that it wanted
            raise typer.Exit(_BROKEN_PIPE_EXIT_CODE) from None

    class Grouped(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections: dict[str, list[tuple[str, str]]] = {}
            for parameter in self.get_params(ctx):
                plain = "Arguments" if isinstance(parameter, TyperArgument) else "Options"
                heading = headings.get("quiet" if parameter.name == "help" else parameter.name or "", plain)
                if record := parameter.get_help_record(ctx):
                    name, text = record  # after an argument's name, Typer puts its Python type
                    sections.setdefault(heading, []).append((name.partition(" <")[0], text))
            for heading, records in sections.items():
                with formatter.section(heading):
                    formatter.write_dl(records)

    parameters = [found for key, found in own.items() if key not in groups]
    parameters += [found for fields in members.values() for found in fields.values()]
    keywords = [found.replace(kind=found.KEYWORD_ONLY) for found in parameters]
    flattened.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flattened.__annotations__ = {found.name: found.annotation for found in parameters}
    app.command(name, cls=Grouped)(flattened)
