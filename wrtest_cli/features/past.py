"""What a stream that comes in pieces must remember, so that its features do not depend on where it was cut."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats


@dataclass(frozen=True)
class Past:
    """Both arrays hold rows of values."""

    latest_rows: Floats
    first_rows: Floats  # the baseline, or as much of it as has come
    group: str = ""  # the recording that they belong to, where a column names it

    @staticmethod
    def empty(columns: int, group: str = "") -> Past:
        return Past(np.zeros((0, columns)), np.zeros((0, columns)), group)

    def after(self, values: Floats, memory: int, baseline_rows: int) -> Past:
        latest = np.vstack([self.latest_rows, values[max(len(values) - memory, 0) :]])
        wanted = max(baseline_rows - len(self.first_rows), 0)
        first = np.vstack([self.first_rows, values[:wanted]]) if wanted else self.first_rows
        return Past(latest[max(len(latest) - memory, 0) :], first, self.group)
