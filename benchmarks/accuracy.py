"""Balanced error of a default fit, beside a tuned SVM and logistic regression on the same draws."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wrtest_cli as wrtest
from benchmarks.peers.svm import tuned_svm
from benchmarks.tasks import DESIGNS, bundled_tasks, recorded_tasks

DRAWS = 12


def _one_draw(train, test):
    svm = tuned_svm(*train)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    logistic.fit(np.vstack(train), np.repeat([0, 1], list(map(len, train))))
    model = wrtest.fit(train)
    alarms = {
        "wrtest": lambda rows: wrtest.detect(model, rows).alarm,
        "SVM": lambda rows: svm.decision_function(rows) < 0,
        "logistic": lambda rows: logistic.decision_function(rows) > 0,
    }
    errors = {name: (alarm(test[0]).mean() + 1 - alarm(test[1]).mean()) / 2 for name, alarm in alarms.items()}
    return errors | {"wrtest's held-out": wrtest.describe(model)["held_out_error"]}


def _table(tasks, draws, seed, sizes=None):
    found = [
        {"task": name, **_one_draw(*task(np.random.default_rng([seed, draw]), sizes or (size, size)))}
        for name, (task, size) in tasks.items()
        for draw in range(draws)
    ]
    table = pd.DataFrame(found).groupby("task", sort=False).mean()
    table.loc["**mean**"] = table.mean()
    table.insert(3, "wrtest ÷ SVM", table["wrtest"] / table["SVM"])
    return table


def few_rows(seed):
    return _table(DESIGNS | bundled_tasks(), DRAWS, seed)


def few_recorded_rows(seed, data):
    return _table(recorded_tasks(data), DRAWS, seed)


def other_sizes(seed):
    sizes = {"300 + 8": ((300, 8), 4), "1,000 + 1,000": ((1000, 1000), 1)}
    means = {name: _table(DESIGNS, draws, seed, size).iloc[-1] for name, (size, draws) in sizes.items()}
    return pd.DataFrame(means).T.rename_axis("rows")
