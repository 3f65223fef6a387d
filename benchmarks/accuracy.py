"""Balanced error of a default fit, beside a tuned SVM and logistic regression on the same draws."""

import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from svm_peer import tuned_svm

from benchmarks.fitting import fit_arrays
from benchmarks.tasks import PEOPLE, TEST_ROWS, main_tasks, other_tasks, recording
from wrtest_cli.model.detector import decide
from wrtest_cli.stats.rates import held_out_error


def _stacked(samples):
    return np.vstack(samples), np.repeat(np.arange(len(samples)), [len(rows) for rows in samples])


def _one_draw(train, test):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        svm = tuned_svm(*train)
        logistic = LogisticRegression(class_weight="balanced", max_iter=1000)
        logistic = make_pipeline(StandardScaler(), logistic).fit(*_stacked(train))
    model = fit_arrays(*train)
    rejects = {
        "wrtest": lambda rows: model.detector.score(rows).null < 0,
        "SVM": lambda rows: svm.decision_function(rows) < 0,
        "logistic": lambda rows: logistic.decision_function(rows) > 0,
    }
    errors = {name: (reject(test[0]).mean(), 1 - reject(test[1]).mean()) for name, reject in rejects.items()}
    return {name: np.mean(pair) for name, pair in errors.items()} | {
        "wrtest's held-out": held_out_error(model).balanced.share,
        "its type I": errors["wrtest"][0],
        "its type II": errors["wrtest"][1],
    }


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


def few_rows(data, seed):
    return _table(main_tasks(data), 24, seed).iloc[:, :5]


def other_tables(data, seed):
    return _table(other_tasks(data), 12, seed).iloc[:, :5]


def lopsided(data, seed):
    return _table(main_tasks(data), 12, seed, (300, 8)).drop(columns="wrtest's held-out")


def many_rows(data, seed):
    tasks = main_tasks(data)
    large = {name: tasks[name] for name in ("WISDM", "mixture", "shift", "split", "interaction")}
    return _table(large, 3, seed, (1000, 1000)).iloc[:, :4]


def three_activities(data, seed):
    found = []
    for person in PEOPLE:
        recordings = [recording(data, person, activity) for activity in ("Walking", "Jogging", "Stairs")]
        train, test = [rows[:300] for rows in recordings], [rows[-2 * TEST_ROWS :] for rows in recordings]
        rows, truth = _stacked(test)
        svm = tuned_svm(train[0][:10], train[1][:10]).fit(*_stacked(train))  # the same search, on three classes
        ours = decide(fit_arrays(*train).detector.score(rows).pairs, 3)
        found.append({"wrtest": np.mean(ours != truth), "SVM": np.mean(svm.predict(rows) != truth)})
    return pd.DataFrame(found).mean().to_frame("walking, jogging, stairs").T.rename_axis("task")
