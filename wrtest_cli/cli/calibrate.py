"""`wrtest calibrate radius` and `wrtest calibrate threshold`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from wrtest_cli.cli.options import (
    Columns,
    Common,
    Goal,
    Labels,
    Method,
    ModelPath,
    Plot,
    Reading,
    SampleFiles,
    Signals,
    library_options,
)
from wrtest_cli.io.write.atomic import check_outputs, write_whole
from wrtest_cli.io.write.kinds import MODEL, PICTURE
from wrtest_cli.report.plain import print_json, print_warnings


def radius(
    files: SampleFiles,
    labels: Labels,
    columns: Columns,
    signals: Signals,
    method: Method,
    reading: Reading,
    common: Common,
    plot: Plot = None,
) -> None:
    """Show the certified bounds and the held-out error along a range of radii."""
    check_outputs([(plot, PICTURE)], files, common.json)

    from wrtest_cli.api.fitting import try_radii
    from wrtest_cli.evaluation.summary import skipped_warning

    options = library_options(labels, columns, signals, method, reading, **common.for_library)
    with common.progress() as progress:
        dataset, found = try_radii(files, options, progress)
    warnings = skipped_warning(dataset.tally.bad)
    if plot:
        from wrtest_cli.report.plots import radius_plot

        write_whole(plot, radius_plot(found, plot))
    if common.json:
        particulars = {
            "columns": dataset.schema.names,
            "ignored_columns": dataset.schema.ignored,
            "skipped_rows": dataset.tally.bad,
            "other_class_rows": dataset.tally.other_classes,
            "warnings": warnings,
        }
        print_json(asdict(found) | particulars)
    if page := common.page(plot):
        from wrtest_cli.report.radius import print_radius_curve

        print_radius_curve(page, dataset.schema, found)
    print_warnings(warnings)


def threshold(
    model_path: ModelPath,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model; may be MODEL.")],
    goal: Goal,
    reading: Reading,
    common: Common,
    files: Annotated[
        list[str] | None, Argument(metavar="NULL_FILE", help="Normal rows. Default: the stored out-of-fold scores.")
    ] = None,
) -> None:
    """Give a model a rule that keeps a false-alarm target."""
    check_outputs([(output, MODEL)], files or [], common.json)

    from wrtest_cli.api.calibrating import calibrate_in_full
    from wrtest_cli.api.models import load, save

    found = calibrate_in_full(load(model_path), files or None, library_options(goal, reading, **common.for_library))
    save(found.model, output)
    if common.json:
        print_json(found.figures())
    if page := common.page(output):
        from wrtest_cli.report.calibration import print_calibration

        print_calibration(page, found.calibration, found.figures()["guarantee"])
    print_warnings(found.model.warnings)
