"""Blend the candidates by their held-out agreement with the labels. See "The guide" in docs/method.md."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints, evenly_spaced
from wrtest_cli.guides.blend import Blend
from wrtest_cli.guides.protocol import balanced_weights
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.training.candidates import Field, fit_field
from wrtest_cli.training.folds import DEFAULT_FOLDS, Fold, Splitter, Subset, rows_in
from wrtest_cli.training.log_ratio import Costs, log_ratio_scale

_TOLERANCE = 3.0  # candidates whose evidence is this near the best count as its equals
_SHARPNESS = 8.0  # how strongly the blend favours the best candidate, for each √row
_LEAST_SHARE = 0.02
_MANY_ROWS = 1000
_HINGE_SPREADS = 1.3
_HINGE_UNITS = (1.0, 4.0)
_LARGE_SAMPLE = 500
_LEAST_THINNED_ROWS = 600
_DOUBT = 0.25  # standard deviations of a prediction
_MOST_PREDICTED_ROWS = 1250  # of each sample in each fold

type _Predictions = list[Floats]  # for each of the two samples: row × candidate


@dataclass(frozen=True)
class PairTask:
    samples: Sequence[Floats]  # two, without gaps
    splitter: Splitter
    scopes: Sequence[Ints]
    fixed_spreads: Floats
    costs: Costs
    correlation_time: float  # how many rows count as one piece of evidence
    stride: int  # windows nearer to each other than this add little

    @property
    def is_large(self) -> bool:
        return min(map(len, self.samples)) >= _LARGE_SAMPLE


def fit_guides(task: PairTask, subsets: Sequence[Subset], progress: Progress) -> list[Blend]:
    """A guide for each subset of the rows, which has seen no other row.

    Each subset is cross-validated on the default folds. Where those are the outer folds too, a fit serves twice.
    """
    trials = [_inner_folds(task.splitter, subset, task.is_large) for subset in subsets]
    training_rows = {_key(subset): subset for subset in subsets}
    to_predict: dict[bytes, list[Subset]] = defaultdict(list)
    for fold in (fold for folds in trials for fold in folds):
        training_rows[_key(fold.train)] = fold.train
        to_predict[_key(fold.train)].append(fold.held)
    wanted = set(map(_key, subsets))

    def fit_and_predict(key: bytes) -> tuple[Field | None, dict[bytes, _Predictions]]:
        first, second = (
            rows[evenly_spaced(len(rows), max(len(rows) // task.stride, _LEAST_THINNED_ROWS))]
            for rows in rows_in(task.samples, training_rows[key])
        )
        field = fit_field(first, second, task.scopes, task.fixed_spreads)
        held = {_key(rows): rows for rows in to_predict.get(key, [])}
        predictions = {name: _predict(field, task.samples, rows) for name, rows in held.items()}
        return field if key in wanted else None, predictions

    fields = {}
    predicted = {}
    for key, (field, predictions) in zip(training_rows, imap(fit_and_predict, training_rows), strict=True):
        fields[key] = field
        predicted[key] = predictions
        progress("Fitting the guide", len(fields) / len(training_rows))

    guides = []
    for subset, folds in zip(subsets, trials, strict=True):
        field = fields[_key(subset)]
        assert field is not None
        by_fold = [predicted[_key(fold.train)][_key(fold.held)] for fold in folds]
        if by_fold:
            first, second = (np.vstack(side) for side in zip(*by_fold, strict=True))
        else:  # too few rows to choose by: the most cautious candidate alone
            cautious = np.arange(len(field.head_starts)) == 0
            first, second = (own * cautious for own in _predict(field, task.samples, subset))
        guides.append(_blend(field, task, first, second))
    return guides


def _inner_folds(splitter: Splitter, subset: Subset, is_large: bool) -> list[Fold]:
    """Folds within the subset, if some hold out rows of each sample.

    With many rows in one recording, no one fold can sway the blend, so the fits for the whole serve each subset too.
    """
    for split in (splitter.by_recording, splitter.contiguous):
        shared = is_large and split == splitter.contiguous
        folds = [
            Fold(_both(subset, fold.held), fold.train if shared else _both(subset, fold.train))
            for fold in split(DEFAULT_FOLDS)
        ]
        folds = [fold for fold in folds if all(map(np.any, fold.train)) and any(map(np.any, fold.held))]
        if all(any(fold.held[side].any() for fold in folds) for side in (0, 1)):
            return folds
    return []


def _both(first: Subset, second: Subset) -> Subset:
    return tuple(one & other for one, other in zip(first, second, strict=True))


def _key(subset: Subset) -> bytes:
    return np.packbits(np.concatenate(subset)).tobytes()


def _predict(field: Field, samples: Sequence[Floats], subset: Subset) -> _Predictions:
    first, second = (rows[evenly_spaced(len(rows), _MOST_PREDICTED_ROWS)] for rows in rows_in(samples, subset))
    return np.split(field.predict(np.vstack([first, second])), [len(first)])


def _blend(field: Field, task: PairTask, first: Floats, second: Floats) -> Blend:
    """Held-out predictions lean towards the larger sample, so each is first centred between the two samples' means."""
    predictions = np.vstack([first, second])
    signed = balanced_weights(len(first), len(second))
    centres = np.abs(signed) @ predictions
    shares = _shares(predictions - centres, signed, field.head_starts, task.correlation_time)
    blend = (predictions - centres) @ shares
    slope, offset = log_ratio_scale(blend, signed)
    offset += task.costs.shift(slope * blend[: len(first)] + offset)
    # Near a sample point the hinge's band forces a score of ±1. Faint scores elsewhere would drown in that noise.
    hinge_unit = float(np.clip(_HINGE_SPREADS * slope * np.sqrt(np.abs(signed) @ blend**2), *_HINGE_UNITS))
    return field.blended(slope * shares, offset - slope * float(centres @ shares), hinge_unit)


def _shares(centred: Floats, signed: Floats, head_starts: Floats, correlation_time: float) -> Floats:
    """Each candidate's weight: a softmax of the evidence for it, scaled so that the blend has a spread near 1."""
    spreads = np.sqrt(np.abs(signed) @ centred**2)
    informative = spreads > 1e-9
    spreads[~informative] = np.inf
    rows = 1 / float(signed @ signed) / correlation_time
    agreement = _agreement(centred / spreads, signed, rows)
    information = -np.log1p(-0.999 * agreement**2) / 2  # of a Gaussian pair with that correlation
    evidence = _SHARPNESS * np.sqrt(rows) * information
    evidence = np.minimum(evidence, evidence.max() - _TOLERANCE) + head_starts
    shares = np.exp(evidence - evidence.max()) * informative
    shares *= shares > _LEAST_SHARE * shares.max()
    shares /= np.sqrt(spreads)
    return np.asarray(shares / max(float(shares[informative] @ spreads[informative]), 1e-300))


def _agreement(standardised: Floats, signed: Floats, rows: float) -> Floats:
    """Each candidate's correlation with the labels. Many rows can show which errs least, so there only doubt counts."""
    if rows < _MANY_ROWS:
        return np.maximum(signed @ standardised, 0)
    decided = np.clip(standardised, -_DOUBT, _DOUBT)
    return np.asarray(np.maximum(signed @ decided, 0) / np.sqrt(np.abs(signed) @ decided**2 + 1e-300))
