"""The kinds of file that wrtest writes, each known by how it begins. An output replaces only one of its own kind."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SCORE_COLUMNS = {
    "rows": ("file", "row", "score", "decision", "novel", "alarm"),
    "batch": ("file", "first_row", "last_row", "score", "decision", "novel_rows", "alarm"),
    "cusum": ("file", "row", "score", "statistic", "change_file", "change_row", "decision", "novel", "alarm"),
}
_LONGEST_HEADER = 1 << 23


class Kind(NamedTuple):
    name: str
    example: str
    begins: Callable[[bytes], object]  # given the first line

    def fits(self, path: Path) -> bool:
        """An empty file has nothing to lose."""
        with path.open("rb") as file:
            opening = file.read(64) + file.readline(_LONGEST_HEADER)
        return not opening or bool(self.begins(opening.removeprefix(b"\xef\xbb\xbf")))


def _header(*choices: tuple[str, ...]) -> Callable[[bytes], object]:
    return re.compile("|".join(",".join(columns) + r"[,\r\n]" for columns in choices).encode()).match


MODEL = Kind("a model", "model.npz", re.compile(rb"PK\x03\x04.{26}format_version\.npy", re.DOTALL).match)
SCORES = Kind("a file of scores", "scores.csv", _header(*SCORE_COLUMNS.values()))
EVENTS = Kind("a file of events", "events.csv", _header(("kind", "name", "file", "row", "time", "began_file")))
LFDS = Kind("a file of least favourable distributions", "lfd.csv", re.compile(rb".*,p1,p2(,h1,h2)?\r?\n").match)
PICTURE = Kind("a picture", "plot.png", re.compile(rb"\x89PNG|%PDF|<\?xml.*\s*<!DOCTYPE svg|<svg").match)
STATE = Kind("a state file", "log.state", re.compile(rb'\s*\{\s*"format":\s*"wrtest-state"').match)
