"""How much the AUC falls when one column is shuffled."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.guides.kernel import Squash
from wrtest_cli.guides.ridge import balanced_weights
from wrtest_cli.guides.views import column_views
from wrtest_cli.model.model import Model
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.stats.roc import area_under_curve

_ROWS = (50, 1000)  # of the null, and of the faults together
_MOST_WORK = 3e10  # rows scored × the model's values
_LEAST_COLUMNS = 20
_WORK_PER_VALUE = 500  # scaling a value costs as much as comparing it with this many points


def permutation_importance(
    model: Model, samples: Sequence[Floats], seed: int, progress: Progress
) -> list[float | None]:
    """In a table too wide to try every column, those that differ least between the samples get None."""
    columns, points = len(model.schema.columns), sum(map(len, model.detector.samples))
    affordable = _MOST_WORK / (2 * (points + _WORK_PER_VALUE) * samples[0].shape[1])  # rows a side × columns
    most = int(np.clip(affordable / columns, *_ROWS))
    null, faults = (rows[evenly_spaced(len(rows), most)] for rows in (samples[0], np.vstack(samples[1:])))
    rows = np.vstack([null, faults])
    shuffled = rows[np.random.default_rng(seed).permutation(len(rows))]

    def auc_with_shuffled(column: int | None) -> float:
        trial = rows.copy()
        if column is not None:
            trial[:, column::columns] = shuffled[:, column::columns]  # with all its lags
        scores = model.detector.score(trial).null
        return area_under_curve(scores[: len(null)], scores[len(null) :])

    tried = _most_different(null[:, :columns], faults[:, :columns])[
        : max(int(2 * affordable / len(rows)), _LEAST_COLUMNS)
    ]
    whole = auc_with_shuffled(None)
    importance: list[float | None] = [None] * columns
    for done, (column, auc) in enumerate(zip(tried, imap(auc_with_shuffled, tried), strict=True)):
        importance[column] = whole - auc
        progress("Shuffling columns", done / len(tried))
    return importance


def _most_different(null: Floats, faults: Floats) -> list[int]:
    scaling = fit_scaling([null, faults], "standard")
    squashed = Squash(scaling.centre, 1 / scaling.spread).apply(np.vstack([null, faults]))
    weights = column_views(squashed, balanced_weights(len(null), len(faults))).max(axis=0)
    return [int(column) for column in np.argsort(-weights, kind="stable")]
