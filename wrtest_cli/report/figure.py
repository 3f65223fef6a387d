"""What all plots share: a style, and the way to bytes."""

import io
import logging
import warnings
from collections.abc import Callable
from pathlib import Path

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it complains of a read-only home, which cron would mail

import matplotlib as mpl  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

from wrtest_cli.text import printable  # noqa: E402

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's, safe for all eyes
COLOURS += ["#000000", "#999933", "#882255", "#332288", "#888888", "#44aa99"]
COLOURS *= 3  # for as many hypotheses as there may be
_UNDATED: dict[str, dict[str, str | None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def label(text: str, longest: int = 40) -> str:
    """A user's name, fit for a plot. A legend would leave out one that begins with an underscore."""
    text = printable(text)
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return f" {text}" if text.startswith("_") else text


def render(path: str, size: tuple[float, float], draw: Callable[[Figure], None]) -> bytes:
    """In the format that the path's ending names."""
    kind, out = Path(path).suffix.lower().lstrip(".") or "png", io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a glyph that the font lacks is no reason to speak
        mpl.rcdefaults()
        mpl.rcParams.update({"text.parse_math": False, "svg.hashsalt": "wrtest", "font.size": 9, "legend.fontsize": 8})
        mpl.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "lines.linewidth": 1.1})
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        figure.savefig(out, format=kind, dpi=130, metadata=_UNDATED[kind])
    return out.getvalue()
