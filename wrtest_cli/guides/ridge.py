"""The guide's candidates: kernel ridge regressions on ±1 labels, in which both samples count equally."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.guides.kernel import Guide, Squash
from wrtest_cli.guides.similarity import KINDS, LINEAR, NARROW, QUADRATIC, SHARP, WIDE, similarities
from wrtest_cli.guides.views import JOINT, MARGINAL, PLAIN, column_views

MOST_LANDMARKS = 400  # bounds the cost of scoring
MOST_ROWS = 2500  # of each sample; bounds the cost of fitting
_MOST_VALUES = 1e6


class Candidate(NamedTuple):
    view: int
    kind: int
    ridge: float


CANDIDATES = [
    Candidate(view, kind, ridge)
    for (view, kind), ridges in {
        (PLAIN, LINEAR): (3.0, 0.3),
        (PLAIN, QUADRATIC): (3.0,),
        (PLAIN, WIDE): (3.0, 0.3, 0.03),
        (PLAIN, NARROW): (3.0, 0.3),
        (PLAIN, SHARP): (1.0,),
        (MARGINAL, LINEAR): (1.0,),
        (MARGINAL, WIDE): (3.0, 0.3),
        (MARGINAL, NARROW): (3.0,),
        (JOINT, QUADRATIC): (3.0,),
        (JOINT, WIDE): (3.0, 0.3),
    }.items()
    for ridge in ridges
]


@dataclass(frozen=True)
class Regressions:
    """Every candidate, fitted to the same rows."""

    squash: Squash
    landmarks: Floats
    views: Floats
    weights: Floats  # candidate × landmark
    offsets: Floats

    def predict(self, rows: Floats) -> Floats:
        """Row × candidate."""
        out = np.empty((len(rows), len(CANDIDATES)))
        for members, values in _similarity_matrices(self.squash.apply(rows), self.landmarks, self.views):
            out[:, members] = values @ self.weights[members].T + self.offsets[members]
        return out

    def blended(self, shares: Floats, offset: float) -> Guide:
        weights = np.zeros((len(self.views), KINDS, len(self.landmarks)))
        for candidate, share, own in zip(CANDIDATES, shares, self.weights, strict=True):
            weights[candidate.view, candidate.kind] += share * own
        used = weights.any(axis=(1, 2))
        return Guide(
            self.squash, self.landmarks, self.views[used], weights[used], offset + float(shares @ self.offsets)
        )


def balanced_weights(first: int, second: int) -> Floats:
    """Add up to ½ over the first sample and to −½ over the second."""
    return np.repeat([0.5 / first, -0.5 / second], [first, second])


def fit_regressions(first: Floats, second: Floats) -> Regressions:
    most = int(np.clip(_MOST_VALUES / first.shape[1], MOST_LANDMARKS / 2, MOST_ROWS))
    first, second = (rows[evenly_spaced(len(rows), most)] for rows in (first, second))
    scaling, pooled = fit_scaling([first, second], "standard"), np.vstack([first, second])
    squash = Squash(scaling.centre, (pooled != pooled[0]).any(axis=0) / scaling.spread)
    rows, signed = squash.apply(pooled), balanced_weights(len(first), len(second))
    views, exact = column_views(rows, signed), len(rows) <= MOST_LANDMARKS
    landmarks, landmark_mass = (rows, np.abs(signed)) if exact else _landmarks(rows[: len(first)], rows[len(first) :])
    weights, offsets = np.empty((len(CANDIDATES), len(landmarks))), np.empty(len(CANDIDATES))
    for members, values in _similarity_matrices(rows if exact else np.vstack([rows, landmarks]), landmarks, views):
        values, among = values[: len(rows)], values[-len(landmarks) :]
        variance = landmark_mass @ among.diagonal() - landmark_mass @ among @ landmark_mass
        unit = max(float(variance), 1e-6) * float(signed @ signed)  # makes a ridge of 1 weigh as much as one row
        ridges = [unit * CANDIDATES[member].ridge for member in members]
        weights[members] = (
            _exact_ridge(values, signed, ridges) if exact else _reduced_ridge(values, among, signed, ridges)
        )
        offsets[members] = -weights[members] @ (np.abs(signed) @ values)
    return Regressions(squash, landmarks, views, weights, offsets)


def _landmarks(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Points and their balanced shares: half from each sample, and whatever a small one leaves goes to the other."""
    half = MOST_LANDMARKS // 2
    parts = [_centres(own, max(half, MOST_LANDMARKS - len(other))) for own, other in ((first, second), (second, first))]
    return np.vstack(parts), np.abs(balanced_weights(*map(len, parts)))


def _centres(rows: Floats, most: int) -> Floats:
    """Two steps of k-means. Means of a few rows carry less noise than single rows, which matters in many columns."""
    centres = rows[evenly_spaced(len(rows), most)]
    for _ in range(2 if len(rows) > most else 0):
        owner = (rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        members = (owner == np.arange(len(centres))[:, None]).astype(float)
        centres = (members @ rows + 1e-9 * centres) / (members.sum(axis=1, keepdims=True) + 1e-9)
    return centres


def _similarity_matrices(rows: Floats, landmarks: Floats, views: Floats) -> Iterator[tuple[list[int], Floats]]:
    """Each matrix that some candidates use, with their numbers."""
    squares, landmark_squares = rows * rows, landmarks * landmarks
    for number, view in enumerate(views**2):
        halves = (squares @ view / 2)[:, None] + landmark_squares @ view / 2
        for kind, values in enumerate(similarities(rows @ (landmarks * view).T, halves)):
            if members := [at for at, candidate in enumerate(CANDIDATES) if candidate[:2] == (number, kind)]:
                yield members, values


def _exact_ridge(values: Floats, signed: Floats, ridges: list[float]) -> list[Floats]:
    """Minimise the weighted squared error + ridge × the function's norm, with a free offset."""
    sides, system, weights = np.column_stack([np.sign(signed), np.ones(len(signed))]), values.copy(), []
    for ridge in ridges:
        np.fill_diagonal(system, values.diagonal() + ridge / np.abs(signed))
        labels, ones = np.linalg.solve(system, sides).T
        weights.append(labels - labels.sum() / ones.sum() * ones)
    return weights


def _reduced_ridge(values: Floats, among: Floats, signed: Floats, ridges: list[float]) -> list[Floats]:
    """The same among the functions that the landmarks span. `among` holds their own similarities."""
    mass = np.abs(signed)
    centred = (values - mass @ values) * np.sqrt(mass)[:, None]
    normal, side = centred.T @ centred, signed @ values
    norm = among + (1e-6 * among.diagonal().mean() + 1e-6) * np.eye(len(among))  # repeats would make it singular
    return [np.linalg.solve(normal + ridge * norm, side) for ridge in ridges]
