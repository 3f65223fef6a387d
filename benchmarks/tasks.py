"""Two-class tasks. A task takes a generator and two training sizes, and returns training and test rows."""

from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn import datasets

TEST_ROWS = 400
PEOPLE = (1600, 1604, 1606, 1611, 1612, 1615, 1617, 1622, 1624, 1630)


@cache
def recording(data, person, activity):
    """One WISDM recording, without the rows in which the phone is being put away and taken out."""
    table = pd.read_csv(data / "wisdm" / f"{person}.csv")
    return table.loc[table.activity == activity, ["x", "y", "z"]].to_numpy()[200:-100]


def _by_label(rows, labels, classes=None):
    """The larger class first."""
    return sorted((rows[labels == label] for label in classes or np.unique(labels)), key=len, reverse=True)


@cache
def _table(data, name):
    table = pd.read_csv(data / "tabular" / f"{name}.csv")
    return _by_label(table.drop(columns="label").to_numpy(float), table.label.to_numpy())


def _draw(classes, rng, sizes):
    """Leaves at least a quarter of each class for testing."""
    classes = [rng.permutation(rows) for rows in classes]
    sizes = [min(size, 3 * len(rows) // 4) for rows, size in zip(classes, sizes, strict=True)]
    train = [rows[:size] for rows, size in zip(classes, sizes, strict=True)]
    return train, [rows[size : size + TEST_ROWS] for rows, size in zip(classes, sizes, strict=True)]


def _wisdm(data, activities, rng, sizes):
    person = rng.choice(PEOPLE)
    return _draw([recording(data, person, activity) for activity in activities], rng, sizes)


def _generated(make):
    def task(rng, sizes):
        return [make(rng, size, k) for k, size in enumerate(sizes)], [make(rng, TEST_ROWS, k) for k in (0, 1)]

    return task


def _signs(rng, *shape):
    return rng.choice([-1.0, 1.0], shape)


_SHIFT = np.array([2, 1, 2 / 3, 1 / 2])


@_generated
def mixture(rng, n, k):
    return rng.normal(size=(n, 100)) + 0.4 * _signs(rng, n, 1) * np.repeat([1, -1 if k else 1], 50)


@_generated
def shift(rng, n, k):
    covariance = 0.5 ** np.abs(np.subtract.outer(range(4), range(4)))
    return np.hstack([rng.multivariate_normal(k * _SHIFT, covariance, n), rng.normal(size=(n, 16))])


@_generated
def split(rng, n, k):
    return rng.normal(size=(n, 20)) + np.pad(k * _signs(rng, n, 1) * _SHIFT, ((0, 0), (0, 16)))


@_generated
def interaction(rng, n, k):
    centres = _signs(rng, n, 1) * [1, 1, -1 if k else 1, -1 if k else 1]
    return rng.normal(size=(n, 20)) + np.hstack([centres, _signs(rng, n, 16)])


def recorded_tasks(data):
    """Name → (task, training rows a class), for tasks that need the material."""
    plant = np.loadtxt(data / "as_found" / "tennessee_eastman.dat")
    valve = pd.read_csv(data / "as_found" / "skab_valve.csv", sep=";")
    return {
        "sonar": (partial(_draw, _table(data, "sonar")), 25),
        "ionosphere": (partial(_draw, _table(data, "ionosphere")), 25),
        "credit card": (partial(_draw, _table(data, "creditcard_sample")), 25),
        "colon": (partial(_draw, _table(data, "colon")), 10),
        "WISDM jogging": (partial(_wisdm, data, ("Walking", "Jogging")), 50),
        "WISDM stairs": (partial(_wisdm, data, ("Walking", "Stairs")), 100),
        "Tennessee Eastman": (partial(_draw, [plant[:160], plant[160:]]), 10),
        "SKAB valve": (partial(_draw, _by_label(valve.iloc[:, 1:9].to_numpy(), valve.anomaly.to_numpy())), 20),
    }


@_generated
def _twonorm(rng, n, k):
    return rng.normal(size=(n, 20)) + k * 3 / np.sqrt(20)


@_generated
def _ringnorm(rng, n, k):
    return rng.normal(size=(n, 10)) * (1 + 0.8 * k) + 0.2 * k


@_generated
def _correlated(rng, n, k):
    """A fault that breaks the tie between sensors that usually move together."""
    return rng.normal(size=(n, 1)) * 2 + rng.normal(size=(n, 8)) * 0.5 + k * 0.4 * np.tile([1, -1], 4)


@_generated
def _skewed(rng, n, k):
    return np.exp(rng.normal(size=(n, 12)) + k * (np.arange(12) < 5) * 0.9)


DESIGNS = {
    "mixture": (mixture, 10),
    "shift": (shift, 30),
    "split": (split, 30),
    "interaction": (interaction, 30),
    "twonorm": (_twonorm, 20),
    "ringnorm": (_ringnorm, 25),
    "correlated": (_correlated, 20),
    "skewed": (_skewed, 25),
}


def bundled_tasks():
    """The tables that scikit-learn ships or makes."""
    digits = datasets.load_digits(return_X_y=True)
    diabetes, progression = datasets.load_diabetes(return_X_y=True)
    moons = datasets.make_moons(2000, noise=0.25, random_state=0)
    madelon = datasets.make_classification(2000, 30, n_informative=5, n_redundant=5, class_sep=1.3, random_state=0)
    tables = {
        "breast cancer": (_by_label(*datasets.load_breast_cancer(return_X_y=True)), 15),
        "digits 3, 8": (_by_label(*digits, (3, 8)), 12),
        "digits odd, even": (_by_label(digits[0], digits[1] % 2), 40),
        "wine": (_by_label(*datasets.load_wine(return_X_y=True), (0, 1)), 8),
        "iris": (_by_label(*datasets.load_iris(return_X_y=True), (1, 2)), 12),
        "diabetes": (_by_label(diabetes, progression > 140), 30),
        "moons": (_by_label(*moons), 25),
        "madelon": (_by_label(*madelon), 40),
    }
    return {name: (partial(_draw, classes), size) for name, (classes, size) in tables.items()}
