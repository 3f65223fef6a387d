"""A stream of any length, reduced to what a plot can show."""

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.verdicts import CusumVerdicts
from wrtest_cli.stats.outliers import LARGEST, median_filled

_MOST_BUCKETS = 2000
_MOST_TIMES = 200
_COLUMNS = 3
_NAMED_ALARMS = 30


class Envelope:
    """The least and greatest value of some series in each bucket of positions. Buckets widen as the stream grows."""

    def __init__(self, series: int) -> None:
        self._width = 1
        self.position = np.zeros(0)
        self.low = np.zeros((0, series))
        self.high = np.zeros((0, series))

    def add(self, position: Floats, values: Floats) -> None:
        if not len(position):
            return
        while position.max() > self._width * _MOST_BUCKETS:
            self._width *= 2
        position = np.concatenate([self.position, position])
        order = np.argsort(position, kind="stable")  # a fleet's last batches may end before others that were full
        position = position[order]
        starts = np.flatnonzero(np.diff(position // self._width, prepend=-1))
        self.position = position[starts]
        self.low = np.fmin.reduceat(np.vstack([self.low, values])[order], starts)
        self.high = np.fmax.reduceat(np.vstack([self.high, values])[order], starts)

    def zigzag(self) -> tuple[Floats, Floats]:
        """A line through every extreme."""
        return np.repeat(self.position, 2), np.stack([self.low, self.high], axis=1).reshape(-1, self.low.shape[1])


class Trace:
    """Positions count the rows of this run from 1, across its files. The machines of a fleet share each envelope."""

    def __init__(self, model: FittedModel) -> None:
        self.columns = _telling_columns(model)
        self.stream = Envelope(len(self.columns))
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
            self.stream.add(positions.astype(float), np.clip(chunk.values[:, self.columns], -LARGEST, LARGEST))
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


def _telling_columns(model: FittedModel) -> list[int]:
    """Those in which the samples differ most."""
    samples = [median_filled(own.values[evenly_spaced(len(own.values), 2000)]) for own in model.hypotheses]
    standard = fit_scaling(samples)
    quantiles = np.array([np.quantile(standard.apply(rows), [0.1, 0.5, 0.9], axis=0) for rows in samples])
    return list(np.argsort(-np.ptp(quantiles, axis=0).sum(axis=0), kind="stable")[:_COLUMNS].tolist())
