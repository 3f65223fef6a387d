"""Split text into rows of cells."""

import csv
import threading
from collections.abc import Iterator

BLANKS = " "  # as a delimiter: any run of spaces and tabs
_limit_lock = threading.Lock()


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, counted from 0, and its cells without the spaces around them."""
    lines = text.split("\n")[:-1]
    if delimiter == BLANKS:
        lines = [line.strip().replace("\t", " ") for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    line = 0
    for cells in _with_cells_of_any_length(reader):
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num


def _with_cells_of_any_length(reader: Iterator[list[str]]) -> Iterator[list[str]]:
    """The csv module's limit is the whole process's, so it is lifted only while a row is being read."""
    while True:
        with _limit_lock:
            limit = csv.field_size_limit(1 << 30)
            try:
                cells = next(reader, None)
            finally:
                csv.field_size_limit(limit)
        if cells is None:
            return
        yield cells


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]
