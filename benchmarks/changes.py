"""Change detection on WISDM recordings, spliced into null-then-changed sequences."""

import numpy as np
import pandas as pd

import wrtest_cli as wrtest
from benchmarks.peers.svm import tuned_svm
from benchmarks.tasks import PEOPLE, recording
from wrtest_cli.calibration.run_length import cusum_paths
from wrtest_cli.evaluation.hotelling import hotelling_t2
from wrtest_cli.evaluation.splices import delay_at, model_statistic, splice

CHANGES = (("Jogging", "Walking"), ("Walking", "Jogging"), ("Walking", "Stairs"))
TRAINING_ROWS = 300
SEQUENCES = 300
WINDOW = 200
LEAD = 64  # null rows before each sequence, so that every window is full
TYPE1 = 0.05
RUN_LENGTH = 500
VARIANTS = {"raw rows": {}, "--lags 4": {"lags": 4}, "--span auto": {"span": "auto"}}


def cases(data):
    """For each change and person: the change, two training samples, and the rest of the two recordings."""
    for change in CHANGES:
        for person in PEOPLE:
            recordings = [recording(data, person, activity) for activity in change]
            train, rest = zip(*(np.split(rows, [TRAINING_ROWS]) for rows in recordings), strict=True)
            yield " → ".join(change).lower(), train, rest


def delays(seed, data):
    rng = np.random.default_rng(seed)
    found = []
    for change, train, rest in cases(data):
        rows = np.vstack(rest)
        spliced = splice(*map(len, rest), SEQUENCES, LEAD + WINDOW, WINDOW, rng)
        statistics = {
            "Hotelling T²": hotelling_t2(train[0], rows)[spliced[:, LEAD:]],
            "CUSUM on the tuned SVM": cusum_paths(tuned_svm(*train).decision_function(rows)[spliced[:, LEAD:]]),
        }
        for name, options in VARIANTS.items():
            statistics[f"wrtest, {name}"] = model_statistic(wrtest.fit(train, **options), rows[spliced], LEAD)
        found.append({"change": change} | {name: delay_at(name, s, TYPE1).mean_delay for name, s in statistics.items()})
    table = pd.DataFrame(found).groupby("change").mean().T.rename_axis("detector")
    mean = table["mean"] = table.mean(axis=1)
    return table.assign(**{"÷ Hotelling": mean / mean.iloc[0], "÷ SVM": mean / mean.iloc[1]})


def later_false_alarms(seed, data):
    """Calibrate on the start of each null recording, and count the alarms in what follows."""
    found = []
    for _, train, (later, _) in cases(data):
        for variant in ("raw rows", "--span auto"):
            model = wrtest.fit(train, **VARIANTS[variant])
            sources = {"300 out-of-fold rows": (None, later), "the next 1,000 rows": (later[:1000], later[1000:])}
            for source, (normal, rows) in sources.items():
                names = {"features": variant, "calibrated on": source}
                try:
                    tuned = wrtest.calibrate(model, normal, arl=RUN_LENGTH, seed=seed)
                except wrtest.NoResultError:
                    found.append(names | {"refused": 1})
                    continue
                alarms = wrtest.detect(tuned, rows).alarm.sum()
                over = alarms > len(rows) / RUN_LENGTH
                found.append(
                    names | {"refused": 0, "later rows": len(rows), "false alarms": alarms, "cases over target": over}
                )
    table = pd.DataFrame(found).groupby(["features", "calibrated on"], sort=False).sum().astype(int)
    return table.assign(**{"rows to a false alarm": table["later rows"] // table["false alarms"].clip(lower=1)})
