"""`wrtest calibrate radius` and `wrtest calibrate threshold`."""

from typing import Annotated

from typer import Argument, Option

from wrtest_cli.api.outputs import MODEL, PICTURE, check_outputs, write_whole
from wrtest_cli.cli.options import (
    Columns,
    Common,
    FalseAlarms,
    Group,
    Labels,
    Method,
    ModelPath,
    Plot,
    Reading,
    SampleFiles,
    Signals,
    arguments_of,
)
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

    options = arguments_of(labels, columns, signals, method, reading, common)
    with common.progress() as progress:
        found = try_radii(files, options, progress)
    if plot:
        from wrtest_cli.report.plots import radius_plot

        write_whole(plot, radius_plot(found.curve, plot))
    if common.json:
        print_json(found.figures())
    if page := common.page(plot):
        from wrtest_cli.report.radius import print_radius_curve

        print_radius_curve(page, found.dataset.schema, found.curve)
    print_warnings(found.warnings)


def threshold(
    model_path: ModelPath,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model; may be MODEL.")],
    false_alarms: FalseAlarms,
    reading: Reading,
    common: Common,
    files: Annotated[
        list[str] | None, Argument(metavar="NULL_FILE", help="Normal rows. Default: the stored out-of-fold scores.")
    ] = None,
    group: Group = None,
) -> None:
    """Give a model a rule that keeps a false-alarm target."""
    check_outputs([(output, MODEL)], files or [], common.json)

    from wrtest_cli.api.calibrating import calibrate_in_full
    from wrtest_cli.api.storing import load, save

    options = arguments_of(false_alarms, reading, common, group=group)
    found = calibrate_in_full(load(model_path), files or None, options)
    save(found.model, output)
    if common.json:
        print_json(found.figures())
    if page := common.page(output):
        from wrtest_cli.report.calibration import print_calibration
        from wrtest_cli.report.sensitivity import print_sensitivity

        print_calibration(page, found.calibration, found.figures()["guarantee"])
        print_sensitivity(page, found.sensitivity, found.model.faults > 0)
    print_warnings(found.model.warnings)
