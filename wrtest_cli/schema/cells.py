"""What the text of one cell means. As a number, a gap is NaN and anything unreadable is infinite."""

import math
import re
import unicodedata
from functools import cache

GAP = math.nan
UNREADABLE = math.inf

_GAPS = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "+nan", "-nan", "null", "<na>"])
_NUMERIC_GAPS = _GAPS | {".", "none"}  # among text, these are levels like any other
_FAILED_NUMBERS = frozenset(
    ["#div/0!", "#value!", "#num!", "#ref!", *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity"))]
)
_FLAG_SPELLINGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], "true"),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], "false"),
}
_MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑﹣", "-"))
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_ANY_NUMBER = re.compile(
    r"[+-]?(\d+[.,]?\d*|[.,]\d+|\d{1,3}((?P<mark>[., '’])\d{3}|,\d\d(?=,))+([.,]\d+)?)([eE][+-]?\d+)?"
)
_DRESSED_NUMBER = re.compile(r"[-+(<>~]?\s*[$€£¥]?\s*-?[\d.,]*\d\s*([%‰$€£¥)-]|°[CF]?|(?<= )[^\W\d][\w/]{0,3})?")
_DATE_FORM = re.compile(r"\d+[-/.:]\d+[-/.:]\d+|\d:\d\d|\d{4}-\d\d\b|\d[- ][A-Za-z]{3,9}[-, ]+\d\d|[a-z]{2} \d+, \d{4}")
_NUMERIC_SHARE = 0.3  # of a column's cells. The rest are then errors, not a reason to read it as text


def fold(name: str) -> str:
    """A name or label without its letter case, Unicode form and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def label_key(cell: str) -> str:
    """Labels that people would call the same get the same key: `Fault` and `fault`, or `0` and `0.0`."""
    text = fold(_plain(cell)).removesuffix(".")
    return re.sub(r"^\+?(-?)0*(\d+?)([.,]0*)?$", r"\1\2", text)


def flag_key(cell: str) -> str | None:
    """`true` or `false`, for any of their spellings."""
    return _FLAG_SPELLINGS.get(label_key(cell))


def is_gap(cell: str) -> bool:
    """In a column of text."""
    return cell.strip().lower() in _GAPS


def is_numeric_gap(cell: str) -> bool:
    return cell.lower() in _NUMERIC_GAPS or not cell.strip("-–—")


def lacks_value(cell: str) -> bool:
    """A gap, or what a failed calculation leaves. Neither says whether its column holds numbers or text."""
    return is_numeric_gap(cell) or cell.lower() in _FAILED_NUMBERS


def is_number(cell: str) -> bool:
    """In any notation that some decimal mark reads."""
    return _ANY_NUMBER.fullmatch(cell if cell.isascii() else _plain(cell)) is not None


def is_number_with_unit(cell: str) -> bool:
    return _DRESSED_NUMBER.fullmatch(_plain(cell)) is not None and not re.fullmatch(r"\d+\.\d+\.\d+(\.\d+)?", cell)


def is_word(cell: str) -> bool:
    return not (is_number(cell) or lacks_value(cell) or is_number_with_unit(cell))


def is_date(cell: str) -> bool:
    return _DATE_FORM.search(cell) is not None


def typical_word(cells: list[str]) -> str | None:
    """One of a column's cells, if it is a column of text."""
    valued = [cell for cell in cells if not lacks_value(cell)]
    words = list(filter(is_word, valued))
    return words[(len(words) - 1) // 2] if len(words) > (1 - _NUMERIC_SHARE) * len(valued) else None


def to_number(cell: str, decimal: str = ".", grouped: bool = False) -> float:
    """With `grouped`, the other mark may group thousands."""
    if decimal != "." or not _NUMBER.fullmatch(cell):
        cell = _plain(cell)
        if is_numeric_gap(cell):
            return GAP
        other = "," if decimal == "." else "."
        if match := _grouping(other if grouped else "", decimal).match(cell):
            cell = re.sub(r"[^\d+-]", "", match[0]) + cell[match.end() :]
        if other in cell or not _NUMBER.fullmatch(cell := cell.replace(decimal, ".")):
            return UNREADABLE
    return float(cell)


@cache
def _grouping(mark: str, decimal: str) -> re.Pattern[str]:
    return re.compile(rf"[+-]?[1-9]\d{{0,2}}([ '’{mark}]\d{{3}})+(?=[{decimal}]|$)")


def _plain(cell: str) -> str:
    return re.sub(r"\s", " ", cell.translate(_MINUS_SIGNS)).strip("\0\u200b\ufeff ")
