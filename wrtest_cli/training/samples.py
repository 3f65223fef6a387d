"""Each hypothesis's rows, described by their features. No window reaches across recordings or a change of label."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags, Floats, Ints, last_index
from wrtest_cli.errors import InputError
from wrtest_cli.features.pipeline import Features
from wrtest_cli.limits import MOST_VALUES
from wrtest_cli.monitoring.intake import Intake
from wrtest_cli.monitoring.recordings import Recordings, through_tracks
from wrtest_cli.schema.dataset import Dataset
from wrtest_cli.schema.distinct import factorize
from wrtest_cli.schema.labels import UNLABELLED
from wrtest_cli.text import shown
from wrtest_cli.training.thinning import thinned


@dataclass(frozen=True)
class Sample:
    """One entry for each row, in the order of the recordings."""

    features: Floats  # with NaN for gaps
    values: Floats
    origins: Ints  # row × 2: file and row
    recordings: Ints
    size: int  # before any thinning
    recording_names: list[str]  # what the numbers in `recordings` stand for, in all the samples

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
            self.size,
            self.recording_names,
        )


def describe_samples(dataset: Dataset, features: Features, most_rows: int | None) -> list[Sample]:
    """Each keeps at most `most_rows`."""
    intake = Intake(features, features.memory, has_faults=len(dataset.names) > 1, adds_up=False)
    recordings = through_tracks(dataset.tables, intake)
    _check_baselines(recordings, features.warm_up)
    owners = _window_owners(recordings, features.memory)
    usable = [np.flatnonzero(owners == hypothesis) for hypothesis in range(len(dataset.names))]
    kept = [thinned(recordings.values, own, most_rows) for own in usable]
    if sum(map(len, kept)) * len(features.catalogue) > MOST_VALUES:
        raise InputError(
            f"Rows × features is past the limit of {MOST_VALUES:,} values. "
            "Use fewer rows, fewer columns with `columns`, or a shorter `span` or `lags`."
        )
    samples = []
    for name, own, whole in zip(dataset.names, kept, usable, strict=True):
        sample = _described(recordings, features, own, len(whole)) if len(own) else None
        if not sample:
            raise InputError(
                f"The sample {shown(name)} has no {features.memory + 1} good rows in a run"
                f"{' after its baseline' * bool(features.warm_up)}. Use a shorter `span`, `lags` or `baseline`."
            )
        samples.append(sample)
    return samples


def _window_owners(recordings: Recordings, memory: int) -> Ints:
    """Each row's hypothesis, or a negative number unless its whole window is of that one, after the baseline."""
    owners = recordings.owners.copy()
    if memory:
        labelled = recordings.segments.last_marked(owners != UNLABELLED)
        labels = np.where(labelled >= 0, owners[labelled], UNLABELLED)  # a bad row does not end a run
        begins_run = np.append(True, labels[1:] != labels[:-1])
        begins_run[recordings.segments.starts] = True
        owners[np.arange(len(owners)) - last_index(begins_run) < memory] = UNLABELLED
    owners[recordings.context.in_baseline] = UNLABELLED
    return owners


def _check_baselines(recordings: Recordings, length: int) -> None:
    owners, segments, in_baseline = recordings.owners, recordings.segments, recordings.context.in_baseline
    first_normal = segments.first_marked(in_baseline & (owners == 0))
    first_faulty = segments.first_marked(in_baseline & (owners != 0) & (owners != UNLABELLED))
    if (mixed := (first_normal >= 0) & (first_faulty >= 0)).any():
        recording = int(mixed.argmax())
        raise InputError(
            f"{recordings.names[recording]}, row {recordings.origins[first_faulty[recording], 1]}: not labelled "
            f"normal, but among the first {length:,} rows, which are its baseline. "
            "Lower `baseline`, or begin the recording with normal rows."
        )


def _described(recordings: Recordings, features: Features, rows: Ints, size: int) -> Sample:
    described, scorable = features.describe_rows(recordings.context.window, rows)
    segments = recordings.segments.owners[rows]
    # A group may go on in another file. It is one recording all the same.
    numbers, names = factorize(np.array(recordings.names, object))
    sample = Sample(
        features=described,
        values=recordings.values[rows],
        origins=recordings.origins[rows],
        recordings=numbers[segments],
        size=size - int(np.sum(~scorable)),
        recording_names=names,
    )
    return sample.take(scorable)
