import os
import subprocess
import sys
from pathlib import Path

import cvxpy
import pytest

from tests.support import BARE, PUMP, gaussians, start, write_samples

FILES = f"{PUMP}/normal.csv {PUMP}/bearing.csv"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        *((f"--radius {radius}", "--radius") for radius in ("0", "-1", "nan", "inf", "big", "1,2,3")),
        *((options, options.split()[0]) for options in ("--weights 1", "--weights 0,1", "--max-type1 1", "--tol nan")),
        *((options, options.split()[0]) for options in ("--folds 1", "--loss l2", "--lags 0", "--span 2000")),
        *((options, options.split()[0]) for options in ("--classes a,b", "--names a", "--delimiter ab", "--arl soon")),
        *((f"--{option} nope", "nope") for option in ("columns", "ignore", "encoding", "categorical", "group", "time")),
        ("--weights 1,1 --max-type1 0.1", "--max-type1"),
        ("--span 8 --lags 2", "--span"),
        ("--alpha 0.1 --arl 100", "--arl"),
        ("--encoding hex", "hex"),
        ("missing.csv", "missing.csv"),
        (".", "Cannot read ."),
    ],
)
def test_bad_usage_names_its_cause_and_writes_nothing(wrtest, options, named):
    assert named in wrtest(f"fit {FILES} {options} -o m.npz", code=2).err.partition("Error")[2]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("kind", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_written_and_reproducible(wrtest, pump_model, kind, magic):
    fresh = f"{PUMP}/quiet_day.csv {PUMP}/bearing_later.csv"
    replay = f"evaluate {pump_model} {PUMP}/history.csv --label condition --replay"
    commands = {
        "png": [f"show {pump_model}", f"detect {pump_model} {fresh} --batch-size 70", replay],
        "svg": [f"calibrate radius {FILES}", f"detect {pump_model} {fresh} --mode cusum --threshold 3"],
        "pdf": [f"evaluate {pump_model} {fresh}", f"evaluate {pump_model} {fresh} --sequences 20"],
    }
    for command in commands[kind]:
        for name in "ab":
            wrtest(f"{command} --plot {name}.{kind} --json")
        assert Path(f"a.{kind}").read_bytes().startswith(magic)
        assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "rich"}),
        ("fit {1}/normal.csv -o /dev/null -q", {"numba", "scipy", "cvxpy"}),
        ("detect {} {}/stream.csv -q", {"numba", "scipy", "cvxpy", "matplotlib", "rich"}),
    ],
)
def test_quick_commands_import_nothing_heavy(pump_model, line, unwanted):
    arguments = line.format(pump_model, PUMP).split()
    script = f"import sys; from wrtest_cli.cli.main import main; assert main({arguments}) == 0; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_a_plot_ignores_a_notebooks_backend(pump_model, tmp_path):
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    assert start(f"show {pump_model} --plot {tmp_path}/p.png -q", env=environment).communicate() == ("", "")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_solver_that_fails_or_is_missing_is_never_replaced(wrtest, monkeypatch):
    fit = f"fit {write_samples(*gaussians(0, (10, 10)))} {BARE} --solver scs -o m.npz"

    def fail(*_, **__):
        raise cvxpy.SolverError("no luck")

    monkeypatch.setattr(cvxpy.Problem, "get_problem_data", fail)
    assert "--solver native" in wrtest(fit, code=4).err
    monkeypatch.setitem(sys.modules, "cvxpy", None)
    monkeypatch.delitem(sys.modules, "wrtest_cli.lfd.programme")
    assert "cvxpy" in wrtest(fit, code=2).err
    assert not Path("m.npz").exists()
