"""The paper's figures: each pair's risk, and the divergences between its least favourable distributions."""

from collections.abc import Sequence

from wrtest_cli.evaluation.summary import PairFigures
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.report.console import Page
from wrtest_cli.report.plain import upper

_DIVERGENCES = {"hellinger2": "Hellinger²", "js": "Jensen-Shannon", "chi2": "χ²", "tv": "Total variation"}


def print_risks(page: Page, model: FittedModel, pairs: Sequence[PairFigures]) -> None:
    if len(pairs) == 1:
        _print_one_pair(page, model, pairs[0])
    else:
        _print_many_pairs(page, model, pairs)
    settings = model.settings
    page.say(
        "Those distributions are the hardest two to tell apart within the radii: 0 is identical, 1 disjoint.", "dim"
    )
    page.say(
        f"Loss {settings.loss}, norm {settings.norm}, scale {settings.scale}, radius {settings.radius_rule}.", "dim"
    )


def _print_one_pair(page: Page, model: FittedModel, found: PairFigures) -> None:
    null, fault = model.names
    total = "sum of the two bounds; 2 is a coin toss"
    if found.weights != (1, 1):
        total = f"{found.weights[0]:.4g} × type I + {found.weights[1]:.4g} × type II"
    rows = [
        ["Certified risk", upper(found.risk), total],
        ["Gap", f"{found.risk - found.risk_lower:.1e}", "no detector's risk is lower by more than this"],
        ["Type-I bound", upper(found.type1_bound), f"the worst mean loss on {null}"],
        ["Type-II bound", upper(found.type2_bound), f"the worst mean loss on {fault}"],
        ["Unbeatable error", f"{found.least_error:.4f}", "no test has a lower worst-case type I + type II"],
        ["Theorem 1's ψ(ε)", f"{found.psi:.4f}", "a test with both errors ε = half that implies risk ≤ 2ψ(ε)"],
    ]
    page.table(f"Risk of {null} against {fault}", ["Figure", "value", "meaning"], rows, prose=(0, 2))
    rows = [
        [label, f"{found.divergences[key]:.4f}", "minimised by the loss" * (key == model.loss.divergence)]
        for key, label in _DIVERGENCES.items()
    ]
    page.table("Divergence between the least favourable distributions", ["Divergence", "value", ""], rows, prose=(0, 2))


def _print_many_pairs(page: Page, model: FittedModel, pairs: Sequence[PairFigures]) -> None:
    names = model.names
    rows = (
        [
            f"{names[first]} / {names[second]}",
            *map(upper, (found.risk, found.type1_bound, found.type2_bound)),
            *(f"{found.divergences[key]:.3f}" for key in _DIVERGENCES),
        ]
        for (first, second), found in zip(pairs_of(len(names)), pairs, strict=True)
    )
    header = ["Pair", "risk", "type I", "type II", *_DIVERGENCES.values()]
    page.table("Risk of each pair, and divergence between its least favourable distributions", header, rows)
