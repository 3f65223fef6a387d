"""Promise 2: a second fault is a second alarm."""

import pytest

import wrtest_cli
from tests.monitoring.promises.grid import ONSET, failures, plain, settings
from tests.signals import HOT, Run, Setting, frame, monitor


def test_a_second_fault_is_a_new_alarm_that_names_its_own_column():
    def holds(setting):
        log = setting.log(900)
        log[ONSET:, 1] += plain(setting, 1)
        log[500:, 3] += plain(setting, 3)
        first, *later = Run(monitor(setting), log).alarms(ONSET)
        return "b" in first.columns and [(500 <= row < 530, "d" in own, "b" in own) for row, _, own in later] == [
            (True, True, False)
        ]

    assert len(failed := failures(holds)) <= 1, failed


@pytest.mark.parametrize("taught_first", [False, True])
def test_a_taught_fault_and_an_unknown_one_each_get_their_own_alarm(taught_first):
    def holds(setting):
        log = setting.log(1100)
        log[ONSET if taught_first else 600 :, 0] += HOT
        log[600 if taught_first else ONSET :, 1] += plain(setting, 1)
        run = Run(monitor(setting), log)
        names = [[alarm.name for alarm in run.alarms(*rows)] for rows in ((ONSET, 600), (600, 1100))]
        return names == [["hot"], ["unknown"]][:: 1 if taught_first else -1]

    assert sum(not holds(setting) for setting in settings() if setting.taught and setting.source != "wandering") <= 1


def test_one_fault_in_many_columns_is_one_alarm():
    def holds(setting):
        log = setting.log(2000)
        log[ONSET:, 1:] += [plain(setting, 1), -2, 0.7, 0.4]
        return len(Run(monitor(setting), log).alarms(ONSET)) == 1

    assert len(failed := failures(holds)) <= 2, failed


def test_a_taught_fault_keeps_its_name_with_a_baseline_from_its_own_recording():
    for seed in range(3):
        setting = Setting("independent", 1000, 1e5, True, seed)
        fault, log = setting.draw(250, 1), setting.log(600)
        fault[50:, 0] += HOT + 1
        log[200:, 1] += 30
        log[400:, 0] += HOT + 1
        model = wrtest_cli.fit({"normal": frame(setting.normal), "hot": frame(fault)}, arl=setting.arl, baseline=50)
        assert [alarm.name for alarm in Run(model, log).alarms(ONSET)] == ["unknown", "hot"]
