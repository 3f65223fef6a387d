"""`wrtest detect`."""

import math
from contextlib import nullcontext
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from wrtest_cli.cli.options import BatchSize, Common, ModelPath, Novel, Plot, Reading, comma_list, number_option
from wrtest_cli.errors import InputError
from wrtest_cli.io.write.atomic import check_outputs, is_stdout

ALARM_EXIT_CODE = 3


def detect(
    model_path: ModelPath,
    files: Annotated[list[str], Argument(metavar="FILE", help="The rows to score, as one stream; - is stdin.")],
    reading: Reading,
    common: Common,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write every score as CSV.")] = None,
    mode: Annotated[Literal["rows", "batch", "cusum"] | None, Option(help="Default: the model's rule.")] = None,
    batch_size: BatchSize = None,
    threshold: Annotated[
        float | None, number_option("--threshold", -math.inf, math.inf, "Replace the rule's threshold.", "T")
    ] = None,
    novel: Novel = None,
    keep: Annotated[str | None, Option(metavar="COLUMNS", help="Copy ids or times into the output and alarms.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Give each alarm its top columns and nearest sample rows.")
    ] = False,
    state: Annotated[str | None, Option(metavar="FILE", help="Go on from the last run, reading only new rows.")] = None,
    fail_on_alarm: Annotated[bool, Option("--fail-on-alarm", help="Exit 3 after a new alarm.")] = False,
    plot: Plot = None,
) -> None:
    """Score new rows, and raise alarms by the model's rule. With -q, print only a line for each new alarm."""
    from wrtest_cli.io.inputs import check_scores_output
    from wrtest_cli.io.store.model_file import load_with_identity
    from wrtest_cli.io.store.state_file import load_state, locked, save_state
    from wrtest_cli.watch.loop import Outputs, watch

    if is_stdout(state):
        raise InputError("--state needs a file that the next run can read. Give a path.")
    check_outputs([output, plot, state, common.stdout], [model_path, *files])
    model, identity = load_with_identity(model_path)
    if output:
        check_scores_output(output, model.schema, reading.options())
    rule = model.rule.changed(mode, batch_size, threshold, novel)
    if state and rule.mode == "batch":
        raise InputError(
            "--state works in cusum and rows modes, not with batches. Calibrate with --arl, or drop --state."
        )
    with locked(state) if state else nullcontext():
        before = load_state(state, identity, rule) if state else None
        outputs = Outputs(output, plot, comma_list(keep), explain, common)
        alarms, after = watch(model, rule, files, reading.options(), outputs, before)
        if state and after:  # last of all, so that a kill can repeat an alarm but never lose one
            save_state(state, after)
    if alarms and fail_on_alarm:
        raise Exit(ALARM_EXIT_CODE)
