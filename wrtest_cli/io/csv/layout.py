"""Tell from a file's first rows where its header is, and what its columns hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

import numpy as np

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.dialect import find_decimal, find_delimiter, grouped_by_points, without_terminators
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.limits import MOST_COLUMNS
from wrtest_cli.tables.cells import filled, is_missing, is_number, is_number_with_unit, shown, split_rows, to_number

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_LEAST_SAMPLE_ROWS = 8
_NUMERIC_SHARE = 0.3  # of a column's cells. The rest are then errors, not a reason to drop it


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    grouped: bool  # whether the other mark may group thousands
    names: list[str]  # a column without a name is c1, c2, ...
    has_header: bool
    row_names: bool  # the first column has no name in a header, as R and pandas write it
    least_width: int  # a row may lack the columns after these, which have no names
    first_line: int  # where the data begins
    texts: list[str | None]  # for each column of text, one of its cells
    blank: list[bool]  # for each column, whether its first cells hold no value
    doubtful: dict[int, tuple[int, str]]  # column → the line and text of a number that could be read two ways


def find_layout(name: str, text: str, options: ReadOptions, earlier_header: Sequence[str] = ()) -> Layout | None:
    """None if the text holds no row at all."""
    text = "".join(text.split("\n", options.skip_rows)[options.skip_rows :])
    if text[:100].count("\0") > 3:
        raise InputError(
            f"{name}, line 1: holds NUL bytes. If it is UTF-16 text, use --encoding utf-16-le. "
            "If it is a log that was truncated under its writer, have the writer append, or rotate by renaming."
        )
    delimiter = options.delimiter or find_delimiter(text, options.decimal)
    lines, written = _sample(name, text, delimiter)
    if not written:
        return None
    first, rows = written[0], list(map(filled, written))
    body = rows[len(rows) // 2 :] if len(rows) > 2 * _LEAST_SAMPLE_ROWS else rows[1:] or rows
    widths = Counter(len(cells) for cells in body if any(map(is_number, cells))) or Counter(map(len, body))
    width = max(widths, key=lambda count: (widths[count], count == len(rows[0]), count))
    # A log that goes on without its header is known by its width, even if its first row has gaps or errors.
    goes_on = len(first) == len(earlier_header) and any(map(is_number, first)) and not set(first) & set(earlier_header)
    at = None if goes_on and not options.header else _header_row(name, rows, lines, width, options)
    data = rows if at is None else rows[at + 1 :]
    header = [] if at is None else _aligned(rows[at], data, width)
    count = len(header) or (len(first) if goes_on else max(width, len(rows[0])))
    first_line = options.skip_rows + (1 if at is None else lines[at] + 2 + sum(cell.count("\n") for cell in rows[at]))
    return Layout(
        delimiter,
        options.decimal or find_decimal(data),
        options.decimal is not None,
        [cell or f"c{number + 1}" for number, cell in enumerate(header or [""] * count)],
        at is not None,
        len(header) > 1 and (not header[0] or header[0] == "Unnamed: 0"),
        len(filled(header)) or count,
        first_line,
        _texts(data, count),
        [all(is_missing(cells[column]) for cells in data if column < len(cells)) for column in range(count)],
        {}
        if options.decimal
        else grouped_by_points(data, [options.skip_rows + line + 1 for line in lines[len(rows) - len(data) :]]),
    )


def _sample(name: str, text: str, delimiter: str) -> tuple[list[int], list[list[str]]]:
    split = split_rows(without_terminators(text, delimiter), delimiter)
    lines, rows = [], []
    for line, cells in islice(((line, cells) for line, cells in split if any(cells)), _SAMPLE_ROWS):
        if (width := len(filled(cells))) > MOST_COLUMNS:
            raise InputError(
                f"{name} has {width:,} columns, past the limit of {MOST_COLUMNS:,}. "
                "Keep fewer, and check that rows and columns are not swapped."
            )
        lines.append(line)
        rows.append(cells)
        if len(rows) >= _LEAST_SAMPLE_ROWS and len(rows) * width > _SAMPLE_CELLS:
            break
    return lines, rows


def _texts(rows: list[list[str]], width: int) -> list[str | None]:
    texts: list[str | None] = []
    for column in range(width):
        cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
        others = [cell for cell in cells if not (is_number(cell) or is_number_with_unit(cell))]
        texts.append(others[(len(others) - 1) // 2] if len(others) > (1 - _NUMERIC_SHARE) * len(cells) else None)
    return texts


def _header_row(name: str, rows: list[list[str]], lines: list[int], width: int, options: ReadOptions) -> int | None:
    if options.header is not None:
        return 0 if options.header else None
    body = [cells for cells in rows[1:] if len(cells) == width and any(map(is_number, cells))]
    if not body:
        return None if any(map(is_number, rows[0])) else 0
    numeric = [column for column, text in enumerate(_texts(body, width)) if text is None]
    at = _widest_above_the_data(rows, width, numeric)
    is_header = _holds_names(rows[at], body, numeric)
    if is_header is None:
        raise InputError(
            f"{name}, line {options.skip_rows + lines[at] + 1}: cannot tell whether {shown(', '.join(rows[at]))} is a "
            "header, a title or a row of data. Use --header, --no-header, or --skip-rows N to pass over N lines."
        )
    return at if is_header else None


def _widest_above_the_data(rows: list[list[str]], width: int, numeric: list[int]) -> int:
    """Narrower rows are titles, and those that begin with # are comments unless nothing else is there."""

    def is_data(cells: list[str]) -> bool:
        found = [cells[column] for column in numeric if column < len(cells)]
        return len(cells) >= width - 1 and any(map(is_number, found)) and not _words(found)

    above = list(takewhile(lambda cells: not is_data(cells), rows))
    candidates = [at for at, cells in enumerate(above) if not cells[0].startswith("#")] or range(len(above))[-1:]
    return max(candidates, key=lambda at: sum(map(bool, above[at])), default=0)


