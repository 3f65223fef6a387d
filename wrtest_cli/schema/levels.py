"""What a column that was read as text turns out to be: numbers, a flag, a category, or nothing to learn from."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.schema.cells import flag_key, is_gap, is_number, label_key, lacks_value, typical_word
from wrtest_cli.schema.columns import CATEGORY, FLAG, Column
from wrtest_cli.schema.distinct import factorize
from wrtest_cli.schema.gap_codes import GapCodes

_LEAST_COMMON_ROWS = 3
_MOST_COMMON_LEVELS = 30
_MOST_LEVELS = 2000
_MOST_MIXED_LEVELS = 12
_LEAST_WORD_SHARE = 0.25  # where numbers and words are both levels
_RANGE = re.compile(r"[<>≤≥]\s*=?\s*\d|\d\s*\+|\d\s*(-|–|to)\s*\d")
_LOOKED_AT = 2000  # cells, to tell numbers from text


@dataclass(frozen=True)
class Levels:
    column: Column
    of_rows: Ints  # each row's level, or −1 for a gap

    @property
    def is_free_text(self) -> bool:
        """Most of its rows hold a level too rare to learn from."""
        known = self.of_rows[self.of_rows >= 0]
        return len(self.column.levels) >= _MOST_LEVELS or 2 * int(np.sum(known < self.column.common_levels)) < len(
            known
        )


def holds_numbers(cells: Texts, declared: GapCodes) -> bool:
    """A stray word does not make a category. Levels such as `1`, `2`, `3+` do."""
    some = [cell.strip() for cell in cells[cells != ""][:_LOOKED_AT]]
    counts = Counter(cell for cell in some if not declared.covers(cell))
    valued = {cell: count for cell, count in counts.items() if not lacks_value(cell)}
    others = [cell for cell in valued if not is_number(cell)]
    if typical_word(list(counts.elements())) or (others and all(map(flag_key, valued))):
        return False
    if not others or len(valued) > min(_MOST_MIXED_LEVELS, counts.total() / 2):
        return True
    common = sum(valued[cell] for cell in others) >= _LEAST_WORD_SHARE * sum(valued.values())
    return not (common or all(map(_RANGE.search, others)))


def find_levels(name: str, cells: Texts, declared: GapCodes) -> Levels:
    """Case and spacing do not make a new level, nor do the spellings of a flag."""
    which, distinct = factorize(cells)
    rows = np.bincount(which, minlength=len(distinct))
    typed = {at: cell.strip() for at, cell in enumerate(distinct) if not (is_gap(cell) or declared.covers(cell))}
    is_flag = all(map(flag_key, typed.values())) and not all(map(is_number, typed.values()))
    keys = {at: (flag_key(cell) if is_flag else None) or label_key(cell) for at, cell in typed.items()}
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for at, key in keys.items():
        counts[key] += int(rows[at])
        spelling.setdefault(key, typed[at])
    ranked = sorted(counts, key=lambda key: (-counts[key], key))[:_MOST_LEVELS]
    numbers = {key: number for number, key in enumerate(ranked)}
    common = sum(counts[key] >= _LEAST_COMMON_ROWS for key in ranked) if len(ranked) > 2 else len(ranked)
    column = Column(
        name,
        kind=FLAG if is_flag else CATEGORY,
        levels=tuple(spelling[key] for key in ranked),
        common_levels=min(common, _MOST_COMMON_LEVELS),
    )
    level_of_distinct = np.array([numbers.get(keys[at], -1) if at in keys else -1 for at in range(len(distinct))], int)
    return Levels(column, level_of_distinct[which])
