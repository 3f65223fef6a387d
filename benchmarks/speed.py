"""The solver and whole commands, each beside its peer."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.false_alarms import autoregressive
from benchmarks.timing import WRTEST, Cost, best_seconds, gaussian_pair, run, write
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.problem import Problem, merge_repeats
from wrtest_cli.lfd.programme import state_programme
from wrtest_cli.lfd.solve import Goal, solve

BARE_FIT = ("--folds", "0", "--guide", "midpoint")
_POT = (
    "import sys, time, ot, pandas as pd; x, y = (pd.read_csv(p).to_numpy() for p in sys.argv[1:3]); "
    "start = time.perf_counter(); ot.emd2([], [], ot.dist(x, y, 'euclidean'), numItermax=10**9); "
    "open(sys.argv[3], 'w').write(str(time.perf_counter() - start))"
)


def _problem(first, second, radius, loss):
    return Problem((merge_repeats(first)[0], merge_repeats(second)[0]), (radius, radius), LOSSES[loss])


def _solve(*arguments):
    return solve(_problem(*arguments), Goal())


def _programme(problem, solver):
    state_programme(problem).statement.solve(solver=solver)


def solver(seed):
    first, second = gaussian_pair(np.random.default_rng(seed), 200, 3)
    table = {}
    for loss in ("hinge", "exp"):
        ours = best_seconds(partial(_solve, first, second, 0.1, loss), 20)
        problem = _problem(first, second, 0.1, loss)
        peers = {name: best_seconds(partial(_programme, problem, name), 1) for name in ("SCS", "CLARABEL")}
        table[loss] = {"native, ms": 1000 * ours, "SCS, s": peers["SCS"], "Clarabel, s": peers["CLARABEL"]}
        table[loss]["times as fast"] = min(peers.values()) / ours
    return pd.DataFrame(table).T.rename_axis("loss")


def _peer(name, *arguments, repeats=3):
    return run(sys.executable, "-m", f"benchmarks.peers.{name}", *arguments, repeats=repeats).seconds


def _fits(folder, rng):
    for rows in (200, 1000, 5000):
        files = write(folder, "fit", *gaussian_pair(rng, rows, 10))
        ours = run(WRTEST, "fit", *files, "-o", folder / "model.npz")
        yield f"fit, {rows:,} rows", ours, "SVM", _peer("svm", "fit", *files, folder / "peer")


def _detects(folder, rng):
    model, theirs = folder / "model.npz", folder / "peer"
    files = write(folder, "fit", *gaussian_pair(rng, 1000, 10))
    run(WRTEST, "fit", *files, "-o", model, repeats=1)
    _peer("svm", "fit", *files, theirs, repeats=1)
    for rows in (100, 1_000_000):
        (new,) = write(folder, "new", np.vstack(gaussian_pair(rng, rows // 2, 10)))
        ours = run(WRTEST, "detect", model, new, "-o", folder / "scores.csv")
        yield f"detect, {rows:,} rows", ours, "SVM", _peer("svm", "detect", theirs, new, folder / "out")


def _signals(folder, rng):
    model, theirs = folder / "model.npz", folder / "peer"
    normal, fault = autoregressive(0.8), autoregressive(0.6)
    files = write(folder, "fit", normal(rng, 1000), fault(rng, 800))
    run(WRTEST, "fit", *files, "--span", 64, "-o", model, repeats=1)
    _peer("signals", "fit", *files, theirs, repeats=1)
    (new,) = write(folder, "new", np.vstack([normal(rng, 900_000), fault(rng, 100_000)]))
    ours = run(WRTEST, "detect", model, new, "-o", folder / "scores.csv")
    seconds = _peer("signals", "detect", theirs, new, folder / "out")
    yield "detect, 1,000,000 rows, 3 columns, --span 64", ours, "window features and trees", seconds


def _normal_only(folder, rng):
    model, theirs = folder / "model.npz", folder / "peer"
    normal, new = write(folder, "new", *gaussian_pair(rng, 200_000, 52))
    costs = run(WRTEST, "fit", normal, "-o", model), run(WRTEST, "detect", model, new, "-o", folder / "scores.csv")
    ours = Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
    seconds = _peer("isolation", "fit", normal, theirs) + _peer("isolation", "detect", theirs, new, folder / "out")
    yield "normal rows alone: fit and detect, 200,000 rows, 52 columns", ours, "isolation forest", seconds


def _large_fits(folder, rng):
    model = folder / "model.npz"
    small, large = (
        run(WRTEST, "fit", *write(folder, "fit", *gaussian_pair(rng, rows, 20)), "-o", model)
        for rows in (10_000, 100_000)
    )
    yield "fit, 100,000 rows, 20 columns", large, "10 × wrtest on 10,000 rows", 10 * small.seconds
    files = write(folder, "bare", *gaussian_pair(rng, 10_000, 10))
    bare = run(WRTEST, "fit", *files, "--radius", 0.2, *BARE_FIT, "-o", model)
    run(sys.executable, "-c", _POT, *files, folder / "out", repeats=1)
    yield "bare fit, 10,000 rows", bare, "POT", float((folder / "out").read_text())


def commands(seed):
    rng = np.random.default_rng(seed)
    table = {}
    with tempfile.TemporaryDirectory() as folder:
        for group in (_fits, _detects, _signals, _normal_only, _large_fits):
            for work, ours, peer, seconds in group(Path(folder), rng):
                figures = {"wrtest, s": ours.seconds, "MB": round(ours.megabytes), "peer": peer, "peer, s": seconds}
                table[work] = figures | {"times as fast": seconds / ours.seconds}
    return pd.DataFrame.from_dict(table, "index").rename_axis("work")
