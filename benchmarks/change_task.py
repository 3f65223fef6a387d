"""The change-detection task: WISDM recordings spliced into null-then-changed sequences."""

import numpy as np

from benchmarks.tasks import PEOPLE, recording

CHANGES = (("Jogging", "Walking"), ("Walking", "Jogging"), ("Walking", "Stairs"))
TRAINING_ROWS = 300
WINDOW = 200
TYPE1 = 0.05
SEQUENCES = 300


def cases(data):
    """For each change and person: the change, two training samples, and the two remaining recordings."""
    for change in CHANGES:
        for person in PEOPLE:
            recordings = [recording(data, person, activity) for activity in change]
            yield change, [rows[:TRAINING_ROWS] for rows in recordings], [rows[TRAINING_ROWS:] for rows in recordings]


def sequences(null, changed, seed=0):
    """Sequence × row × column: a window of null rows, then a window of changed rows."""
    rng = np.random.default_rng(seed)
    starts = [rng.integers(len(rows) - WINDOW + 1, size=(SEQUENCES, 1)) for rows in (null, changed)]
    return np.concatenate([null[starts[0] + np.arange(WINDOW)], changed[starts[1] + np.arange(WINDOW)]], axis=1)


def cusum(scores):
    walk = np.cumsum(-np.nan_to_num(scores), axis=1)
    return walk - np.minimum(np.minimum.accumulate(walk, axis=1), 0)


def mean_delay(statistic):
    """Changed rows up to the first alarm, at the threshold that 5% of the null windows exceed."""
    threshold = np.quantile(statistic[:, :WINDOW].max(axis=1), 1 - TYPE1, method="higher")
    alarms = statistic[:, WINDOW:] > threshold
    return np.where(alarms.any(axis=1), alarms.argmax(axis=1) + 1, WINDOW).mean()
