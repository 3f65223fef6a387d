"""What a model's own samples say of it: errors, bounds, the columns that matter, and anything to beware of."""

from dataclasses import dataclass, field

import numpy as np

from wrtest_cli.arrays import evenly_spaced
from wrtest_cli.evaluation.sensitivity import Steps, sensitivity
from wrtest_cli.features.window import Window
from wrtest_cli.lfd.losses import divergences
from wrtest_cli.lfd.norms import lengths
from wrtest_cli.model.blame import by_column, fault_pushes
from wrtest_cli.model.bounds import worst_errors
from wrtest_cli.model.detector import PairTest
from wrtest_cli.model.held_out import HeldOutError, errors_by_recording, held_out_error
from wrtest_cli.model.model import FittedModel
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME
from wrtest_cli.stats.rates import Rate
from wrtest_cli.text import counted, some_of

_LEADING_COLUMNS = 5
_LEAST_SHARE = 0.05
_BLAMED_ROWS = 100
_MOVED_ROWS = 50


@dataclass(frozen=True)
class PairFigures:
    """The paper's figures for one pair of hypotheses."""

    radii: tuple[float, float]
    weights: tuple[float, float]
    risk: float
    risk_lower: float
    type1_bound: float
    type2_bound: float
    least_error: float
    psi: float
    divergences: dict[str, float]


@dataclass(frozen=True)
class RadiusMeaning:
    """Each radius is as far as moving every row by so much in one column."""

    column: str
    moves: list[float]


@dataclass(frozen=True)
class Summary:
    held_out: HeldOutError
    by_recording: dict[str, dict[str, float]]
    bounds: list[float | None]  # None where a number would mislead
    pairs: list[PairFigures]
    leading_columns: dict[str, float]  # name → its share of the push towards the faults
    radius_meaning: RadiusMeaning | None
    sensitivity: dict[str, Steps]
    rows_are_alike: bool  # they resemble their neighbours
    warnings: list[str] = field(default_factory=list)


def summarise(model: FittedModel) -> Summary:
    held_out = held_out_error(model)
    bounds, warnings = certified_bounds(model, held_out)
    if held_out.distinguishable is False:
        warnings.insert(
            0, "The samples cannot be told apart: on held-out rows the detector is not clearly better than guessing."
        )
    if _baselines_mark_the_samples(model):
        warnings.append(
            "Each sample is one recording with its own baseline, so chance differences between the baselines make "
            "every figure too good. Give recordings that run from normal into the fault, or several of each."
        )
    warnings += wandering_warning(model)
    leading = _leading_columns(model)
    return Summary(
        held_out=held_out,
        by_recording=errors_by_recording(model),
        bounds=bounds,
        pairs=list(map(_pair_figures, model.detector.tests)),
        leading_columns=leading,
        radius_meaning=_radius_meaning(model, list(leading)),
        sensitivity=sensitivity(model),
        rows_are_alike=any(own.correlation_time >= ALIKE_CORRELATION_TIME for own in model.hypotheses),
        warnings=warnings,
    )


def _baselines_mark_the_samples(model: FittedModel) -> bool:
    null, *faults = (hypothesis.recordings for hypothesis in model.hypotheses)
    apart = any(not np.isin(own, null).any() for own in faults)
    return bool(model.features.warm_up) and apart and not model.settings.by_recording


def certified_bounds(model: FittedModel, held_out: HeldOutError) -> tuple[list[float | None], list[str]]:
    """The bounds to print, and a warning for any that the held-out rows do not bear out.

    Under `radius=auto` a bound equals the upper limit of its held-out error. A later threshold moves both, and then
    the larger is printed: that keeps it true of the ball, and of new rows.
    """
    settings = model.settings
    cap = settings.max_type1 * model.faults if settings.max_type1 and not model.rule.calibrated else None
    bounds: list[float | None] = []
    contradicted = []
    withheld = []
    for hypothesis, worst, rate in zip(model.hypotheses, worst_errors(model), held_out.by_hypothesis, strict=True):
        capped = cap is not None and not bounds
        bound: float | None = worst
        if settings.radius_rule != "auto" or capped:
            contradicted += [hypothesis.name] * _contradicts(rate, worst)
        elif hypothesis.ball.covers:
            bound = max(worst, rate.interval[1]) if rate else worst
        elif not rate or worst < rate.interval[1]:
            bound = None
            withheld.append(hypothesis.name)
        bounds.append(bound)
    warnings = []
    if contradicted:
        remedy = "Raise `max_type1`, or give more rows" if settings.radius_rule == "auto" else "Use `radius=auto`"
        warnings.append(
            f"The held-out error of {some_of(contradicted)} exceeds its certified bound: new rows lie further from "
            f"the sample than its radius. {remedy}."
        )
    if withheld:
        warnings.append(
            f"No bound is given for {some_of(withheld)}: no radius was found whose bound covers a held-out error. "
            "Fit again with more rows, or give a `radius`."
        )
    return bounds, warnings


