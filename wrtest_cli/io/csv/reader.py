"""The one CSV reader that every command uses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.blocks import parse
from wrtest_cli.io.csv.layout import Layout, find_layout
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import Piece, Source
from wrtest_cli.io.csv.totals import Totals
from wrtest_cli.io.read.table import Block, Preview, Selection, Table
from wrtest_cli.parallel import imap
from wrtest_cli.text import shown

_HEAD_LINES = 10
_LIVE_HEAD_LINES = 2  # a live pipe is not kept waiting once it has shown a row
_MOST_HEAD_LINES = 2000


class CsvTable(Table):
    """An open file whose layout is known."""

    def __init__(self, source: Source, layout: Layout, pieces: Iterator[Piece], is_log: bool) -> None:
        self.name = source.name
        self.names = layout.names
        self.has_header = layout.has_header
        self.has_row_names = layout.row_names
        self.is_text = True
        self.is_live = source.is_pipe
        self.layout = layout
        self.rows = 0  # read so far
        self._source = source
        self._pieces = pieces
        self._is_log = is_log
        self._seen_lines = 0

    def preview(self, column: int) -> Preview:
        return self.layout.preview(column)

    def number(self, cell: str) -> float:
        return self.layout.number(cell.strip())

    def first_cells(self, column: int) -> list[str]:
        return [row[column] for row in self.layout.first_rows if column < len(row)]

    def written_at(self) -> float:
        return self._source.written_at()

    def resume(self, offset: int, lines: int, rows: int, mid_line: bool) -> None:
        """Go on from where an earlier run stopped."""
        self._source.resume(offset, lines, mid_line)
        self._pieces = self._source.pieces()
        self.rows = rows

    def pass_over(self, lines: int) -> None:
        """The rows on the first lines are counted, and not handed on."""
        self._seen_lines = lines

    def blocks(self, selection: Selection) -> Iterator[Block]:
        layout = replace(self.layout, names=self.names)
        self._refuse_doubtful(selection)
        totals = None if self._is_log else Totals(len(selection.numbers))
        mapper = map if self.is_live else imap  # reading ahead would hold back a live pipe's rows
        for block in mapper(lambda piece: parse(self.name, piece, layout, selection), self._data_pieces()):
            block = replace(block, first_row=self.rows + 1)
            self.rows += len(block)
            if len(block) and block.piece.first_line > self._seen_lines:
                if totals:
                    totals.mark(block)
                yield block

    def _data_pieces(self) -> Iterator[Piece]:
        for piece in self._pieces:
            data = _cut_before(piece, self.layout.first_line)[1]
            yield from (part for part in _cut_before(data, self._seen_lines + 1) if part.text)

    def _refuse_doubtful(self, selection: Selection) -> None:
        for column in set(selection.numbers).intersection(self.layout.doubtful):
            line, cell = self.layout.doubtful[column]
            raise InputError(
                f"{self.name}, line {line}, column {shown(self.names[column])}: the point in {shown(cell)} may be a "
                "thousands separator. If so, use `decimal=,` or save the file without separators; if not, `decimal=.`"
            )


def read_table(
    source: Source, options: ReadOptions, is_log: bool, earlier_header: Sequence[str] = ()
) -> CsvTable | None:
    """None if the source holds nothing at all. `earlier_header` is that of the log which this one continues."""
    pieces = source.pieces()
    least_lines = _LIVE_HEAD_LINES if is_log and source.is_pipe else _HEAD_LINES
    head = Piece("", 1, True)
    for piece in pieces:
        head = Piece(head.text + piece.text, 1, piece.last)
        lines = source.lines - options.skip_rows
        last_line = head.text.rstrip().rpartition("\n")[2]
        if lines >= _MOST_HEAD_LINES or (lines >= least_lines and any(map(str.isdigit, last_line))):
            break
    layout = find_layout(source.name, head.text, options, earlier_header)
    return CsvTable(source, layout, chain([head], pieces), is_log) if layout else None


def _cut_before(piece: Piece, line: int) -> tuple[Piece, Piece]:
    count = max(line - piece.first_line, 0)
    rest = "".join(piece.text.split("\n", count)[count:])
    before = piece.text[: len(piece.text) - len(rest)]
    return Piece(before, piece.first_line, False), Piece(rest, piece.first_line + count, piece.last)
