"""`wrtest show`."""

from typing import Annotated

from wrtest_cli.api.outputs import LFDS, PICTURE, check_outputs, write_whole
from wrtest_cli.cli.options import Common, ModelPath, Plot, text_option
from wrtest_cli.report.plain import print_json, print_warnings


def show(
    model_path: ModelPath,
    common: Common,
    lfd: Annotated[str | None, text_option("FILE", "Write the least favourable distributions as CSV.")] = None,
    plot: Plot = None,
) -> None:
    """Print a stored model's tables, or draw it."""
    check_outputs([(lfd, LFDS), (plot, PICTURE)], [model_path], common.json)

    from wrtest_cli.api.describing import model_figures, projection_of, summary_of, write_lfds
    from wrtest_cli.api.storing import load

    model = load(model_path)
    summary = summary_of(model, common.threads)
    if lfd:
        write_lfds(model, lfd)
    if plot:
        from wrtest_cli.report.model_plot import model_plot

        write_whole(plot, model_plot(model, projection_of(model, common.threads), plot))
    if common.json:
        print_json(model_figures(model, summary))
    if page := common.page(lfd, plot):
        from wrtest_cli.report.model import print_model

        print_model(page, model, summary)
    print_warnings(summary.warnings)
