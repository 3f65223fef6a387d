"""`wrtest detect`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Exit, Option

from wrtest_cli.cli.options import (
    BatchSize,
    Common,
    ModelPath,
    Novel,
    Plot,
    Reading,
    comma_list,
    library_options,
    text_option,
)
from wrtest_cli.io.write.atomic import check_outputs, is_stdout, write_whole
from wrtest_cli.io.write.kinds import EVENTS, PICTURE, SCORES, STATE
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
    stale: Annotated[str | None, text_option("TIME|off", "Warn of a log with no new row for so long. Default: 1d.")] = (
        None
    )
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
) -> None:
    """Score new rows, and raise alarms by the model's rule. With -q, print only a line for each new alarm."""
    from wrtest_cli.io.csv.options import ReadOptions
    from wrtest_cli.io.store.model_file import load_model
    from wrtest_cli.parallel import using_threads
    from wrtest_cli.report.alarms import JSON_EVENTS, LISTED_EVENTS, Announcer, outcome_figures, print_outcome
    from wrtest_cli.watch.run import Job, detect_files

    keep = comma_list(outputs.keep)
    job = Job(
        files=files,
        reading=ReadOptions(**library_options(reading)),
        keep=keep,
        time=schedule.time,
        explain=outputs.explain,
        output=outputs.output,
        events=outputs.events,
        state=schedule.state,
        stale=schedule.stale,
        traced=outputs.plot is not None,
        kept_events=JSON_EVENTS if common.json else 0 if common.quiet else LISTED_EVENTS,
        with_reasons=common.json,
    )
    written = [(outputs.output, SCORES), (outputs.events, EVENTS), (outputs.plot, PICTURE), (schedule.state, STATE)]
    check_outputs(written, [model_path, *files], common.json)
    model, identity = load_model(model_path)
    rule = model.rule.changed(changes.mode, changes.batch_size, changes.threshold, changes.novel)
    stdout_is_taken = any(is_stdout(name) for name, _ in written)
    announcer = Announcer(rule, keep, outputs.explain, common.quiet and not common.json, stdout_is_taken)
    with (
        using_threads(common.threads),
        common.progress() as progress,
        detect_files(model, identity, rule, job, announcer.hear, progress) as outcome,
    ):
        if outputs.plot and outcome.trace:
            from wrtest_cli.report.stream_plot import stream_plot

            write_whole(outputs.plot, stream_plot(model, rule, outcome.trace, outputs.plot))
        if common.json:
            print_json(outcome_figures(outcome, announcer))
        elif not common.quiet:
            print_outcome(outcome, announcer, stderr=stdout_is_taken or outputs.output is not None)
    if outcome.tally.alarms and schedule.fail_on_alarm:
        raise Exit(ALARM_EXIT_CODE)
