"""`wrtest calibrate radius` and `wrtest calibrate threshold`."""

from dataclasses import asdict, replace
from typing import Annotated

from typer import Argument, Option

from wrtest_cli.cli.fit_options import Method, SampleFiles, Samples
from wrtest_cli.cli.options import BatchSize, Common, ModelPath, Novel, Plot, Reading, number_option
from wrtest_cli.errors import InputError
from wrtest_cli.io.write.atomic import check_outputs, write_whole
from wrtest_cli.report.plain import print_json


def radius(
    files: SampleFiles, samples: Samples, method: Method, reading: Reading, common: Common, plot: Plot = None
) -> None:
    """Show the paper's radius, the automatic one, and the figures along a range of radii."""
    check_outputs([plot, common.stdout], files)
    dataset = samples.read(files, reading)
    counts = common.report_left_out(dataset.left_out)

    from wrtest_cli.report.radius import print_radius_curve
    from wrtest_cli.training.fit import Trainer
    from wrtest_cli.training.radius_curve import radius_curve

    options = method.options(len(dataset.hypotheses), common.seed)
    with common.progress() as progress:
        found = radius_curve(Trainer(dataset.hypotheses, dataset.schema, options, progress), progress)
    if plot:
        from wrtest_cli.report.plots import radius_plot

        write_whole(plot, radius_plot(found, plot))
    if common.json:
        print_json(
            asdict(found) | counts | {"columns": dataset.schema.columns, "ignored_columns": dataset.schema.ignored}
        )
    if page := common.page(plot):
        print_radius_curve(page, dataset.schema, found)


def threshold(
    model_path: ModelPath,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model; may be MODEL.")],
    reading: Reading,
    common: Common,
    files: Annotated[
        list[str] | None,
        Argument(metavar="NULL_FILE", help="Normal rows. Default: the stored out-of-fold scores."),
    ] = None,
    alpha: Annotated[
        float | None, number_option("--alpha", 0, 1, "The share of normal rows or batches that may alarm.", "A")
    ] = None,
    batch_size: BatchSize = None,
    arl: Annotated[
        float | None, number_option("--arl", 1, 1e15, "CUSUM's mean run of normal rows to a false alarm.", "N")
    ] = None,
    novel: Novel = None,
) -> None:
    """Give a model a rule that keeps a false-alarm target."""
    from wrtest_cli.calibration.thresholds import calibrate, fresh_null_scores, stored_null_scores
    from wrtest_cli.io.store.model_file import check_model_output, load_model, save_model
    from wrtest_cli.model.rule import Rule
    from wrtest_cli.report.calibration import calibration_json, print_calibration

    if (alpha is None) == (arl is None) or (arl and batch_size):
        raise InputError(
            "Give one target: --alpha A for rows, --alpha A --batch-size K for batches, or --arl N for a CUSUM."
        )
    check_outputs([output, common.stdout], files or [])
    check_model_output(output)
    model, counts = load_model(model_path), {}
    if files:
        from wrtest_cli.io.inputs import read_null_rows

        rows, left_out = read_null_rows(files, model.schema, reading.options())
        counts = common.report_left_out(left_out)
    mode = "cusum" if arl else "batch" if batch_size else "rows"
    target = Rule(mode, batch_size=batch_size, novel=novel or model.rule.novel, alpha=alpha, arl=arl)
    found = calibrate(
        model, fresh_null_scores(model, rows) if files else stored_null_scores(model), target, common.seed
    )
    save_model(replace(model, rule=found.rule), output)
    if common.json:
        print_json(calibration_json(model, found) | counts)
    if page := common.page(output):
        print_calibration(page, model, found)
