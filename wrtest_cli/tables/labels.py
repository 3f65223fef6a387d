"""Read whole files into memory, and sort their rows by hypothesis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.errors import InputError
from wrtest_cli.features.lags import with_lags
from wrtest_cli.io.csv.blocks import Block, Selection
from wrtest_cli.io.csv.reader import Table, first_complaint, listed
from wrtest_cli.limits import MOST_ROWS, MOST_VALUES
from wrtest_cli.tables.cells import label_key, shown

_OTHER, _UNLABELLED = -1, -2
_MOST_LABELS_REMEMBERED = 1000


@dataclass
class LeftOut:
    """Rows that were read and not used."""

    bad: int = 0
    other_classes: int = 0


@dataclass(frozen=True)
class _Part:
    """The rows of one block that belong to some hypothesis."""

    file: int
    numbers: Floats
    owner: Ints
    row: Ints
    block: Block | None  # kept only if some cell in it may need describing


@dataclass
class Collector:
    """Without `classes`, each file is one hypothesis."""

    label: str | None
    classes: Sequence[str] | None
    lags: int
    left_out: LeftOut = field(default_factory=LeftOut)
    _parts: list[_Part] = field(default_factory=list)
    _rows: Counter[int] = field(default_factory=Counter)
    _labels_seen: dict[str, str] = field(default_factory=dict)
    _files: list[str] = field(default_factory=list)

    def read(self, table: Table, columns: list[int], hypothesis: int) -> None:
        self._files.append(table.name)
        label = table.require([self.label], "Check --label.") if self.label else []
        for block in table.blocks(Selection(columns, label)):
            owner = self._owners(block) if label else np.full(len(block), hypothesis)
            if (unlabelled := owner == _UNLABELLED).any() and not table.options.skip_bad_rows:
                raise InputError(block.complaint(int(unlabelled.argmax()), None))
            self.left_out.bad += int(unlabelled.sum())
            self.left_out.other_classes += int(np.sum(owner == _OTHER))
            kept = np.flatnonzero(owner >= 0)
            numbers = block.numbers[kept]
            described = block if np.isnan(numbers).any() else None
            self._parts.append(_Part(len(self._files) - 1, numbers, owner[kept], block.first_row + kept, described))
            self._rows.update(dict(enumerate(np.bincount(owner[kept]).tolist())))
            self._check_limits(table.name, len(columns))
        if not table.rows:
            raise InputError(f"{table.name} has a header but no rows. Give a file with a row for each observation.")

    def _owners(self, block: Block) -> Ints:
        codes, labels = pd.factorize(block.texts[0])
        keys, wanted = [label_key(label) for label in labels], [label_key(name) for name in self.classes or ()]
        if len(self._labels_seen) < _MOST_LABELS_REMEMBERED:
            self._labels_seen |= {key: label.strip() for key, label in zip(keys, labels, strict=True) if key}
        owners = [wanted.index(key) if key in wanted else _OTHER if key else _UNLABELLED for key in keys]
        return np.asarray(np.array(owners)[codes])

    def _check_limits(self, file: str, columns: int) -> None:
        if max(self._rows.values(), default=0) > MOST_ROWS:
            raise InputError(f"{file}: a sample has more rows than the limit of {MOST_ROWS:,}. Use a part of it.")
        if self._rows.total() * columns * self.lags > MOST_VALUES:
            raise InputError(
                f"{file}: rows × columns × lags is past the limit of {MOST_VALUES:,} values. "
                "Use fewer rows, or fewer columns with --columns."
            )

    @property
    def labels_seen(self) -> dict[str, str]:
        """Each label's key, and how it was written."""
        return self._labels_seen

    def by_file(self) -> list[Floats]:
        files = [[part.numbers for part in self._parts if part.file == file] for file in range(len(self._files))]
        return [np.vstack(parts) for parts in files]

    def samples(self, used: Flags, names: Sequence[str], skip_bad_rows: bool) -> list[tuple[Floats, Ints]]:
        """For each hypothesis, its windows in the used columns, and the file and row that each ends at."""
        numbers = np.vstack([part.numbers.compress(used, axis=1) for part in self._parts])
        good = ~np.isnan(numbers).any(axis=1)
        if not (skip_bad_rows and good.any()):  # skipping every row would hide why
            self._refuse_bad_cells(used)
        owner = np.concatenate([part.owner for part in self._parts])
        origins = np.vstack([np.column_stack([np.full(len(part.row), part.file), part.row]) for part in self._parts])
        self.left_out.bad += int(np.sum(~good))
        return [
            self._windows(name, k, numbers[chosen], origins[chosen])
            for k, name in enumerate(names)
            for chosen in [good & (owner == k)]
        ]

    def _refuse_bad_cells(self, used: Flags) -> None:
        for part in self._parts:
            if part.block and np.isnan(part.numbers[:, used]).any():
                bad = np.zeros(part.block.numbers.shape, bool)
                bad[part.row - part.block.first_row] = np.isnan(part.numbers) & used
                raise first_complaint(part.block, bad)

    def _windows(self, name: str, hypothesis: int, rows: Floats, origins: Ints) -> tuple[Floats, Ints]:
        """A window's rows must follow each other in one file."""
        if not self._rows[hypothesis]:
            raise InputError(
                f"No row of {', '.join(self._files)} has {shown(name)} in column {shown(self.label or '')}. "
                f"Its labels are {listed(list(self._labels_seen.values()))}. Check --classes."
            )
        older = self.lags - 1
        unbroken = (origins[older:] - origins[: max(len(origins) - older, 0)] == (0, older)).all(axis=1)
        if not unbroken.any():
            cause = (
                f"has no {self.lags} good rows in a run. Use fewer --lags"
                if len(rows)
                else "has only bad rows. Mend them"
            )
            raise InputError(f"The sample {shown(name)} {cause}.")
        return with_lags(rows, self.lags)[unbroken], origins[older:][unbroken]
