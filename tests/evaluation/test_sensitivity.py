"""The steps that a model says it can hear, against steps that are put into fresh rows."""

import numpy as np
import pytest

import wrtest_cli
from tests.signals import NAMES, Setting, frame
from tests.support import PUMP

TRIALS, BEFORE, AFTER = 40, 80, 100
UNITS = np.array([1, 0.01, 250, 1, 1])


def share_heard(model, setting, column, step, rows):
    """Of trials, each a machine of its own, with an alarm within so many rows of a step up or down."""
    log = setting.log(TRIALS * (BEFORE + AFTER)).reshape(TRIALS, BEFORE + AFTER, -1) * UNITS
    log[:, BEFORE:, column] += step * (-1) ** np.arange(TRIALS)[:, None]
    machines = np.repeat(np.arange(TRIALS), BEFORE + AFTER)
    found = wrtest_cli.detect(model, frame(np.vstack(log)).assign(machine=machines), group="machine", stale="off")
    return found.alarm.to_numpy().reshape(TRIALS, -1)[:, BEFORE : BEFORE + rows].any(axis=1).mean()


@pytest.mark.parametrize("source", ["independent", "correlated", "wandering", "heavy", "tied"])
@pytest.mark.parametrize("target", [{"arl": 1e5}, {}, {"arl": 1e4, "span": 8}])
def test_the_stated_steps_alarm_and_much_smaller_ones_do_not(source, target):
    setting = Setting(source, 2000, 0, False, 0)
    model = wrtest_cli.fit(frame(setting.normal * UNITS), **target)
    for column in (1, 2):
        steps = wrtest_cli.describe(model)["sensitivity"][NAMES[column]]
        assert steps["lasting"] <= steps["at_once"]
        assert share_heard(model, setting, column, steps["at_once"], rows=1) >= 0.7
        assert share_heard(model, setting, column, steps["lasting"], rows=AFTER) >= 0.7
        if "span" not in target:  # a span's own features can hear more than the columns do
            assert share_heard(model, setting, column, steps["at_once"] / 3, rows=1) <= 0.3
            assert share_heard(model, setting, column, steps["lasting"] / 5, rows=AFTER if model.scan else 1) <= 0.4


def test_fit_calibrate_and_show_all_tell_it(wrtest):
    fitted = wrtest(f"fit {PUMP}/normal.csv {PUMP}/leak.csv -o m.npz --json").json["sensitivity"]
    calibrate = f"calibrate threshold m.npz {PUMP}/quiet_day.csv --arl 7d -o tuned.npz"
    calibrated = wrtest(f"{calibrate} --json").json["sensitivity"]
    assert calibrated == wrtest("show tuned.npz --json").json["sensitivity"]
    assert list(fitted) == list(calibrated) == ["vibration", "temperature", "pressure", "current", "flow"]
    assert calibrated["flow"]["lasting"] < fitted["flow"]["lasting"] == fitted["flow"]["at_once"]
    assert all("if it lasts" in wrtest(line).out for line in (calibrate, "show m.npz"))
    assert wrtest(f"{calibrate} --novel ignore --json").json["sensitivity"] == {}
