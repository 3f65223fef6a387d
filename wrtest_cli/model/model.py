"""Everything that `fit` learns, and the rule that `detect` applies."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.rounding import rounding_of
from wrtest_cli.features.window import Window
from wrtest_cli.lfd.losses import LOSSES, Loss
from wrtest_cli.model.detector import Detector
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import UNKNOWN, Scores, pairs_of
from wrtest_cli.model.scoring import Scorer
from wrtest_cli.scan.scan import Scan
from wrtest_cli.schema.columns import Schema


@dataclass(frozen=True)
class Ball:
    """All distributions within `radius` of a sample's distinct rows."""

    radius: float
    rows: Ints  # the first of the sample's rows at each point
    features: Floats  # point × feature, with gaps filled
    mass: Floats
    size: int  # how many rows it is centred on
    covers: bool  # False where an automatic radius had no held-out error to cover


@dataclass(frozen=True)
class Hypothesis:
    """A sample, as far as the fit used it. The arrays have one entry for each of its rows, in their order."""

    name: str
    label: str  # its value in the label column, or else its name
    size: int  # the rows that were given, of which a very large sample keeps a part
    values: Floats
    origins: Ints  # row × 2: its file, as a place among the schema's, and its row there
    recordings: Ints
    is_original: Flags  # not a copy of an earlier row
    correlation_time: float  # how many of its rows count as one
    held_out: Scores  # out-of-fold; empty if the sample was not folded
    ball: Ball


@dataclass(frozen=True)
class Settings:
    """How the model was fitted."""

    loss: str
    norm: str
    scale: str
    radius_rule: str  # "auto", "bootstrap" or "given"
    folds: int
    by_recording: bool  # whether each fold held out whole recordings
    max_type1: float | None  # for each of the null's pairs


@dataclass(frozen=True)
class Provenance:
    """What else there is to tell of the rows that it was fitted on."""

    recordings: list[str]
    skipped_rows: int = 0
    other_class_rows: int = 0
    gaps: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """Plain data. Callers get it as `api.model.Model`, which can also read their tables."""

    schema: Schema
    features: Features
    detector: Detector
    hypotheses: tuple[Hypothesis, ...]
    null_unlikeness: Floats  # of the points of the null's ball
    rule: Rule
    settings: Settings
    provenance: Provenance
    scan: Scan | None = None  # under a CUSUM, and where it stands in for the guard
    warnings: tuple[str, ...] = ()  # from the call that made this model. They are not stored

    def __repr__(self) -> str:
        return f"<wrtest model of {', '.join(self.names)}; rule: {self.rule.describe()}>"

    @property
    def names(self) -> list[str]:
        return [hypothesis.name for hypothesis in self.hypotheses]

    @property
    def decisions(self) -> list[str]:
        return [*self.names, UNKNOWN]

    @property
    def faults(self) -> int:
        return len(self.hypotheses) - 1

    @property
    def loss(self) -> Loss:
        return LOSSES[self.settings.loss]

    @property
    def memory(self) -> int:
        """How many earlier rows a score depends on."""
        return self._scorer.memory

    @property
    def needs_order(self) -> bool:
        return bool(self.memory or self.features.warm_up)

    @cached_property
    def usual_features(self) -> Floats:
        """Hypothesis × feature: the medians."""
        return np.array([np.median(hypothesis.ball.features, axis=0) for hypothesis in self.hypotheses])

    @cached_property
    def pair_drifts(self) -> Floats:
        """Fault × fault: the usual held-out score of the first one's rows against the second."""
        drifts = np.zeros((self.faults, self.faults))
        for pair, (first, second) in enumerate(pairs_of(len(self.hypotheses))):
            for own, other, sign in ((first, second, 1), (second, first, -1)) if first else ():
                if len(scores := self.hypotheses[own].held_out):
                    drifts[own - 1, other - 1] = max(sign * float(scores.pairs[:, pair].mean()), 0.0)
        return drifts

    def score_rows(self, window: Window, rows: Ints, stuck: Flags | None = None) -> Scores:
        """Of some rows of a window, which must rise. All scores of users' rows come from here."""
        return self._scorer.score_rows(window, rows, stuck)

    @cached_property
    def _scorer(self) -> Scorer:
        rounding = rounding_of(self.features.encoding, self.hypotheses[0].values)
        return Scorer(self.schema, self.features, rounding, self.detector, self.scan, self.rule)

    def for_scores_alone(self) -> FittedModel:
        """Without its scan, unless the scores come from that."""
        return replace(self, scan=None) if self.detector.guard else self

    def place(self, hypothesis: int, point: int) -> str:
        """Of a point of a ball, as file:row."""
        own = self.hypotheses[hypothesis]
        file, row = own.origins[own.ball.rows[point]]
        return f"{self.schema.files[file]}:{row}"
