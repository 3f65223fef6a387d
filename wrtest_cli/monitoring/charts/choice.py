"""The chart that applies a rule."""

from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.charts.batches import BatchChart
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.charts.rows import RowChart


def chart_for(model: FittedModel) -> Chart:
    rule = model.rule
    if rule.mode == "cusum":
        from wrtest_cli.monitoring.charts.cusum import CusumChart  # the other rules start sooner without it

        return CusumChart(model)
    return BatchChart(rule, model.faults) if rule.mode == "batch" else RowChart(rule)
