"""The paper's experiment: null-then-changed sequences, watched by a CUSUM and by Hotelling's T² chart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.calibration.run_length import cusum_paths
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.hotelling import hotelling_t2
from wrtest_cli.features.lags import LagWindow
from wrtest_cli.features.scaling import LARGEST
from wrtest_cli.model.detector import null_score
from wrtest_cli.model.model import Model

TYPE1_LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
EXAMPLE_LEVEL = 0.05
_MOST_VALUES = 50_000_000


@dataclass(frozen=True)
class Delay:
    detector: str
    type1: float  # at most this share of the null windows alarm
    threshold: float
    mean_delay: float  # in changed rows; a miss counts as the whole window
    missed: float  # as a share


@dataclass(frozen=True)
class Experiment:
    sequences: int
    delays: list[Delay]
    examples: dict[str, Floats]  # each detector's statistic along the first sequence
    magnitude: Floats  # and the length of its raw rows


def splice(null_rows: int, changed_rows: int, count: int, window: int, rng: np.random.Generator) -> Ints:
    """Sequence × position: row numbers in the null rows followed by the changed rows."""
    starts = [
        first + rng.integers(rows - window + 1, size=(count, 1))
        for first, rows in ((0, null_rows), (null_rows, changed_rows))
    ]
    return np.hstack([start + np.arange(window) for start in starts])


def model_statistic(model: Model, sequences: Floats) -> Floats:
    """The CUSUM along each sequence. Lags reach across the change, so they count as delay."""
    lags, columns = model.schema.lags, sequences.shape[2]
    scores = model.detector.score(np.vstack([LagWindow(lags, columns).join(rows) for rows in sequences]))
    evidence = null_score(model.rule.evidence(scores), scores.hypotheses)
    return cusum_paths(np.nan_to_num(evidence).reshape(len(sequences), -1))


def delay_at(detector: str, statistic: Floats, type1: float) -> Delay:
    window = statistic.shape[1] // 2
    peaks = np.sort(statistic[:, :window].max(axis=1))
    threshold = float(peaks[-1 - int(type1 * len(peaks) + 1e-9)])
    alarms = statistic[:, window:] > threshold + 1e-9
    caught = alarms.any(axis=1)
    return Delay(
        detector,
        type1,
        threshold,
        float(np.where(caught, alarms.argmax(axis=1) + 1, window).mean()),
        float(np.mean(~caught)),
    )


def run_experiment(model: Model, samples: Sequence[Floats], count: int, window: int, seed: int) -> Experiment:
    """With several faults, the sequences take them in turn."""
    for name, rows in zip(model.names, samples, strict=True):
        if len(rows) < window:
            raise InputError(
                f"--window {window} needs that many fresh rows of {name}, and there are {len(rows)}. Lower it."
            )
    if 2 * count * window * samples[0].shape[1] > _MOST_VALUES:
        raise InputError(f"The sequences would hold more than {_MOST_VALUES:,} values. Lower --sequences or --window.")
    rng, columns, faults = np.random.default_rng(seed), len(model.schema.columns), len(samples) - 1
    sequences = np.vstack(
        [
            np.vstack([samples[0], changed])[:, :columns][
                splice(len(samples[0]), len(changed), len(range(turn, count, faults)), window, rng)
            ]
            for turn, changed in enumerate(samples[1:])
        ]
    )
    chart = hotelling_t2(model.hypotheses[0].rows[:, :columns], sequences.reshape(-1, columns))
    statistics = {"wrtest": model_statistic(model, sequences), "hotelling": chart.reshape(count, -1)}
    return Experiment(
        count,
        [delay_at(name, statistic, level) for name, statistic in statistics.items() for level in TYPE1_LEVELS],
        {name: statistic[0] for name, statistic in statistics.items()},
        np.linalg.norm(np.clip(sequences[0], -LARGEST, LARGEST), axis=1),
    )
