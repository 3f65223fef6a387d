"""The `wrtest` command, and the one place where failures become exit codes."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from wrtest_cli import __version__
from wrtest_cli.cli import calibrate, detect, evaluate, fit, show
from wrtest_cli.cli.groups import add_command
from wrtest_cli.errors import InputError, NoResultError, WrtestError
from wrtest_cli.report.plain import tell

_EXIT_CODES = {InputError: 2, NoResultError: 4, WrtestError: 1}
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def _group(help_text: str) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        rich_markup_mode=None,  # plain help is twice as quick, and never eats brackets
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


app = _group("Tell normal rows from faulty ones, from few examples, with a certified bound on the error.")
_calibrate = _group("Choose a radius before fitting, or a threshold after.")
add_command(app, "fit", fit.fit)
add_command(app, "detect", detect.detect)
add_command(app, "evaluate", evaluate.evaluate)
add_command(app, "show", show.show)
app.add_typer(_calibrate, name="calibrate")
add_command(_calibrate, "radius", calibrate.radius)
add_command(_calibrate, "threshold", calibrate.threshold)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"wrtest {__version__}")
        raise typer.Exit


@app.callback()
def _top_level(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Holds the options that come before a command."""


def main(arguments: Sequence[str]) -> int:
    try:
        app(list(arguments), prog_name="wrtest")
    except SystemExit as finished:
        return int(finished.code or 0)
    except WrtestError as error:
        tell(f"Error: {error}")
        return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
    except MemoryError:
        tell("Error: out of memory. Use fewer rows or columns, or allow the process more memory.")
        return 2
    except OSError as error:
        tell(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        return 1
    return 0


def _unwind_on_signals() -> None:
    """So that temporary files go. Python drops an exception that lands in a finaliser, so that one is sent again."""

    def stop(number: int, _: object) -> None:
        sys.exit(128 + number)

    def resend_if_lost(lost: sys.UnraisableHookArgs) -> None:
        if isinstance(lost.exc_value, SystemExit) and isinstance(lost.exc_value.code, int):
            threading.Timer(0.05, signal.raise_signal, [lost.exc_value.code - 128]).start()
        else:
            sys.__unraisablehook__(lost)

    sys.unraisablehook = resend_if_lost
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, stop)


def run() -> NoReturn:
    # Our own pool does the threading. BLAS threads on top would fight it, and make the bytes depend on their number.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    os.environ.pop("MPLBACKEND", None)  # plots go to files, and matplotlib fails at import on a backend that it lacks
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    sys.stdout, sys.stderr = (stream or Path(os.devnull).open("w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _unwind_on_signals()
    try:
        code = main(sys.argv[1:])
    except SystemExit as stopped:  # a signal that came while an error was being told
        code = int(stopped.code or 0)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # everything is written; tearing down numba and pandas would only cost time
