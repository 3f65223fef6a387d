"""`wrtest fit`."""

from typing import Annotated

from typer import Option

from wrtest_cli.cli.options import (
    Columns,
    Common,
    Goal,
    Labels,
    Method,
    Reading,
    SampleFiles,
    Signals,
    library_options,
    text_option,
)
from wrtest_cli.io.write.atomic import check_outputs
from wrtest_cli.io.write.kinds import MODEL
from wrtest_cli.report.plain import print_json, print_warnings


def fit(
    files: SampleFiles,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model (.npz).")],
    labels: Labels,
    columns: Columns,
    signals: Signals,
    goal: Goal,
    method: Method,
    reading: Reading,
    common: Common,
    radius: Annotated[str, text_option("R", "auto, bootstrap, a number, or one for each hypothesis.")] = "auto",
    solver: Annotated[str, text_option("native|scs", "scs runs the paper's programme in cvxpy.")] = "native",
) -> None:
    """Fit a certified detector to normal rows, with or without samples of faults, and store it."""
    check_outputs([(output, MODEL)], files, common.json)

    from wrtest_cli.api.calibrating import calibration_figures
    from wrtest_cli.api.fitting import fit_in_full
    from wrtest_cli.api.models import model_figures, save

    groups = labels, columns, signals, goal, method, reading
    options = library_options(*groups, radius=radius, solver=solver, **common.for_library)
    with common.progress() as progress:
        fitted = fit_in_full(files, options, progress)
    model = fitted.model
    save(model, output)
    if common.json:
        particulars = {
            "skipped_rows": model.provenance.skipped_rows,
            "other_class_rows": model.provenance.other_class_rows,
            "solve_seconds": fitted.solve_seconds,
            "calibration": fitted.calibration and calibration_figures(model, fitted.calibration),
        }
        print_json(model_figures(model, fitted.summary) | particulars)
    if page := common.page(output):
        from wrtest_cli.report.model import print_model

        print_model(page, model, fitted.summary, fitted.calibration)
    print_warnings(model.warnings)
