"""Run whole commands and time them."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

WRTEST = str(Path(sys.executable).with_name("wrtest"))

# Peers get the threads that they would have by default, whatever this process set for itself.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
_PEAK_MEMORY = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run(*command, repeats=3, environment=None):
    """The best of a few runs; a slow command runs once. A small parent keeps our own memory out of the figure."""
    costs = []
    while len(costs) < repeats and sum(cost.seconds for cost in costs) < 8:
        done = subprocess.run(
            [sys.executable, "-c", _PEAK_MEMORY, *map(str, command)],
            env=_ENVIRONMENT | (environment or {}),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, kilobytes = map(float, done.stdout.split())
        costs.append(Cost(seconds, kilobytes / 1024))
    return min(costs, key=lambda cost: cost.seconds)


def best_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def gaussian_pair(rng, rows, columns, fault_rows=None):
    """Means 1.5 standard deviations apart."""
    return rng.normal(size=(rows, columns)), rng.normal(1.5 / np.sqrt(columns), size=(fault_rows or rows, columns))


def write(folder, name, *samples):
    """One CSV file for each sample."""
    paths = [Path(folder) / f"{name}{number}.csv" for number in range(len(samples))]
    for path, rows in zip(paths, samples, strict=True):
        pd.DataFrame(rows.round(5)).add_prefix("x").to_csv(path, index=False)
    return paths
