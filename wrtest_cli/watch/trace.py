"""A stream of any length, reduced to what a plot can show."""

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.verdicts import CusumVerdicts, Stretch, Verdicts

_MOST_BUCKETS = 2000
_COLUMNS = 3


class Envelope:
    """The least and greatest value of some series in each bucket of positions. Buckets widen as the stream grows."""

    def __init__(self, series: int) -> None:
        self._width = 1
        self.position, self.low, self.high = np.zeros(0), np.zeros((0, series)), np.zeros((0, series))

    def add(self, position: Floats, values: Floats) -> None:
        if not len(position):
            return
        while position[-1] > self._width * _MOST_BUCKETS:
            self._width *= 2
        position = np.concatenate([self.position, position])
        starts = np.flatnonzero(np.diff(position // self._width, prepend=-1))
        self.position = position[starts]
        self.low = np.fmin.reduceat(np.vstack([self.low, values]), starts)
        self.high = np.fmax.reduceat(np.vstack([self.high, values]), starts)

    def zigzag(self) -> tuple[Floats, Floats]:
        """A line through every extreme."""
        return np.repeat(self.position, 2), np.stack([self.low, self.high], axis=1).reshape(-1, self.low.shape[1])


class Trace:
    """Positions count the rows of this run, across its files."""

    def __init__(self, model: Model) -> None:
        samples = [hypothesis.rows[:, : len(model.schema.columns)] for hypothesis in model.hypotheses]
        standard = fit_scaling(samples, "standard")
        quantiles = np.array([np.quantile(standard.apply(rows), [0.1, 0.5, 0.9], axis=0) for rows in samples])
        self.columns = np.argsort(-np.ptp(quantiles, axis=0).sum(axis=0), kind="stable")[:_COLUMNS]
        self.stream, self.statistic, self.alarms = Envelope(len(self.columns)), Envelope(1), Envelope(1)
        self._rows = self._before_file = 0

    def add_rows(self, stretch: Stretch) -> None:
        self.stream.add(
            self._rows + 1 + np.arange(len(stretch.rows), dtype=np.float64),
            np.clip(stretch.rows[:, self.columns], -1e100, 1e100),
        )
        self._rows += len(stretch.rows)
        self._before_file = self._rows - int(stretch.row_numbers[-1])

    def add_verdicts(self, verdicts: Verdicts) -> None:
        values = (verdicts.statistic if isinstance(verdicts, CusumVerdicts) else verdicts.score)[:, None]
        position = (self._before_file + verdicts.row).astype(float)
        self.statistic.add(position, values)
        self.alarms.add(position[verdicts.alarm], values[verdicts.alarm])
