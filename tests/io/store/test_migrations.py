"""Files that earlier releases wrote. They are never made again: users have ones like them."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import PUMP, ROOT

RELEASED = ROOT / "tests" / "released"


@pytest.mark.parametrize("folder", sorted(RELEASED.glob("format*")), ids=lambda folder: folder.name)
def test_released_models_and_states_still_open(wrtest, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    expected = pd.read_csv("expected.csv")
    whole = wrtest("detect model.npz log.csv -o - --explain").table
    resumed = wrtest("detect model.npz log.csv -o - --explain --state state.json").table
    assert resumed.alarm.sum() == 1
    assert len(resumed) < len(expected)
    if folder.name == "format2_guard":
        # Its guard of signals has become a scan. That hears the same change, and no later.
        assert whole.change_row.dropna().unique() == expected.change_row.dropna().unique()
        assert (whole.decision[expected.decision == "unknown"] == "unknown").all()
        assert resumed.row[resumed.alarm == 1].item() <= expected.row[expected.alarm == 1].item()
        np.testing.assert_allclose(resumed.score, whole.score.tail(len(resumed)), atol=1e-5)
    else:
        same = [name for name in expected if name != "statistic"]
        for found in (whole, resumed):
            rows = expected.tail(len(found)).reset_index(drop=True)
            pd.testing.assert_frame_equal(found[same], rows[same], atol=1e-5)
            assert (found.statistic > rows.statistic - 1e-5)[rows.statistic > 1].all()  # the scan's may be higher
    assert wrtest("show model.npz --json").json["hypotheses"] in (["normal", "bearing", "leak"], ["normal"], ["0", "1"])
    assert wrtest("calibrate threshold model.npz --alpha 0.1 -o again.npz --json").json["null_rows"] > 50


@pytest.mark.parametrize(
    ("folder", "read", "name"), [("format1", 30, "bearing"), ("format2", 40, "bearing"), ("format2_groups", 90, 1)]
)
def test_a_state_goes_on_in_the_middle_of_an_alarm(wrtest, folder, read, name):
    shutil.copytree(RELEASED / folder, ".", dirs_exist_ok=True)
    expected = pd.read_csv("expected.csv")
    resumed = wrtest("detect model.npz log.csv -o - --explain --state state_in_alarm.json --stale off").table
    assert (resumed.alarm.sum(), resumed.decision[0]) == (0, name)
    columns = ["row", "score", "statistic", "change_row"]
    np.testing.assert_allclose(resumed[columns], expected[columns][read:], atol=1e-5)


def test_an_events_file_without_groups_keeps_its_columns_until_a_machine_is_named(wrtest, pump_model):
    shutil.copytree(RELEASED / "format2_groups", ".", dirs_exist_ok=True)
    begun = Path("events.csv").read_text()
    before = pd.read_csv("events.csv")

    def widths():
        return [len(row) for row in csv.reader(io.StringIO(Path("events.csv").read_text()))]

    wrtest(f"detect {pump_model} {PUMP}/stream.csv --mode cusum --threshold 5 --events events.csv -q")
    assert Path("events.csv").read_text().startswith(begun)
    assert widths() == [9] * 4
    wrtest("detect model.npz log.csv --state new.json --stale off --events events.csv -q")
    assert widths() == [10] * 6
    after = pd.read_csv("events.csv")
    assert after.group.fillna("").tolist() == ["", "", "", "M8", "M8"]
    assert after.reasons[:2].tolist() == before.reasons.tolist()


def test_an_unknown_alarm_of_an_earlier_state_stands_on_and_then_clears(wrtest):
    shutil.copytree(RELEASED / "format2_guard", ".", dirs_exist_ok=True)
    state = json.loads(Path("state.json").read_text())
    state["guard"]["latches"] = [{"statistic": 0, "raised": state["position"] - 1, "began": [30, "log.csv", 31, ""]}]
    Path("state.json").write_text(json.dumps(state))
    resumed = wrtest("detect model.npz log.csv -o - --state state.json --stale off").table
    assert (resumed.alarm.sum(), set(resumed.decision)) == (0, {"unknown"})
    normal = pd.read_csv("log.csv")[:30]
    pd.concat([normal, normal[::-1]] * 5).to_csv("log.csv", mode="a", header=False, index=False)
    assert wrtest("detect model.npz log.csv -o - --state state.json --stale off").table.decision.iloc[-1] == "normal"
