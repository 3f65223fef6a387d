"""The least favourable distributions as CSV, on the sample points in the user's units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wrtest_cli.io.write.csv_columns import header_line, text_cell
from wrtest_cli.model.detector import pairs_of
from wrtest_cli.model.model import Model


def lfd_csv(model: Model) -> Iterator[bytes]:
    """With several hypotheses the pairs follow each other, and columns h1 and h2 name whose p1 and p2 they are."""
    schema, several = model.schema, len(model.hypotheses) > 2
    own = ["p1", "p2", "h1", "h2"] if several else ["p1", "p2"]
    names = [f"{name}_lag{age}" if age else name for age in range(schema.lags) for name in schema.columns]
    yield header_line([*(f"column_{name}" if name in own else name for name in names), *own])
    for pair, test in zip(pairs_of(len(model.hypotheses)), model.detector.tests, strict=True):
        points = np.vstack([model.hypotheses[k].rows[model.point_rows[k]] for k in pair])
        # A point that both samples share is one point, whose masses add up.
        distinct, which = np.unique(points, axis=0, return_inverse=True)
        masses = [np.bincount(which.ravel(), lfd) for lfd in test.solution.lfds.masses]
        ending = "".join(f",{text_cell(model.names[k])}" for k in pair if several) + "\n"
        text = pd.DataFrame(np.column_stack([distinct, *masses])).to_csv(header=False, index=False, lineterminator="\n")
        yield text.replace("\n", ending).encode()
