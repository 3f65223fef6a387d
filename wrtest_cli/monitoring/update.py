"""What became of some rows, and the events among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import repeat

import numpy as np

from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.events import ALARM, CLEARED, Event
from wrtest_cli.monitoring.explain import Explainer, Reasons
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.key_rows import Cases
from wrtest_cli.monitoring.verdicts import Changes, CusumVerdicts, Verdicts


@dataclass(frozen=True)
class Update:
    """Rows may wait for their batch, and a batch may end with no new row."""

    rows: TrackedRows | None = None
    scores: Scores | None = None  # of those rows, in track order
    verdicts: Verdicts | None = None
    warnings: list[Event] = field(default_factory=list)
    cases: Cases | None = None
    reasons: Reasons | None = None
    last_alarms: list[Event] = field(default_factory=list)  # that were named only once their rows had gone by
    origin: int = 0  # a row's number in its file, plus this, counts the rows of the whole run from 1

    def events(self, decisions: list[str], explainer: Explainer) -> Iterator[Event]:
        """In the order of their rows. Each is made only when it is asked for: there may be one for every row."""
        verdicts = self.verdicts
        if verdicts is None:
            return iter(self.last_alarms + self.warnings)

        def events_of(kind: str, changes: Changes, reasons: Reasons | None) -> Iterator[Event]:
            at = changes.entries
            yield from map(
                Event,
                repeat(kind),
                np.array(decisions, object)[changes.decisions],
                verdicts.places.take(at),
                changes.began or repeat(None),
                explainer.sentences(reasons) if reasons else repeat(""),
                verdicts.score[at].tolist(),
                verdicts.novel[at].tolist(),
                zip(*(texts[at] for texts in verdicts.kept), strict=True) if verdicts.kept else repeat(()),
                map(", ".join, zip(*explainer.nearest_rows(reasons), strict=True)) if reasons else repeat(""),
                strict=False,
            )

        alarms = events_of(ALARM, verdicts.alarms, self.reasons)
        cleared = events_of(CLEARED, verdicts.cleared, None) if isinstance(verdicts, CusumVerdicts) else ()
        if not self.warnings and not cleared:
            return alarms
        return merge(sorted(self.warnings, key=_row), cleared, alarms, key=_row)


def _row(event: Event) -> int:
    return event.place.row
