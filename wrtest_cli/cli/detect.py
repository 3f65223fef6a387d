"""`wrtest detect`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Exit, Option

from wrtest_cli.api.outputs import EVENTS, PICTURE, SCORES, STATE, check_outputs, is_stdout, write_whole
from wrtest_cli.cli.options import (
    BatchSize,
    Common,
    Group,
    ModelPath,
    Novel,
    Plot,
    Reading,
    arguments_of,
    text_option,
)
from wrtest_cli.limits import MOST_LISTED_EVENTS
from wrtest_cli.report.plain import print_json

ALARM_EXIT_CODE = 3


@dataclass(frozen=True)
class Outputs:
    """Outputs."""

    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write every score as CSV.")] = None
    events: Annotated[str | None, text_option("FILE", "Append each alarm, clearing and warning as CSV.")] = None
    keep: Annotated[str | None, text_option("COLUMNS", "Copy ids or times into the output and alarms.")] = None
    explain: Annotated[bool, Option("--explain", help="Give each alarm its top columns and nearest rows.")] = False
    plot: Plot = None


@dataclass(frozen=True)
class Schedule:
    """Running on a schedule."""

    state: Annotated[str | None, text_option("FILE", "Go on from the last run, reading only new rows.")] = None
    stale: Annotated[
        str | None, text_option("TIME|off", "Warn of a log or machine silent for so long. Default: 1d.")
    ] = None
    time: Annotated[str | None, text_option("COLUMN", "The time column. Default: the model's.")] = None
    fail_on_alarm: Annotated[bool, Option("--fail-on-alarm", help="Exit 3 after a new alarm.")] = False


@dataclass(frozen=True)
class RuleChanges:
    """Changing the model's rule."""

    mode: Annotated[str | None, text_option("rows|batch|cusum", "How scores become alarms.")] = None
    batch_size: BatchSize = None
    threshold: Annotated[float | None, text_option("T", "Replace the rule's threshold.")] = None
    novel: Novel = None


def detect(
    model_path: ModelPath,
    files: Annotated[list[str], Argument(metavar="FILE", help="The rows to score, as one stream; - is stdin.")],
    outputs: Outputs,
    schedule: Schedule,
    changes: RuleChanges,
    reading: Reading,
    common: Common,
    group: Group = None,
) -> None:
    """Score new rows, and raise alarms by the model's rule. With -q, print only a line for each new alarm."""
    written = [(outputs.output, SCORES), (outputs.events, EVENTS), (outputs.plot, PICTURE), (schedule.state, STATE)]
    check_outputs(written, [model_path, *files], common.json)

    from wrtest_cli.api.job import Job, Wanted
    from wrtest_cli.report.alarms import PRINTED_EVENTS, Announcer, outcome_figures, print_outcome

    job = Job(model_path, files, arguments_of(outputs, schedule, changes, reading, common, group=group))
    events = MOST_LISTED_EVENTS if common.json else 0 if common.quiet else PRINTED_EVENTS
    wanted = Wanted(trace=outputs.plot is not None, events=events, reasons=common.json)
    stdout_is_taken = any(is_stdout(name) for name, _ in written)
    announcer = Announcer(job, common.quiet and not common.json, stdout_is_taken)
    with common.progress() as progress, job.run(wanted, announcer.hear, progress) as outcome:
        if outputs.plot and outcome.trace:
            from wrtest_cli.report.stream_plot import stream_plot

            write_whole(outputs.plot, stream_plot(job.model, job.rule, outcome.trace, outputs.plot))
        if common.json:
            print_json(outcome_figures(job.rule, outcome, announcer))
        elif not common.quiet:
            print_outcome(job.rule, outcome, announcer, stderr=stdout_is_taken or outputs.output is not None)
    if outcome.counts.alarms and schedule.fail_on_alarm:
        raise Exit(ALARM_EXIT_CODE)
