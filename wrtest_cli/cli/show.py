"""`wrtest show`."""

from typing import Annotated

from wrtest_cli.cli.options import Common, ModelPath, Plot, text_option
from wrtest_cli.io.write.atomic import check_outputs, whole_file, write_whole
from wrtest_cli.io.write.kinds import LFDS, PICTURE
from wrtest_cli.report.plain import print_json, print_warnings


def show(
    model_path: ModelPath,
    common: Common,
    lfd: Annotated[str | None, text_option("FILE", "Write the least favourable distributions as CSV.")] = None,
    plot: Plot = None,
) -> None:
    """Print a stored model's tables, or draw it."""
    check_outputs([(lfd, LFDS), (plot, PICTURE)], [model_path], common.json)

    from wrtest_cli.api.models import load, model_figures
    from wrtest_cli.evaluation.summary import summarise
    from wrtest_cli.parallel import using_threads

    model = load(model_path)
    with using_threads(common.threads):
        summary = summarise(model)
        if lfd:
            from wrtest_cli.io.write.lfds import lfd_csv

            with whole_file(lfd) as file:
                file.writelines(lfd_csv(model))
        if plot:
            from wrtest_cli.evaluation.plane import project
            from wrtest_cli.report.model_plot import model_plot

            write_whole(plot, model_plot(model, project(model), plot))
    if common.json:
        print_json(model_figures(model, summary))
    if page := common.page(lfd, plot):
        from wrtest_cli.report.model import print_model

        print_model(page, model, summary)
    print_warnings(summary.warnings)
