"""Promise 5: rare normal rows dull nothing else."""

from itertools import product

import numpy as np
import pytest

import wrtest_cli
from tests.monitoring.promises.grid import ONSET, settings
from tests.signals import Run, Setting, frame


def spoiled(normal, how):
    rows = normal.copy()
    if how == "a glitch":
        rows[200, 1] = 1e6
    elif how == "glitches":
        rows[[200, 700, 1500], 1] = [300, -500, 1e4]
    else:
        rows[np.r_[200:230, 1500:1530], :3] += [9, -9, 9]
    return rows


@pytest.mark.parametrize("how", ["a glitch", "glitches", "a rare mode"])
@pytest.mark.parametrize("column", [1, 3])
def test_rare_normal_rows_do_not_dull_the_monitor(how, column):
    for source, seed in product(["independent", "correlated", "tied"], range(3)):
        setting = Setting(source, 2000, 1e5, False, seed)
        log = setting.log(300)
        log[ONSET:, column] += 4 if source == "independent" else 8
        model = wrtest_cli.fit(frame(spoiled(setting.normal, how)), arl=setting.arl)
        assert Run(model, log).alarms(ONSET, ONSET + 30)


@pytest.mark.parametrize("corner", [False, True])
def test_modes_are_normal_and_what_lies_between_them_is_not(corner):
    """A corner has each column in one of its modes, but in a pairing that never was."""

    def holds(setting):
        def with_modes(rows):
            rows[:, 1:3] += 40 * (np.arange(len(rows)) // 70 % 2)[:, None]
            return rows

        model = wrtest_cli.fit(frame(with_modes(setting.normal)), arl=setting.arl)
        log = setting.log(600)
        with_modes(log[:500])
        log[500:, 1:3] += [40, 0] if corner else 20
        run = Run(model, log)
        return not run.alarms(0, 500) and run.alarms(500, 520)

    sources = ["independent", "correlated", "heavy", "tied"]
    assert sum(not holds(setting) for setting in settings(sources) if not setting.taught) <= 1
