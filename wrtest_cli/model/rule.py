"""How scores become alarms."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.checks import check_between, check_choice, check_count
from wrtest_cli.errors import InputError
from wrtest_cli.model.scores import Scores, likeliest_fault
from wrtest_cli.text import counted

MODES = ("rows", "batch", "cusum")
NOVEL_CHOICES = ("alarm", "ignore")
MOST_BATCH_ROWS = 10**9
DEFAULT_ALPHA = 0.01  # for normal rows alone
_ALARM_ROWS = 20  # a scan's false alarm lasts about so long
_UNLIKE_SCORE = -0.1  # a guard's score below this says that a row is like no taught fault


@dataclass(frozen=True)
class Rule:
    mode: str = "rows"
    threshold: float = 0.0
    batch_size: int | None = None  # None makes each file one batch
    novel: str = "alarm"  # or "ignore"
    alpha: float | None = None  # the target that the threshold was calibrated for, if any
    arl: float | None = None
    fault_thresholds: tuple[float, ...] = ()  # of each taught fault's CUSUM, where they differ from `threshold`
    guard_reference: float = 0.0  # a guard's score below this is unusual among the normal rows
    independent_rows: bool = True  # as far as the null rows seen so far tell
    shared_statistic: bool = False  # one CUSUM for all faults and novel rows, as older thresholds were calibrated

    @property
    def calibrated(self) -> bool:
        return self.alpha is not None or self.arl is not None

    @property
    def quiet_rows(self) -> float:
        """The mean run from one false alarm to the next that its target stands for."""
        return self.arl or _ALARM_ROWS / min(self.alpha or 1, DEFAULT_ALPHA)

    def row_decisions(self, scores: Scores) -> Ints:
        """0 is the null, and every other decision an alarm."""
        faulty = scores.null < self.threshold
        decisions = np.zeros(len(scores), np.int64)
        decisions[faulty] = likeliest_fault(scores.pairs[faulty], scores.faults)
        if self.novel == "alarm" and scores.faults:
            decisions[scores.novel] = scores.faults + 1
        return decisions

    def row_alarms(self, scores: Scores) -> Flags:
        return self.row_decisions(scores) > 0

    def evidence(self, scores: Scores) -> Floats:
        """What a batch adds up. A guide says nothing of a novel row, so that takes the low end of its band."""
        if self.novel == "ignore" or not scores.faults or not scores.novel.any():
            return scores.null
        return np.where(scores.novel, scores.lows.min(axis=1), scores.null)

    def row_scores(self, scores: Scores) -> Floats:
        """The `score` that users see. A single shared CUSUM shows what it adds up."""
        return self.evidence(scores) if self.mode == "cusum" and self.shared_statistic else scores.null

    def cusum_evidence(self, scores: Scores) -> Floats:
        """Row × taught fault: what its statistic adds up."""
        if scores.heard is not None:
            return scores.heard
        if self.shared_statistic:
            return np.tile(self.evidence(scores)[:, None], scores.faults)
        return self.unless_unlike(scores.pairs[:, : scores.faults], scores.guard[:, None])

    def is_unlike(self, guard: Floats) -> Flags:
        """Which of the guard's scores say that a row is like no sample."""
        return (guard - self.guard_reference < _UNLIKE_SCORE) & (self.novel == "alarm")

    def unless_unlike(self, taught: Floats, guard: Floats) -> Floats:
        """A row that is like no sample is no evidence of a taught fault."""
        return np.where(self.is_unlike(guard), np.maximum(taught, 0), taught)

    def changed(self, mode: str | None, batch_size: int | None, threshold: float | None, novel: str | None) -> Rule:
        """This rule with the user's options. A calibration holds only for the rule that it was made for."""
        check_choice("mode", mode or self.mode, MODES)
        check_choice("novel", novel or self.novel, NOVEL_CHOICES)
        check_count("batch_size", batch_size, 1, MOST_BATCH_ROWS)
        check_between("threshold", threshold)
        mode = mode or ("batch" if batch_size else self.mode)
        if batch_size and mode != "batch":
            raise InputError(f"`batch_size` has no meaning in {mode} mode. Drop it, or use `mode=batch`.")
        size = (batch_size or self.batch_size) if mode == "batch" else None
        rule = replace(self, mode=mode, batch_size=size, novel=novel or self.novel)
        louder = novel == "alarm" and self.novel == "ignore"  # ignoring novel rows only makes a rule quieter
        if threshold is not None:
            rule = replace(rule, threshold=float(threshold), fault_thresholds=(), alpha=None, arl=None)
        elif self.calibrated and (louder or (mode, size) != (self.mode, self.batch_size)):
            raise InputError(
                f"The model's threshold was calibrated for another rule ({self.describe()}). "
                "Give `threshold` too, or calibrate the model for the rule that you want."
            )
        if rule.mode == "cusum" and rule.threshold <= 0:
            raise InputError("cusum needs a threshold above 0. Calibrate the model with `arl`, or give `threshold`.")
        return rule

    def check_for(self, hypotheses: int) -> None:
        if hypotheses == 1 and self.novel == "ignore":
            raise InputError("`novel=ignore` turns the guard off, and a model of normal rows alone has no other test.")

    def figures(self) -> dict[str, object]:
        """As the JSON shows it."""
        return {name: getattr(self, name) for name in ("mode", "threshold", "batch_size", "novel", "alpha", "arl")}

    def describe(self) -> str:
        if self.mode == "cusum":
            text = f"cusum, alarm at {self.threshold:.4g}"
        elif self.mode == "batch":
            size = counted(self.batch_size, "row") if self.batch_size else "one file"
            text = f"batch of {size}, mean cut at {self.threshold:.4g}"
        else:
            text = f"rows, cut at {self.threshold:.4g}"
        if self.alpha is not None:
            text += f", calibrated for alpha {self.alpha:.3g}"
        if self.arl is not None:
            text += f", calibrated for {self.arl:,.0f} rows to a false alarm"
        return text + (", novel rows ignored" if self.novel == "ignore" else "")
