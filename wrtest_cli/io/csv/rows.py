"""Split text into rows of cells."""

import csv
from collections.abc import Iterator

BLANKS = " "  # as a delimiter: any run of spaces and tabs


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, counted from 0, and its cells without the spaces around them."""
    lines = text.split("\n")[:-1]
    if delimiter == BLANKS:
        lines = [line.strip().replace("\t", " ") for line in lines]
    csv.field_size_limit(1 << 30)
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    line = 0
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num


def filled(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]
