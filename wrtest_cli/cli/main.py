"""The `wrtest` command, and the one place where failures become exit codes."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from wrtest_cli import __version__
from wrtest_cli.cli import calibrate, detect, evaluate, fit, show
from wrtest_cli.cli.groups import with_groups
from wrtest_cli.errors import InputError, NoResultError, WrtestError
from wrtest_cli.report.plain import warn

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
app.command("fit")(with_groups(fit.fit))
app.command("detect")(with_groups(detect.detect))
app.command("evaluate")(with_groups(evaluate.evaluate))
app.command("show")(with_groups(show.show))
app.add_typer(_calibrate, name="calibrate")
_calibrate.command("radius")(with_groups(calibrate.radius))
_calibrate.command("threshold")(with_groups(calibrate.threshold))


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
        warn(f"Error: {error}")
        return next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind))
    except MemoryError:
        warn("Error: out of memory. Use fewer rows or columns, or allow the process more memory.")
        return 2
    except OSError as error:
        warn(f"Error: {error.strerror or error}. Check the free space where the output goes.")
        return 1
    return 0


def run() -> NoReturn:
    # Our own pool does the threading. BLAS threads on top would fight it, and make the bytes depend on their number.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    sys.stdout, sys.stderr = (stream or Path(os.devnull).open("w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGTERM, signal.SIGHUP):  # unwind, so that temporary files go
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        code = main(sys.argv[1:])
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # everything is written; tearing down numba and pandas would only cost time
