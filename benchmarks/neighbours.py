"""Each feature beside its plain neighbour, at a usual size and at ten times it; first runs; many files at once."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.false_alarms import autoregressive
from benchmarks.timing import WRTEST, gaussian_pair, run, write


def _with_levels_and_gaps(path, rng):
    table = pd.read_csv(path)
    table["x0"] = pd.cut(table.x0, [-np.inf, -1, 0, 1, np.inf], labels=list("abcd"))
    changed = path.with_name(f"mixed_{path.name}")
    table.mask((rng.random(table.shape) < 0.1) & (table.columns != "x1")).to_csv(changed, index=False)
    return changed


def _fits(folder, rng, rows):
    """Name → arguments, for commands whose neighbour is a default fit of `rows` a sample in 5 columns."""
    plain = write(folder, "plain", *gaussian_pair(rng, rows, 5))
    distance = json.loads(subprocess.check_output([WRTEST, "calibrate", "radius", *plain, "--json"]))["distance"]
    return plain, {
        "fit, d = 1": ["fit", *write(folder, "line", *gaussian_pair(rng, rows, 1))],
        "fit, integer data": ["fit", *write(folder, "whole", *(np.round(2 * z) for z in gaussian_pair(rng, rows, 5)))],
        "fit --norm l1": ["fit", *plain, "--norm", "l1"],
        "fit --norm linf": ["fit", *plain, "--norm", "linf"],
        "fit --loss exp": ["fit", *plain, "--loss", "exp"],
        "fit --lags 4": ["fit", *plain, "--lags", 4],
        "fit --span 64": ["fit", *plain, "--span", 64],
        "fit --span auto": ["fit", *plain, "--span", "auto"],
        "fit --arl 10000": ["fit", *plain, "--arl", 10_000],
        "fit, with levels and gaps": ["fit", *(_with_levels_and_gaps(path, rng) for path in plain)],
        "fit --max-type1 0.3": ["fit", *plain, "--max-type1", 0.3],
        "fit, radii at 0.98 of overlap": ["fit", *plain, "--radius", 0.49 * distance],
        "fit, 5,000 columns, a tenth of the rows": [
            "fit",
            *write(folder, "wide", *gaussian_pair(rng, rows // 10, 5000)),
        ],
        "fit, 10 rows against ten times as many": ["fit", *write(folder, "lop", *gaussian_pair(rng, 10 * rows, 5, 10))],
    }


def _at_size(folder, rng, rows):
    model, other, out, plot = (Path(folder) / name for name in ("model.npz", "other.npz", "out.csv", "plot.png"))

    def seconds(*arguments):
        return run(WRTEST, *arguments, repeats=1).seconds

    plain, fits = _fits(folder, rng, rows)
    fit = seconds("fit", *plain, "-o", model)
    for name, arguments in fits.items():
        yield name, seconds(*arguments, "-o", other), fit
    yield "calibrate radius", seconds("calibrate", "radius", *plain), fit
    yield "show --plot", seconds("show", model, "--plot", plot), fit

    null, fault = write(folder, "new", *gaussian_pair(rng, 100 * rows, 5, 10 * rows))
    detect = seconds("detect", model, null, fault, "-o", out)
    for options in ("--batch-size 20", "--mode cusum --threshold 3", "--explain", f"--plot {plot}"):
        name = f"detect {options.replace(str(plot), '').strip()}"
        yield name, seconds("detect", model, null, fault, "-o", out, *options.split()), detect
    seconds("fit", *plain, "--lags", 4, "-o", other)
    yield "detect, 4 lags", seconds("detect", other, null, fault, "-o", out), detect
    for options in ("--alpha 0.01", "--alpha 0.01 --batch-size 20", "--arl 500", "--arl 604800"):
        calibrate = seconds("calibrate", "threshold", model, null, "-o", other, *options.split())
        yield f"calibrate threshold {options}", calibrate, detect
    yield "evaluate", seconds("evaluate", model, null, fault), detect
    yield "detect --events", seconds("detect", model, null, fault, "--events", Path(folder) / "events.csv"), detect
    yield "evaluate --replay", seconds("evaluate", other, null, fault, "--replay"), detect
    yield "evaluate --sequences 100", seconds("evaluate", model, null, fault, "--sequences", 100), detect


def features(seed):
    rng, tables = np.random.default_rng(seed), []
    for rows in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            found = {name: (ours, ours / plain) for name, ours, plain in _at_size(folder, rng, rows)}
        tables.append(pd.DataFrame(found, [f"n = {rows:,}: s", f"n = {rows:,}: ÷ plain"]).T)
    return pd.concat(tables, axis=1).rename_axis("command")


_FLEET_MODELS = {
    "single rows": (2, []),
    "normal rows alone, --arl": (1, ["--arl", 10_000]),
    "--span 64 --baseline 100 --arl": (2, ["--span", 64, "--baseline", 100, "--arl", 10_000]),
    "batches of 20": (2, ["--alpha", 0.01, "--batch-size", 20]),
}


def fleets(seed):
    """1,000 machines in turn, a third of which end in a fault, beside the same rows as one machine after another."""
    rng = np.random.default_rng(seed)
    signal = autoregressive(0.8)
    table = {name: {} for name in _FLEET_MODELS}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        samples = write(folder, "fit", signal(rng, 1000), signal(rng, 1000) + 1.5)
        for each in (200, 1000):
            rows = signal(rng, 1000 * each).reshape(1000, each, -1)
            rows[::3, each * 3 // 4 :] += 1.5
            log = pd.DataFrame(np.vstack(rows).round(5)).add_prefix("x").assign(machine=np.repeat(range(1000), each))
            log.to_csv(folder / "one.csv", index=False)
            log.iloc[np.argsort(log.index % each, kind="stable")].to_csv(folder / "fleet.csv", index=False)
            for name, (hypotheses, options) in _FLEET_MODELS.items():
                run(WRTEST, "fit", *samples[:hypotheses], *options, "-o", folder / "model.npz", repeats=1)
                detect = (WRTEST, "detect", folder / "model.npz", "-o", folder / "scores.csv")
                one = run(*detect, folder / "one.csv")
                fleet = run(*detect, folder / "fleet.csv", "--group", "machine")
                table[name][f"{each:,} rows each: s"] = fleet.seconds
                table[name][f"{each:,} rows each: ÷ one"] = fleet.seconds / one.seconds
                table[name][f"{each:,} rows each: MB"] = round(fleet.megabytes)
    return pd.DataFrame.from_dict(table, "index").rename_axis("model")


def operations(seed):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.npz"
        fit = (WRTEST, "fit", *write(folder, "fit", *gaussian_pair(rng, 200, 10)), "-o", model)
        empty_cache = {"NUMBA_CACHE_DIR": str(Path(folder) / "cache")}
        table = {name: run(*fit, repeats=1, environment=empty_cache) for name in ("first fit, compiling", "second fit")}
        rows = np.vstack(gaussian_pair(rng, 100_000, 10))
        logs = write(folder, "log", *[rows] * 8)
        for jobs in (1, 2):
            each = f"xargs -P {jobs} -I@ {WRTEST} detect {model} @ -o @.out --threads 1 -q"
            table[f"8 files of 200,000 rows, xargs -P {jobs}, --threads 1"] = run(
                "sh", "-c", f"ls {folder}/log?.csv | {each}"
            )
        header, _, body = logs[0].read_text().partition("\n")
        with (long := Path(folder) / "long.csv").open("w") as file:
            file.writelines([header + "\n", *[body] * 25])
        table["detect -o, 5,000,000 rows"] = run(WRTEST, "detect", model, long, "-o", "/dev/null", repeats=1)
        cron = (
            WRTEST,
            "detect",
            model,
            long,
            "--mode",
            "cusum",
            "--threshold",
            5,
            "--state",
            Path(folder) / "state",
            "-q",
        )
        run(*cron, repeats=1)
        with long.open("a") as file:
            file.writelines(body.splitlines(keepends=True)[:100])
        table["detect --state, 100 more rows on that log"] = run(*cron, repeats=1)
    figures = {name: {"s": cost.seconds, "MB": round(cost.megabytes)} for name, cost in table.items()}
    return pd.DataFrame.from_dict(figures, "index").rename_axis("run")
