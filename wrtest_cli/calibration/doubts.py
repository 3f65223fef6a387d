"""Reasons not to trust a threshold."""

from wrtest_cli.calibration.thresholds import Calibration
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.stats.rates import measured_rate
from wrtest_cli.stats.windows import widened
from wrtest_cli.text import some_of

_WITHIN_REASON = 50  # times the null rows
_MOST_NOVEL = 0.02
_EPISODE_ROWS = 30


def doubts(model: FittedModel, found: Calibration) -> list[str]:
    scores = found.null.scores
    warnings = []
    if looks := _faulty_looks(model, scores):
        warnings.append(f"{looks} Check that all are normal: a fault among them makes the rule deaf to it.")
    if stuck := found.null.stuck_columns:
        warnings.append(
            f"Left out the rows in which {some_of(stuck)} was stuck: such rows always alarm. If it is normal to hold "
            "a value for so long, fit again with these rows."
        )
    if found.rule.arl is not None and found.rule.arl > _WITHIN_REASON * len(scores):
        warnings.append(
            f"The target is extrapolated: {len(scores):,} normal rows say little of one false alarm in "
            f"{found.rule.arl:,.0f}. Calibrate on more rows, or lower `arl`."
        )
    return warnings


def _faulty_looks(model: FittedModel, scores: Scores) -> str | None:
    """Against the held-out null rows: too many on the wrong side, or too long a stretch of them."""
    null = model.hypotheses[0]
    if len(null.held_out):
        wrong = scores.null < 0
        usual = null.held_out.null < 0
        expected = measured_rate(usual, null.correlation_time)
        if measured_rate(wrong).interval[0] > expected.interval[1]:
            return (
                f"{wrong.mean():.0%} of these rows look faulty, against {usual.mean():.0%} of the held-out null rows."
            )
        # A fault's rows come together, which widens the interval above until it hides them.
        length = int(_EPISODE_ROWS * max(null.correlation_time, 1))
        if len(wrong) > length and expected.interval[1] < 0.4:
            worst = int(widened(wrong.astype(int), 1, length).max())
            if worst >= (0.7 + 0.5 * expected.interval[1]) * length:
                return f"In one stretch of {length:,} of these rows, {worst:,} look faulty."
    if model.faults and scores.novel.mean() > _MOST_NOVEL:
        return f"{scores.novel.mean():.0%} of these rows are unlike every sample, and look faulty."
    return None
