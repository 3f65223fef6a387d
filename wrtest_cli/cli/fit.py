"""`wrtest fit`."""

from typing import Annotated

from typer import Option

from wrtest_cli.api.outputs import MODEL, check_outputs
from wrtest_cli.cli.options import (
    Columns,
    Common,
    FalseAlarms,
    Labels,
    Method,
    Reading,
    SampleFiles,
    Signals,
    arguments_of,
    text_option,
)
from wrtest_cli.report.plain import print_json, print_warnings


def fit(
    files: SampleFiles,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model (.npz).")],
    labels: Labels,
    columns: Columns,
    signals: Signals,
    false_alarms: FalseAlarms,
    method: Method,
    reading: Reading,
    common: Common,
    radius: Annotated[str, text_option("R", "auto, bootstrap, a number, or one for each hypothesis.")] = "auto",
    solver: Annotated[str, text_option("native|scs", "scs runs the paper's programme in cvxpy.")] = "native",
) -> None:
    """Fit a certified detector to normal rows, with or without samples of faults, and store it."""
    check_outputs([(output, MODEL)], files, common.json)

    from wrtest_cli.api.fitting import fit_in_full
    from wrtest_cli.api.storing import save

    groups = labels, columns, signals, false_alarms, method, reading
    options = arguments_of(*groups, common, radius=radius, solver=solver)
    with common.progress() as progress:
        fitted = fit_in_full(files, options, progress)
    model = fitted.model
    save(model, output)
    if common.json:
        print_json(fitted.figures())
    if page := common.page(output):
        from wrtest_cli.report.model import print_model

        print_model(page, model, fitted.summary, fitted.calibration)
    print_warnings(model.warnings)
