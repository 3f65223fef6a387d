"""What `fit` and `show` print."""

from dataclasses import asdict
from typing import Any

import numpy as np

from wrtest_cli.io.store.model_file import FORMAT_VERSION
from wrtest_cli.lfd.losses import divergences
from wrtest_cli.model.detector import PairTest, pairs_of
from wrtest_cli.model.model import Model, Schema
from wrtest_cli.report.console import Page
from wrtest_cli.report.plain import interval, some_of, upper
from wrtest_cli.stats.rates import HeldOutError, held_out_error

_DIVERGENCES = {"hellinger2": "Hellinger²", "js": "Jensen-Shannon", "chi2": "χ²", "tv": "Total variation"}


def model_json(model: Model) -> dict[str, Any]:
    held_out, names = held_out_error(model), model.names
    pairs = zip(pairs_of(len(names)), model.detector.tests, strict=True)
    return {
        "format_version": FORMAT_VERSION,
        "hypotheses": names,
        "rows": [len(hypothesis.rows) for hypothesis in model.hypotheses],
        "columns": model.schema.columns,
        "ignored_columns": model.schema.ignored,
        "loss": model.loss.name,
        "norm": model.detector.norm,
        "guide": "auto" if model.detector.tests[0].guide else "midpoint",
        "lags": model.schema.lags,
        **asdict(model.settings),
        "rule": asdict(model.rule),
        "held_out_error": held_out.balanced.share if held_out.balanced else None,
        "held_out_interval": held_out.balanced.interval if held_out.balanced else None,
        "held_out": {name: rate and asdict(rate) for name, rate in zip(names, held_out.by_hypothesis, strict=True)},
        "distinguishable": held_out.distinguishable,
        "error_bounds": dict(zip(names, model.detector.error_bounds, strict=True)),
        "pairs": [{"hypotheses": [names[k], names[m]], **_pair_json(test)} for (k, m), test in pairs],
    }


def _pair_json(test: PairTest) -> dict[str, Any]:
    certificate, lfds = test.solution.certificate, test.solution.lfds
    least_error = min(float(np.minimum(*lfds.masses).sum()), 1.0)
    return {
        "radii": test.problem.radii,
        "weights": test.problem.weights,
        "risk": certificate.risk,
        "risk_lower": min(lfds.risk, certificate.risk),
        "type1_bound": certificate.bounds[0],
        "type2_bound": certificate.bounds[1],
        "least_error": least_error,
        "psi": test.problem.loss.psi(least_error / 2),
        "divergences": divergences(*lfds.masses),
    }


def print_model(page: Page, model: Model) -> None:
    _print_inputs(page, model)
    _print_errors(page, model, held_out_error(model))
    names, figures = model.names, [_pair_json(test) for test in model.detector.tests]
    pairs = [(names[k], names[m]) for k, m in pairs_of(len(names))]
    for pair, found in zip(pairs, figures, strict=True):
        _print_risk(page, model, pair, found)
    rows = [
        [
            label,
            *(f"{found['divergences'][key]:.4f}" for found in figures),
            "minimised by the loss" * (key == model.loss.divergence),
        ]
        for key, label in _DIVERGENCES.items()
    ]
    header = ["Divergence", *(["value"] if len(pairs) == 1 else map(" / ".join, pairs)), ""]
    page.table("Divergence between the least favourable distributions", header, rows, prose=(0, len(header) - 1))
    page.say(
        "Those are the hardest two to tell apart within the radii. 0 means identical, and 1 disjoint.",
        "dim",
    )


def print_columns(page: Page, schema: Schema) -> None:
    page.say(f"Columns used ({len(schema.columns):,}): {some_of(schema.columns)}")
    for reason in dict.fromkeys(schema.ignored.values()):
        page.say(f"Left out ({reason}): {some_of([name for name, why in schema.ignored.items() if why == reason])}")


def _print_inputs(page: Page, model: Model) -> None:
    schema, settings, norm = model.schema, model.settings, model.detector.norm
    print_columns(page, schema)
    lags = f", {schema.lags} lags" if schema.lags > 1 else ""
    page.say(f"Loss {model.loss.name}, norm {norm}, scale {settings.scale}, radius {settings.radius_rule}{lags}.")
    page.say(f"Rule: {model.rule.describe()}.")


def _print_errors(page: Page, model: Model, held_out: HeldOutError) -> None:
    tests, bounds = model.detector.tests, model.detector.error_bounds
    radii = [tests[0].problem.radii[0], *(test.problem.radii[1] for test in tests[: len(bounds) - 1])]
    measured = [
        [f"{rate.share:.3f}", interval(rate.interval)] if rate else ["-", "-"]
        for rate in [*held_out.by_hypothesis, held_out.balanced]
    ]
    rows = [
        [
            hypothesis.name + " (null)" * (k == 0),
            f"{len(hypothesis.rows):,}",
            *measured[k],
            f"{radii[k]:.4g}",
            upper(bounds[k]),
        ]
        for k, hypothesis in enumerate(model.hypotheses)
    ]
    header = ["Hypothesis", "rows", "held-out error", "95% interval", "radius", "certified bound"]
    page.table("How often a row is decided wrongly", header, [*rows, ["balanced", "", *measured[-1], "", ""]])
    if held_out.balanced:
        page.say("Held-out error: measured on rows left out of the fit. Expect about this on new rows.", "dim")
    elif model.settings.folds:
        page.say("Held-out error: a sample is too small to fold, so its error is unknown.")
    else:
        page.say("Held-out error: not measured, because of --folds 0.", "dim")
    page.say("Certified bound: proved for every distribution within the radius of the sample. Not a forecast.", "dim")
    if held_out.distinguishable is False:
        page.say(
            "The samples cannot be told apart: on held-out rows the detector is not clearly better than guessing.",
            "bold",
        )
    for name, rate, bound in zip(model.names, held_out.by_hypothesis, bounds, strict=True):
        if bound >= 1:
            page.say(f"The bound for {name} is 1 or more, so it promises nothing. A smaller --radius lowers it.")
        elif rate and rate.interval[0] > bound:
            page.say(f"The held-out error for {name} exceeds its bound: new rows lie further out than its radius.")


def _print_risk(page: Page, model: Model, pair: tuple[str, str], found: dict[str, Any]) -> None:
    first, second = found["weights"]
    total = (
        "sum of the two bounds; 2 is a coin toss"
        if (first, second) == (1, 1)
        else f"{first:.4g} × type I + {second:.4g} × type II"
    )
    cap = f"; capped at {model.settings.max_type1:g}" if model.settings.max_type1 else ""
    rows = [
        ["Certified risk", upper(found["risk"]), total],
        ["Gap", f"{found['risk'] - found['risk_lower']:.1e}", "no detector's risk is lower by more than this"],
        ["Type-I bound", upper(found["type1_bound"]), f"{pair[0]} taken for {pair[1]}, at worst{cap}"],
        ["Type-II bound", upper(found["type2_bound"]), f"{pair[1]} taken for {pair[0]}, at worst"],
        ["Unbeatable error", f"{found['least_error']:.4f}", "no test has a lower worst-case type I + type II"],
        ["Theorem 1's ψ(ε)", f"{found['psi']:.4f}", "a test with both errors ε = half that implies risk ≤ 2ψ(ε)"],
    ]
    page.table(f"Risk of {pair[0]} against {pair[1]}", ["Figure", "value", "meaning"], rows, prose=(0, 2))
