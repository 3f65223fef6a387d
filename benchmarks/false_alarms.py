"""Do calibrated thresholds keep their targets on fresh rows? Also: what `fit` claims when nothing differs."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import wrtest_cli as wrtest

FITS = 12
FRESH_ROWS = 40_000
RUN_LENGTH = 500


def autoregressive(correlation):
    def rows(rng, count, columns=3):
        noise = rng.normal(size=(count + 200, columns)) * np.sqrt(1 - correlation**2)
        return lfilter([1], [1, -correlation], noise, axis=0)[200:]

    return rows


SOURCES = {
    "independent": autoregressive(0),
    "heavy-tailed (t, 3 df)": lambda rng, count: rng.standard_t(3, size=(count, 3)),
    "AR(1), ρ = 0.9": autoregressive(0.9),
    "AR(1), ρ = 0.95": autoregressive(0.95),
}


CASES = [*((name, None) for name in SOURCES), ("independent", 16), ("AR(1), ρ = 0.9", 16)]  # source and span
TARGETS = {"run": {"arl": RUN_LENGTH}, "rows": {"alpha": 0.05}, "batches": {"alpha": 0.05, "batch_size": 20}}


def _one_fit(source, span, rng):
    model = wrtest.fit([source(rng, 300), source(rng, 300) + rng.uniform(0.8, 1.6)], span=span)
    fresh = source(rng, FRESH_ROWS)
    novel = wrtest.detect(model, fresh).novel.mean()
    for name, normal in {"5,000 fresh": source(rng, 5000), "300 out-of-fold": None}.items():
        result = {"null rows": name, "novel": novel}
        for key, target in TARGETS.items():
            try:
                tuned = wrtest.calibrate(model, normal, **target)
            except wrtest.NoResultError:
                result[key] = np.nan
                continue
            share = wrtest.detect(tuned, fresh).alarm.mean()
            result[key] = 1 / max(share, 1 / FRESH_ROWS) / RUN_LENGTH if key == "run" else share
        yield result


def calibration(seed):
    results = pd.DataFrame(
        {"rows from": f"{name}, --span {span}" if span else name, **result}
        for name, span in CASES
        for fit in range(FITS)
        for result in _one_fit(SOURCES[name], span, np.random.default_rng([seed, fit]))
    )
    groups = results.groupby(["null rows", "rows from"], sort=False)
    table = groups.agg(
        **{
            "median run ÷ 500": ("run", "median"),
            "share below 0.7": ("run", lambda runs: (runs < 0.7).mean()),
            "rows at α = 0.05": ("rows", "mean"),
            "batches of 20 at α = 0.05": ("batches", "mean"),
            "novel, %": ("novel", lambda shares: 100 * shares.mean()),
        }
    )
    table["refused"] = groups[["run", "rows", "batches"]].apply(lambda found: int(found.isna().sum().sum()))
    return table.sort_index(level=0, ascending=False, sort_remaining=False)


def no_difference(seed):
    designs = {
        "30 rows, 5 columns": (0, 30, 5),
        "200 rows, 3 columns": (0, 200, 3),
        "15 rows, 2,000 columns": (0, 15, 2000),
        "AR(1) ρ = 0.9, 300 rows, 3 columns": (0.9, 300, 3),
        "AR(1) ρ = 0.9, 100 rows, 10 columns": (0.9, 100, 10),
        "AR(1) ρ = 0.9, 200 rows, 50 columns": (0.9, 200, 50),
    }
    table = {}
    for name, (correlation, rows, columns) in designs.items():
        source = autoregressive(correlation)
        rngs = [np.random.default_rng([seed, fit]) for fit in range(2 * FITS)]
        fits = [wrtest.describe(wrtest.fit([source(rng, rows, columns), source(rng, rows, columns)])) for rng in rngs]
        table[name] = {
            "mean held-out error": np.mean([fit["held_out_error"] for fit in fits]),
            "claims a difference": np.mean([fit["distinguishable"] for fit in fits]),
        }
    return pd.DataFrame(table).T.rename_axis("both samples")


def _wandering_under_noise(rng, count):
    return 0.4 * autoregressive(0.995)(rng, count) + rng.normal(size=(count, 3))


SCAN_SOURCES = SOURCES | {
    "AR(1), ρ = 0.99": autoregressive(0.99),
    "AR(1), ρ = 0.9, with t innovations": lambda rng, count: lfilter([1], [1, -0.9], rng.standard_t(3, (count, 3)), 0),
    "very heavy-tailed (t, 2 df)": lambda rng, count: rng.standard_t(2, (count, 3)),
    "lognormal": lambda rng, count: rng.lognormal(size=(count, 3)),
    "counts": lambda rng, count: rng.poisson(0.3, (count, 3)).astype(float),
    "a slow drift under noise": _wandering_under_noise,
}
SCAN_SIZES_AND_TARGETS = [(500, 1000), (1500, 10_000), (5000, 10_000)]


def scan(seed):
    table = {}
    for name, source in SCAN_SOURCES.items():
        table[name] = {}
        for rows, arl in SCAN_SIZES_AND_TARGETS:
            rngs = [np.random.default_rng([seed, fit]) for fit in range(FITS)]
            found = [wrtest.detect(wrtest.fit(source(rng, rows), arl=arl), source(rng, FRESH_ROWS)) for rng in rngs]
            table[name][f"{rows:,} rows, --arl {arl}"] = arl * np.mean([own.alarm.mean() for own in found])
    return pd.DataFrame(table).T.rename_axis("rows from")
