"""How much the AUC falls when one column is shuffled."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.evaluation.errors import FreshRows
from wrtest_cli.features.window import Window
from wrtest_cli.guides.blend import fit_squash
from wrtest_cli.guides.protocol import balanced_weights
from wrtest_cli.guides.views import column_views
from wrtest_cli.model.blame import by_column
from wrtest_cli.model.model import FittedModel
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.scan.readings import Readings
from wrtest_cli.stats.roc import area_under_curve

_ROWS = (50, 1000)  # of the null, and of the faults together
_MOST_WORK = 3e10  # rows scored × the model's values
_LEAST_COLUMNS = 20
_WORK_PER_VALUE = 500  # scaling a value costs as much as comparing it with this many points


def permutation_importance(
    model: FittedModel, samples: Sequence[FreshRows], window: Window, seed: int, progress: Progress
) -> list[float | None]:
    """In a table too wide to try every column, those that differ least between the samples get None."""
    columns = len(model.schema.columns)
    catalogue = model.features.catalogue
    importance: list[float | None] = [None] * columns
    sides = samples[0].places, np.concatenate([sample.places for sample in samples[1:]])
    if not all(map(len, sides)):
        return importance
    points = sum(len(hypothesis.ball.mass) for hypothesis in model.hypotheses)
    affordable = _MOST_WORK / (2 * (points + _WORK_PER_VALUE) * len(catalogue))  # rows a side × columns
    most = int(np.clip(affordable / columns, *_ROWS))
    scan = None if model.detector.guard else model.scan
    in_order = scan is not None
    chosen = [own[:most] if in_order else own[evenly_spaced(len(own), most)] for own in sides]
    null, faults = (model.features.describe_rows(window, np.sort(own)).features for own in chosen)
    rows = np.vstack([null, faults])
    # Shuffling a signal would be a fault of its own, so there the column is blanked.
    stand_ins = np.full(rows.shape, np.nan) if in_order else rows[np.random.default_rng(seed).permutation(len(rows))]

    def auc_without(column: int) -> float:
        changed = np.where(catalogue.columns == column, stand_ins, rows)
        if scan:
            scores = -scan.layout.highest(scan.excess(Readings(changed, None)))
        else:
            scores = model.detector.score(changed).null
        return area_under_curve(scores[: len(null)], scores[len(null) :])

    tried = _most_different(model, null, faults)[: max(int(2 * affordable / len(rows)), _LEAST_COLUMNS)]
    whole = auc_without(-1)
    for done, (column, auc) in enumerate(zip(tried, imap(auc_without, tried), strict=True)):
        importance[column] = whole - auc
        progress("Shuffling columns", done / len(tried))
    return importance


def _most_different(model: FittedModel, null: Floats, faults: Floats) -> list[int]:
    null, faults = map(model.detector.filler.fill, (null, faults))
    squashed = fit_squash(null, faults).apply(np.vstack([null, faults]))
    weights = column_views(squashed, balanced_weights(len(null), len(faults))).max(axis=0, keepdims=True)
    return list(np.argsort(-by_column(model, weights)[0], kind="stable").tolist())
