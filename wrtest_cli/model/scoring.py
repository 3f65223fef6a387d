"""From a window of values to its rows' scores: the features, the guard, the scan, and then the tests."""

from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, Singles
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.rounding import Rounding
from wrtest_cli.features.window import Window, in_parts
from wrtest_cli.model.detector import Detector
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores, guard_score
from wrtest_cli.novelty.protocol import Judgement, without_faults
from wrtest_cli.parallel import imap
from wrtest_cli.scan.excess import CALM, FAR, SLOW
from wrtest_cli.scan.readings import Readings
from wrtest_cli.scan.scan import MEMORY, Scan
from wrtest_cli.schema.columns import UNSEEN, Schema
from wrtest_cli.stats.windows import widened

_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 18
_ROUND_RUN = 4  # so many round readings in a row are one chance in 10,000


@dataclass(frozen=True)
class Scorer:
    schema: Schema
    features: Features
    rounding: Rounding
    detector: Detector
    scan: Scan | None
    rule: Rule

    @property
    def memory(self) -> int:
        return self.features.memory + MEMORY * (self.scan is not None)

    def score_rows(self, window: Window, rows: Ints, stuck: Flags | None) -> Scores:
        """Of some rows of a window, which must rise. `stuck` marks cells of those rows."""
        if not len(rows):
            return Scores.blank(0, self.detector.hypotheses)
        size = min(_BLOCK_ROWS, _BLOCK_VALUES // len(self.features.catalogue))

        def score_part(part: Ints) -> Scores:
            return self._score_part(window, part, None if stuck is None else stuck[np.searchsorted(rows, part)])

        parts = in_parts(rows, self.memory, max(size, 512, 8 * self.memory))
        return score_part(rows) if len(parts) == 1 else Scores.joined(list(imap(score_part, parts)))

    def _score_part(self, window: Window, rows: Ints, stuck: Flags | None) -> Scores:
        around, places = window.around(rows, self.memory)
        features, scorable = self.features.describe(around)
        errors = self.rounding.errors(around.values)
        trusted = self._without_rounding_noise(features, errors, around)
        is_scored = scorable[places]
        chosen = places if is_scored.all() else np.arange(len(around))[places][is_scored]
        values, own = around.values[chosen], features[chosen]
        stuck = None if stuck is None else stuck[is_scored]
        closed_columns, surprises = self.schema.surprises(values)
        surprising = np.asarray(surprises.any(axis=1))

        if self.scan is None:
            judged = self.detector.judge(trusted[chosen], None if errors is None else errors[chosen])
            scores = self.detector.score_judged(own, judged, surprising)
        else:
            judged, excess = self._scanned(self.scan, around, trusted, scorable, errors)
            judged, excess = judged.take(chosen), excess[:, chosen]
            unseen = surprises & (values[:, closed_columns] == UNSEEN)
            self._mark_failed_sensors(self.scan, excess, stuck, closed_columns, unseen)
            if self.detector.guard is None:
                judged = without_faults(self.scan.layout.highest(excess))
                surprising |= (self.scan.layout.levels(excess) >= FAR).any(axis=0)  # whatever the threshold
            scores = replace(self.detector.score_judged(own, judged, surprising), excess=excess)
            scores = replace(scores, heard=self._heard(self.scan, own, scores, excess))
        if stuck is not None:
            scores = _with_stuck_rows(scores, np.asarray(stuck.any(axis=1)))
        return scores.placed_at(is_scored)

    def _without_rounding_noise(self, features: Floats, errors: Floats | None, window: Window) -> Floats:
        """For the guard. What a span says of a column that comes rounded is mostly about the rounding: a gap."""
        catalogue, memory = self.features.catalogue, self.features.memory
        if errors is None or memory < _ROUND_RUN:
            return features
        ages = window.ages_if_several
        in_runs = widened((errors > 0).astype(np.int8), 1, _ROUND_RUN, ages) == _ROUND_RUN
        if not in_runs.any():
            return features
        in_spans = widened(in_runs, 1, memory + 2 - _ROUND_RUN, ages)  # a sum of flags says whether any is set
        rows = np.flatnonzero(in_spans.any(axis=1))
        encoded = np.searchsorted(self.features.encoding.catalogue.columns, catalogue.columns)
        is_of_span = np.array(list(map(bool, catalogue.aspects)))
        trusted = features.copy(order="K")
        trusted[rows] = np.where(in_spans[rows][:, encoded] & is_of_span, np.nan, features[rows])
        return trusted

    def _scanned(
        self, scan: Scan, window: Window, features: Floats, scorable: Flags, errors: Floats | None
    ) -> tuple[Judgement, Singles]:
        """Of every row of the window, since each is some later row's past."""
        judged = self.detector.judge(features, errors)
        unlikeness = np.where(scorable, judged.to_all, np.nan) if self.detector.guard else None
        readings = Readings(self.features.own_values(features), window.ages_if_several, unlikeness, errors)
        return judged, scan.excess(readings)

    def _mark_failed_sensors(
        self, scan: Scan, excess: Singles, stuck: Flags | None, columns: Ints, unseen: Flags
    ) -> None:
        """Those that are stuck, or show an `unseen` level in one of `columns`. The features hold a gap for both."""
        if stuck is None and not unseen.any():
            return
        failed = np.zeros((len(unseen), len(self.schema.columns)), bool) if stuck is None else stuck.copy()
        failed[:, columns] |= unseen
        scan.layout.mark_failed(excess, failed[:, self.features.encoding.catalogue.columns])

    def _heard(self, scan: Scan, rows: Floats, scores: Scores, excess: Singles) -> Floats:
        """Row × fault: the evidence for each, with the columns set aside that some other cause has moved."""
        heard = self.rule.cusum_evidence(scores)
        recent = scan.layout.by_pace(excess)[:SLOW]
        moved = (recent[:, : scan.layout.features] > 1).any(axis=0)
        if not scores.faults or not moved.any():
            return heard
        is_unlike = self.rule.is_unlike(scores.guard)
        first_features = np.unique(self.features.encoding.catalogue.columns, return_index=True)[1]
        for fault, footprint in enumerate(scan.footprint_slots):
            strays = moved & ~footprint[: len(moved), None]
            # They may hide this fault, where its own slots have moved too; or they may pass for it.
            may_hide = is_unlike & ((recent[:, footprint] > CALM).any(axis=(0, 1)) | ~footprint.any())
            if len(doubted := np.flatnonzero(strays.any(axis=0) & (may_hide | (heard[:, fault] < 0)))):
                by_column = np.logical_or.reduceat(strays[:, doubted], first_features)
                rest = np.where(by_column[self.features.catalogue.columns].T, np.nan, rows[doubted])
                heard[doubted, fault] = self.rule.unless_unlike(*self.detector.score_fault(fault, rest))
        return heard


def _with_stuck_rows(scores: Scores, stuck: Flags) -> Scores:
    """A stuck sensor is a fault. It makes its row novel, unless the other columns show a taught one."""
    if scores.faults:
        return replace(scores, novel=scores.novel | (stuck & (scores.null >= 0)))
    return replace(
        scores, novel=scores.novel | stuck, guard=np.where(stuck, guard_score(np.array(np.inf)), scores.guard)
    )
