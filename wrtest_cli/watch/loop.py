"""One `detect` run: the stream goes through a monitor, and its verdicts to every output."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from wrtest_cli.cli.options import Common
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.source import is_pipe
from wrtest_cli.io.store.state_file import State
from wrtest_cli.io.write.atomic import is_stdout, whole_file, write_whole
from wrtest_cli.io.write.scores import scores_header, scores_lines
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.batches import BatchMonitor
from wrtest_cli.monitors.cusum import CusumMonitor, CusumState
from wrtest_cli.monitors.rows import RowMonitor
from wrtest_cli.monitors.verdicts import Monitor, Verdicts
from wrtest_cli.parallel import imap
from wrtest_cli.report.alarms import BadRowNotice, Summary, alarm_lines
from wrtest_cli.report.plain import print_json
from wrtest_cli.watch.explain import Explainer, Reasons
from wrtest_cli.watch.stream import Stream
from wrtest_cli.watch.trace import Trace


@dataclass(frozen=True)
class Outputs:
    csv: str | None
    plot: str | None
    keep: Sequence[str]
    explain: bool
    common: Common


def watch(
    model: Model, rule: Rule, files: Sequence[str], reading: ReadOptions, outputs: Outputs, state: State | None
) -> tuple[int, State | None]:
    """Write every output. Returns the number of new alarms, and the state for the next run."""
    live = any(map(is_pipe, files))
    announces = outputs.common.quiet and not is_stdout(outputs.csv)  # so a bad row must not hide an earlier alarm
    stream = Stream(model, outputs.keep, reading, state, joins_files=rule.mode == "cusum", up_to_error=announces)
    monitor, summary = _monitor(model, rule, state), Summary(model, rule, outputs.keep)
    bad_rows = BadRowNotice()
    trace, explainer = Trace(model) if outputs.plot else None, Explainer(model) if outputs.explain else None

    def judged() -> Iterator[Verdicts]:
        for stretch in stream.stretches(files):
            if stretch.first_row == 1:
                yield from traced(monitor.finish())
            summary.add_rows(stretch)
            if live:  # the end may never come
                bad_rows.tell(stream.bad_rows, stream.first_bad_row, growth=10)
            if trace:
                trace.add_rows(stretch)
            yield from traced(monitor.update(stretch))
        yield from traced(monitor.finish())

    def traced(found: Verdicts | None) -> list[Verdicts]:
        if trace and found:
            trace.add_verdicts(found)
        return [found] if found else []

    def described(verdicts: Verdicts) -> tuple[Verdicts, Reasons | None, bytes]:
        reasons = explainer.explain(verdicts) if explainer else None
        return verdicts, reasons, scores_lines(model, verdicts, reasons) if outputs.csv else b""

    header = scores_header(model, rule.mode, outputs.keep, outputs.explain)  # held back, in case the input is refused
    with outputs.common.progress(), whole_file(outputs.csv) if outputs.csv else nullcontext() as file:
        for verdicts, reasons, lines in (map if live else imap)(described, judged()):
            if file:
                file.writelines([header, lines])
                file.flush()
                header = b""
            _announce(model, verdicts, reasons, outputs)
            summary.add_verdicts(verdicts, reasons)
        if file:
            file.write(header)
    if trace and outputs.plot:
        from wrtest_cli.report.plots import stream_plot

        write_whole(outputs.plot, stream_plot(model, rule, trace, outputs.plot))
    summary.in_alarm = monitor.in_alarm
    summary.lost_logs, summary.waiting_logs = stream.logs.lost, stream.logs.waiting
    bad_rows.tell(stream.bad_rows, stream.first_bad_row)
    _conclude(summary, outputs)
    if state and isinstance(monitor, CusumMonitor):
        state = replace(state, cusum=monitor.state)
    return summary.alarms, state and stream.advanced(state)


def _monitor(model: Model, rule: Rule, state: State | None) -> Monitor:
    if rule.mode == "cusum":
        return CusumMonitor(rule, state.cusum if state else CusumState())
    return BatchMonitor(rule, len(model.hypotheses)) if rule.mode == "batch" else RowMonitor(rule)


def _announce(model: Model, verdicts: Verdicts, reasons: Reasons | None, outputs: Outputs) -> None:
    if outputs.common.quiet and not outputs.common.json and verdicts.alarm.any():
        lines = "\n".join(alarm_lines(model, verdicts, outputs.keep, reasons))
        print(lines, file=sys.stderr if is_stdout(outputs.csv) else sys.stdout, flush=True)


def _conclude(summary: Summary, outputs: Outputs) -> None:
    if outputs.common.json:
        print_json(summary.json())
    elif not outputs.common.quiet:
        summary.print(stderr=outputs.csv is not None or is_stdout(outputs.plot))
    sys.stdout.flush()
