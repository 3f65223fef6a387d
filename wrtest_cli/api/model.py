"""The model that callers hold."""

from dataclasses import fields, replace
from typing import Self

import numpy as np

from wrtest_cli.api.arguments import Arguments, BadRows, DecimalMark, Mode, Names, Novel
from wrtest_cli.api.watching import updates_of, watching_model
from wrtest_cli.arrays import Floats
from wrtest_cli.io.read.inputs import Tables
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.watch import Watch, WatchOptions
from wrtest_cli.parallel import using_threads


class Model(FittedModel):
    """What `fit`, `calibrate` and `load` return. It never changes."""

    @classmethod
    def of(cls, fitted: FittedModel) -> Self:
        return cls(**{field.name: getattr(fitted, field.name) for field in fields(fitted)})

    def score(
        self,
        rows: Tables,
        *,
        mode: Mode | None = None,
        batch_size: int | None = None,
        threshold: float | None = None,
        novel: Novel | None = None,
        group: str | None = None,
        time: str | None = None,
        missing: Names | None = None,
        bad_rows: BadRows = "error",
        delimiter: str | None = None,
        decimal: DecimalMark | None = None,
        header: bool | None = None,
        skip_rows: int = 0,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Floats:
        """The `score` that `detect` gives each row of a DataFrame, an array or a CSV file; NaN where it gives none."""
        return self.rule.row_scores(all_scores(self, rows, Arguments(locals())))


def all_scores(model: FittedModel, rows: Tables, arguments: Arguments) -> Scores:
    """In the order of the tables' rows."""
    watch = Watch(watching_model(model, arguments), WatchOptions())
    parts = [Scores.blank(0, len(model.hypotheses))]
    with using_threads(arguments.get("threads")):
        for update in updates_of(watch, rows, arguments):
            if update.rows and update.scores:
                scores = replace(update.scores, excess=None)  # it is many times as large as the rest
                parts.append(scores[update.rows.chunk.in_table_order(np.arange(len(update.rows)))])
    return Scores.joined(parts)
