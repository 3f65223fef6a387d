"""Describe each row by the rows that end there. See "Spans" in docs/method.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.catalogue import Catalogue
from wrtest_cli.features.step import Described, Step
from wrtest_cli.features.window import Window
from wrtest_cli.stats.windows import delayed, window_means

_LATEST_ROWS = 3
_SHORTEST_WINDOW = 4
_LEAST_ROWS_FOR_SHAPE = 8
_MOST_SIGNALS_FOR_ALL_PAIRS = 8
_LEAST_VARIANCE = 1e-6  # in units of the column's own
_LARGEST = 1e6  # standard deviations


class _Statistic(NamedTuple):
    aspect: str
    rows: int  # how many it looks at
    signals: Ints  # which of them each of its columns speaks of
    values: Floats


@dataclass(frozen=True)
class Span(Step):
    length: int
    signals: Ints  # the encoded features that get window statistics
    centre: Floats  # these two put them on one footing
    spread: Floats

    @property
    def memory(self) -> int:
        return self.length - 1

    @property
    def options(self) -> dict[str, int]:
        return {"span": self.length}

    def catalogue(self, before: Catalogue) -> Catalogue:
        parts = [before]
        for aspect, _, signals, _ in self._listing:
            columns = before.columns[self.signals[signals]]
            parts.append(Catalogue(columns, [aspect] * len(columns), np.zeros(len(columns))))
        return Catalogue.joined(parts)

    def apply(self, before: Described, window: Window) -> Described:
        with np.errstate(over="ignore"):
            standard = np.clip((before.features[:, self.signals] - self.centre) / self.spread, -_LARGEST, _LARGEST)
        statistics = [statistic.values for statistic in self._statistics(standard)]
        return Described(np.hstack([before.features, *statistics]), before.scorable)

    @cached_property
    def _listing(self) -> list[_Statistic]:
        return list(self._statistics(np.zeros((1, len(self.signals)))))

    def _statistics(self, signals: Floats) -> Iterator[_Statistic]:
        every = np.arange(signals.shape[1])
        for age in range(1, min(_LATEST_ROWS, self.length)):
            yield _Statistic("", age + 1, every, delayed(signals, age))
        squares = signals * signals
        shorter = [rows for rows in (self.length // 16, self.length // 4) if rows >= _SHORTEST_WINDOW]
        for rows in [*shorter, self.length]:
            mean = window_means(signals, rows)
            square = window_means(squares, rows)
            variance = np.maximum(square - mean * mean, 0) + _LEAST_VARIANCE
            yield _Statistic("level", rows, every, mean)
            yield _Statistic("spread", rows, every, np.log(variance))
            if len(every) > 1:
                overall = np.log(np.nansum(variance, axis=1, keepdims=True) + _LEAST_VARIANCE)
                yield _Statistic("spread, with that of the other columns", rows, every[:1], overall)
        yield _Statistic("trend", rows, every, window_means(signals, rows // 2) - mean)
        for aspect, energy in _band_energies(signals, rows):
            yield _Statistic(aspect, rows, every, np.log((energy + _LEAST_VARIANCE) / variance))
        if rows >= _LEAST_ROWS_FOR_SHAPE:
            cube = window_means(squares * signals, rows)
            third = cube - mean * (3 * square - 2 * mean * mean)
            fourth = window_means(squares * squares, rows) - mean * (4 * cube - mean * (6 * square - 3 * mean * mean))
            yield _Statistic("skew", rows, every, np.clip(third / (variance * np.sqrt(variance)), -10, 10))
            yield _Statistic("spikiness", rows, every, np.log(np.clip(fourth / (variance * variance), 1, rows)))
            yield _co_movement(signals, mean, variance, rows)


def _band_energies(signals: Floats, length: int) -> Iterator[tuple[str, Floats]]:
    """Octave bands from the fastest down, by the à trous wavelet transform. No filter reaches past the window."""
    steps = [1 << level for level in range(12) if 4 * (1 << level) - 1 <= 0.75 * length]
    smooth = signals
    for level, step in enumerate(steps):
        smoother = _mean_with_delayed(_mean_with_delayed(smooth, step), step)
        detail = delayed(smooth, step) - smoother
        speed = "fast" if level < max(len(steps) / 3, 1) else "medium" if level < 2 * len(steps) / 3 else "slow"
        yield f"{speed} oscillation", window_means(detail * detail, length - (4 * step - 2))
        smooth = smoother


def _mean_with_delayed(series: Floats, rows: int) -> Floats:
    """Where one of the two is a gap, the other."""
    earlier = delayed(series, rows)
    return np.asarray((np.fmax(series, earlier) + np.fmin(series, earlier)) / 2)


def _co_movement(signals: Floats, mean: Floats, variance: Floats, rows: int) -> _Statistic:
    """The correlation of every pair of columns or, where there are many, of each with the next."""
    every = range(signals.shape[1])
    pairs = list(combinations(every, 2) if len(every) <= _MOST_SIGNALS_FOR_ALL_PAIRS else pairwise(every))
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    covariance = window_means(signals[:, first] * signals[:, second], rows) - mean[:, first] * mean[:, second]
    correlation = np.clip(covariance / np.sqrt(variance[:, first] * variance[:, second]), -1, 1)
    return _Statistic("movement with another column", rows, first, correlation)
