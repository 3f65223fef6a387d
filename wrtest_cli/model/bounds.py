"""What is proved of a model's alarms. See "The certified bound" in docs/method.md."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.lfd.error_bound import band_clearance, worst_error
from wrtest_cli.lfd.losses import EXP, HINGE
from wrtest_cli.lfd.problem import Certificate, Problem
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import GUARD_STEP, pairs_of


def guard_clearance(unlikeness: Floats, limit: float, steepness: float) -> Floats:
    """How far each null point must travel before its unlikeness can pass `limit`."""
    return np.asarray(np.maximum(limit * (1 - GUARD_STEP) - unlikeness, 0) / max(steepness, 1e-100))


def clearances(
    solved: Sequence[tuple[Problem, Certificate]], hypotheses: int, from_guard: Floats, cut: float = 0.0
) -> list[Floats]:
    """For each hypothesis's points. A row is decided rightly while it wins all its pairs and, if null, is not novel."""
    found: list[list[Floats]] = [[from_guard], *([] for _ in range(hypotheses - 1))]
    for (problem, certificate), pair in zip(solved, pairs_of(hypotheses), strict=True):
        for side, hypothesis in enumerate(pair):
            found[hypothesis].append(band_clearance(problem, certificate, side, cut if pair[0] == 0 else 0.0))
    return [np.min(parts, axis=0) for parts in found]


def row_rule(model: FittedModel) -> Rule:
    """The rule that the bounds and the held-out errors speak of: the model's own, unless that adds up many rows."""
    if model.rule.mode == "rows":
        return model.rule
    return Rule(threshold=0.0 if model.faults else -float(np.log(model.detector.novel_at)), novel=model.rule.novel)


def model_clearances(model: FittedModel) -> list[Floats]:
    rule = row_rule(model)
    detector = model.detector
    limit = detector.novel_at if model.faults else float(np.exp(min(-rule.threshold, 100)))
    steepness = detector.steepness(model.settings.norm)
    from_guard = guard_clearance(model.null_unlikeness, limit if rule.novel == "alarm" else np.inf, steepness)
    solved = [(test.problem, test.solution.certificate) for test in detector.tests]
    return clearances(solved, len(model.hypotheses), from_guard, rule.threshold)


def worst_errors(model: FittedModel) -> list[float]:
    """For each hypothesis, a bound on the share of wrong decisions under any distribution in its ball."""
    return [
        worst_error(clearance, hypothesis.ball.mass, hypothesis.ball.radius)
        for clearance, hypothesis in zip(model_clearances(model), model.hypotheses, strict=True)
    ]


def ball_guarantee(model: FittedModel, rule: Rule) -> float | None:
    """For independent rows from anywhere in the null's ball: CUSUM's least mean run, or a batch's greatest error.

    None where its conditions do not hold, or where it says nothing.
    """
    is_independent = rule.independent_rows and not model.features.needs_order
    if model.faults != 1 or not is_independent or model.loss.code not in (EXP, HINGE):
        return None
    bound = model.detector.tests[0].solution.certificate.bounds[0]
    if bound >= 1:
        return None
    chance = bound / 2
    if rule.mode == "cusum":
        rate = 1.0 if model.loss.code == EXP else np.log((1 - chance) / chance)
        return float(np.exp(min(rate * rule.threshold, 700)))
    if rule.mode == "batch" and rule.threshold == 0 and rule.batch_size:
        return float((bound if model.loss.code == EXP else 2 * np.sqrt(chance * (1 - chance))) ** rule.batch_size)
    return None
