"""What the text of one cell means."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

BLANKS = " "  # as a delimiter: any run of spaces and tabs

_MISSING = frozenset(
    ["?", ".", "na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"]
    + [sign + word for sign in ("", "+", "-") for word in ("nan", "inf", "infinity")]
)
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑﹣", "-"))
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_ANY_NUMBER = re.compile(
    r"[+-]?(\d+[.,]?\d*|[.,]\d+|\d{1,3}((?P<mark>[., '’])\d{3}|,\d\d(?=,))+([.,]\d+)?)([eE][+-]?\d+)?"
)
_DRESSED_NUMBER = re.compile(r"[-+(<>~]?\s*[$€£¥]?\s*-?[\d.,]*\d\s*([%‰$€£¥)-]|°[CF]?|(?<= )[^\W\d][\w/]{0,3})?")


def fold(name: str) -> str:
    """A name or label without its letter case, Unicode form and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def label_key(cell: str) -> str:
    """Labels that people would call the same get the same key: `Fault` and `fault`, or `0` and `0.0`."""
    text = fold(_plain(cell)).removesuffix(".")
    return re.sub(r"^\+?(-?)0*(\d+?)([.,]0*)?$", r"\1\2", text)


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING or not cell.strip("-–—")


def is_number(cell: str) -> bool:
    """In any notation that some --decimal reads."""
    return _ANY_NUMBER.fullmatch(cell if cell.isascii() else _plain(cell)) is not None


def is_number_with_unit(cell: str) -> bool:
    return _DRESSED_NUMBER.fullmatch(_plain(cell)) is not None and not re.fullmatch(r"\d+\.\d+\.\d+(\.\d+)?", cell)


def to_number(cell: str, decimal: str, grouped: bool) -> float:
    """NaN unless the cell is a finite number. With `grouped`, the other mark may group thousands."""
    if decimal != "." or not _NUMBER.fullmatch(cell):
        cell, other = _plain(cell), "," if decimal == "." else "."
        if match := _grouping(other if grouped else "", decimal).match(cell):
            cell = re.sub(r"[^\d+-]", "", match[0]) + cell[match.end() :]
        if other in cell or not _NUMBER.fullmatch(cell := cell.replace(decimal, ".")):
            return math.nan
    value = float(cell)
    return value if math.isfinite(value) else math.nan


@cache
def _grouping(mark: str, decimal: str) -> re.Pattern[str]:
    return re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '’{mark}]\d{{3}})+(?=[{decimal}]|$)")


def _plain(cell: str) -> str:
    return re.sub(r"\s", " ", cell.translate(_MINUS_SIGNS)).strip("\u200b\ufeff ")


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, counted from 0, and its cells without the spaces around them."""
    lines = text.split("\n")[:-1]
    if delimiter == BLANKS:
        lines = [line.strip().replace("\t", " ") for line in lines]
    csv.field_size_limit(1 << 30)
    reader, line = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True), 0
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def shown(cell: str) -> str:
    return f"'{cell[:40]}…'" if len(cell) > 40 else f"'{cell}'"