def _contradicts(rate: Rate | None, bound: float) -> bool:
    return rate is not None and rate.share > bound


def wandering_warning(model: FittedModel) -> list[str]:
    if model.scan is None or not model.scan.wanders.any():
        return []
    columns = np.unique(model.features.encoding.catalogue.columns[model.scan.wanders])
    names = [model.schema.names[column] for column in columns]
    return [
        f"The normal rows are too short to show how far {some_of(names)} can wander, so a wide swing may alarm more "
        "often than the target allows. Fit or calibrate on a longer stretch of normal rows."
    ]


def skipped_warning(rows: int) -> list[str]:
    return [f"Skipped {counted(rows, 'bad row')}."] if rows else []


def _pair_figures(test: PairTest) -> PairFigures:
    certificate, lfds = test.solution.certificate, test.solution.lfds
    least_error = min(float(np.minimum(*lfds.masses).sum()), 1.0)
    return PairFigures(
        radii=test.problem.radii,
        weights=test.problem.weights,
        risk=certificate.risk,
        risk_lower=min(lfds.risk, certificate.risk),
        type1_bound=certificate.bounds[0],
        type2_bound=certificate.bounds[1],
        least_error=least_error,
        psi=test.problem.loss.psi(least_error / 2),
        divergences=divergences(*lfds.masses),
    )


def _leading_columns(model: FittedModel) -> dict[str, float]:
    """By how much further each pushes a fault's rows towards that fault than it pushes the null's."""
    if not model.faults:
        return {}
    some = [own.ball.features[evenly_spaced(len(own.ball.features), _BLAMED_ROWS)] for own in model.hypotheses]
    shares = np.zeros(len(model.schema.columns))
    for fault in range(1, model.faults + 1):
        pushes = [by_column(model, fault_pushes(model, some[own], fault)).mean(axis=0) for own in (fault, 0)]
        lead = np.maximum(pushes[0] - pushes[1], 0)
        shares += lead / max(float(lead.sum()), 1e-300) / model.faults
    ranked = np.argsort(-shares, kind="stable")[:_LEADING_COLUMNS].tolist()
    chosen = [column for column in ranked if shares[column] >= min(_LEAST_SHARE, shares.max() / 2) and shares[column]]
    return {model.schema.names[column]: float(shares[column]) for column in chosen}


def _radius_meaning(model: FittedModel, leading: list[str]) -> RadiusMeaning | None:
    """In the measurement that matters most. None where there is none, or where the ball is not round the rows."""
    features, detector = model.features, model.detector
    encoding = features.encoding
    measurements = [model.schema.names[column] for column in encoding.measurements]
    if not measurements or detector.guard is None:
        return None
    name = next((name for name in leading if name in measurements), measurements[0])
    column = model.schema.names.index(name)
    values = model.hypotheses[0].values
    values = np.resize(values, (features.memory + _MOVED_ROWS, values.shape[1]))
    feature = int(np.searchsorted(encoding.catalogue.columns, column))
    step = 1e-3 * float(detector.filler.spread[feature])
    moved = values + step * (np.arange(values.shape[1]) == column)
    baselines = features.baselines(np.resize(values, (1, features.warm_up, values.shape[1])))
    windows = (Window.of(own, baselines=baselines) for own in (values, moved))
    before, after = (features.describe(window).features[features.memory :] for window in windows)
    observed = ~np.isnan(before[:, feature])
    offsets = detector.scaling.apply(detector.scaling.centre + np.nan_to_num(after - before)[observed])
    distance = float(np.median(lengths(offsets, model.settings.norm))) if observed.any() else 0.0
    return RadiusMeaning(name, [own.ball.radius * step / distance for own in model.hypotheses]) if distance else None
