"""`wrtest evaluate`."""

from typing import Annotated

from typer import Option

from wrtest_cli.api.outputs import PICTURE, check_outputs, write_whole
from wrtest_cli.cli.options import (
    Common,
    Group,
    Labels,
    ModelPath,
    Plot,
    Reading,
    SampleFiles,
    arguments_of,
    text_option,
)
from wrtest_cli.report.plain import print_json, print_warnings


def evaluate(
    model_path: ModelPath,
    files: SampleFiles,
    labels: Labels,
    reading: Reading,
    common: Common,
    replay: Annotated[
        bool, Option("--replay", help="Run the rule over logs in order, and list each true event.")
    ] = False,
    sequences: Annotated[int | None, text_option("N", "Also time the detection of N spliced changes.")] = None,
    window: Annotated[int, text_option("ROWS", "Rows on each side of a change, and in a CUSUM trial.")] = 200,
    group: Group = None,
    plot: Plot = None,
) -> None:
    """Measure a model's errors on fresh labelled rows, or replay logs."""
    check_outputs([(plot, PICTURE)], [model_path, *files], common.json)

    from wrtest_cli.api.evaluating import Evaluation, evaluate_in_full, replay_figures
    from wrtest_cli.api.storing import load

    model = load(model_path)
    options = arguments_of(labels, reading, common, group=group, replay=replay, sequences=sequences, window=window)
    with common.progress() as progress:
        found = evaluate_in_full(model, files, options, progress)
    if plot:
        from wrtest_cli.report.plots import evaluation_plot
        from wrtest_cli.report.stream_plot import stream_plot

        if isinstance(found, Evaluation):
            write_whole(plot, evaluation_plot(found, plot))
        else:
            write_whole(plot, stream_plot(model, model.rule, found.trace, plot, found.events))
    if common.json:
        print_json(found.figures() if isinstance(found, Evaluation) else replay_figures(model, found))
    if page := common.page(plot):
        from wrtest_cli.report.evaluation import print_evaluation
        from wrtest_cli.report.replay import print_replay

        if isinstance(found, Evaluation):
            print_evaluation(page, found)
        else:
            print_replay(page, model, found)
    print_warnings(found.warnings)
