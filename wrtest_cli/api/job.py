"""One `detect` run over files: from the state to every output, and back to the state."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import IO

from wrtest_cli.api.arguments import Arguments
from wrtest_cli.api.watching import score_table, stale_seconds, watch_options, watching_model
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.streams import is_pipe
from wrtest_cli.io.logs.follow import Logs
from wrtest_cli.io.read.inputs import one_by_one
from wrtest_cli.io.read.stream import watched
from wrtest_cli.io.read.table import Table
from wrtest_cli.io.store.model_file import load_model
from wrtest_cli.io.store.state_file import State, load_state, locked, save_state
from wrtest_cli.io.write.atomic import is_stream, whole_file
from wrtest_cli.io.write.event_log import EventLog
from wrtest_cli.model.bounds import ball_guarantee
from wrtest_cli.monitoring.counts import RunCounts
from wrtest_cli.monitoring.events import Event, warning
from wrtest_cli.monitoring.trace import Trace
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.watch import Watch
from wrtest_cli.parallel import imap, using_threads
from wrtest_cli.progress import DONE, UNKNOWN_SHARE, Progress, silent

# Hears of each update as it comes: its warnings, its events on demand, and the name of the time column.
type Listener = Callable[[Sequence[Event], Iterator[Event], str | None], None]


@dataclass(frozen=True)
class Wanted:
    """What the caller will look at in the outcome."""

    trace: bool = False
    events: int = 0  # how many of the first
    reasons: bool = False  # for those, even without `explain`


@dataclass
class Outcome:
    counts: RunCounts
    events: list[Event] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    in_alarm: bool = False
    groups_in_alarm: list[str] = field(default_factory=list)
    lost_logs: list[str] = field(default_factory=list)
    waiting_logs: list[str] = field(default_factory=list)
    guarantee: float | None = None
    trace: Trace | None = None


class Job:
    """Its arguments are the options of `wrtest detect`."""

    def __init__(self, model_path: str, files: Sequence[str], arguments: Arguments) -> None:
        self.files = files
        self.arguments = arguments
        self.reading = arguments.options(ReadOptions)
        self.state_path: str | None = arguments.get("state")
        self.stale_seconds = stale_seconds(arguments)
        if self.state_path and is_stream(self.state_path):
            raise InputError("`state` needs a file that the next run can read. Give a path.")
        stored, self._identity = load_model(model_path)
        self.model = watching_model(stored, arguments)
        self.rule = self.model.rule
        self.group_column = arguments.row_options.group_column(self.model.schema)
        if arguments.get("stale") and not (self.state_path or self.group_column):
            raise InputError("`stale` needs `state`, which remembers when each log last grew.")

    @contextmanager
    def run(self, wanted: Wanted, listener: Listener, progress: Progress = silent) -> Iterator[Outcome]:
        """The state is written last, once the caller has told the outcome: a kill may repeat a line, but loses none."""
        with ExitStack() as stack:
            stack.enter_context(using_threads(self.arguments.get("threads")))
            state = None
            notices: list[Event] = []
            if self.state_path:
                stack.enter_context(locked(self.state_path))
                state, notices = load_state(self.state_path, self.model, self._identity, self.rule, self.group_column)
                if state.unwritten:
                    EventLog.complete(state.unwritten)
            run = _Run(self, wanted, state, listener, progress)
            try:
                outcome = run.to_the_end(notices)
            except InputError as error:
                run.record_failure(error)
                raise
            yield outcome
            run.commit()


class _Run:
    def __init__(self, job: Job, wanted: Wanted, state: State | None, listener: Listener, progress: Progress) -> None:
        self._job = job
        self._wanted = wanted
        self._state = state
        self._listener = listener
        self._progress = progress
        self._live = any(map(is_pipe, job.files))
        events = job.arguments.get("events")
        explained = float("inf") if job.arguments.get("explain") or events else wanted.events * wanted.reasons
        options = watch_options(job.model, job.arguments, explained)
        self._watch = Watch(job.model, options, state.fleet if state else None)
        self._table = score_table(self._watch, job.arguments)
        self._logs = state and Logs(job.reading, state.logs, job.stale_seconds)
        # Rows that will be read again after a kill must not have left their events behind.
        self._event_log = EventLog(events, deferred=state is not None and not self._live) if events else None
        self._outcome = Outcome(self._watch.counts, trace=Trace(job.model) if wanted.trace else None)

    def to_the_end(self, notices: list[Event]) -> Outcome:
        watch, outcome = self._watch, self._outcome
        output = self._job.arguments.get("output")
        self._tell(Update(warnings=notices))
        with ExitStack() as stack:
            file = stack.enter_context(whole_file(output)) if output else None
            self._write_updates(stack.enter_context(closing(self._tables())), file)
        if self._logs:
            self._tell(Update(warnings=self._logs.warnings))
            outcome.lost_logs = self._logs.lost
            outcome.waiting_logs = self._logs.waiting
        outcome.in_alarm = watch.in_alarm
        outcome.groups_in_alarm = watch.groups_in_alarm
        if not (watch.counts.short_batches or outcome.warnings):
            outcome.guarantee = ball_guarantee(watch.model, watch.rule)
        return outcome

    def record_failure(self, error: InputError) -> None:
        """Whoever reads only the events must learn that the monitor has stopped."""
        if self._event_log:
            self._event_log.append_once(warning("stopped", f"The run stopped: {error}"))

    def commit(self) -> None:
        """The events go into the state first, so that the next run can finish writing them."""
        path = self._job.state_path
        unwritten = self._event_log.unwritten() if self._event_log else None
        state = None
        if path and self._state and self._logs:
            state = replace(self._state, fleet=self._watch.fleet, logs=self._logs.state, unwritten=unwritten)
            save_state(path, state)
        if unwritten:
            EventLog.complete(unwritten)
            if path and state:
                save_state(path, replace(state, unwritten=None))

    def _tables(self) -> Generator[Table]:
        if self._logs:
            return self._logs.tables(self._job.files)
        return one_by_one([(file, file) for file in self._job.files], self._job.reading)

    def _write_updates(self, tables: Iterator[Table], file: IO[bytes] | None) -> None:
        def finished(update: Update) -> tuple[Update, bytes]:
            update = self._watch.explained(update)
            lines = self._table.lines(update) if file else b""
            return update if self._wanted.trace else replace(update, rows=None), lines  # it may wait to be told

        header = self._table.header()  # held back, in case the input is refused
        updates = watched(self._watch, tables, self._job.arguments.row_options)
        for update, lines in (map if self._live else imap)(finished, updates):
            if file:
                file.writelines([header, lines])
                file.flush()
                header = b""
            self._tell(update)
            if not self._live:
                self._progress(f"Scoring: {self._watch.counts.rows:,} rows", UNKNOWN_SHARE)
        self._progress("", DONE)

    def _tell(self, update: Update) -> None:
        watch, outcome = self._watch, self._outcome
        if outcome.trace:
            outcome.trace.add(update)
        if self._event_log:
            self._event_log.add(watch.events(update))
        outcome.warnings += [event.reasons for event in update.warnings]
        outcome.events += islice(watch.events(update), max(self._wanted.events - len(outcome.events), 0))
        self._listener(update.warnings, watch.events(update), watch.time_column)