def _holds_names(cells: list[str], body: list[list[str]], numeric: list[int]) -> bool | None:
    """None where the row could be either names or data."""
    found = [cells[column] for column in numeric if column < len(cells)]
    numbers = list(filter(is_number, found))
    counted = any(numbers == [str(first + n) for n in range(len(numbers))] for first in (0, 1))
    if len(cells) < len(body[0]) - 1:
        return None
    if not numbers:
        return not all(map(is_missing, cells))
    if counted and numbers[0] == "0" and not cells[0] and body[0][0].isdigit():  # as pandas writes unnamed columns
        return True
    if _could_be_names(numbers, body, numeric):
        return True if counted or _words(found) else None
    doubtful = (counted and numbers[0] == "0" and len(numbers) > 2) or _is_axis(cells, body, numeric)
    return None if _words(found) or doubtful else False


def _is_axis(cells: list[str], body: list[list[str]], numeric: list[int]) -> bool:
    """Numbers in even steps, most of them far from those below, as wavelengths stand above a spectrum."""
    if len(numeric) < 3 or len(body) < 5 or len(cells) <= numeric[-1]:
        return False
    top, *below = (
        np.array([to_number(row[column].replace(",", "."), ".", False) for column in numeric[:50]])
        for row in [cells, *body[:20]]
    )
    with np.errstate(all="ignore"):
        steps, far = np.diff(top), np.abs(top - np.mean(below, axis=0)) > 4 * np.ptp(below, axis=0)
        return bool((np.abs(steps / steps[0] - 1) < 0.25).all() and far.mean() > 0.5)


def _words(cells: list[str]) -> bool:
    return any(not (is_number(cell) or is_missing(cell) or is_number_with_unit(cell)) for cell in cells)


def _could_be_names(numbers: list[str], body: list[list[str]], numeric: list[int]) -> bool:
    """Rising whole numbers above columns of fractions, such as wavelengths, years or pandas' 0, 1, 2."""
    if len(numbers) < 2 or not all(cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in numbers):
        return False
    cells = [row[column] for row in body[:20] for column in numeric]
    fractions = sum(not cell.lstrip("+-").isdigit() for cell in cells) > 0.9 * len(cells)
    return fractions and all(int(a) < int(b) for a, b in pairwise(numbers))


def _aligned(header: list[str], data: list[list[str]], width: int) -> list[str]:
    """R leaves its row names out of the header. They differ from row to row, unlike the halves of decimal commas."""
    if header[0].startswith("#"):
        header = (
            [first, *header[1:]] if (first := header[0].lstrip("# ")) else header[1:] if len(header) > width else header
        )
    if len(header) == width - 1 and all(len(cells) == width for cells in data[:_LEAST_SAMPLE_ROWS]):
        first_cells = [cells[0] for cells in data]
        counts = [int(cell) for cell in first_cells if cell.isascii() and cell.isdigit() and len(cell) < 19]
        rising = len(counts) == len(data) and all(a < b for a, b in pairwise(counts))
        fractions = any(not cells[1].isdigit() for cells in data if len(cells) > 1)
        named = (len(counts) == len(data) and fractions) or not any(map(is_number, first_cells))
        if len(set(first_cells)) == len(data) and (named or (rising and len(data) >= _LEAST_SAMPLE_ROWS)):
            return ["", *header]
    return header
