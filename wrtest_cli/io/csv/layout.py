"""Tell from a file's first rows how it is laid out, and what its columns hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.dialect import find_decimal, find_delimiter, grouped_by_points, without_terminators
from wrtest_cli.io.csv.header import find_header, header_names
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.rows import filled, split_rows
from wrtest_cli.io.read.table import Preview, unnamed
from wrtest_cli.limits import MOST_COLUMNS
from wrtest_cli.schema.cells import is_number, lacks_value, to_number, typical_word
from wrtest_cli.text import shown

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 20_000
_LEAST_SAMPLE_ROWS = 8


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
    first_rows: list[list[str]]
    doubtful: dict[int, tuple[int, str]]  # column → the line and text of a number that could be read two ways

    def number(self, cell: str) -> float:
        return to_number(cell, self.decimal, self.grouped)

    def preview(self, column: int) -> Preview:
        cells = [row[column] for row in self.first_rows if column < len(row) and not lacks_value(row[column])]
        plain = bool(cells) and all(map(is_number, cells))
        return Preview(None if plain else typical_word(cells), plain)


def find_layout(name: str, text: str, options: ReadOptions, earlier_header: Sequence[str] = ()) -> Layout | None:
    """None if the text holds no row at all."""
    text = "".join(text.split("\n", options.skip_rows)[options.skip_rows :])
    if text[:100].count("\0") > 3:
        raise InputError(
            f"{name}, line 1: holds NUL bytes. If it is UTF-16 text, use `encoding=utf-16-le`. "
            "If it is a log that was truncated under its writer, have the writer append, or rotate by renaming."
        )
    delimiter = options.separator or find_delimiter(text, options.decimal)
    lines, written = _first_rows(name, text, delimiter, options.skip_rows)
    if not written:
        return None
    rows = list(map(filled, written))
    width = _usual_width(rows)
    # A log that goes on without its header is known by its width, even if its first row has gaps or errors.
    first = written[0]
    goes_on = len(first) == len(earlier_header) and not set(first) & set(earlier_header) and any(map(is_number, first))
    if options.header is not None or goes_on:
        at = 0 if options.header else None
    else:
        at = _header_row(name, rows, lines, width)
    start = 0 if at is None else at + 1
    data = rows[start:]
    header = [] if at is None else header_names(rows[at], written[start:], width)
    count = len(header) or (len(first) if goes_on else max(map(len, rows[:1] + _rows_as_long(rows, written))))
    header_lines = 0 if at is None else 1 + sum(cell.count("\n") for cell in rows[at])
    return Layout(
        delimiter=delimiter,
        decimal=options.decimal or find_decimal(data),
        grouped=options.decimal is not None,
        names=[cell or unnamed(place) for place, cell in enumerate(header or [""] * max(count, width))],
        has_header=at is not None,
        row_names=len(header) > 1 and header[0] in ("", "Unnamed: 0"),
        least_width=len(filled(header)) or max(count, width),
        first_line=options.skip_rows + 1 if at is None else lines[at] + header_lines,
        first_rows=data,
        doubtful={} if options.decimal else grouped_by_points(data, lines[start:]),
    )


def _first_rows(name: str, text: str, delimiter: str, skipped: int) -> tuple[list[int], list[list[str]]]:
    """Their lines, counted from 1, and their cells."""
    split = split_rows(without_terminators(text, delimiter), delimiter)
    lines = []
    rows = []
    for line, cells in islice(((line, cells) for line, cells in split if any(cells)), _SAMPLE_ROWS):
        if (width := len(filled(cells))) > MOST_COLUMNS:
            raise InputError(
                f"{name} has {width:,} columns, past the limit of {MOST_COLUMNS:,}. "
                "Keep fewer, and check that rows and columns are not swapped."
            )
        lines.append(skipped + line + 1)
        rows.append(cells)
        if len(rows) >= _LEAST_SAMPLE_ROWS and len(rows) * width > _SAMPLE_CELLS:
            break
    return lines, rows


def _usual_width(rows: list[list[str]]) -> int:
    """Of the later rows, which are past any title."""
    body = rows[len(rows) // 2 :] if len(rows) > 2 * _LEAST_SAMPLE_ROWS else rows[1:] or rows
    widths = Counter(len(cells) for cells in body if any(map(is_number, cells))) or Counter(map(len, body))
    return max(widths, key=lambda count: (widths[count], count == len(rows[0]), count))


def _rows_as_long(rows: list[list[str]], written: list[list[str]]) -> list[list[str]]:
    """Those with as many separators as the first. A last column may be a gap in most of them."""
    return [cells for cells, whole in zip(rows, written, strict=True) if len(whole) == len(written[0])]


def _header_row(name: str, rows: list[list[str]], lines: list[int], width: int) -> int | None:
    at, is_header = find_header(rows, width)
    if is_header is None:
        raise InputError(
            f"{name}, line {lines[at]}: cannot tell whether {shown(', '.join(rows[at]))} is a header, a title or a "
            "row of data. Use `header=True`, `header=False`, or `skip_rows` to pass over lines."
        )
    return at if is_header else None
