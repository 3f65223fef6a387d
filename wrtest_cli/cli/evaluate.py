"""`wrtest evaluate`."""

from typing import Annotated

from typer import Option

from wrtest_cli.cli.fit_options import SampleFiles
from wrtest_cli.cli.options import Classes, Common, Label, ModelPath, Plot, Reading, comma_list
from wrtest_cli.io.write.atomic import check_outputs, write_whole
from wrtest_cli.report.plain import print_json


def evaluate(
    model_path: ModelPath,
    files: SampleFiles,
    reading: Reading,
    common: Common,
    label: Label = None,
    classes: Classes = None,
    sequences: Annotated[
        int | None, Option(metavar="N", min=1, help="Also time the detection of N spliced changes.")
    ] = None,
    window: Annotated[
        int, Option(metavar="ROWS", min=2, help="Rows on each side of a change, and in a CUSUM trial.")
    ] = 200,
    plot: Plot = None,
) -> None:
    """Measure a model's errors on fresh labelled rows."""
    from wrtest_cli.evaluation import errors as evaluation
    from wrtest_cli.evaluation.splices import EXAMPLE_LEVEL, run_experiment
    from wrtest_cli.io.inputs import read_labelled_rows
    from wrtest_cli.io.store.model_file import load_model
    from wrtest_cli.report.evaluation import evaluation_json, print_evaluation

    check_outputs([plot, common.stdout], [model_path, *files])
    model = load_model(model_path)
    samples, left_out = read_labelled_rows(files, label, comma_list(classes), model, reading.options())
    counts = common.report_left_out(left_out)
    samples, training_rows = evaluation.without_training_rows(model, samples)
    with common.progress() as progress:
        experiment = run_experiment(model, samples, sequences, window, common.seed) if sequences else None
        found = evaluation.evaluate(model, samples, window, common.seed, progress)
    if plot:
        from wrtest_cli.report.plots import evaluation_plot, experiment_plot

        write_whole(
            plot,
            experiment_plot(experiment, EXAMPLE_LEVEL, plot) if experiment else evaluation_plot(model, found, plot),
        )
    if common.json:
        print_json(evaluation_json(model, found, experiment, training_rows) | counts)
    if page := common.page(plot):
        print_evaluation(page, model, found, experiment, training_rows)
