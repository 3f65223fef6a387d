"""Tell a cell that spans lines from a stray quote, which would swallow the rows after it.

A quote opens such a cell only if it closes at the end of a cell, and encloses no line that is a row in its own right.
Any other is dropped, and its line is read as it stands.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

_SEPARATORS = ",;\t| "
_CELLS = re.compile(r'(?:^|(?<=[,;\t| ]))"(?:[^"]|"")*+("?)')  # a quoted cell, and its closing quote if it has one
_INSIDE = re.compile(r'(?:[^"]|"")*+')
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_NEARBY_LINES = 20


@dataclass(frozen=True)
class WholeRows:
    text: str  # without stray quotes
    used: int  # how much of the given text that is. The rest begins with a cell that is still open


def whole_rows(text: str, finished: bool) -> WholeRows:
    """`text` is whole lines. If it is not `finished`, an open cell may yet close."""
    if '"' not in text or _all_lines_balance(text):
        return WholeRows(text, len(text))
    lines = _LINE.findall(text)
    row_start = number = position = 0
    while number < len(lines):
        quote = _open_quote(lines[number], position)
        if quote is None:
            row_start = number = number + 1
            position = 0
            continue
        closing = _closing(lines, number, quote)
        if closing is None and not finished:
            held_back = sum(map(len, _LINE.findall(text)[row_start:]))
            return WholeRows("".join(lines[:row_start]), len(text) - held_back)
        if isinstance(closing, tuple):
            number, position = closing
        else:
            lines[number] = lines[number][:quote] + lines[number][quote + 1 :]
            position = quote + 1
    return WholeRows("".join(lines), len(text))


def _all_lines_balance(text: str) -> bool:
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8)
    ends = np.flatnonzero((codes == 10) | (codes == 13))
    return not (np.searchsorted(np.flatnonzero(codes == 34), ends) & 1).any()


def _open_quote(line: str, position: int) -> int | None:
    """Where a cell opens that this line does not close."""
    if '"' not in line:
        return None
    return next((cell.start() for cell in _CELLS.finditer(line, position) if not cell[1]), None)


def _closing(lines: list[str], number: int, quote: int) -> tuple[int, int] | bool | None:
    """The line and place after the quote that closes the cell. False if it is stray, None if the lines do not tell."""
    separator, row_separators = _row_shape(lines, number, quote)
    for later in range(number + 1, len(lines)):
        line = lines[later]
        inside = _INSIDE.match(line)
        assert inside is not None
        if inside[0].count(separator) >= row_separators and any(map(str.isdigit, inside[0])):
            return False
        if inside.end() < len(line):
            return line[inside.end() + 1] in _SEPARATORS + "\r\n" and (later, inside.end() + 1)
    return None


def _row_shape(lines: list[str], number: int, quote: int) -> tuple[str, int]:
    """The separator, and how often a row holds it: as the lines before show, or else this one."""
    line = lines[number]
    before = line[:quote].rstrip(" ")[-1:]
    marks = [mark for mark in _SEPARATORS[:-1] if mark in line] or [" "]
    separator = before if before in marks else max(marks, key=line.count)
    plain = [other for other in lines[max(number - _NEARBY_LINES, 0) : number] if '"' not in other and other.strip()]
    counts = Counter(other.count(separator) for other in plain)
    return separator, counts.most_common(1)[0][0] if counts else line.count(separator, 0, quote or None)
