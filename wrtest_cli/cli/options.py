"""Options that several commands share."""

import csv
import io
import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.write.atomic import is_stdout
from wrtest_cli.parallel import limit_threads
from wrtest_cli.progress import Progress
from wrtest_cli.report.plain import warn
from wrtest_cli.report.progress_bar import progress_bar
from wrtest_cli.text import counted

if TYPE_CHECKING:
    from wrtest_cli.report.console import Page
    from wrtest_cli.tables.labels import LeftOut

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}


def _plot_path(path: str | None) -> str | None:
    if path is not None and not path.startswith("/dev/") and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path}: the name must end in .png, .svg or .pdf.")
    return path


def number_option(name: str, low: float, high: float, help_text: str, metavar: str) -> Any:
    """A finite number strictly between two limits. Typer's own ranges let NaN through."""

    def check(value: float | None) -> float | None:
        if value is not None and not low < value < high:
            limits = "a finite number" if low == -math.inf else f"above {low:g} and below {high:g}"
            raise InputError(f"{name} must be {limits}, not {value:g}.")
        return value

    return Option(name, help=help_text, metavar=metavar, callback=check)


ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model written by `wrtest fit`.")]
Plot = Annotated[str | None, Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.", callback=_plot_path)]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column that says which hypothesis a row belongs to.")]
Classes = Annotated[
    str | None, Option(metavar="A,B", help="The labels to use, the null first. Not needed for 0 and 1.")
]
BatchSize = Annotated[int | None, Option(metavar="K", min=1, max=10**9, help="Judge the mean score of each K rows.")]
Novel = Annotated[
    Literal["alarm", "ignore"] | None, Option(help="Whether a row far from every sample counts against the null.")
]


def comma_list(text: str | None) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    return [
        item.strip()
        for row in csv.reader(io.StringIO(text or ""), skipinitialspace=True)
        for item in row
        if item.strip()
    ]


@dataclass(frozen=True)
class Reading:
    delimiter: Annotated[str | None, Option(metavar="CHAR", help="A character, `tab` or `space`. Default: found.")] = (
        None
    )
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark; the other then groups thousands.")] = (
        None
    )
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names. Default: found.")
    ] = None
    skip_rows: Annotated[
        int, Option(metavar="N", min=0, max=10**9, help="Pass over the first N lines of each file.")
    ] = 0
    encoding: Annotated[str, Option(metavar="NAME", help="The text encoding of the files.")] = "utf-8"
    bad_rows: Annotated[Literal["error", "skip"], Option(help="What to do with a row that lacks a finite value.")] = (
        "error"
    )

    def options(self) -> ReadOptions:
        delimiter = _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter)
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
            raise InputError("--delimiter takes one ASCII character, `tab` or `space`.")
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                f"--encoding {self.encoding} is not known. Try utf-8, cp1252, latin-1 or utf-16."
            ) from None
        return ReadOptions(delimiter, self.decimal, self.header, self.skip_rows, self.encoding, self.bad_rows == "skip")


@dataclass(frozen=True)
class Common:
    json: Annotated[bool, Option("--json", help="Print one JSON object in place of the tables.")] = False
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print nothing on a healthy run.")] = False
    threads: Annotated[int | None, Option(metavar="N", min=1, help="Use at most N threads. Default: all cores.")] = None
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds resampling; the same seed writes the same bytes.")] = 0

    def __post_init__(self) -> None:
        limit_threads(self.threads)

    @property
    def stdout(self) -> str | None:
        """Stands among a command's outputs, so that data and JSON never share it."""
        return "-" if self.json else None

    def progress(self) -> AbstractContextManager[Progress]:
        return progress_bar(not self.quiet)

    def page(self, *outputs: str | None) -> "Page | None":
        """Where tables go, if they are wanted: to stderr when data goes to stdout."""
        if self.json or self.quiet:
            return None
        from wrtest_cli.report.console import Page

        return Page(stderr=any(map(is_stdout, outputs)))

    def report_left_out(self, left_out: "LeftOut") -> dict[str, int]:
        """Says so on stderr, and returns the counts for the JSON."""
        if left_out.bad:
            warn(f"Skipped {counted(left_out.bad, 'bad row')}.")
        if left_out.other_classes and not self.quiet:
            warn(f"Left out {counted(left_out.other_classes, 'row')} of other classes.")
        return {"skipped_rows": left_out.bad, "other_class_rows": left_out.other_classes}
