"""The monitoring loop: a stream goes through a monitor, and comes out as verdicts and events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import merge
from itertools import repeat

import numpy as np

from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.batches import BatchMonitor
from wrtest_cli.monitors.cusum import CusumMonitor
from wrtest_cli.monitors.events import ALARM, CLEARED, Event, warning
from wrtest_cli.monitors.rows import RowMonitor
from wrtest_cli.monitors.state import WatchState
from wrtest_cli.monitors.verdicts import Changes, CusumVerdicts, Monitor, Place, Verdicts
from wrtest_cli.monitors.witnesses import Cases, WitnessPicker
from wrtest_cli.tables.table import Table
from wrtest_cli.text import counted
from wrtest_cli.watch.explain import Explainer, Reasons
from wrtest_cli.watch.stream import Rows, Stream, StreamOptions
from wrtest_cli.watch.tally import Tally


@dataclass(frozen=True)
class Step:
    """What became of some rows. Rows may wait for their batch, and a batch may end with no new row."""

    rows: Rows | None = None
    verdicts: Verdicts | None = None
    warnings: list[Event] = field(default_factory=list)
    cases: Cases | None = None
    reasons: Reasons | None = None


def new_monitor(model: Model, rule: Rule, state: WatchState) -> Monitor:
    if rule.mode == "cusum":
        return CusumMonitor(rule, model.pair_drifts, state.cusum)
    return BatchMonitor(rule, model.faults, state.batch) if rule.mode == "batch" else RowMonitor(rule)


class Watch:
    def __init__(
        self, model: Model, rule: Rule, options: StreamOptions, state: WatchState | None = None, explained: float = 0
    ) -> None:
        """With a `state`, later runs will go on from this one. Reasons are found for the first `explained` alarms."""
        rule.check_for(len(model.hypotheses))
        self.model = model
        self.rule = rule
        self.tally = Tally(dict.fromkeys(model.decisions, 0))
        self.explainer = Explainer(model)
        self._goes_on = state is not None
        self._explained = explained
        state = state or WatchState.fresh(model)
        options = replace(options, joins_files=self._goes_on or rule.mode == "cusum")
        self.stream = Stream(model, options, state.past, state.health, state.position)
        self.monitor = new_monitor(model, rule, state)
        self._picker = WitnessPicker(lowest=rule.mode == "batch", kept=state.witnesses)

    @property
    def state(self) -> WatchState:
        stream, monitor = self.stream, self.monitor
        witnesses = self._picker.kept if self._explained else WatchState.fresh(self.model).witnesses
        state = WatchState(stream.position, stream.past, stream.health.state, witnesses)
        if isinstance(monitor, CusumMonitor):
            return replace(state, cusum=monitor.state)
        return replace(state, batch=monitor.waiting) if isinstance(monitor, BatchMonitor) else state

    def steps(self, tables: Iterable[Table]) -> Iterator[Step]:
        """Each still lacks its reasons, which `explained` may add on any thread."""
        for rows in self.stream.rows(tables):
            if rows.stretch.first_row == 1 or rows.begins_recording:
                yield from self._finish()
            if rows.begins_recording:  # one machine's alarm must not hide the next one's
                self.monitor = new_monitor(self.model, self.rule, WatchState.fresh(self.model))
            verdicts = self.monitor.update(rows.stretch)
            cases = None
            if self.tally.alarms < self._explained:
                cases = self._picker.update(
                    rows.stretch, partial(rows.look_up, self.model), verdicts, self.monitor.open_since
                )
            self.tally.add(self.model, rows.stretch, verdicts)
            yield Step(rows, verdicts, rows.warnings, cases)
        if not (self._goes_on and self.rule.batch_size):
            yield from self._finish()
        yield Step(warnings=self.stream.untold_bad_rows() + self._blindness())

    def explained(self, step: Step) -> Step:
        if step.cases is None or step.verdicts is None:
            return step
        return replace(step, reasons=self.explainer.explain(step.cases, step.verdicts.alarms.decisions))

    def events(self, step: Step) -> Iterator[Event]:
        """In the order of their rows. Each is made only when it is asked for: there may be one for every row."""
        verdicts = step.verdicts
        if verdicts is None:
            return iter(step.warnings)
        alarms = self._events(ALARM, verdicts, verdicts.alarms, step.reasons)
        cleared = self._events(CLEARED, verdicts, verdicts.cleared, None) if isinstance(verdicts, CusumVerdicts) else ()
        if not step.warnings and not cleared:
            return alarms
        warnings = sorted(step.warnings, key=lambda event: event.place.position)
        return merge(warnings, cleared, alarms, key=lambda event: event.place.position)

    def _finish(self) -> Iterator[Step]:
        if verdicts := self.monitor.finish():
            self.tally.add(self.model, None, verdicts)
            yield Step(verdicts=verdicts, cases=self._picker.finish(verdicts) if self._explained else None)

    def _events(self, kind: str, verdicts: Verdicts, changes: Changes, reasons: Reasons | None) -> Iterator[Event]:
        at = changes.entries
        blank = [""] * len(at)
        times = blank if verdicts.times is None else map(str.strip, verdicts.times[at])
        places = map(Place, verdicts.position[at].tolist(), repeat(verdicts.file), verdicts.row[at].tolist(), times)
        yield from map(
            Event,
            repeat(kind),
            np.array(self.model.decisions, object)[changes.decisions],
            places,
            changes.began or repeat(None),
            self.explainer.sentences(reasons) if reasons else blank,
            verdicts.score[at].tolist(),
            verdicts.novel[at].tolist(),
            zip(*(texts[at] for texts in verdicts.kept), strict=True) if verdicts.kept else repeat(()),
            map(", ".join, zip(*self.explainer.nearest_rows(reasons), strict=True)) if reasons else blank,
        )

    def _blindness(self) -> list[Event]:
        """A run that could not have alarmed must not pass for a healthy one. With a state, later rows may yet come."""
        tally, model, rule = self.tally, self.model, self.rule
        if self._goes_on or not tally.rows:
            return []
        if tally.skipped_rows == tally.rows:
            needed = max(model.features.baseline_rows, model.features.memory) + 1
            cause = f": a file or recording needs at least {needed:,} rows in a run" * (needed > 1)
            return [warning("no scores", f"None of the {counted(tally.rows, 'row')} could be scored{cause}.")]
        if rule.calibrated and tally.short_batches == tally.entries:
            message = f"No batch reached {rule.batch_size:,} rows, so none could alarm. Give more rows, or use `state`."
            return [warning("no scores", message)]
        return []
