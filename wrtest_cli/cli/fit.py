"""`wrtest fit`."""

from typing import Annotated, Literal

from typer import Option

from wrtest_cli.cli.fit_options import Method, SampleFiles, Samples
from wrtest_cli.cli.options import Common, Reading
from wrtest_cli.io.write.atomic import check_outputs
from wrtest_cli.report.plain import print_json


def fit(
    files: SampleFiles,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="Where to write the model (.npz).")],
    samples: Samples,
    method: Method,
    reading: Reading,
    common: Common,
    radius: Annotated[str, Option(metavar="R", help="auto, bootstrap, a number, or one for each hypothesis.")] = "auto",
    solver: Annotated[Literal["native", "scs"], Option(help="scs runs the paper's programme in cvxpy.")] = "native",
) -> None:
    """Fit a certified detector to samples of each hypothesis, and store it."""
    from wrtest_cli.io.store.model_file import check_model_output, save_model

    check_outputs([output, common.stdout], files)
    check_model_output(output)
    dataset = samples.read(files, reading)
    counts = common.report_left_out(dataset.left_out)

    from wrtest_cli.report.model import model_json, print_model
    from wrtest_cli.training.fit import fit_model

    options = method.options(len(dataset.hypotheses), common.seed, radius, solver)
    with common.progress() as progress:
        fitted = fit_model(dataset.hypotheses, dataset.schema, options, progress)
    save_model(fitted.model, output)
    if common.json:
        print_json(model_json(fitted.model) | counts | {"solve_seconds": fitted.solve_seconds})
    if page := common.page(output):
        print_model(page, fitted.model)
