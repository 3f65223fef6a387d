"""wrtest as a scikit-learn classifier. This module alone needs scikit-learn."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import narwhals
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from wrtest_cli.api.arguments import Arguments, LossName, Radius
from wrtest_cli.api.fitting import fit
from wrtest_cli.api.model import Model, all_scores
from wrtest_cli.arrays import Floats
from wrtest_cli.io.read.decoding import model_places
from wrtest_cli.io.read.frames import FrameTable, as_frame
from wrtest_cli.model.scores import margins

_LOG_SLOPES = (-5.0, 5.0)


class RobustTestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `wrtest fit`. The first of `classes_` is the null, and `model_` the fitted model.

    Every column of a numeric table is used. In a frame with text or dates, columns are chosen as on the command line.
    A prediction is always one of the classes, never `unknown`.
    """

    def __init__(
        self,
        *,
        loss: LossName = "hinge",
        radius: Radius = "auto",
        norm: Literal["l2", "l1", "linf"] = "l2",
        scale: Literal["standard", "none", "whiten"] = "standard",
        guide: Literal["auto", "midpoint"] = "auto",
        folds: int = 5,
        weights: Sequence[float] | None = None,
        max_type1: float | None = None,
        tol: float = 1e-4,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.loss = loss
        self.radius = radius
        self.norm = norm
        self.scale = scale
        self.guide = guide
        self.folds = folds
        self.weights = weights
        self.max_type1 = max_type1
        self.tol = tol
        self.threads = threads
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if _is_mixed_frame(X):
            validate_data(self, X, y, skip_check_array=True)
            check_consistent_length(X, y)
            table, y = as_frame("X", X), column_or_1d(y, warn=True)
        else:
            checked, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
            table = _with_names_of(X, checked)
        check_classification_targets(y)
        self.classes_, owners = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes or more, and y has 1 class.")
        samples = {str(label): table[owners == number] for number, label in enumerate(self.classes_)}
        columns = None if _is_mixed_frame(X) else FrameTable("X", table).names
        self.model_ = fit(samples, columns=columns, bad_rows="skip", **self.get_params())
        is_tilted = self.weights is not None or self.max_type1 is not None
        self._slope, self._offsets = _platt_scaling(self.model_, is_tilted)
        return self

    def decision_function(self, X: Any) -> Floats:
        """With two classes, minus wrtest's score; with more, each class's worst pairwise score."""
        found = self._margins(X)
        return found[:, 1] if len(self.classes_) == 2 else found

    def predict(self, X: Any) -> Any:
        """The certified test's decision, in which every class counts equally, or as `weights` says."""
        found = self._margins(X)
        return self.classes_[found.argmax(axis=1)]

    @available_if(lambda self: self.folds)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Calibrated on held-out rows, for classes that are as common as they were in `fit`."""
        found = self._margins(X)
        return np.asarray(softmax(self._slope * found + self._offsets, axis=1))

    def _margins(self, X: Any) -> Floats:
        check_is_fitted(self)
        if _is_mixed_frame(X):
            validate_data(self, X, reset=False, skip_check_array=True)
            table = as_frame("X", X)
        else:
            checked = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
            table = _with_names_of(X, checked)
        # With a column of times the rows would be a log, in which a score can depend on the rows before it.
        # So only the model's own columns go on.
        whole, schema = FrameTable("X", table), self.model_.schema
        table = whole.frame.iloc[:, model_places(whole, schema)].set_axis(schema.names, axis=1)
        scores = all_scores(self.model_, table, Arguments({"bad_rows": "skip", "threads": self.threads}))
        return margins(np.nan_to_num(scores.pairs), len(self.classes_)).T


def _is_mixed_frame(table: Any) -> bool:
    """Such a frame makes no one array, so it is left for wrtest to read."""
    if isinstance(table, pd.DataFrame):
        return any(dtype.kind not in "fiub" for dtype in table.dtypes)
    return narwhals.dependencies.is_into_dataframe(table) and _is_mixed_frame(as_frame("X", table))


def _with_names_of(given: Any, numbers: Floats) -> pd.DataFrame:
    """scikit-learn checks only names that are text. wrtest matches the others."""
    is_frame = narwhals.dependencies.is_into_dataframe(given)
    return pd.DataFrame(numbers, columns=list(as_frame("X", given).columns) if is_frame else None)


def _platt_scaling(model: Model, is_tilted: bool) -> tuple[float, Floats]:
    """The slope and offsets under which a softmax of the margins best fits the held-out rows.

    Scores take the classes as equally likely, so the offsets are their log shares. Only where weights or a cap have
    tilted the scores are they fitted too.
    """
    classes = len(model.hypotheses)
    found = np.hstack([margins(own.held_out.pairs, classes) for own in model.hypotheses]).T
    counts = np.array([len(own.held_out) for own in model.hypotheses])
    owners = np.repeat(np.arange(classes), counts)
    # Each class is given the benefit of one row's doubt, so that samples which are told apart leave no certainty.
    doubt = (1 / (counts + classes))[owners, None]
    targets = doubt + (1 - classes * doubt) * (owners[:, None] == np.arange(classes))

    def loss(parameters: Floats) -> float:
        log_slope, tilts = parameters[0], parameters[1:] * is_tilted
        fit = np.sum(targets * log_softmax(np.exp(log_slope) * found + np.log(np.maximum(counts, 1)) + tilts, axis=1))
        return float(parameters @ parameters / 8 - fit)  # a weak prior, for samples too small to fold

    best = minimize(loss, np.zeros(1 + classes), bounds=[_LOG_SLOPES] + [(None, None)] * classes).x
    return float(np.exp(best[0])), np.log([own.size for own in model.hypotheses]) + best[1:] * is_tilted
