"""The chart that applies a rule."""

from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitoring.charts.batches import BatchChart
from wrtest_cli.monitoring.charts.cusum import CusumChart
from wrtest_cli.monitoring.charts.protocol import Chart
from wrtest_cli.monitoring.charts.rows import RowChart


def chart_for(model: FittedModel, rule: Rule) -> Chart:
    if rule.mode == "cusum":
        return CusumChart(rule, model.pair_drifts)
    return BatchChart(rule, model.faults) if rule.mode == "batch" else RowChart(rule)
