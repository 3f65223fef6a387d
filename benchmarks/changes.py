"""Change detection on WISDM recordings, spliced into null-then-changed sequences."""

import numpy as np
import pandas as pd
from svm_peer import tuned_svm

from benchmarks.fitting import fit_arrays
from benchmarks.tasks import PEOPLE, recording
from wrtest_cli.calibration.run_length import cusum_paths
from wrtest_cli.calibration.thresholds import calibrate, fresh_null_scores, stored_null_scores
from wrtest_cli.errors import NoResultError
from wrtest_cli.evaluation.hotelling import hotelling_t2
from wrtest_cli.evaluation.splices import delay_at, model_statistic, splice
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.cusum import CusumMonitor, CusumState
from wrtest_cli.monitors.verdicts import Stretch

CHANGES = (("Jogging", "Walking"), ("Walking", "Jogging"), ("Walking", "Stairs"))
TRAINING_ROWS = 300
SEQUENCES = 300
WINDOW = 200
TYPE1 = 0.05
RUN_LENGTH = 500
VARIANTS = {
    "hinge (default)": {},
    "exp": {"loss": "exp"},
    "hinge, 4 lags": {"lags": 4},
    "exp, 4 lags": {"loss": "exp", "lags": 4},
}


def _cases(data):
    """For each change and person: the change, two training samples, and the rest of the two recordings."""
    for change in CHANGES:
        for person in PEOPLE:
            recordings = [recording(data, person, activity) for activity in change]
            train, rest = zip(*(np.split(rows, [TRAINING_ROWS]) for rows in recordings), strict=True)
            yield " → ".join(change).lower(), train, rest


def delays(data, seed):
    rng, found = np.random.default_rng(seed), []
    for change, train, rest in _cases(data):
        rows, spliced = np.vstack(rest), splice(*map(len, rest), SEQUENCES, WINDOW, rng)
        statistics = {
            "Hotelling T²": hotelling_t2(train[0], rows)[spliced],
            "CUSUM on the tuned SVM": cusum_paths(tuned_svm(*train).decision_function(rows)[spliced]),
        }
        for name, options in VARIANTS.items():
            statistics[f"wrtest, {name}"] = model_statistic(fit_arrays(*train, **options), rows[spliced])
        found.append({"change": change} | {name: delay_at(name, s, TYPE1).mean_delay for name, s in statistics.items()})
    table = pd.DataFrame(found).groupby("change").mean().T.rename_axis("detector")
    mean = table["mean"] = table.mean(axis=1)
    return table.assign(**{"÷ Hotelling": mean / mean.iloc[0], "÷ SVM": mean / mean.iloc[1]})


def later_false_alarms(data, seed):
    """Calibrate on the start of each null recording, and count the alarms in what follows."""
    found = []
    for _, train, (later, _) in _cases(data):
        model = fit_arrays(*train)
        sources = {
            "300 out-of-fold rows": (stored_null_scores(model), later),
            "the next 1,000 rows": (fresh_null_scores(model, later[:1000]), later[1000:]),
        }
        for name, (null, rows) in sources.items():
            try:
                rule = calibrate(model, null, Rule("cusum", arl=RUN_LENGTH), seed).rule
            except NoResultError:
                found.append({"calibrated on": name, "refused": 1})
                continue
            verdicts = CusumMonitor(rule, CusumState()).update(Stretch("", 1, rows, model.detector.score(rows), []))
            alarms = verdicts.alarm.sum()
            counts = {
                "later rows": len(rows),
                "false alarms": alarms,
                "cases over target": alarms > len(rows) / RUN_LENGTH,
            }
            found.append({"calibrated on": name, "refused": 0, **counts})
    table = pd.DataFrame(found).groupby("calibrated on").sum().astype(int)
    return table.assign(**{"rows to a false alarm": table["later rows"] // table["false alarms"]})
