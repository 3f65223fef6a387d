"""What the user asked of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from wrtest_cli.checks import check_between, check_choice, check_count
from wrtest_cli.errors import InputError
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.norms import NORM_CODES
from wrtest_cli.lfd.problem import Two
from wrtest_cli.limits import MOST_BASELINE, MOST_LAGS, MOST_SPAN

type Radii = tuple[float, ...]  # one for each hypothesis

_RADIUS_RULES = ("auto", "bootstrap")


@dataclass(frozen=True)
class FitOptions:
    lags: int = 1
    span: int | str | None = None  # a length, or "auto"
    baseline: int | None = None
    loss: str = "hinge"
    radius: str | float | Sequence[float] = "auto"
    norm: str = "l2"
    scale: str = "standard"
    guide: str = "auto"
    folds: int = 5
    weights: Sequence[float] | None = None  # one for each hypothesis
    max_type1: float | None = None
    tol: float = 1e-4
    solver: str = "native"
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("lags", self.lags, 1, MOST_LAGS)
        check_count("span", None if self.span == "auto" else self.span, 1, MOST_SPAN)
        check_count("baseline", self.baseline, 1, MOST_BASELINE)
        check_choice("loss", self.loss, LOSSES)
        check_choice("norm", self.norm, NORM_CODES)
        check_choice("scale", self.scale, ("standard", "none", "whiten"))
        check_choice("guide", self.guide, ("auto", "midpoint"))
        check_choice("solver", self.solver, ("native", "scs"))
        check_count("folds", self.folds, 0, 100)
        check_count("seed", self.seed, 0, 2**63)
        check_between("max_type1", self.max_type1, 1e-6, 1)
        check_between("tol", self.tol, 9e-8, 1)
        if self.folds == 1:
            raise InputError("`folds=1` leaves no rows to train on. Use 2 or more, or 0 to skip the held-out error.")
        if self.weights is not None and self.max_type1 is not None:
            raise InputError("`max_type1` chooses the weights itself. Give it or `weights`, not both.")
        if self.span is not None and self.lags > 1:
            raise InputError("`span` includes the latest rows themselves. Give it or `lags`, not both.")
        looked_at = self.span if isinstance(self.span, int) else self.lags
        if self.baseline is not None and self.baseline < looked_at:
            raise InputError(f"`baseline` must hold a whole window: make it at least {looked_at} rows.")

    @property
    def radius_rule(self) -> str:
        return self.radius if isinstance(self.radius, str) and self.radius in _RADIUS_RULES else "given"

    def check_for(self, hypotheses: int) -> None:
        """The checks that need to know how many hypotheses there are."""
        if hypotheses == 1 and (self.weights is not None or self.max_type1 is not None):
            raise InputError("`weights` and `max_type1` need a fault sample. With normal rows alone, use `alpha`.")
        self.error_costs(hypotheses)
        if self.radius_rule == "given":
            self.given_radii(hypotheses)

    def given_radii(self, hypotheses: int) -> Radii:
        given = [self.radius] * hypotheses if isinstance(self.radius, Real) else self.radius
        return _one_for_each("radius", given, hypotheses, (1e-50, 1e50), "auto, bootstrap, one number or ")

    def error_costs(self, hypotheses: int) -> tuple[float, ...]:
        if self.weights is None:
            return (1.0,) * hypotheses
        return _one_for_each("weights", self.weights, hypotheses, (1e-6, 1e6))

    def pair_weights(self, first: int, second: int) -> Two:
        return (1.0, 1.0) if self.weights is None else (float(self.weights[first]), float(self.weights[second]))

    def pair_cap(self, first: int, hypotheses: int) -> float | None:
        """The null errs if it loses to any fault, so each of its pairs gets an equal part of the cap."""
        return self.max_type1 / (hypotheses - 1) if self.max_type1 and first == 0 else None


def _one_for_each(name: str, given: object, count: int, limits: Two, other_forms: str = "") -> tuple[float, ...]:
    try:
        values = np.array(given, float)
    except ValueError, TypeError:
        values = np.zeros(0)
    if values.shape != (count,) or not np.all((limits[0] <= values) & (values <= limits[1])):
        raise InputError(
            f"`{name}` takes {other_forms}{count} positive numbers, one for each hypothesis, "
            f"each from {limits[0]:g} to {limits[1]:g}; not {given!r}."
        )
    return tuple(values.tolist())
