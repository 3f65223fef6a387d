"""Do calibrated thresholds keep their targets on fresh rows? Also: what `fit` claims when nothing differs."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.fitting import fit_arrays
from wrtest_cli.calibration.thresholds import calibrate, fresh_null_scores, stored_null_scores
from wrtest_cli.errors import NoResultError
from wrtest_cli.model.rule import Rule
from wrtest_cli.stats.rates import held_out_error

FITS = 30
FRESH_ROWS = 200_000
RUN_LENGTH = 500


def autoregressive(correlation):
    def rows(rng, count, columns=3):
        noise = rng.normal(size=(count + 200, columns)) * np.sqrt(1 - correlation**2)
        return lfilter([1], [1, -correlation], noise, axis=0)[200:]

    return rows


SOURCES = {
    "independent": autoregressive(0),
    "heavy-tailed (t, 3 df)": lambda rng, count: rng.standard_t(3, size=(count, 3)),
    "AR(1), ρ = 0.5": autoregressive(0.5),
    "AR(1), ρ = 0.9": autoregressive(0.9),
    "AR(1), ρ = 0.95": autoregressive(0.95),
}


def mean_run(scores, threshold):
    """Rows to an alarm, starting afresh after each, and skipping ahead so that one excursion counts once."""
    statistic, alarms, counted, skip = 0.0, 0, 0, 0
    for score in scores.tolist():
        if skip:
            skip -= 1
            continue
        statistic, counted = max(0.0, statistic - score), counted + 1
        if statistic >= threshold:
            statistic, alarms, skip = 0.0, alarms + 1, 100
    return counted / max(alarms, 1)


def _one_fit(source, rng):
    model = fit_arrays(source(rng, 300), source(rng, 300) + rng.uniform(0.8, 1.6))
    fresh = model.detector.score(source(rng, FRESH_ROWS))
    evidence = Rule().evidence(fresh)[:, 0]
    nulls = {"5,000 fresh": fresh_null_scores(model, source(rng, 5000)), "300 out-of-fold": stored_null_scores(model)}
    targets = {
        "run": (Rule("cusum", arl=RUN_LENGTH), lambda rule: mean_run(evidence, rule.threshold) / RUN_LENGTH),
        "rows": (Rule("rows", alpha=0.05), lambda rule: rule.row_alarms(fresh).mean()),
        "batches": (
            Rule("batch", batch_size=20, alpha=0.05),
            lambda rule: (evidence.reshape(-1, 20).mean(axis=1) < rule.threshold).mean(),
        ),
    }
    for name, null in nulls.items():
        result = {"null rows": name, "novel": fresh.novel.mean()}
        for key, (target, achieved) in targets.items():
            try:
                result[key] = achieved(calibrate(model, null, target, 0).rule)
            except NoResultError:
                result[key] = np.nan
        yield result


def calibration(data, seed):
    results = pd.DataFrame(
        {"rows from": name, **result}
        for name, source in SOURCES.items()
        for fit in range(FITS)
        for result in _one_fit(source, np.random.default_rng([seed, fit]))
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


def no_difference(data, seed):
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
        source, rngs = autoregressive(correlation), (np.random.default_rng([seed, fit]) for fit in range(2 * FITS))
        errors = [held_out_error(fit_arrays(source(rng, rows, columns), source(rng, rows, columns))) for rng in rngs]
        table[name] = {
            "mean held-out error": np.mean([error.balanced.share for error in errors]),
            "claims a difference": np.mean([error.distinguishable for error in errors]),
        }
    return pd.DataFrame(table).T.rename_axis("both samples")
