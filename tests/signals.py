"""Made-up logs, and the monitors and alarms that tests make of them."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import wrtest_cli

NAMES = list("abcde")
HOT = 3.0  # the taught fault: so many standard deviations up in column a


def autoregressive(correlation, innovations=lambda rng, shape: rng.normal(size=shape)):
    def rows(rng, count):
        noise = innovations(rng, (count + 1000, len(NAMES))) * np.sqrt(1 - correlation**2)
        return lfilter([1], [1, -correlation], noise, axis=0)[1000:]

    return rows


def heavy(rng, shape):
    return rng.standard_t(3, shape) / np.sqrt(3)


def tied(rng, count):
    """Columns b and c move almost as one, and so do d and e."""
    rows = autoregressive(0.5)(rng, count)
    rows[:, [2, 4]] = 0.99 * rows[:, [1, 3]] + 0.14 * rows[:, [2, 4]]
    return rows


# Each column has a mean of 0 and a standard deviation of 1.
SOURCES = {
    "independent": autoregressive(0),
    "correlated": autoregressive(0.9),
    "wandering": autoregressive(0.99),
    "heavy": autoregressive(0, heavy),
    "heavy and correlated": autoregressive(0.9, heavy),
    "tied": tied,
}


class Setting(NamedTuple):
    source: str
    rows: int
    arl: float
    taught: bool
    seed: int

    def __str__(self):
        return "-".join(map(str, self))

    def draw(self, count, stream):
        return SOURCES[self.source](np.random.default_rng([self.seed, stream]), count)

    @property
    def normal(self):
        return self.draw(self.rows, 0)

    def log(self, count):
        return self.draw(count, 2)


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES)


@cache
def monitor(setting):
    samples = {"normal": frame(setting.normal)}
    if setting.taught:
        samples["hot"] = frame(setting.draw(200, 1) + HOT * np.eye(len(NAMES))[0])
    return wrtest_cli.fit(samples, arl=setting.arl)


class Change(NamedTuple):
    row: int  # from 0
    name: str
    columns: list[str]


class Run:
    def __init__(self, model, rows):
        self.table = wrtest_cli.detect(model, frame(rows), explain=True)
        self.warnings = self.table.attrs["warnings"]

    def _changes(self, kind, start, stop):
        return [
            Change(event["row"] - 1, event["name"], [name for name in NAMES if f", {name} " in f", {event['reasons']}"])
            for event in self.table.attrs["events"]
            if event["kind"] == kind and start < event["row"] <= stop
        ]

    def alarms(self, start=0, stop=np.inf):
        return self._changes("alarm", start, stop)

    def clearings(self, start=0, stop=np.inf):
        return self._changes("cleared", start, stop)

    def in_alarm(self, start=0, stop=None):
        return (self.table.decision[start:stop].dropna() != "normal").to_numpy()
