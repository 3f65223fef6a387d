"""A stream of any length, reduced to what a plot can show."""

from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.verdicts import CusumVerdicts
from wrtest_cli.scan.glitches import without_wild
from wrtest_cli.schema.columns import differs
from wrtest_cli.stats.outliers import LARGEST, median_filled

_MOST_BUCKETS = 2000
_LEAST_BUCKETS = 64
_MOST_VALUES = 2_000_000  # buckets × series: a very wide stream gets fewer buckets
_MOST_TIMES = 200
_COLUMNS = 3
_NAMED_ALARMS = 30


class Envelope:
    """The least and greatest value of some series in each bucket of positions. Buckets widen as the stream grows."""

    def __init__(self, series: int) -> None:
        buckets = int(np.clip(_MOST_VALUES // series, _LEAST_BUCKETS, _MOST_BUCKETS))
        self._width = 1
        self._first = np.full(buckets, np.nan)  # position in each bucket; NaN while it is empty
        self._low = np.full((buckets, series), np.nan)
        self._high = np.full((buckets, series), np.nan)

    def add(self, position: Floats, values: Floats) -> None:
        """Positions count from 1, and may come in any order."""
        if not len(position):
            return
        while position.max() > self._width * len(self._first):
            self._widen()
        buckets = ((position - 1) // self._width).astype(np.int64)
        starts = np.flatnonzero(np.diff(buckets, prepend=-1))
        np.fmin.at(self._first, buckets, position)
        np.fmin.at(self._low, buckets[starts], np.fmin.reduceat(values, starts))
        np.fmax.at(self._high, buckets[starts], np.fmax.reduceat(values, starts))

    def _widen(self) -> None:
        self._width *= 2
        pairs = np.arange(0, len(self._first), 2)
        for kept, extreme in ((self._first, np.fmin), (self._low, np.fmin), (self._high, np.fmax)):
            kept[: len(pairs)] = extreme.reduceat(kept, pairs)
            kept[len(pairs) :] = np.nan

    def extremes(self) -> tuple[Floats, Floats]:
        """The least and the greatest of each whole series."""
        return np.fmin.reduce(self._low), np.fmax.reduce(self._high)

    def zigzag(self, series: int = 0) -> tuple[Floats, Floats]:
        """A line through every extreme."""
        used = ~np.isnan(self._first)
        values = np.column_stack([self._low[used, series], self._high[used, series]])
        return np.repeat(self._first[used], 2), np.clip(values.ravel(), -LARGEST, LARGEST)


class Trace:
    """Positions count the rows of this run from 1, across its files. The machines of a fleet share each envelope."""

    def __init__(self, model: FittedModel) -> None:
        self._model = model
        self.stream = Envelope(len(model.schema.columns))  # which columns lead is known only at the end
        self.statistic = Envelope(1)
        self.alarms = Envelope(1)
        self.times: dict[int, str] = {}  # of some positions, spread over the run
        self.groups: set[str] = set()
        self.first_alarms: dict[str, tuple[float, float]] = {}  # machine → where its first alarm is drawn
        self._time_step = 1

    def add(self, update: Update) -> None:
        if update.rows:
            chunk = update.rows.chunk
            positions = update.origin + update.rows.in_table_order.rows
            self.stream.add(positions.astype(float), chunk.values)
            self.groups.update(group.key for group in chunk.recordings if group.key)
            if chunk.times is not None:
                while positions[-1] > self._time_step * _MOST_TIMES:
                    self._time_step *= 2
                chosen = (positions - 1) % self._time_step == 0
                self.times |= dict(zip(positions[chosen].tolist(), chunk.times[chosen], strict=True))
        if verdicts := update.verdicts:
            values = (verdicts.statistic if isinstance(verdicts, CusumVerdicts) else verdicts.score)[:, None]
            ends = (update.origin + verdicts.places.rows).astype(float)
            self.statistic.add(ends, values)
            self.alarms.add(ends[verdicts.alarm], values[verdicts.alarm])
            entries = verdicts.alarms.entries
            tracks, firsts = np.unique(verdicts.places.tracks[entries], return_index=True)
            for track, entry in zip(tracks.tolist(), entries[firsts].tolist(), strict=True):
                if (name := verdicts.places.groups[track]) and len(self.first_alarms) < _NAMED_ALARMS:
                    self.first_alarms.setdefault(name, (ends[entry], values[entry, 0]))

    @cached_property
    def normal_bands(self) -> Floats:
        """Column × 2: the least and the greatest reading of the null's sample, wild ones aside. NaN if it has none."""
        rows = without_wild(np.clip(self._model.hypotheses[0].values, -LARGEST, LARGEST))
        return np.column_stack([np.fmin.reduce(rows), np.fmax.reduce(rows)])

    def leading_columns(self) -> list[int]:
        """Those that went furthest outside their normal bands, then those in which the samples differ most."""
        excursions = _excursions(self.normal_bands, *self.stream.extremes())
        return list(np.lexsort([-_sample_differences(self._model), -excursions])[:_COLUMNS].tolist())


def _excursions(bands: Floats, lowest: Floats, highest: Floats) -> Floats:
    """How far each column went outside its band, in widths of that band. A constant that changes goes furthest."""
    low, high = bands.T
    beyond = np.fmax(low - lowest, highest - high)
    left = (beyond > 0) & ((low < high) | differs(lowest, low) | differs(highest, high))
    with np.errstate(all="ignore"):
        return np.where(left, beyond / (high - low), 0)


def _sample_differences(model: FittedModel) -> Floats:
    samples = [median_filled(own.values[evenly_spaced(len(own.values), 2000)]) for own in model.hypotheses]
    standard = fit_scaling(samples)
    quantiles = np.array([np.quantile(standard.apply(rows), [0.1, 0.5, 0.9], axis=0) for rows in samples])
    return np.asarray(np.ptp(quantiles, axis=0).sum(axis=0))
