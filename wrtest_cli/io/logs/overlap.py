"""An export of "the last N rows" is a new file each time. Find where the rows already seen end in it."""

from contextlib import closing

from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import read_table
from wrtest_cli.io.csv.source import Source
from wrtest_cli.io.logs.bookmarks import Bookmark, line_checksum

_ENOUGH_LINES = 8
_LEAST_CHARACTERS = 20  # a shorter match may be chance


def seen_lines(source: Source, mark: Bookmark, options: ReadOptions) -> int | None:
    """How many of its first lines an earlier run has dealt with. None if it does not go on from the bookmark."""
    with closing(Source(source.name, options)) as second_look:
        second_look.growing = True
        table = read_table(second_look, options, is_log=True)
    if table is None or not mark.tail:
        return None
    with closing(Source(source.name, options)) as second_look:
        second_look.growing = True
        if second_look.opening[: len(source.opening)] != source.opening:
            return None
        recent: list[str] = []
        for piece in second_look.pieces():
            for number, line in enumerate(piece.text.split("\n")[:-1], piece.first_line):
                if number > mark.lines:  # an export only loses rows at its start
                    return None
                if line and number >= table.layout.first_line:
                    recent.append(line)
                    if line_checksum(line) == mark.tail[-1] and _ends_with_tail(recent, mark.tail):
                        return number
            recent = recent[-len(mark.tail) :]
    return None


def _ends_with_tail(lines: list[str], tail: tuple[int, ...]) -> bool:
    """Lines that are all alike, as an idle machine writes them, could match anywhere."""
    matched = []
    for line, checksum in zip(reversed(lines), reversed(tail), strict=False):
        if line_checksum(line) != checksum:
            break
        matched.append(line)
    enough = len(matched) >= min(_ENOUGH_LINES, len(lines), len(tail))
    unique = tail.count(tail[-1]) == 1 or len(set(matched)) >= _ENOUGH_LINES // 2
    return enough and unique and sum(map(len, set(matched))) >= _LEAST_CHARACTERS
