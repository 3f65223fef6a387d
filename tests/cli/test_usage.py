import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PUMP, ROOT

FILES = f"{PUMP}/normal.csv {PUMP}/bearing.csv"


@pytest.mark.parametrize(
    "options",
    [
        *(f"--radius {radius}" for radius in ("0", "-1", "nan", "inf", "big", "1,2,3")),
        *("--weights 1", "--weights 0,1", "--weights 1,1 --max-type1 0.1", "--max-type1 1", "--tol nan", "--folds 1"),
        *("--loss l2", "--lags 0", "--columns nope", "--ignore nope", "--classes a,b", "--names a", "--names a,a"),
        *("--delimiter ab", "--encoding nope", "--encoding hex", "missing.csv", "."),
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(wrtest, options):
    assert "Error" in wrtest(f"fit {FILES} {options} -o m.npz", code=2).err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("kind", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_written_and_reproducible(wrtest, pump_model, kind, magic):
    fresh = f"{PUMP}/quiet_day.csv {PUMP}/bearing_later.csv"
    commands = {
        "png": [f"show {pump_model}", f"detect {pump_model} {fresh} --batch-size 70"],
        "svg": [f"calibrate radius {FILES}", f"detect {pump_model} {fresh} --mode cusum --threshold 3"],
        "pdf": [f"evaluate {pump_model} {fresh}", f"evaluate {pump_model} {fresh} --sequences 20"],
    }
    for command in commands[kind]:
        for name in "ab":
            assert wrtest(f"{command} --plot {name}.{kind} --json").err == ""
        assert Path(f"a.{kind}").read_bytes().startswith(magic)
        assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", {"numpy", "rich"}), ("detect {} {}/stream.csv -q", {"numba", "scipy", "cvxpy", "matplotlib", "rich"})],
)
def test_quick_commands_import_nothing_heavy(pump_model, line, unwanted):
    arguments = line.format(pump_model, PUMP).split()
    script = f"import sys; from wrtest_cli.cli.main import main; assert main({arguments}) == 0; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_kernels_are_cached_when_neither_the_install_nor_the_home_is_writable(tmp_path):
    """Files stand where the cache folders would go, since permissions do not stop root."""
    shutil.copytree(ROOT / "wrtest_cli", tmp_path / "wrtest_cli", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    script = "import numpy as n, wrtest_cli.lfd.newton_kernels as k; k.fill_opposite(0, n.ones(1), n.ones(1))"
    environment = {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert list(tmp_path.glob("wrtest-kernels-*/**/*.nbc"))
