"""Train on four recordings, and test on the others, beside window features into extra trees."""

import numpy as np
import pandas as pd

import wrtest_cli as wrtest
from benchmarks.peers import signals as peer
from benchmarks.tasks import PEOPLE, recording

TRAINING_RECORDINGS = 4
ORDERS = 2  # of the recordings, so that other ones train


def _motion(data, person, activity):
    table = pd.read_csv(data / "motionsense" / f"{person}.csv.gz")
    return table[table.activity == activity].drop(columns="activity").to_numpy()


def _gas(batch, gas):
    table = pd.read_csv(batch)
    return table[table.gas == gas].drop(columns="gas").to_numpy()[:120]


def tasks(data, rng):
    """Name → span, baseline, and each recording's normal and faulty rows."""
    found = {}
    for fault in ("Jogging", "Stairs"):
        pairs = [(recording(data, one, "Walking")[:1000], recording(data, one, fault)[:800]) for one in PEOPLE]
        found[f"WISDM, {fault.lower()}"] = 32, 200, pairs
    for fault in ("upstairs", "downstairs", "jogging"):
        pairs = [(_motion(data, one, "walking")[:1000], _motion(data, one, fault)[:800]) for one in range(1, 9)]
        found[f"MotionSense, {fault}"] = 64, 200, pairs
    batches = sorted((data / "gas").glob("batch*.csv.gz"))
    for normal, fault in ((1, 2), (3, 4), (2, 5)):
        pairs = [(rng.permutation(_gas(batch, normal)), _gas(batch, fault)) for batch in batches]
        found[f"gas {normal} → {fault}"] = 1, 15, [pair for pair in pairs if len(pair[0]) >= 20 and len(pair[1]) >= 5]
    return found


def _frame(normal, fault):
    return pd.DataFrame(np.vstack([normal, fault])).add_prefix("x").assign(label=[0] * len(normal) + [1] * len(fault))


def _balanced_error(alarms, normal_rows):
    return (np.mean(alarms[:normal_rows]) + 1 - np.mean(alarms[normal_rows:])) / 2


def one_split(span, baseline, train, test):
    def error(alarms_of):
        return np.mean([_balanced_error(alarms_of(*pair), len(pair[0]) - baseline) for pair in test])

    def ours(**options):
        model = wrtest.fit([_frame(*pair) for pair in train], label="label", **options)
        true = error(lambda *pair: wrtest.detect(model, _frame(*pair)).alarm.to_numpy()[baseline:])
        return true, wrtest.describe(model)["held_out_error"]

    def described(*pair):
        return peer.features(np.vstack(pair), span, baseline)

    is_fault = np.concatenate([np.repeat([0, 1], [len(normal) - baseline, len(fault)]) for normal, fault in train])
    forest = peer.forest(np.vstack([described(*pair) for pair in train]), is_fault)
    true, printed = ours(span=span, baseline=baseline)
    raw, raw_printed = ours()
    return {
        "wrtest": true,
        "its printed error": printed,
        "peer": error(lambda *pair: forest.predict(described(*pair))),
        "wrtest on raw rows": raw,
        "its printed error there": raw_printed,
    }


def new_recordings(seed, data):
    rng = np.random.default_rng(seed)
    found = []
    for name, (span, baseline, pairs) in tasks(data, rng).items():
        for number in range(ORDERS):
            dealt = [pairs[at] for at in rng.permutation(len(pairs))] if number else pairs
            split = min(TRAINING_RECORDINGS, len(pairs) - 1)
            found.append({"task": name} | one_split(span, baseline, dealt[:split], dealt[split:]))
    table = pd.DataFrame(found).groupby("task", sort=False).mean()
    table.loc["**mean**"] = table.mean()
    return table
