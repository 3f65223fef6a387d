"""Which features, and so which columns, speak for a decision."""

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.lfd.nearest import nearest
from wrtest_cli.model.model import FittedModel

_STEADYING = 3.0


def fault_pushes(model: FittedModel, filled: Floats, fault: int) -> Floats:
    """Row × feature: how far each moves the score towards the fault, on the way from the usual null row."""
    usual = model.usual_features
    guide = model.detector.tests[fault - 1].guide
    if guide:
        return guide.pushes(filled, usual[0])
    # The midpoint follows the nearest rows. Those are noisy in many columns, so the usual rows steady it.
    balls = [hypothesis.ball for hypothesis in model.hypotheses]
    standard = fit_scaling([ball.features for ball in balls], "standard", model.features.catalogue.fixed_spreads).apply
    null_rows, fault_rows = (balls[own].features[nearest_points(model, filled, own)] for own in (0, fault))
    towards_fault = (
        standard(fault_rows) - standard(null_rows) + _STEADYING * (standard(usual[fault]) - standard(usual[0]))
    )
    return np.asarray(towards_fault * (standard(filled) - standard(usual[0])))


def nearest_points(model: FittedModel, filled: Floats, hypothesis: int) -> Ints:
    """Among those of its ball."""
    scale = model.detector.scaling.apply
    return nearest(scale(filled), scale(model.hypotheses[hypothesis].ball.features), model.settings.norm)[1]


def by_column(model: FittedModel, by_feature: Floats) -> Floats:
    """Row × column, each the sum of its features."""
    columns = model.features.catalogue.columns
    if len(columns) == len(model.schema.columns):
        return by_feature
    order = np.argsort(columns, kind="stable")
    return np.asarray(
        np.add.reduceat(by_feature[:, order], np.flatnonzero(np.diff(columns[order], prepend=-1)), axis=1)
    )
