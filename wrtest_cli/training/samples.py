"""Each hypothesis's rows, described by their features. No window reaches across recordings or a change of label."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, evenly_spaced, last_index, runs_of, stacked
from wrtest_cli.errors import InputError
from wrtest_cli.features.pipeline import Features
from wrtest_cli.limits import MOST_VALUES
from wrtest_cli.tables.dataset import Dataset
from wrtest_cli.tables.labels import UNLABELLED
from wrtest_cli.tables.loaded import Recording
from wrtest_cli.text import shown

_STRETCH_ROWS = 500  # a very large sample is thinned in stretches, which keep what its order shows
_LONGEST_BREAK = 3  # rows, after which a run of consecutive rows counts as ended


@dataclass(frozen=True)
class Sample:
    """One entry for each row, in the order of the recordings."""

    features: Floats  # with NaN for gaps
    values: Floats
    origins: Ints  # row × 2: file and row
    recordings: Ints
    runs: Ints  # rows with the same number follow each other
    size: int  # before any thinning

    def __len__(self) -> int:
        return len(self.features)

    def take(self, chosen: Flags) -> Sample:
        if chosen.all():
            return self
        return Sample(
            self.features[chosen],
            self.values[chosen],
            self.origins[chosen],
            self.recordings[chosen],
            self.runs[chosen],
            self.size,
        )


def describe_samples(dataset: Dataset, features: Features, most_rows: int | None) -> list[Sample]:
    """Each keeps at most `most_rows`."""
    owners = [window_owners(recording, features) for recording in dataset.recordings]
    places = [_places(owners, hypothesis) for hypothesis in range(len(dataset.names))]
    kept = [own[_thinned(len(own), most_rows)] for own in places]
    if sum(map(len, kept)) * len(features.catalogue) > MOST_VALUES:
        raise InputError(
            f"Rows × features is past the limit of {MOST_VALUES:,} values. "
            "Use fewer rows, fewer columns with `columns`, or a shorter `span` or `lags`."
        )
    baselines = [recording_baseline(recording, features) for recording in dataset.recordings]
    samples = []
    for name, own, whole in zip(dataset.names, kept, places, strict=True):
        sample = _described(dataset.recordings, baselines, features, own, len(whole)) if len(own) else None
        if not sample:
            raise InputError(
                f"The sample {shown(name)} has no {features.memory + 1} good rows in a run"
                f"{' after its baseline' * bool(features.baseline_rows)}. Use a shorter `span`, `lags` or `baseline`."
            )
        samples.append(sample)
    return samples


def window_owners(recording: Recording, features: Features) -> Ints:
    """Each row's hypothesis, or a negative number unless its whole window is of that one, after the baseline."""
    owners = recording.owners.copy()
    if features.memory:
        labels = owners[np.maximum(last_index(owners != UNLABELLED), 0)]  # a bad row does not end a run
        run_starts = last_index(np.append(True, labels[1:] != labels[:-1]))
        owners[np.arange(len(owners)) - run_starts < features.memory] = UNLABELLED
    owners[: features.baseline_rows] = UNLABELLED
    return owners


def recording_baseline(recording: Recording, features: Features) -> Floats | None:
    rows = features.baseline_rows
    owners = recording.owners[:rows]
    if rows and (owners == 0).any() and (faulty := (owners != 0) & (owners != UNLABELLED)).any():
        raise InputError(
            f"{recording.name}, row {recording.rows[faulty.argmax()]}: not labelled normal, but among the first "
            f"{rows:,} rows, which are its baseline. Lower `baseline`, or begin the recording with normal rows."
        )
    return features.baseline(recording.values[:rows])


def _places(owners: list[Ints], hypothesis: int) -> Ints:
    """Row × 2: its recording, and its place there."""
    rows = [np.flatnonzero(own == hypothesis) for own in owners]
    return np.column_stack([np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)])


def _thinned(rows: int, most: int | None) -> Flags:
    stretches = np.arange(rows) // _STRETCH_ROWS
    if most is None or rows <= most:
        return np.ones(rows, bool)
    return np.isin(stretches, evenly_spaced(int(stretches[-1]) + 1, max(most // _STRETCH_ROWS, 1)))


def _described(
    recordings: list[Recording], baselines: list[Floats | None], features: Features, places: Ints, size: int
) -> Sample:
    described = []
    values = []
    origins = []
    for own in runs_of(places[:, 0]):
        number = places[own.start, 0]
        recording, rows = recordings[number], places[own, 1]
        described.append(features.describe_rows(recording.values, baselines[number], rows))
        values.append(recording.values[rows])
        origins.append(np.column_stack([np.full(len(rows), recording.file), recording.rows[rows]]))
    steps = np.diff(places, axis=0, prepend=places[:1])
    runs = np.cumsum((steps[:, 0] > 0) | (steps[:, 1] > _LONGEST_BREAK), dtype=np.int64)
    scored = np.concatenate([own for _, own in described])
    rows_described = stacked([own for own, _ in described])
    size -= int(np.sum(~scored))
    # A group may go on in another file. It is one recording all the same.
    numbers = {name: number for number, name in enumerate(dict.fromkeys(own.name for own in recordings))}
    groups = np.array([numbers[own.name] for own in recordings])[places[:, 0]]
    return Sample(rows_described, stacked(values), np.vstack(origins), groups, runs, size).take(scored)
