"""The solver and whole commands, each beside its peer."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import solver_sketch

from benchmarks.tasks import PEOPLE
from benchmarks.timing import WRTEST, best_seconds, gaussian_pair, run, write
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


def solver(data, seed):
    first, second = gaussian_pair(np.random.default_rng(seed), 200, 3)
    table = {}
    for loss in LOSSES:
        ours = best_seconds(partial(_solve, first, second, 0.1, loss), 20)
        problem = _problem(first, second, 0.1, loss)
        peers = {name: best_seconds(partial(_programme, problem, name), 1) for name in ("SCS", "CLARABEL")}
        table[loss] = {"native, ms": 1000 * ours, "SCS, s": peers["SCS"], "Clarabel, s": peers["CLARABEL"]}
        table[loss]["times as fast"] = min(peers.values()) / ours
    return pd.DataFrame(table).T.rename_axis("loss")


def sketch(data, seed):
    rows = []
    for person in PEOPLE:
        table = pd.read_csv(data / "wisdm" / f"{person}.csv")
        pair = [table.loc[table.activity == name, ["x", "y", "z"]].to_numpy() for name in ("Jogging", "Walking")]
        first, second = (sample / np.vstack(pair).std(axis=0) for sample in pair)
        for loss in ("hinge", "exp"):
            ours = best_seconds(partial(_solve, first, second, 0.05, loss), 2)
            theirs = best_seconds(partial(solver_sketch.solve, first, second, (0.05, 0.05), loss), 2)
            rows.append({"loss": loss, "native, s": ours, "prototype, s": theirs, "least ratio": theirs / ours})
    return pd.DataFrame(rows).groupby("loss").agg({"native, s": "mean", "prototype, s": "mean", "least ratio": "min"})


def commands(data, seed):
    rng, rows = np.random.default_rng(seed), []

    def record(work, ours, peer, seconds, target):
        ratio = seconds / ours.seconds
        figures = {"wrtest, s": ours.seconds, "MB": round(ours.megabytes), "peer": peer, "peer, s": seconds}
        rows.append({"work": work, **figures, "times as fast": ratio, "target": target})

    with tempfile.TemporaryDirectory() as folder:
        model, their_model, out = (Path(folder) / name for name in ("model.npz", "svm.joblib", "out"))
        svm = partial(run, sys.executable, data.parent / "reference" / "svm_peer.py")
        bare = {}
        for columns in (3, 10, 50):
            files = write(folder, "bare", *gaussian_pair(rng, 10_000, columns))
            bare[columns] = run(WRTEST, "fit", *files, "--radius", 0.06 * np.sqrt(columns), *BARE_FIT, "-o", model)
            run(sys.executable, "-c", _POT, *files, out, repeats=1)
            record(f"bare fit, 10,000 rows, d = {columns}", bare[columns], "POT", float(out.read_text()), "5")
        files = write(folder, "bare", *gaussian_pair(rng, 100_000, 3))
        large = run(WRTEST, "fit", *files, "--radius", 0.06 * np.sqrt(3), *BARE_FIT, "-o", model)
        record("bare fit, 100,000 rows, d = 3", large, "25 × ours at 10,000", 25 * bare[3].seconds, "1")

        wisdm = pd.read_csv(data / "wisdm" / f"{rng.choice(PEOPLE)}.csv")
        real = [wisdm.loc[wisdm.activity == name, ["x", "y", "z"]].to_numpy() for name in ("Walking", "Stairs")]
        fits = {
            "200 rows, d = 10": (gaussian_pair(rng, 200, 10), "1"),
            "200 WISDM rows": ([sample[200:400] for sample in real], "1"),
            "5,000 rows, d = 10": (gaussian_pair(rng, 5000, 10), "2"),
            "3,570 WISDM rows": (real, "2"),
        }
        for name, (pair, target) in fits.items():
            files = write(folder, "fit", *pair)
            theirs = svm("fit", *files, their_model).seconds
            record(f"default fit, {name}", run(WRTEST, "fit", *files, "-o", model), "SVM", theirs, target)

        streams = {
            "d = 10": (gaussian_pair(rng, 1000, 10), np.vstack(gaussian_pair(rng, 500_000, 10))),
            "WISDM": ([sample[200:1200] for sample in real], rng.choice(np.vstack(real), 1_000_000)),
        }
        for name, (pair, stream) in streams.items():
            files = write(folder, "fit", *pair)
            run(WRTEST, "fit", *files, "-o", model, repeats=1)
            svm("fit", *files, their_model, repeats=1)
            for count, target in ((1_000_000, "5"), (100, "2")):
                (new,) = write(folder, "new", stream[:count])
                ours = run(WRTEST, "detect", model, new, "-o", out, repeats=5)
                theirs = svm("detect", their_model, new, out, repeats=5).seconds
                record(f"detect -o, {count:,} rows, {name}", ours, "SVM", theirs, target)
        imports = run(sys.executable, "-c", "import typer, rich.console", repeats=9).seconds
        record("--help", run(WRTEST, "--help", repeats=9), "2 × importing Typer and rich", 2 * imports, "1")
    return pd.DataFrame(rows).set_index("work")
