"""Which features are to blame for an alarm of the scan."""

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Singles
from wrtest_cli.monitoring.track import Clue
from wrtest_cli.scan.excess import Layout

_CLUES = 3
_TIE_LEAD = 1.25  # among unrelated features, the two slots of one say the same


def clues_to(news: Flags, closed: Flags, excess: Singles, values: Floats) -> list[Clue]:
    """From the row at which the slots of `news` crossed, while other alarms had `closed` some.

    There are none if only the guard spoke.
    """
    if not news[:-1].any():
        return []
    layout = Layout.of(excess)
    by_slot = layout.by_pace(excess).max(axis=0).astype(float) * (news | ~closed)
    blame = layout.blame(by_slot)
    is_tie = by_slot[layout.features : -1] > _TIE_LEAD * by_slot[: layout.features]
    strongest = np.argsort(-blame, kind="stable")[:_CLUES].tolist()
    return [Clue(at, float(blame[at]), float(values[at]), bool(is_tie[at])) for at in strongest]
