import numpy as np
import pytest

from tests.support import PUMP, autoregressive, gaussians, write_rows, write_samples
from wrtest_cli.calibration.run_length import log_run_lengths
from wrtest_cli.stats.dependence import correlation_time


def test_run_lengths_match_siegmunds_formula_also_beyond_the_stream():
    thresholds = np.linspace(0.05, 14, 280)
    found = log_run_lengths(np.random.default_rng(0).normal(0.5, 1, 1_000_000), thresholds)
    expected = np.log(2 * (np.exp(thresholds + 1.166) - thresholds - 2.166))
    assert found[40:] == pytest.approx(expected[40:], rel=0.06)


def test_correlation_time_matches_its_closed_form():
    rng = np.random.default_rng(0)
    assert correlation_time(rng.normal(size=5000)) == 1
    assert correlation_time(autoregressive(rng, 100_000, 0.9)[:, 0]) == pytest.approx(19, rel=0.15)


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_calibrated_rules_keep_their_targets_on_fresh_rows(wrtest, correlation):
    rng = np.random.default_rng(1)
    null, fault, quiet, fresh = (autoregressive(rng, rows, correlation) for rows in (300, 300, 5000, 150_000))
    write_samples(null, fault + 1.5, quiet, fresh)
    wrtest("fit h1.csv h2.csv -o m.npz -q")

    def alarms(target):
        found = wrtest(f"calibrate threshold m.npz h3.csv {target} -o t.npz --json").json
        assert (found["block_length"] > 1) == (correlation > 0)
        return wrtest("detect t.npz h4.csv --json").json["alarms"]

    assert 0.7 < len(fresh) / alarms("--arl 500") / 500 < 6
    assert 0.025 < alarms("--alpha 0.05") / len(fresh) < 0.07
    assert 0.015 < alarms("--alpha 0.05 --batch-size 20") / (len(fresh) / 20) < 0.07


def test_tied_scores_do_not_break_alpha(wrtest):
    null, fault = (rows.round() for rows in gaussians(0, (300, 300), 1, 2))
    write_samples(null, fault, *(gaussians(seed, (5000,), 1)[0].round() for seed in (1, 2)))
    wrtest("fit h1.csv h2.csv -o m.npz -q")
    assert "never alarms" in wrtest("calibrate threshold m.npz h3.csv --alpha 0.05 -o m.npz", code=4).err
    wrtest("fit h1.csv h2.csv --loss exp -o m.npz -q")
    wrtest("calibrate threshold m.npz h3.csv --alpha 0.05 -o m.npz -q")
    assert 0 < wrtest("detect m.npz h4.csv --json").json["alarms"] <= 0.05 * 5000


def test_training_rows_count_only_by_their_out_of_fold_scores(wrtest, pump_model):
    stored, given = (
        wrtest(f"calibrate threshold {pump_model} {file} --alpha 0.05 -o t.npz --json").json
        for file in ("", PUMP / "normal.csv")
    )
    assert (given["threshold"], given["out_of_fold_rows"]) == (stored["threshold"], 300)


def test_targets_beyond_the_data_are_refused_or_marked(wrtest, pump_model):
    calibrate = f"calibrate threshold {pump_model} -o t.npz"
    assert "at least 999" in wrtest(f"{calibrate} --alpha 0.001", code=4).err
    assert "climb" in wrtest(f"{calibrate} {PUMP}/bearing_later.csv --arl 500", code=4).err
    week = wrtest(f"{calibrate} --arl 604800").out
    assert "extrapolated" in week
    assert "Guarantee" in week


def test_novel_null_rows_count_against_alpha(wrtest):
    wrtest(f"fit {write_samples(*gaussians(0))} -o m.npz -q")
    write_rows("null.csv", gaussians(1, (500,))[0] + 100 * (np.arange(500) % 10 == 0)[:, None])
    assert "--novel ignore" in wrtest("calibrate threshold m.npz null.csv --alpha 0.05 -o t.npz", code=4).err
    wrtest("calibrate threshold m.npz null.csv --alpha 0.05 --novel ignore -o t.npz")
    assert wrtest("detect t.npz null.csv --json").json["alarms"] <= 25


def test_a_calibrated_rule_cannot_be_changed_by_accident(wrtest, pump_model):
    wrtest(f"calibrate threshold {pump_model} --alpha 0.05 --batch-size 7 -o t.npz")
    detect = f"detect t.npz {PUMP}/stream.csv"
    for option in ("--mode rows", "--batch-size 5"):
        assert "--threshold" in wrtest(f"{detect} {option}", code=2).err
        wrtest(f"{detect} {option} --threshold 0")
    last = wrtest(f"{detect} --mode batch -o -").table.tail(2)
    assert (last.last_row.tolist(), last.alarm.tolist()) == ([497, 500], [1, 0])
    assert "threshold" in wrtest(f"detect {pump_model} {PUMP}/stream.csv --mode cusum", code=2).err


def test_a_cusum_alarm_names_the_fault_among_several(wrtest):
    wrtest(f"fit {PUMP}/normal.csv {PUMP}/bearing.csv {PUMP}/leak.csv -o m.npz -q")
    wrtest(f"calibrate threshold m.npz {PUMP}/quiet_day.csv --arl 10000 -o m.npz -q")
    for fault in ("bearing", "leak"):
        assert wrtest(f"detect m.npz {PUMP}/{fault}_later.csv -o -").table.query("alarm == 1").decision.iloc[0] == fault


def test_faults_among_the_null_rows_are_pointed_out_and_a_file_counts_once(wrtest, pump_model):
    calibrate = f"calibrate threshold {pump_model} --alpha 0.05 -o c.npz"
    assert "look faulty" in wrtest(f"{calibrate} {PUMP}/stream.csv {PUMP}/bearing_later.csv").err
    twice = wrtest(f"{calibrate} {PUMP}/quiet_day.csv {PUMP}/quiet_day.csv")
    assert "1,440 null rows" in twice.out
    assert twice.err == ""
