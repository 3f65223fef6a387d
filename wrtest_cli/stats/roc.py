"""The trade between false alarms and detections, over all cuts of the score."""

import numpy as np

from wrtest_cli.arrays import Floats


def roc_curve(null: Floats, fault: Floats) -> tuple[Floats, Floats]:
    """The shares of null and of fault rows below each cut."""
    cuts = np.append(np.unique(np.concatenate([null, fault])), np.inf)
    return np.searchsorted(np.sort(null), cuts) / len(null), np.searchsorted(np.sort(fault), cuts) / len(fault)


def area_under_curve(null: Floats, fault: Floats) -> float:
    false_alarms, detections = roc_curve(null, fault)
    return float(np.trapezoid(detections, false_alarms))
