"""Options that several commands share. The library checks their values; here they are only split and converted."""

import csv
import io
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wrtest_cli.api.outputs import is_stdout
from wrtest_cli.errors import InputError
from wrtest_cli.progress import Progress
from wrtest_cli.report.progress_bar import progress_bar

if TYPE_CHECKING:
    from wrtest_cli.api.arguments import Arguments
    from wrtest_cli.report.console import Page

_LISTS = {"classes", "names", "columns", "ignore", "categorical", "missing", "keep", "weights"}
_NUMBERS_OR_WORDS = {"radius", "span", "arl"}


def comma_list(text: str | None) -> list[str]:
    """A name that holds a comma goes in double quotes."""
    rows = csv.reader(io.StringIO(text or ""), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def arguments_of(*groups: Any, **others: Any) -> Arguments:
    """The groups' options and any others, as the library's keyword arguments."""
    from wrtest_cli.api.arguments import Arguments

    given = {name: value for group in groups for name, value in asdict(group).items()} | others
    return Arguments({name: _converted(name, value) for name, value in given.items() if value is not None})


def _converted(name: str, value: Any) -> Any:
    if name in _LISTS or (name == "radius" and "," in value):
        items = comma_list(value)
        return list(map(_number_or_word, items)) if name in ("radius", "weights") else items
    return _number_or_word(value) if name in _NUMBERS_OR_WORDS else value


def _number_or_word(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _plot_path(path: str | None) -> str | None:
    if path is not None and not path.startswith("/dev/") and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot {path}: the name must end in .png, .svg or .pdf.")
    return path


def text_option(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text)


# Typer drops the metadata of an alias that is declared with `type`.
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model written by `wrtest fit`.")]
SampleFiles = Annotated[
    list[str],
    Argument(metavar="FILE", help="One file for each hypothesis, the null (normal) first; or any files, with --label."),
]
Plot = Annotated[str | None, Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.", callback=_plot_path)]
Group = Annotated[str | None, text_option("COLUMN|off", "Names each row's machine. Default: the model's.")]
BatchSize = Annotated[int | None, text_option("K", "Judge the mean score of each K rows.")]
Novel = Annotated[str | None, text_option("alarm|ignore", "Whether a row unlike every sample alarms, as `unknown`.")]


@dataclass(frozen=True)
class Labels:
    """Which rows are what."""

    label: Annotated[str | None, text_option("COLUMN", "The column that says which hypothesis a row belongs to.")] = (
        None
    )
    classes: Annotated[
        str | None, text_option("A,B+C", "The labels to use, the null first; + joins two. Not needed for 0 and 1.")
    ] = None
    names: Annotated[
        str | None, text_option("A,B", "A name for each file or class. Files with one name form one hypothesis.")
    ] = None


@dataclass(frozen=True)
class Columns:
    """Columns."""

    columns: Annotated[str | None, text_option("NAMES", "Use exactly these columns.")] = None
    ignore: Annotated[str | None, text_option("NAMES", "Leave these columns out.")] = None
    categorical: Annotated[str | None, text_option("NAMES", "These columns hold codes, not amounts.")] = None
    group: Annotated[str | None, text_option("COLUMN", "Names each row's recording: a person, machine or day.")] = None
    time: Annotated[str | None, text_option("COLUMN", "The time column. Default: found.")] = None
    time_format: Annotated[str | None, text_option("FORMAT", "How times are written, such as %d/%m/%Y %H:%M.")] = None


@dataclass(frozen=True)
class Signals:
    """Signals."""

    span: Annotated[str | None, text_option("K|auto", "Describe each row by the K rows that end there.")] = None
    baseline: Annotated[int | None, text_option("N", "Measure each recording against its own first N rows.")] = None
    lags: Annotated[int, text_option("K", "Join each row with the K − 1 before it.")] = 1


@dataclass(frozen=True)
class FalseAlarms:
    """False alarms."""

    alpha: Annotated[float | None, text_option("A", "The share of normal rows or batches that may alarm.")] = None
    arl: Annotated[str | None, text_option("N|TIME", "CUSUM's mean run to a false alarm: rows, or such as 30d.")] = None
    batch_size: BatchSize = None
    novel: Novel = None


@dataclass(frozen=True)
class Method:
    """Method."""

    weights: Annotated[str | None, text_option("W1,W2", "The cost of an error under each hypothesis.")] = None
    max_type1: Annotated[float | None, text_option("A", "Cap the null's certified bound.")] = None
    loss: Annotated[str, text_option("NAME", "hinge, exp, logistic or squared-hinge.")] = "hinge"
    norm: Annotated[str, text_option("l2|l1|linf", "The distance between rows.")] = "l2"
    scale: Annotated[str, text_option("KIND", "standard, none or whiten: how columns are put on one footing.")] = (
        "standard"
    )
    guide: Annotated[str, text_option("auto|midpoint", "What picks the score inside the certified band.")] = "auto"
    folds: Annotated[int, text_option("K", "Folds for the held-out error; 0 skips it.")] = 5
    tol: Annotated[float, text_option("GAP", "The largest gap between the risk's two bounds.")] = 1e-4


@dataclass(frozen=True)
class Reading:
    """Reading files."""

    missing: Annotated[str | None, text_option("CODES", "More cells that mean no value, such as -1,ERR.")] = None
    bad_rows: Annotated[str, text_option("error|skip", "What to do with a row that cannot be read.")] = "error"
    delimiter: Annotated[str | None, text_option("CHAR", "A character, `tab` or `space`. Default: found.")] = None
    decimal: Annotated[str | None, text_option(".|,", "The decimal mark; the other then groups thousands.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds names. Default: found.")
    ] = None
    skip_rows: Annotated[int, text_option("N", "Pass over the first N lines of each file.")] = 0
    encoding: Annotated[str, text_option("NAME", "The text encoding of the files.")] = "utf-8"


@dataclass(frozen=True)
class Common:
    """General."""

    json: Annotated[bool, Option("--json", help="Print one JSON object in place of the tables.")] = False
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print nothing on a healthy run.")] = False
    threads: Annotated[int | None, text_option("N", "Use at most N threads. Default: all cores.")] = None
    seed: Annotated[int, text_option("N", "Seeds resampling; the same seed writes the same bytes.")] = 0

    def progress(self) -> AbstractContextManager[Progress]:
        return progress_bar(not self.quiet)

    def page(self, *outputs: str | None) -> Page | None:
        """Where tables go, if they are wanted: to stderr when data goes to stdout."""
        if self.json or self.quiet:
            return None
        from wrtest_cli.report.console import Page

        return Page(stderr=any(map(is_stdout, outputs)))
