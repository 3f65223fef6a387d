"""The library gives what the commands give, and behaves as a guest in its caller's process."""

import inspect
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import PARTS, PUMP, gaussians


def pump(name):
    return pd.read_csv(PUMP / f"{name}.csv")


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"batch_size": 30}, "--batch-size 30"),
        ({"mode": "cusum", "threshold": 2}, "--mode cusum --threshold 2"),
    ],
)
def test_frames_give_the_commands_table(wrtest, pump_model, options, flags):
    model = wrtest_cli.fit({"normal": pump("normal"), "bearing": pump("bearing")})
    found = wrtest_cli.detect(model, pump("stream"), keep="time", **options)
    printed = wrtest(f"detect {pump_model} {PUMP}/stream.csv --keep time {flags} -o -").table
    assert list(found) == list(printed)
    for column in ("score", "decision", "alarm", "time"):
        assert found[column].tolist() == printed[column].tolist()
    assert (
        model.score(pump("stream")).tolist()
        == wrtest(f"detect {pump_model} {PUMP}/stream.csv -o -").table.score.tolist()
    )


def test_a_frame_with_levels_and_gaps_fits_as_its_file_does():
    options = {"label": "result", "classes": ["pass", "fail"], "categorical": "line"}
    from_file = wrtest_cli.fit(PARTS / "inspected.csv", **options)
    from_frame = wrtest_cli.fit(pd.read_csv(PARTS / "inspected.csv"), **options)
    later = PARTS / "later.csv"
    assert from_frame.score(pd.read_csv(later)).tolist() == from_file.score(later).tolist()


@pytest.mark.parametrize("options", [{}, {"span": 8}, {"lags": 2, "baseline": 20, "loss": "exp"}])
@pytest.mark.parametrize("hypotheses", [1, 3])
def test_a_model_survives_saving_and_pickling(tmp_path, options, hypotheses):
    *samples, new = gaussians(0, (120,) * (hypotheses + 1))
    model = wrtest_cli.fit(samples, **options)
    wrtest_cli.save(model, tmp_path / "m.npz")
    for copy in (wrtest_cli.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.score(new), model.score(new))
        assert wrtest_cli.describe(copy) == wrtest_cli.describe(model)


def test_errors_name_arguments_not_flags():
    with pytest.raises(wrtest_cli.InputError, match="`max_type1`"):
        wrtest_cli.fit(gaussians(0), max_type1=2)
    with pytest.raises(TypeError, match="'lose'"):
        wrtest_cli.fit(gaussians(0), lose="exp")


def test_the_library_is_quiet_and_leaves_its_process_alone():
    script = f"""
import csv, os, signal, sys
import wrtest_cli
assert "numpy" not in sys.modules
import numba, pandas, threadpoolctl
def settings():
    return dict(os.environ), signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), csv.field_size_limit()
before = settings()
model = wrtest_cli.fit([{str(PUMP / "normal.csv")!r}, {str(PUMP / "leak.csv")!r}], arl=10**7)
assert model.warnings and wrtest_cli.detect(model, {str(PUMP / "leak_later.csv")!r}).alarm.any()
assert before == settings()
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.timeout(120)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["forkserver", "fork"])
def test_a_worker_process_scores(start):
    first, second, new = gaussians(0, (200, 200, 50_000))
    model = wrtest_cli.fit([first, second])
    with multiprocessing.get_context(start).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(model.score, (new,)), model.score(new))


@pytest.mark.parametrize(
    ("command", "verb"),
    [
        ("fit", wrtest_cli.fit),
        ("detect", wrtest_cli.detect),
        ("detect", wrtest_cli.Monitor),
        ("calibrate threshold", wrtest_cli.calibrate),
        ("evaluate", wrtest_cli.evaluate),
    ],
)
def test_a_verb_declares_its_commands_options_with_their_types(wrtest, command, verb):
    help_text = wrtest(f"{command} --help").out
    assert "<" not in help_text
    options = {name.replace("-", "_") for name in re.findall(r"^  (?:-\w, )?--([\w-]+)", help_text, re.MULTILINE)}
    options -= {"output", "plot", "json", "quiet", "help", "events", "state", "fail_on_alarm"}
    parameters = inspect.signature(verb).parameters.values()
    assert {own.name for own in parameters if own.kind == own.KEYWORD_ONLY} | {"seed"} == options
    assert all(own.annotation is not own.empty and own.kind != own.VAR_KEYWORD for own in parameters)


def test_fit_has_the_defaults_of_its_command(wrtest, pump_model):
    wrtest_cli.save(wrtest_cli.fit([PUMP / "normal.csv", PUMP / "bearing.csv"]), "m.npz")
    assert Path("m.npz").read_bytes() == pump_model.read_bytes()


def test_dir_lists_the_verbs():
    assert {"fit", "calibrate", "detect", "evaluate", "describe", "load", "save", "Monitor"} < set(dir(wrtest_cli))
