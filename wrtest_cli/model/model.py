"""Everything that `fit` learns, and the rule that `detect` applies."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.lfd.losses import EXP, HINGE, Loss
from wrtest_cli.model.detector import Detector, Scores
from wrtest_cli.model.rule import Rule


@dataclass(frozen=True)
class Hypothesis:
    """A sample in the user's units and order, with lags already joined."""

    name: str
    label: str  # its value in the label column, or else its name
    rows: Floats
    origins: Ints  # for each row, its file (an index into the schema's) and its row there


@dataclass(frozen=True)
class Schema:
    """What was read."""

    columns: list[str]
    ignored: dict[str, str]  # name → why it was left out
    layout: list[str]  # every column of the first file, which names those of a file without a header
    files: list[str]
    lags: int = 1


@dataclass(frozen=True)
class Settings:
    """How the model was fitted, beyond what its pair tests show."""

    scale: str
    radius_rule: str  # "auto", "bootstrap" or "given"
    folds: int
    max_type1: float | None


@dataclass(frozen=True)
class Model:
    schema: Schema
    settings: Settings
    hypotheses: tuple[Hypothesis, ...]
    point_rows: tuple[Ints, ...]  # for each hypothesis, the first row at each of its sample points
    detector: Detector
    held_out: tuple[Scores, ...]  # out-of-fold, for each hypothesis: all its rows, or none
    rule: Rule

    @property
    def names(self) -> list[str]:
        return [hypothesis.name for hypothesis in self.hypotheses]

    @property
    def loss(self) -> Loss:
        return self.detector.tests[0].problem.loss

    def place(self, hypothesis: int, point: int) -> tuple[str, int]:
        """The file and row of a sample point."""
        file, row = self.hypotheses[hypothesis].origins[self.point_rows[hypothesis][point]]
        return self.schema.files[file], int(row)


def ball_guarantee(model: Model, rule: Rule) -> float | None:
    """For independent rows from anywhere in the null's ball: CUSUM's least mean run, or a batch's greatest error."""
    bound = model.detector.error_bounds[0]
    if bound >= 1 or model.schema.lags > 1 or len(model.hypotheses) > 2 or model.loss.code not in (EXP, HINGE):
        return None
    chance = bound / 2
    if rule.mode == "cusum":
        rate = 1.0 if model.loss.code == EXP else np.log((1 - chance) / chance)
        return float(np.exp(min(rate * rule.threshold, 700)))
    if rule.mode == "batch" and rule.threshold == 0 and rule.batch_size:
        return float((bound if model.loss.code == EXP else 2 * np.sqrt(chance * (1 - chance))) ** rule.batch_size)
    return None
