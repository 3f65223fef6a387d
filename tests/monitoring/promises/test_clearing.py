"""Promise 3: an alarm lasts as long as its cause."""

import numpy as np
import pytest

from tests.monitoring.promises.grid import ONSET, failures, far, lasting, plain
from tests.signals import Run, monitor


@pytest.mark.parametrize("column", [0, 1])
def test_a_plain_fault_stands_while_it_lasts_and_clears_within_30_rows(column):
    def holds(setting):
        log = setting.log(900)
        starts = [ONSET, 350, 600]
        for start in starts:
            log[start : start + 150, column] += plain(setting, column)
        run = Run(monitor(setting), log)
        return all(
            len(run.alarms(start, start + 30)) == 1
            and run.in_alarm(start + 30, start + 150).all()
            and not run.in_alarm(start + 180, start + 250).any()
            for start in starts
        )

    assert len(failed := failures(holds)) <= 2, failed


def test_a_fault_that_grew_plain_clears_as_quickly():
    def holds(setting):
        log = setting.log(1400)
        log[ONSET:1200, 1] += np.minimum(np.arange(1100) / 900, 1) * far(setting, 1)
        run = Run(monitor(setting), log)
        return run.in_alarm(1100, 1200).all() and not run.in_alarm(1230).any()

    assert len(failed := failures(holds)) <= 2, failed


@pytest.mark.parametrize("share", [0.4, 0.7, 1.0, 1.6])
@pytest.mark.parametrize("column", [0, 1])
def test_one_steady_fault_gives_at_most_three_alarms(share, column):
    def holds(setting):
        log = setting.log(6000)
        log[ONSET:, column] += share * lasting(setting, column)
        run = Run(monitor(setting), log)
        stays = share < 1.5 or setting.source == "wandering" or run.in_alarm(ONSET + 200).all()
        return stays and len(run.alarms(ONSET)) <= 3  # a jump within a column's own range is over once it is made

    assert len(failed := failures(holds)) <= 2, failed


def test_gaps_in_a_faulty_column_do_not_clear_its_alarm():
    def holds(setting):
        log = setting.log(900)
        log[ONSET:, 1] += plain(setting, 1)
        log[(np.arange(900) % 50 > 25) & (np.arange(900) > 200), 1] = np.nan
        run = Run(monitor(setting), log)
        return len(run.alarms(ONSET)) == 1 and not run.clearings(ONSET)

    assert len(failed := failures(holds)) <= 1, failed
