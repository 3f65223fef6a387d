"""The features that the options ask for, with the length of a span chosen by held-out results."""

from collections.abc import Iterator

import numpy as np

from wrtest_cli.arrays import evenly_spaced, runs_of
from wrtest_cli.errors import InputError
from wrtest_cli.features.baseline import fit_baseline
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.features.span import Span
from wrtest_cli.guides.trees import grow_trees
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.schema.dataset import Dataset
from wrtest_cli.stats.outliers import median_filled
from wrtest_cli.training.candidates import fit_field
from wrtest_cli.training.folds import DEFAULT_FOLDS, Splitter, rows_in
from wrtest_cli.training.options import FitOptions
from wrtest_cli.training.samples import describe_samples

_LENGTHS = (1, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
_LENGTH_WITHOUT_FAULTS = 32
_WINDOWS_IN_A_RUN = 6  # at least
_SCALED_ROWS = 5000
_DESCRIBED_ROWS = 20_000
_PROBE_ROWS = 400
# A longer window is slower to follow a change, which matters more where a label lasts for fewer rows.
_DOUBLING_COST = 1.0  # in error, over the root of that number of rows


def choose_features(dataset: Dataset, options: FitOptions, progress: Progress) -> Features:
    encoding = Encoding(dataset.schema.columns)
    baseline_rows = options.baseline or 0
    if (options.span or baseline_rows) and not len(encoding.signals):
        raise InputError("`span` and `baseline` need a column of measurements that vary, and there is none.")

    def with_baseline(plain: Features) -> Features:
        if not baseline_rows:
            return plain
        return plain.then(fit_baseline(baseline_rows, plain.catalogue, encoding.measurements))

    if options.span in (None, 1):
        return with_baseline(Features(encoding, (Lags(options.lags),) if options.lags > 1 else ()))
    values = np.vstack([table.owned_values() for table in dataset.tables])
    signals = encoding.encode(values[evenly_spaced(len(values), _SCALED_ROWS)])[:, encoding.signals]
    scaling = fit_scaling([median_filled(signals)])

    def of_length(length: int) -> Features:
        span = Span(length, encoding.signals, scaling.centre, scaling.spread)
        return with_baseline(Features(encoding, (span,) if length > 1 else ()))

    if options.span != "auto":
        return of_length(int(options.span or 1))
    run_rows = _typical_run(dataset)
    longest = min(run_rows / _WINDOWS_IN_A_RUN, baseline_rows / 2 if baseline_rows else np.inf)
    lengths = [length for length in _LENGTHS if length <= max(longest, 1)]
    if len(dataset.names) == 1:
        return of_length(min(lengths[-1], _LENGTH_WITHOUT_FAULTS))
    costs = []
    for length, error in zip(
        lengths, imap(lambda length: _probe_error(dataset, of_length(length)), lengths), strict=True
    ):
        costs.append(error + _DOUBLING_COST * np.log2(max(length, 2) / 2) / np.sqrt(run_rows))
        progress("Choosing the span", len(costs) / len(lengths))
    return of_length(lengths[int(np.argmin(costs))])


def _typical_run(dataset: Dataset) -> float:
    """How many rows a label lasts, for the hypothesis where that is fewest."""
    runs: list[list[int]] = [[] for _ in dataset.names]
    for table in dataset.tables:
        by_track = table.rows.in_track_order(table.owners)
        for recording in table.rows.segments:
            owners = by_track[recording][by_track[recording] >= 0]
            for run in runs_of(owners):
                runs[owners[run.start]].append(run.stop - run.start)
    return min(float(np.average(own, weights=own)) for own in runs)


def _probe_error(dataset: Dataset, features: Features) -> float:
    """The held-out error of trees alone on a few rows, for the fault that they find hardest."""
    samples = describe_samples(dataset, features, _DESCRIBED_ROWS)
    chosen = [evenly_spaced(len(sample), _PROBE_ROWS) for sample in samples]
    rows = [median_filled(sample.features[own]) for sample, own in zip(samples, chosen, strict=True)]
    gaps = [-(-features.memory * len(own) // len(sample)) for sample, own in zip(samples, chosen, strict=True)]
    splitter = Splitter([sample.recordings[own] for sample, own in zip(samples, chosen, strict=True)], gaps)

    def wrong_shares(fault: int) -> Iterator[float]:
        pair = [rows[0], rows[fault]]
        for fold in splitter.of(0, fault).folds(DEFAULT_FOLDS):
            null, faulty = rows_in(pair, fold.train)
            field = fit_field(
                null, faulty, features.catalogue.scopes[-1:], features.catalogue.fixed_spreads, [grow_trees]
            )
            for sign, held, whole in zip((1, -1), rows_in(pair, fold.held), pair, strict=True):
                yield float(np.sum(0.5 - 0.5 * np.clip(4 * sign * field.predict(held), -1, 1))) / len(whole) / 2

    return max(sum(wrong_shares(fault)) for fault in range(1, len(samples)))
