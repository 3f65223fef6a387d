"""The least favourable distributions as CSV, on the sample points in the user's own columns, units and levels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wrtest_cli.arrays import distinct_rows
from wrtest_cli.errors import InputError
from wrtest_cli.io.write.csv_columns import header_line, text_cell
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.schema.columns import NUMBER


def lfd_csv(model: FittedModel) -> Iterator[bytes]:
    """With several hypotheses the pairs follow each other, and columns h1 and h2 name whose p1 and p2 they are."""
    if not model.faults:
        raise InputError("A model of normal rows alone has no least favourable distributions. Fit it with a fault too.")
    own = ["p1", "p2", "h1", "h2"] if model.faults > 1 else ["p1", "p2"]
    lagged = _lagged_numbers(model)
    yield header_line([*(f"column_{name}" if name in own else name for name in [*model.schema.names, *lagged]), *own])
    for pair, test in zip(pairs_of(len(model.hypotheses)), model.detector.tests, strict=True):
        hypotheses = [model.hypotheses[number] for number in pair]
        values = np.vstack([hypothesis.values[hypothesis.ball.rows] for hypothesis in hypotheses])
        features = np.vstack([hypothesis.ball.features for hypothesis in hypotheses])
        # A point that both samples share is one point, whose masses add up.
        first, which = distinct_rows(features)
        table = pd.DataFrame(
            np.column_stack(
                [
                    values[first],
                    features[first][:, list(lagged.values())],
                    *(np.bincount(which, lfd) for lfd in test.solution.lfds.masses),
                ]
            )
        ).iloc[np.argsort(first)]
        cells = table.astype(str).mask(table.isna(), "")
        for number, column in enumerate(model.schema.columns):
            if column.kind != NUMBER:
                cells[number] = [text_cell(column.spelled(value)) for value in table[number]]
        ending = "".join(f",{text_cell(hypothesis.name)}" for hypothesis in hypotheses if model.faults > 1) + "\n"
        yield "".join(",".join(row) + ending for row in cells.to_numpy().tolist()).encode()


def _lagged_numbers(model: FittedModel) -> dict[str, int]:
    """Under lags, the name of each earlier row's number → its feature. A span's point is shown by its last row."""
    encoded = model.features.encoding.catalogue
    columns = [model.schema.columns[number] for number in encoded.columns]
    return {
        f"{column.name}_lag{age}": age * len(encoded) + feature
        for age in range(1, model.features.options.get("lags", 1))
        for feature, column in enumerate(columns)
        if column.kind == NUMBER
    }
