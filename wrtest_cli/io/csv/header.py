"""Which of a file's first rows holds the names of its columns, if any does."""

from itertools import pairwise, takewhile

import numpy as np

from wrtest_cli.schema.cells import is_number, is_word, lacks_value, to_number, typical_word

_LEAST_ROWS_FOR_ROW_NAMES = 8


def find_header(rows: list[list[str]], width: int) -> tuple[int, bool | None]:
    """The likeliest row, and whether it holds names; None where it could be either names or data.

    `rows` have lost their empty last cells, and most are `width` long.
    """
    body = [cells for cells in rows[1:] if len(cells) == width and any(map(is_number, cells))]
    numeric = [column for column in range(width) if body and not typical_word([cells[column] for cells in body])]
    if not numeric:  # all text: the header is the first row that is as wide as the data
        at = next((at for at, cells in enumerate(rows) if len(cells) >= width - 1 and len(cells) >= min(width, 2)), 0)
        return at, bool(body) or not any(map(is_number, rows[at]))
    at = _widest_above_the_data(rows, width, numeric)
    return at, _holds_names(rows[at], body, numeric)


def _widest_above_the_data(rows: list[list[str]], width: int, numeric: list[int]) -> int:
    """Narrower rows are titles. Those that begin with # are comments, unless no other could be the header."""

    def is_data(cells: list[str]) -> bool:
        found = [cells[column] for column in numeric if column < len(cells)]
        if len(cells) >= width and sum(map(is_number, found)) > len(found) / 2 and cells is not rows[0]:
            return True
        return len(cells) >= width - 1 and any(map(is_number, found)) and not _words(found)

    above = list(takewhile(lambda cells: not is_data(cells), rows))
    uncommented = [at for at, cells in enumerate(above) if not cells[0].startswith("#")]
    candidates = [at for at in uncommented if len(above[at]) >= max(width - 1, min(width, 2))]
    candidates = candidates or [at for at in range(len(above)) if at not in uncommented][-1:] or uncommented
    return max(candidates, key=lambda at: sum(map(bool, above[at])), default=0)


def _holds_names(cells: list[str], body: list[list[str]], numeric: list[int]) -> bool | None:
    """None where the row could be either names or data."""
    found = [cells[column] for column in numeric if column < len(cells)]
    numbers = list(filter(is_number, found))
    counted = any(numbers == [str(first + n) for n in range(len(numbers))] for first in (0, 1))
    if len(cells) < len(body[0]) - 1:
        return None
    if not numbers:
        return not all(map(lacks_value, cells))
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
    return any(map(is_word, cells))


def _could_be_names(numbers: list[str], body: list[list[str]], numeric: list[int]) -> bool:
    """Rising whole numbers above columns of fractions, such as wavelengths, years or pandas' 0, 1, 2."""
    if len(numbers) < 2 or not all(cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in numbers):
        return False
    cells = [row[column] for row in body[:20] for column in numeric]
    fractions = sum(not cell.lstrip("+-").isdigit() for cell in cells) > 0.9 * len(cells)
    return fractions and all(int(a) < int(b) for a, b in pairwise(numbers))


def header_names(header: list[str], data: list[list[str]], width: int) -> list[str]:
    """Lined up with the `data` rows, which keep their empty last cells."""
    if header[0] == "#":  # a comment mark only if no row has a cell for it, empty or not
        header = header[1:] if data and len(header) > max(map(len, data)) else header
    elif header[0].startswith("#"):
        header = [header[0].lstrip("# "), *header[1:]]
    return ["", *header] if len(header) == width - 1 and _has_row_names(data, width) else header


def _has_row_names(data: list[list[str]], width: int) -> bool:
    """R leaves its row names out of the header. They differ from row to row, unlike the halves of decimal commas."""
    if not all(len(cells) >= width for cells in data[:_LEAST_ROWS_FOR_ROW_NAMES]):
        return False
    first_cells = [cells[0] for cells in data]
    counts = [int(cell) for cell in first_cells if cell.isascii() and cell.isdigit() and len(cell) < 19]
    all_counts = len(counts) == len(data)
    rising = all_counts and len(data) >= _LEAST_ROWS_FOR_ROW_NAMES and all(a < b for a, b in pairwise(counts))
    fractions = any(not cells[1].isdigit() for cells in data if len(cells) > 1)
    named = (all_counts and fractions) or not any(map(is_number, first_cells))
    return len(set(first_cells)) == len(data) and (named or rising)
