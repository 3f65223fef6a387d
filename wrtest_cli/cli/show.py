"""`wrtest show`."""

from typing import Annotated

from typer import Option

from wrtest_cli.cli.options import Common, ModelPath, Plot
from wrtest_cli.io.write.atomic import check_outputs, whole_file, write_whole
from wrtest_cli.report.plain import print_json


def show(
    model_path: ModelPath,
    common: Common,
    lfd: Annotated[str | None, Option(metavar="FILE", help="Write the least favourable distributions as CSV.")] = None,
    plot: Plot = None,
) -> None:
    """Print a stored model's tables, or draw it."""
    from wrtest_cli.io.store.model_file import load_model
    from wrtest_cli.report.model import model_json, print_model

    check_outputs([lfd, plot, common.stdout], [model_path])
    model = load_model(model_path)
    if lfd:
        from wrtest_cli.io.write.lfds import lfd_csv

        with whole_file(lfd) as file:
            file.writelines(lfd_csv(model))
    if plot:
        from wrtest_cli.report.model_plot import model_plot

        write_whole(plot, model_plot(model, plot))
    if common.json:
        print_json(model_json(model))
    if page := common.page(lfd, plot):
        print_model(page, model)
