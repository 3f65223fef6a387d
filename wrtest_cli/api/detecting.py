"""Score new rows."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from wrtest_cli.api.arguments import Arguments
from wrtest_cli.arrays import Floats
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.inputs import Rows, named, one_by_one
from wrtest_cli.model.model import Model
from wrtest_cli.model.scores import Scores
from wrtest_cli.parallel import using_threads
from wrtest_cli.watch.loop import Step, Watch
from wrtest_cli.watch.score_table import ScoreTable
from wrtest_cli.watch.stream import StreamOptions

_MOST_EVENTS = 10_000


def detect(model: Model, rows: Rows | Sequence[Rows], **options: Any) -> pd.DataFrame:
    """The table that `wrtest detect -o` writes, under the same options for the rule, the reading, `keep` and `explain`.

    Its `attrs` hold the run's `warnings`, and its first `events`.
    """
    arguments = Arguments(options)
    keep = arguments.take("keep", [])
    explain = bool(arguments.take("explain"))
    with using_threads(arguments.take("threads")):
        watch, unexplained = _watch(model, rows, arguments, keep, explain)
        steps = list(map(watch.explained, unexplained))
    table = ScoreTable(watch, keep, explain).frame(steps)
    events = (event.record() for step in steps for event in watch.events(step))
    table.attrs["warnings"] = [event.reasons for step in steps for event in step.warnings]
    table.attrs["events"] = _Events(islice(events, _MOST_EVENTS))
    return table


class _Events(list[dict[str, Any]]):
    def __deepcopy__(self, memo: object) -> _Events:
        """pandas copies a table's attrs for every column that is taken from it."""
        return self


def score(model: Model, rows: Rows | Sequence[Rows], **options: Any) -> Floats:
    return model.rule.row_scores(all_scores(model, rows, **options))


def all_scores(model: Model, rows: Rows | Sequence[Rows], **options: Any) -> Scores:
    arguments = Arguments(options)
    with using_threads(arguments.take("threads")):
        parts = [step.rows.stretch.scores for step in _watch(model, rows, arguments, [], False)[1] if step.rows]
    return Scores.joined(parts) if parts else Scores.blank(0, len(model.hypotheses))


def _watch(
    model: Model, rows: Rows | Sequence[Rows], arguments: Arguments, keep: list[str], explain: bool
) -> tuple[Watch, Iterator[Step]]:
    """Takes the last of the arguments."""
    rule = model.rule.changed(*map(arguments.take, ("mode", "batch_size", "threshold", "novel")))
    reading = arguments.take_set(ReadOptions)
    options = StreamOptions(keep, arguments.take("time"), reading.missing, reading.skip_bad_rows)
    arguments.finish()
    watch = Watch(model, rule, options, explained=np.inf if explain else 0)
    return watch, watch.steps(one_by_one(named(rows, "rows"), reading))
