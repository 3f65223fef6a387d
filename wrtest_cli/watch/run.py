"""One `detect` run over files: from the state to every output, and back to the state."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from wrtest_cli.checks import seconds_in
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.streams import is_pipe
from wrtest_cli.io.inputs import one_by_one
from wrtest_cli.io.logs.follow import Logs
from wrtest_cli.io.store.state_file import State, load_state, locked, save_state
from wrtest_cli.io.write.atomic import is_stream, whole_file
from wrtest_cli.io.write.event_log import EventLog
from wrtest_cli.model.bounds import ball_guarantee
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.events import WARNING, Event, warning
from wrtest_cli.parallel import imap
from wrtest_cli.progress import DONE, UNKNOWN_SHARE, Progress, silent
from wrtest_cli.tables.table import Table
from wrtest_cli.watch.loop import Step, Watch
from wrtest_cli.watch.score_table import ScoreTable
from wrtest_cli.watch.stream import StreamOptions
from wrtest_cli.watch.tally import Tally
from wrtest_cli.watch.trace import Trace

DEFAULT_STALE = "1d"


@dataclass(frozen=True)
class Job:
    files: Sequence[str]
    reading: ReadOptions
    keep: Sequence[str] = ()
    time: str | None = None
    explain: bool = False
    output: str | None = None
    events: str | None = None
    state: str | None = None
    stale: str | None = None
    traced: bool = False
    kept_events: int = 0  # how many of the first events the outcome holds
    with_reasons: bool = False  # whether those need reasons, even without `explain`

    def __post_init__(self) -> None:
        if self.state and is_stream(self.state):
            raise InputError("`state` needs a file that the next run can read. Give a path.")
        if self.stale is not None and not self.state:
            raise InputError("`stale` needs `state`, which remembers when each log last grew.")
        _ = self.stale_seconds

    @property
    def stale_seconds(self) -> float | None:
        return None if self.stale == "off" else seconds_in("stale", self.stale or DEFAULT_STALE)


@dataclass
class Outcome:
    rule: Rule
    tally: Tally
    events: list[Event] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    gaps: dict[str, int] = field(default_factory=dict)
    in_alarm: bool = False
    lost_logs: list[str] = field(default_factory=list)
    waiting_logs: list[str] = field(default_factory=list)
    guarantee: float | None = None
    time_column: str | None = None
    trace: Trace | None = None


# Hears of each step as it comes: its warnings, its events on demand, and the name of the time column.
type Listener = Callable[[Sequence[Event], Iterator[Event], str | None], None]


@contextmanager
def detect_files(
    model: Model, identity: str, rule: Rule, job: Job, listener: Listener, progress: Progress = silent
) -> Iterator[Outcome]:
    """The state is written last, once the caller has told the outcome: a kill may repeat a line, but loses none."""
    with ExitStack() as stack:
        state = None
        notices: list[Event] = []
        if job.state:
            stack.enter_context(locked(job.state))
            state, notices = load_state(job.state, model, identity, rule)
            if state.unwritten:
                EventLog.complete(state.unwritten)
        run = _Run(model, rule, job, state, listener, progress)
        try:
            outcome = run.to_the_end(notices)
        except InputError as error:
            run.record_failure(error)
            raise
        yield outcome
        run.commit()


class _Run:
    def __init__(
        self, model: Model, rule: Rule, job: Job, state: State | None, listener: Listener, progress: Progress
    ) -> None:
        self._progress = progress
        self._job = job
        self._state = state
        self._listener = listener
        self._live = any(map(is_pipe, job.files))
        explained = float("inf") if job.explain or job.events else job.kept_events * job.with_reasons
        options = StreamOptions(job.keep, job.time, job.reading.missing, job.reading.skip_bad_rows)
        self._watch = Watch(model, rule, options, state.watch if state else None, explained)
        self._table = ScoreTable(self._watch, job.keep, job.explain)
        self._logs = state and Logs(job.reading, state.logs, job.stale_seconds)
        # Rows that will be read again after a kill must not have left their events behind.
        self._event_log = EventLog(job.events, deferred=state is not None and not self._live) if job.events else None
        trace = Trace(model, state.watch.position if state else 0) if job.traced else None
        self._outcome = Outcome(rule, self._watch.tally, trace=trace)

    def to_the_end(self, notices: list[Event]) -> Outcome:
        job, watch, outcome = self._job, self._watch, self._outcome
        self._tell(Step(warnings=notices))
        with ExitStack() as stack:
            file = stack.enter_context(whole_file(job.output)) if job.output else None
            self._write_steps(stack.enter_context(closing(self._tables())), file)
        if self._logs:
            self._tell(Step(warnings=self._logs.warnings))
            outcome.lost_logs = self._logs.lost
            outcome.waiting_logs = self._logs.waiting
        outcome.gaps = dict(watch.stream.gaps)
        outcome.in_alarm = watch.monitor.in_alarm
        outcome.time_column = watch.stream.time_column
        if not (watch.tally.short_batches or outcome.warnings):
            outcome.guarantee = ball_guarantee(watch.model, watch.rule)
        return outcome

    def record_failure(self, error: InputError) -> None:
        """Whoever reads only the events must learn that the monitor has stopped."""
        if self._event_log:
            self._event_log.append_once(warning("stopped", f"The run stopped: {error}"))

    def commit(self) -> None:
        """The events go into the state first, so that the next run can finish writing them."""
        job, event_log = self._job, self._event_log
        unwritten = event_log.unwritten() if event_log else None
        state = None
        if job.state and self._state and self._logs:
            state = replace(self._state, watch=self._watch.state, logs=self._logs.state, unwritten=unwritten)
            save_state(job.state, state)
        if unwritten:
            EventLog.complete(unwritten)
            if job.state and state:
                save_state(job.state, replace(state, unwritten=None))

    def _tables(self) -> Generator[Table]:
        if self._logs:
            return self._logs.tables(self._job.files)
        return one_by_one([(file, file) for file in self._job.files], self._job.reading)

    def _write_steps(self, tables: Iterator[Table], file: IO[bytes] | None) -> None:
        def finished(step: Step) -> tuple[Step, bytes]:
            step = self._watch.explained(step)
            return step, self._table.lines(step) if file else b""

        header = self._table.header()  # held back, in case the input is refused
        for step, lines in (map if self._live else imap)(finished, self._watch.steps(tables)):
            if file:
                file.writelines([header, lines])
                file.flush()
                header = b""
            self._tell(step)
            if not self._live:
                self._progress(f"Scoring: {self._watch.tally.rows:,} rows", UNKNOWN_SHARE)
        self._progress("", DONE)

    def _tell(self, step: Step) -> None:
        watch, outcome = self._watch, self._outcome
        if outcome.trace:
            outcome.trace.add(step)
        if self._event_log:
            self._event_log.add(watch.events(step))
        outcome.warnings += [event.reasons for event in step.warnings if event.kind == WARNING]
        outcome.events += islice(watch.events(step), max(self._job.kept_events - len(outcome.events), 0))
        self._listener(step.warnings, watch.events(step), watch.stream.time_column)
