"""Windows, and the list of steps."""

from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.step import Described, Step
from wrtest_cli.features.window import Window
from wrtest_cli.schema.columns import Column
from wrtest_cli.stats.segments import Segments


@dataclass(frozen=True)
class Change(Step):
    """A step that the pipeline has never heard of."""

    memory = 1

    def catalogue(self, before):
        return before

    def apply(self, before, window):
        return Described(np.diff(before.features, axis=0, prepend=0), before.scorable)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.data())
def test_steps_stack_and_any_rows_of_any_recordings_see_their_own_past_alone(sizes, data):
    features = Features(Encoding((Column("x"),)), (Change(), Lags(3)))
    values = np.arange(sum(sizes), dtype=float)[:, None] ** 2
    rows = np.array(sorted(data.draw(st.sets(st.integers(0, len(values) - 1), min_size=1))))
    found, scorable = features.describe_rows(Window.of(values, Segments(np.array(sizes))), rows)
    ages = np.concatenate([np.arange(size) for size in sizes])
    assert scorable.tolist() == (ages[rows] >= 3).tolist()
    assert found[scorable].tolist() == [[2 * row - 1, 2 * row - 3, 2 * row - 5] for row in rows[scorable]]
