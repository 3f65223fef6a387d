"""wrtest as a scikit-learn classifier. This module alone needs scikit-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wrtest_cli.api.arguments import Arguments
from wrtest_cli.api.fitting import fit
from wrtest_cli.api.model import all_scores
from wrtest_cli.arrays import Floats
from wrtest_cli.model.scores import margins


class RobustTestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `wrtest fit`. The first of `classes_` is the null, and `model_` the fitted model.

    Every column of a numeric table is used. In a DataFrame with text, columns are chosen as on the command line.
    A prediction is always one of the classes, never `unknown`.
    """

    def __init__(
        self,
        *,
        loss: str = "hinge",
        radius: Any = "auto",
        norm: str = "l2",
        scale: str = "standard",
        guide: str = "auto",
        folds: int = 5,
        weights: Any = None,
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
        checked, y = validate_data(self, X, y, **_checks(X))
        check_classification_targets(y)
        self.classes_, owners = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes or more, and y has 1 class.")
        table = self._table(X, checked)
        samples = {str(label): table[owners == number] for number, label in enumerate(self.classes_)}
        columns = None if _has_text(X) else list(table.columns)
        self.model_ = fit(samples, columns=columns, bad_rows="skip", **self.get_params())
        return self

    def decision_function(self, X: Any) -> Floats:
        """With two classes, minus wrtest's score; with more, each class's worst pairwise score."""
        check_is_fitted(self)
        table = self._table(X, validate_data(self, X, reset=False, **_checks(X)))
        scores = all_scores(self.model_, table, Arguments({"bad_rows": "skip", "threads": self.threads}))
        found = margins(np.nan_to_num(scores.pairs), len(self.classes_)).T
        return found[:, 1] if len(self.classes_) == 2 else found

    def predict(self, X: Any) -> Any:
        found = self.decision_function(X)
        return self.classes_[(found > 0).astype(int) if found.ndim == 1 else found.argmax(axis=1)]

    def _table(self, given: Any, checked: Any) -> pd.DataFrame:
        names = getattr(self, "feature_names_in_", [f"x{number}" for number in range(self.n_features_in_)])
        return pd.DataFrame(given if _has_text(given) else checked).set_axis(list(names), axis=1)


def _has_text(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and any(dtype.kind not in "fiub" for dtype in table.dtypes)


def _checks(table: Any) -> dict[str, Any]:
    if _has_text(table):
        return {"dtype": None, "ensure_all_finite": False}
    return {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
