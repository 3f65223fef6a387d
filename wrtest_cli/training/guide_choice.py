"""Blend the candidates by their held-out agreement with the labels. See "The guide" in docs/method.md."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.arrays import Flags, Floats, evenly_spaced
from wrtest_cli.guides.kernel import Guide
from wrtest_cli.guides.log_ratio import Lean, log_ratio_scale
from wrtest_cli.guides.ridge import CANDIDATES, MOST_ROWS, Regressions, balanced_weights, fit_regressions
from wrtest_cli.guides.similarity import LINEAR, WIDE
from wrtest_cli.guides.views import PLAIN
from wrtest_cli.parallel import imap
from wrtest_cli.progress import Progress
from wrtest_cli.training.folds import DEFAULT_FOLDS, contiguous_folds

Subset = tuple[Flags, ...]  # the rows of each of two samples

_SHARPNESS = 5.0  # how strongly the blend favours the best candidate, for each √row
_HEAD_START = np.array([0.5 * (kind == LINEAR or (view, kind) == (PLAIN, WIDE)) for view, kind, _ in CANDIDATES])
_LEAST_SHARE = 0.02
_MANY_ROWS = 1000
_DOUBT = 0.25  # standard deviations of a prediction


def fit_guides(
    samples: Sequence[Floats], gaps: Sequence[int], subsets: Sequence[Subset], lean: Lean, progress: Progress
) -> list[Guide]:
    """A guide for each subset of the rows, which has seen no other row.

    Every subset is cross-validated on the default folds. When those are also the outer folds, each fit serves twice.
    """
    blocks = contiguous_folds([len(rows) for rows in samples], gaps, DEFAULT_FOLDS)
    trials = [
        [
            (train, _both(subset, block.held))
            for block in blocks
            if all(map(np.any, train := _both(subset, block.train)))
        ]
        for subset in subsets
    ]
    needed = {_key(subset): subset for subset in [*subsets, *(train for trial in trials for train, _ in trial)]}
    held_by_fit: dict[bytes, list[Subset]] = {key: [] for key in needed}
    for train, held in (step for trial in trials for step in trial):
        held_by_fit[_key(train)].append(held)

    def fit_and_predict(key: bytes) -> tuple[Regressions | None, dict[bytes, list[Floats]]]:
        fitted = fit_regressions(*_rows(samples, needed[key]))
        most = MOST_ROWS // 2
        predictions = {
            _key(held): [fitted.predict(rows[evenly_spaced(len(rows), most)]) for rows in _rows(samples, held)]
            for held in held_by_fit[key]
        }
        return fitted if key in map(_key, subsets) else None, predictions

    results = {}
    for key, result in zip(needed, imap(fit_and_predict, needed), strict=True):
        results[key] = result
        progress("Fitting the guide", len(results) / len(needed))
    guides = []
    for subset, trial in zip(subsets, trials, strict=True):
        fitted = results[_key(subset)][0]
        assert fitted is not None
        predictions = [results[_key(train)][1][_key(held)] for train, held in trial]
        by_sample = [np.vstack(side) for side in zip(*predictions, strict=True)]
        if by_sample and all(map(len, by_sample)):
            guides.append(_blend(fitted, lean, *by_sample))
        else:  # too few rows to choose by: the most cautious candidate alone
            cautious = np.arange(len(CANDIDATES)) == 0
            guides.append(
                _blend(fitted, lean, *(fitted.predict(rows[:MOST_ROWS]) * cautious for rows in _rows(samples, subset)))
            )
    return guides


def _both(first: Subset, second: Subset) -> Subset:
    return tuple(a & b for a, b in zip(first, second, strict=True))


def _key(subset: Subset) -> bytes:
    return np.packbits(np.concatenate(subset)).tobytes()


def _rows(samples: Sequence[Floats], subset: Subset) -> list[Floats]:
    return [rows[chosen] for rows, chosen in zip(samples, subset, strict=True)]


def _blend(fitted: Regressions, lean: Lean, first: Floats, second: Floats) -> Guide:
    """Held-out predictions lean towards the larger sample, so each is first centred between the two samples' means."""
    signed, predictions = balanced_weights(len(first), len(second)), np.vstack([first, second])
    mass = np.abs(signed)
    centres = mass @ predictions
    spreads = np.sqrt(mass @ (predictions - centres) ** 2)
    informative = spreads > 1e-9
    spreads[~informative] = np.inf
    agreement = _agreement((predictions - centres) / spreads, signed)
    evidence = -np.log1p(-0.999 * agreement**2) / 2 * _SHARPNESS / np.sqrt(mass @ mass)
    evidence += _HEAD_START
    shares = np.exp(evidence - evidence.max()) * informative
    shares *= shares > _LEAST_SHARE * shares.max()
    shares /= np.sqrt(spreads)
    shares /= max(float(shares[informative] @ spreads[informative]), 1e-300)
    blend = (predictions - centres) @ shares
    slope, offset = log_ratio_scale(blend, signed)
    offset += lean.shift(slope * blend[: len(first)] + offset)
    return fitted.blended(slope * shares, offset - slope * float(centres @ shares))


def _agreement(standardised: Floats, signed: Floats) -> Floats:
    """Each candidate's correlation with the labels. Many rows can show which errs least, so there only doubt counts."""
    if signed @ signed > 1 / _MANY_ROWS:
        return np.maximum(signed @ standardised, 0)
    decided = np.clip(standardised, -_DOUBT, _DOUBT)
    return np.asarray(np.maximum(signed @ decided, 0) / np.sqrt(np.abs(signed) @ decided**2 + 1e-300))
