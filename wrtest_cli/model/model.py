"""Everything that `fit` learns, and the rule that `detect` applies."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints
from wrtest_cli.features.pipeline import Features
from wrtest_cli.lfd.losses import LOSSES, Loss
from wrtest_cli.model.detector import Detector
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import UNKNOWN, Scores, pairs_of
from wrtest_cli.parallel import map_blocks
from wrtest_cli.tables.schema import Schema

_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class Ball:
    """All distributions within `radius` of a sample's distinct rows."""

    radius: float
    rows: Ints  # the first of the sample's rows at each point
    features: Floats  # point × feature, with gaps filled
    mass: Floats
    size: int  # how many rows it is centred on
    covers: bool  # False where no radius gave a bound that could be trusted on new rows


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
    memory: float  # the rows' correlation time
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
class Model:
    schema: Schema
    features: Features
    detector: Detector
    hypotheses: tuple[Hypothesis, ...]
    null_unlikeness: Floats  # of the points of the null's ball
    rule: Rule
    settings: Settings
    provenance: Provenance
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
        return self.features.memory + self.detector.guard.memory

    @property
    def needs_order(self) -> bool:
        return bool(self.memory or self.features.baseline_rows)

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

    def score(self, rows: Any, **options: Any) -> Floats:
        """The `score` that `detect` gives each row of a DataFrame, an array or a CSV file; NaN where it gives none."""
        from wrtest_cli.api.detecting import score  # the one import that points up: users expect this as a method

        return score(self, rows, **options)

    def score_values(self, values: Floats, baseline: Floats | None = None, lead: int = 0) -> Scores:
        """Of consecutive rows. The first `lead` of them only serve as the others' past."""
        memory = self.memory
        size = min(_BLOCK_ROWS, _BLOCK_VALUES // len(self.features.catalogue))
        if self.detector.guard.memory:  # its many passes are quickest on rows that stay in the processor's cache
            size //= 4

        def score_block(block: slice) -> Scores:
            start = max(lead + block.start - memory, 0)
            own = values[start : lead + block.stop]
            surprising = np.asarray(self.schema.surprises(own)[1].any(axis=1))
            described, scored = self.features.describe(own, baseline)
            return self.detector.score(described, scored, surprising)[lead + block.start - start :]

        return Scores.joined(map_blocks(score_block, len(values) - lead, max(size, 512, 8 * memory)))

    def score_recording(self, values: Floats) -> Scores:
        """Of a whole recording, as `detect` gives them: the rows of its baseline have none."""
        lead = min(self.features.baseline_rows, len(values))
        scores = self.score_values(values, self.features.baseline(values[:lead]), lead)
        return Scores.joined([Scores.blank(lead, len(self.hypotheses)), scores]) if lead else scores

    def place(self, hypothesis: int, point: int) -> str:
        """Of a point of a ball, as file:row."""
        own = self.hypotheses[hypothesis]
        file, row = own.origins[own.ball.rows[point]]
        return f"{self.schema.files[file]}:{row}"
