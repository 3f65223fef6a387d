"""What every way to score rows shares: from arguments to a watch, and from tables to its updates."""

from collections.abc import Iterator

from wrtest_cli.api.arguments import Arguments
from wrtest_cli.calibration.scanning import under_rule
from wrtest_cli.checks import seconds_in
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.inputs import Tables, named, one_by_one
from wrtest_cli.io.read.stream import watched
from wrtest_cli.io.write.score_table import ScoreTable
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.update import Update
from wrtest_cli.monitoring.watch import Watch, WatchOptions

DEFAULT_STALE = "1d"


def watching_model(model: FittedModel, arguments: Arguments) -> FittedModel:
    """The model under the rule that the arguments make of its own."""
    if not isinstance(model, FittedModel):
        raise InputError(f"{model!r:.60} is not a model. Give one that wrtest.fit or wrtest.load returned.")
    rule = model.rule.changed(*map(arguments.get, ("mode", "batch_size", "threshold", "novel")))
    rule.check_for(len(model.hypotheses))
    return under_rule(model, rule)


def watch_options(model: FittedModel, arguments: Arguments, explained: float) -> WatchOptions:
    return WatchOptions(explained, stale_seconds(arguments), arguments.row_options.group_column(model.schema))


def stale_seconds(arguments: Arguments) -> float | None:
    stale = arguments.get("stale", DEFAULT_STALE)
    return None if stale == "off" else seconds_in("stale", stale)


def score_table(watch: Watch, arguments: Arguments) -> ScoreTable:
    options = arguments.row_options
    has_groups = options.group_column(watch.model.schema) is not None
    return ScoreTable(watch, options.keep, bool(arguments.get("explain")), has_groups)


def updates_of(watch: Watch, rows: Tables, arguments: Arguments) -> Iterator[Update]:
    return watched(watch, one_by_one(named(rows, "rows"), arguments.options(ReadOptions)), arguments.row_options)
