"""A spreadsheet's last rows may sum up the others. In a sample they would be wild rows; a log has none."""

import re

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.io.csv.blocks import CsvBlock
from wrtest_cli.io.csv.rows import split_rows

_SUMMARY_WORD = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std|stdev|min|max|count")
_LAST_LINES = 8
_LEAST_ROWS = 5


class Totals:
    """Sees every block of a file, and marks such rows in the last one as broken."""

    def __init__(self, columns: int) -> None:
        self._sums = np.zeros(columns)

    def mark(self, block: CsvBlock) -> None:
        finite = np.where(np.abs(block.numbers) < 1e150, block.numbers, 0)
        self._sums += np.ones(len(block)) @ finite
        if not block.piece.last:
            return
        block.broken[len(block) - _named_summaries(block) :] = True
        if block.first_row + len(block) > _LEAST_ROWS + 1 and _is_total(finite, self._sums):
            block.broken[-1] = True


def _named_summaries(block: CsvBlock) -> int:
    """How many last rows begin with a word such as Total, which their column does not otherwise hold."""
    text = block.piece.text
    ending = "\n".join(text.rsplit("\n", _LAST_LINES + 1)[-_LAST_LINES - 1 :])
    rows = [cells for _, cells in split_rows(ending, block.layout.delimiter) if any(cells)][-len(block) :]
    count = 0
    for cells in reversed(rows):
        word = next(filter(None, cells))
        if not _SUMMARY_WORD.fullmatch(word.lower().rstrip(":")) or text.count(word) > 1:
            break
        count += 1
    return count


def _is_total(numbers: Floats, sums: Floats) -> bool:
    """Whether the last row, which `sums` includes, is the sum of all the others and not so by chance."""
    last = numbers[-1]
    adds_up = np.abs(sums / 2 - last) <= 0.0005 * np.abs(last)
    telling = adds_up & (np.abs(last) > np.abs(numbers[:-1]).max(axis=0, initial=0))
    enough = np.count_nonzero(adds_up & (last != 0)) >= 2 or (len(last) == 1 and last[0] != np.round(last[0]))
    return bool(adds_up.all() and telling.any() and enough)
