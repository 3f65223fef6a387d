"""Why an alarm was raised: the columns that pushed its score most, and the nearest row of each sample."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.scaling import LARGEST, fit_scaling
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.verdicts import Verdicts

TOP_COLUMNS = 3
_LEAST_SHARE = 0.1  # of the first column's push


@dataclass(frozen=True)
class Reasons:
    """One row for each alarm."""

    columns: Ints  # the strongest first, then −1
    nearest: Ints  # a sample point of each hypothesis


class Explainer:
    def __init__(self, model: Model) -> None:
        self._model = model
        samples = [hypothesis.rows for hypothesis in model.hypotheses]
        self._standard = fit_scaling(samples, "standard")
        self._usual = np.array([np.median(rows, axis=0) for rows in samples])

    def explain(self, verdicts: Verdicts) -> Reasons:
        witnesses, detector, lags = verdicts.witnesses, self._model.detector, self._model.schema.lags
        if not len(witnesses.counts):
            return Reasons(np.zeros((0, 1), np.int64), np.zeros((0, len(detector.samples)), np.int64))
        rows, ends = np.ascontiguousarray(witnesses.rows), np.cumsum(witnesses.counts)
        scaled = detector.scaling.apply(rows)
        points = np.column_stack([nearest(scaled, sample.points, detector.norm)[1] for sample in detector.samples])
        faults = np.repeat(np.maximum(verdicts.decision[verdicts.alarm], 1), witnesses.counts)
        pushes = np.empty(rows.shape)
        for fault in np.unique(faults):
            pushes[faults == fault] = self._pushes(rows[faults == fault], points[faults == fault], int(fault))
        pushes[witnesses.novel] = self._strangeness(rows[witnesses.novel], points[witnesses.novel, 0])
        by_column = np.add.reduceat(pushes, ends - witnesses.counts).reshape(len(ends), lags, -1).sum(axis=1)
        top = np.argsort(-by_column, axis=1, kind="stable")[:, :TOP_COLUMNS]
        strength = np.take_along_axis(by_column, top, axis=1)
        top[:, 1:][strength[:, 1:] <= _LEAST_SHARE * np.abs(strength[:, :1])] = -1
        return Reasons(top, points[ends - 1])

    def _pushes(self, rows: Floats, points: Ints, fault: int) -> Floats:
        """How far each column moves the score towards the fault, on the way from the usual null row to this one."""
        guide = self._model.detector.tests[fault - 1].guide
        if guide:
            here, usual = guide.squash.apply(rows), guide.squash.apply(self._usual[0])
            return -guide.slopes((here + usual) / 2) * (here - usual)
        # The midpoint follows the nearest rows. Those are noisy in many columns, so the usual rows steady it.
        usual = self._standard.apply(self._usual)
        towards_fault = (
            self._point(fault, points[:, fault]) - self._point(0, points[:, 0]) + 3 * (usual[fault] - usual[0])
        )
        return np.asarray(towards_fault * (self._standard.apply(rows) - usual[0]))

    def _strangeness(self, rows: Floats, null_points: Ints) -> Floats:
        """For a novel row: how far each column is from the nearest null row's. A constant that changed comes first."""
        novelty, offsets = (
            self._model.detector.novelty,
            np.abs(self._standard.apply(rows) - self._point(0, null_points)),
        )
        changed = rows[:, novelty.constant_columns] != novelty.constant_values
        offsets[:, novelty.constant_columns] = changed * (1 + 2 * offsets.max(axis=1, keepdims=True, initial=0))
        return np.minimum(offsets, LARGEST)

    def _point(self, hypothesis: int, points: Ints) -> Floats:
        return self._standard.apply(self._model.hypotheses[hypothesis].rows[self._model.point_rows[hypothesis][points]])
