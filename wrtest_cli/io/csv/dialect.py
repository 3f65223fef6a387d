"""Tell from a file's first lines how its cells are separated and its numbers written."""

import re
from collections import Counter
from itertools import islice, zip_longest

from wrtest_cli.io.csv.rows import BLANKS, filled, split_rows
from wrtest_cli.schema.cells import is_number

_DELIMITERS = "\t;|," + BLANKS
_LINES = 60
_CELLS = 200
_DECIMAL_COMMA = re.compile(r"[^\d]?(\d*,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+)([eE][+-]?\d+)?")
_SMALL_OR_GROUPED = re.compile(r"(-?(\d{1,3}|[1-9]\d{0,2}\.\d{3}))?", re.ASCII)


def without_terminators(text: str, delimiter: str) -> str:
    """Some loggers end each line with `;`, whatever separates its cells."""
    return re.sub(r";[ \t]*\n", "\n", text) if delimiter != ";" and ";" in text else text


def find_delimiter(text: str, decimal: str | None) -> str:
    """The one that lays bare the most numbers in a row."""
    lines = [line[: 40 * _CELLS] for line in islice(filter(str.strip, text.split("\n", 20 * _LINES)[:-1]), 5 * _LINES)]
    if _is_one_column_with_commas(lines, decimal):
        return ";"
    sample = "\n".join(lines[-_LINES:]) + "\n"
    return max(_DELIMITERS, key=lambda delimiter: _merit(sample, delimiter))


def _is_one_column_with_commas(lines: list[str], decimal: str | None) -> bool:
    """2,31 could be two whole numbers, but 2,05 is not."""
    settled = decimal == "," or (decimal is None and any(re.search(r",0\d", line) for line in lines))
    body = lines[1:] if lines and "," not in lines[0] else lines
    return settled and bool(body) and all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in body)


def _merit(sample: str, delimiter: str) -> tuple[int, bool, float, bool]:
    if delimiter not in sample and delimiter != ",":
        return -1, False, 0.0, False
    rows = [filled(cells)[:_CELLS] for _, cells in split_rows(without_terminators(sample, delimiter), delimiter)]
    counts = Counter((sum(map(is_number, cells)), len(cells)) for cells in rows if cells)
    numbers, width = max(counts, key=lambda count: (count[0] > 0, counts[count], count), default=(0, 1))
    last_row = rows[-1] if rows else []
    if delimiter == BLANKS and any(re.search("[,;]", cell) and not is_number(cell) for cell in last_row):
        numbers = -1
    # Tabs, semicolons and bars are seldom there by chance; commas and spaces occur inside numbers and text.
    return numbers, width > 1 and delimiter in "\t;|", numbers / width, delimiter == ","


def find_decimal(rows: list[list[str]]) -> str:
    """A comma only where no number can be read otherwise: 1,234 alone could be either."""
    cells = [cell for row in rows for cell in row[:_CELLS]]
    commas = any("," in cell and _DECIMAL_COMMA.fullmatch(cell) for cell in cells)
    return "," if commas and not any("." in cell and is_number(cell) for cell in cells) else "."


def grouped_by_points(rows: list[list[str]], lines: list[int]) -> dict[int, tuple[int, str]]:
    """Columns that mix numbers like 987 with numbers like 1.234, whose points more likely group thousands."""
    found = {}
    for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
        if not all(map(_SMALL_OR_GROUPED.fullmatch, cells)):
            continue
        plain = sorted(abs(int(cell)) for cell in cells if cell and "." not in cell)
        pointed = [(line, cell) for line, cell in zip(lines, cells, strict=True) if "." in cell]
        if plain and pointed and plain[len(plain) // 2] > 10 * min(abs(float(cell)) for _, cell in pointed):
            found[column] = pointed[0]
    return found
