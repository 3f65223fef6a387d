"""The paper's experiment: null-then-changed sequences, watched by a CUSUM and by Hotelling's T² chart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.calibration.run_length import cusum_paths
from wrtest_cli.errors import InputError
from wrtest_cli.evaluation.hotelling import hotelling_t2
from wrtest_cli.features.window import Window
from wrtest_cli.limits import MOST_VALUES
from wrtest_cli.model.model import FittedModel
from wrtest_cli.stats.outliers import LARGEST, median_filled
from wrtest_cli.stats.segments import Segments

TYPE1_LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
EXAMPLE_LEVEL = 0.05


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


def splice(null_rows: int, changed_rows: int, count: int, before: int, after: int, rng: np.random.Generator) -> Ints:
    """Sequence × position: row numbers in the null rows followed by the changed rows."""
    null = rng.integers(null_rows - before + 1, size=(count, 1)) + np.arange(before)
    changed = rng.integers(changed_rows - after + 1, size=(count, 1)) + np.arange(after)
    return np.hstack([null, null_rows + changed])


def model_statistic(model: FittedModel, sequences: Floats, lead: int, baseline: Floats | None = None) -> Floats:
    """The highest CUSUM along each sequence of values (sequence × position × column), after its first `lead` rows.

    Windows reach across the change, so they count as delay.
    """
    count, length, columns = sequences.shape
    baselines = None if baseline is None else np.tile(baseline, (count, 1))
    window = Window.of(sequences.reshape(-1, columns), Segments(np.full(count, length)), baselines)
    scores = model.score_rows(window, np.arange(len(window)))
    evidence = scores.pairs[:, : model.faults] if model.faults else scores.guard[:, None]
    by_sequence = np.nan_to_num(evidence).T.reshape(-1, *sequences.shape[:2])
    return np.asarray(cusum_paths(by_sequence[:, :, lead:]).max(axis=0))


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


def run_experiment(
    model: FittedModel, samples: Sequence[Floats], baseline: Floats | None, count: int, window: int, seed: int
) -> Experiment:
    """`samples` holds the values of the null and of each fault. The sequences take the faults in turn."""
    model = model.for_scores_alone()
    lead = model.memory
    faults = [rows for rows in samples[1:] if len(rows)]
    for number, (name, rows) in enumerate(zip(model.decisions, samples, strict=False)):
        needed = window if number else window + lead
        if len(rows) < needed and (len(rows) or not number or not faults):
            remedy = "Give more rows, or lower `window`." if len(rows) else "Give a file that holds such rows too."
            raise InputError(
                f"`sequences` with `window={window}` needs {needed} fresh rows of {name}, and there are {len(rows)}. "
                f"{remedy}"
            )
    if count * (2 * window + lead) * samples[0].shape[1] > MOST_VALUES:
        raise InputError(f"The sequences would hold more than {MOST_VALUES:,} values. Lower `sequences` or `window`.")
    rng = np.random.default_rng(seed)
    parts = []
    for turn, changed in enumerate(faults):
        spliced = splice(
            len(samples[0]), len(changed), len(range(turn, count, len(faults))), lead + window, window, rng
        )
        parts.append(np.vstack([samples[0], changed])[spliced])
    sequences = np.vstack(parts)
    encode = model.features.encoding.encode
    raw = median_filled(encode(sequences[:, lead:].reshape(-1, sequences.shape[2])))
    chart = hotelling_t2(median_filled(encode(model.hypotheses[0].values)), raw)
    statistics = {"wrtest": model_statistic(model, sequences, lead, baseline), "hotelling": chart.reshape(count, -1)}
    return Experiment(
        sequences=count,
        delays=[delay_at(name, statistic, level) for name, statistic in statistics.items() for level in TYPE1_LEVELS],
        examples={name: statistic[0] for name, statistic in statistics.items()},
        magnitude=np.linalg.norm(np.clip(raw[: 2 * window], -LARGEST, LARGEST), axis=1),
    )
