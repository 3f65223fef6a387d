"""Promise 4: a stuck sensor is an alarm."""

import numpy as np
import pytest

import wrtest_cli
from tests.monitoring.promises.grid import ONSET, failures, settings
from tests.signals import HOT, Run, Setting, frame, monitor


@pytest.mark.parametrize("columns", [[1], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("dropouts", [False, True])
def test_a_stuck_sensor_is_an_alarm_and_a_warning(columns, dropouts):
    def holds(setting):
        log = setting.log(500)
        log[ONSET:400, columns] = log[ONSET, columns]
        log[ONSET + 3 : 400 : 7 if dropouts else 1000, 1] = np.nan
        run = Run(monitor(setting), log)
        is_told = any("'b'" in warning and "stuck" in warning for warning in run.warnings)
        return is_told and len(run.alarms(ONSET, 400)) in (1, 2) and run.in_alarm(ONSET + 55, 400).all()

    assert len(failed := failures(holds)) <= 1, failed


@pytest.mark.parametrize("taught", [False, True])
def test_a_stuck_sensor_alarms_row_by_row_in_a_log(taught):
    setting = Setting("independent", 500, 0, taught, 0)
    samples = [frame(setting.normal), frame(setting.draw(100, 1) + HOT)][: 1 + taught]
    log = frame(setting.log(200)).assign(b=0.123)
    times = np.datetime64("2026-03-01") + np.arange(200).astype("m8[m]")
    model = wrtest_cli.fit(samples)
    assert wrtest_cli.detect(model, log.assign(time=times), time="time").alarm[30:].all()
    assert wrtest_cli.detect(model, log).alarm.mean() < 0.2  # a table may just be sorted


def test_a_taught_fault_that_saturates_its_sensor_stays_in_alarm():
    for setting in (own for own in settings() if own.taught):
        log = setting.log(1500)
        log[:, 0] = np.minimum(log[:, 0] + np.maximum(np.arange(1500) - ONSET, 0) / 50, 9.25)
        run = Run(monitor(setting), log)
        assert run.in_alarm(600).all()
        assert not run.clearings(run.alarms(ONSET)[0].row)
