"""Promise 6: rounding is no fault."""

import numpy as np
import pytest

import wrtest_cli
from tests.monitoring.promises.grid import failures, plain
from tests.signals import SOURCES, Run, Setting, frame, monitor


@pytest.mark.parametrize("columns", [[1], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("since", [0, 500])
def test_rounded_readings_are_no_fault_and_hide_none(columns, since):
    def holds(setting):
        log = setting.log(1500)
        log[1400:, 3] += plain(setting, 3)
        exact = Run(monitor(setting), log)
        log[since:, columns] = log[since:, columns].round()
        run = Run(monitor(setting), log)
        return len(run.alarms(0, 1400)) <= len(exact.alarms(0, 1400)) and run.alarms(1400, 1430) and not run.warnings

    assert len(failed := failures(holds)) <= 1, failed


def test_rounding_spoils_no_tie_among_single_rows_nor_a_constant():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        normal, log = (frame(rng.permutation(SOURCES["tied"](rng, count))).assign(f=2.9712) for count in (1000, 2000))
        model = wrtest_cli.fit(normal)
        assert wrtest_cli.detect(model, log.round({"b": 0, "f": 2})).alarm.mean() < 0.03
        assert wrtest_cli.detect(model, log.assign(f=2.9)).alarm.all()


def test_rounded_readings_are_no_fault_under_a_span():
    alarms = 0
    for seed in range(3):
        setting = Setting("correlated", 1500, 1e5, False, seed)
        log = setting.log(2000)
        log[:, 1] = log[:, 1].round()
        alarms += len(Run(wrtest_cli.fit(frame(setting.normal), arl=setting.arl, span=16), log).alarms())
    assert alarms <= 1
