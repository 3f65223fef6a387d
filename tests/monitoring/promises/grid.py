"""What docs/monitoring.md promises of a monitor, over sources, sizes, targets and seeds.

Most promises can fail by chance, as when a false alarm comes first. So each may fail in one or two of its 42
settings.
"""

from itertools import product

import numpy as np

import wrtest_cli
from tests.signals import NAMES, SOURCES, Setting, monitor

SIZES_AND_TARGETS = [(500, 1e4), (2000, 1e5), (1000, 1e8)]
ONSET = 100


def settings(sources=SOURCES):
    """Models with a taught fault take longer to fit, so there are fewer of them."""
    grid = list(product(sources, SIZES_AND_TARGETS))
    alone = [Setting(source, *sizes, False, seed) for source, sizes in grid for seed in range(2)]
    return alone + [Setting(source, 1000, 1e5, True, 0) for source in sources]


def failures(holds, sources=SOURCES):
    return [str(setting) for setting in settings(sources) if not holds(setting)]


def far(setting, column):
    """Three normal ranges above the normal range."""
    normal = setting.normal[:, column]
    return normal.max() + 3 * np.ptp(normal)


def lasting(setting, column):
    return wrtest_cli.describe(monitor(setting))["sensitivity"][NAMES[column]]["lasting"]


def plain(setting, column):
    """A step that no one could miss, in that column's own terms."""
    return max(3 * lasting(setting, column) + 4, 12 * (setting.source == "wandering"))
