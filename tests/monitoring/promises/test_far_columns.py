"""Promise 1: a far column alarms."""

from itertools import product

import numpy as np
import pytest

import wrtest_cli
from tests.monitoring.promises.grid import ONSET, failures, far, plain
from tests.signals import SOURCES, Run, Setting, frame, monitor


@pytest.mark.parametrize("climb", [1, 3000])
def test_a_far_column_is_in_alarm_within_20_rows_however_slowly_it_got_there(climb):
    def holds(setting):
        log = setting.log(ONSET + climb + 200)
        way = np.clip((np.arange(len(log)) - ONSET + 1) / climb, 0, 1)
        log[:, 1] = way * far(setting, 1) + (1 - 0.9 * way) * log[:, 1]
        run = Run(monitor(setting), log)
        is_named = any("b" in alarm.columns for alarm in run.alarms(ONSET, ONSET + climb + 20))
        return is_named and run.in_alarm(ONSET + climb + 20).all()

    assert not failures(holds)


@pytest.mark.parametrize("first", [1, 2])
def test_a_far_column_alarms_whatever_else_is_in_alarm(first):
    """Even where that is the column itself, unless it has lately been nearly as far."""

    def holds(setting):
        log = setting.log(700)
        log[ONSET:, first] += min(plain(setting, first), far(setting, first) / 2)
        log[500:, 1] = far(setting, 1) + 0.1 * log[500:, 1]
        was_near = log[:500, 1].max() > far(setting, 1) / 1.7
        return was_near or any("b" in alarm.columns for alarm in Run(monitor(setting), log).alarms(500, 520))

    assert not failures(holds)


@pytest.mark.parametrize("options", [{}, {"alpha": 0.05}, {"alpha": 0.05, "batch_size": 10}])
def test_a_far_column_alarms_under_any_rule(options):
    for source, seed in product(SOURCES, range(2)):
        setting = Setting(source, 1000, 0, False, seed)
        log = setting.log(300)
        log[ONSET:, 1] = far(setting, 1) + 0.1 * log[ONSET:, 1]
        assert Run(wrtest_cli.fit(frame(setting.normal), **options), log).alarms(ONSET, ONSET + 20)


def test_a_longer_target_asks_for_a_larger_step():
    for source in SOURCES:
        normal = frame(Setting(source, 2000, 0, False, 0).normal)
        steps = [wrtest_cli.describe(wrtest_cli.fit(normal, arl=arl))["sensitivity"]["a"] for arl in (1e4, 1e7)]
        assert steps[0]["lasting"] < steps[1]["lasting"] < 4 * np.ptp(normal.a)


def test_a_constant_is_watched_in_few_normal_rows():
    normal = frame(Setting("independent", 12, 0, False, 0).normal).assign(b=5.0)
    assert wrtest_cli.detect(wrtest_cli.fit(normal), normal.assign(b=1e6)).alarm.all()
