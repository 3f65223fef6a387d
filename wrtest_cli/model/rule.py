"""How scores become alarms."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.errors import InputError
from wrtest_cli.model.detector import Scores
from wrtest_cli.text import counted


@dataclass(frozen=True)
class Rule:
    mode: str = "rows"  # or "batch" or "cusum"
    threshold: float = 0.0
    batch_size: int | None = None  # None makes each file one batch
    novel: str = "alarm"  # or "ignore"
    alpha: float | None = None  # the target that the threshold was calibrated for, if any
    arl: float | None = None

    @property
    def calibrated(self) -> bool:
        return self.alpha is not None or self.arl is not None

    def row_alarms(self, scores: Scores) -> Flags:
        return (scores.null < self.threshold) | (scores.novel & (self.novel == "alarm"))

    def evidence(self, scores: Scores) -> Floats:
        """The pair scores that batches and CUSUMs add up. A guide says nothing of a novel row: it takes the low end."""
        if self.novel == "ignore" or not scores.novel.any():
            return scores.pairs
        pairs, faults = scores.pairs.copy(), scores.hypotheses - 1
        pairs[:, :faults] = np.where(scores.novel[:, None], scores.lows, pairs[:, :faults])
        return pairs

    def changed(self, mode: str | None, batch_size: int | None, threshold: float | None, novel: str | None) -> "Rule":
        """This rule with the user's options. A calibration holds only for the rule that it was made for."""
        mode = mode or ("batch" if batch_size else self.mode)
        if batch_size and mode != "batch":
            raise InputError(f"--batch-size has no meaning in {mode} mode. Drop it, or use --mode batch.")
        size = (batch_size or self.batch_size) if mode == "batch" else None
        rule = replace(self, mode=mode, batch_size=size, novel=novel or self.novel)
        calibrated_for = self.mode, self.batch_size, self.novel  # ignoring novel rows only makes a rule quieter
        if threshold is not None:
            rule = replace(rule, threshold=threshold, alpha=None, arl=None)
        elif self.calibrated and (mode, size, novel if novel == "alarm" else self.novel) != calibrated_for:
            raise InputError(
                f"The model's threshold was calibrated for another rule ({self.describe()}). "
                "Give --threshold too, or run `wrtest calibrate threshold` for the rule that you want."
            )
        if rule.mode == "cusum" and rule.threshold <= 0:
            raise InputError(
                "cusum needs a threshold above 0. Run `wrtest calibrate threshold MODEL --arl N -o MODEL`, "
                "or give --threshold."
            )
        return rule

    def describe(self) -> str:
        if self.mode == "cusum":
            text = f"cusum, alarm at {self.threshold:.4g}"
        elif self.mode == "batch":
            size = counted(self.batch_size, "row") if self.batch_size else "one file"
            text = f"batch of {size}, mean cut at {self.threshold:.4g}"
        else:
            text = f"rows, cut at {self.threshold:.4g}"
        if self.alpha is not None:
            text += f", calibrated for alpha {self.alpha:g}"
        if self.arl is not None:
            text += f", calibrated for {self.arl:,.0f} rows to a false alarm"
        return text + (", novel rows ignored" if self.novel == "ignore" else "")
