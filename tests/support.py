"""Helpers that tests share."""

import io
import json
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from wrtest_cli.cli.main import main
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.problem import Problem, merge_repeats

ROOT = Path(__file__).parents[1]
PUMP = ROOT / "sample_data" / "synthetic_pump"
PARTS = ROOT / "sample_data" / "synthetic_parts"
VIBRATION = ROOT / "sample_data" / "synthetic_vibration"
BARE = "--radius 0.05 --folds 0 --guide midpoint"
COMMAND = [sys.executable, "-m", "wrtest_cli"]
METRICS = {"l1": "cityblock", "l2": "euclidean", "linf": "chebyshev"}


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


class Wrtest:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, code=0):
        """`code=None` accepts any exit code."""
        result = Result(main(shlex.split(line)), *self._capsys.readouterr())
        assert code in (None, result.code), result.err
        return result


def start(line, **options):
    """The command in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(COMMAND + shlex.split(line), **pipes | options)


def write_rows(path, rows, prefix="x", first=0):
    pd.DataFrame(np.asarray(rows)).rename(columns=lambda number: f"{prefix}{number + first}").to_csv(path, index=False)


def write_samples(*samples):
    """Writes h1.csv, h2.csv, ... and returns their names for a command line."""
    for number, rows in enumerate(samples, 1):
        write_rows(f"h{number}.csv", rows)
    return " ".join(f"h{number + 1}.csv" for number in range(len(samples)))


def gaussians(seed, sizes=(40, 30), columns=3, shift=1.2):
    rng = np.random.default_rng(seed)
    return [rng.normal(k * shift, size=(size, columns)) for k, size in enumerate(sizes)]


def autoregressive(rng, rows, correlation):
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(size=(rows, 2)), axis=0)


def problem_of(first, second, radii, loss="hinge", norm="l2", weights=(1.0, 1.0)):
    return Problem((merge_repeats(first)[0], merge_repeats(second)[0]), radii, LOSSES[loss], norm, weights)
