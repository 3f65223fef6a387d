"""Candidates for a landmark guide: kernel ridge regressions on ±1 labels, in which both samples count equally."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.guides.landmarks import LandmarkGuide
from wrtest_cli.guides.protocol import balanced_weights
from wrtest_cli.guides.similarity import KINDS, LINEAR, NARROW, QUADRATIC, SHARP, WIDE, similarities
from wrtest_cli.guides.views import JOINT, MARGINAL, PLAIN, column_views
from wrtest_cli.stats.centres import cluster_centres

MOST_LANDMARKS = 400  # bounds the cost of scoring


class Candidate(NamedTuple):
    view: int
    kind: int
    ridge: float
    head_start: float  # the plainest candidates are the likeliest to hold up


CANDIDATES = [
    Candidate(PLAIN, LINEAR, 3.0, 1.5),
    Candidate(PLAIN, LINEAR, 0.3, 0.5),
    Candidate(PLAIN, LINEAR, 20.0, 0.5),
    Candidate(PLAIN, QUADRATIC, 3.0, -1.0),
    Candidate(PLAIN, WIDE, 3.0, 0.5),
    Candidate(PLAIN, WIDE, 0.3, 0.5),
    Candidate(PLAIN, WIDE, 0.03, -0.5),
    Candidate(PLAIN, NARROW, 3.0, -0.5),
    Candidate(PLAIN, NARROW, 0.3, -0.5),
    Candidate(PLAIN, SHARP, 1.0, -1.0),
    Candidate(MARGINAL, LINEAR, 1.0, 1.0),
    Candidate(MARGINAL, LINEAR, 10.0, 0.5),
    Candidate(MARGINAL, WIDE, 3.0, 0.5),
    Candidate(MARGINAL, WIDE, 0.3, 0.0),
    Candidate(MARGINAL, NARROW, 3.0, 0.0),
    Candidate(JOINT, QUADRATIC, 3.0, -1.0),
    Candidate(JOINT, WIDE, 3.0, -0.5),
    Candidate(JOINT, WIDE, 0.3, -0.5),
]


@dataclass(frozen=True)
class Regressions:
    """Every candidate, fitted to the same rows."""

    landmarks: Floats  # landmark × feature
    views: Floats  # view × feature
    weights: Floats  # candidate × landmark
    offsets: Floats

    @property
    def head_starts(self) -> Floats:
        return np.array([candidate.head_start for candidate in CANDIDATES])

    def predict(self, rows: Floats) -> Floats:
        out = np.empty((len(rows), len(CANDIDATES)))
        for members, values in _similarity_matrices(rows, self.landmarks, self.views):
            out[:, members] = values @ self.weights[members].T + self.offsets[members]
        return out

    def blended(self, shares: Floats) -> LandmarkGuide:
        weights = np.zeros((len(self.views), KINDS, len(self.landmarks)))
        for candidate, share, own in zip(CANDIDATES, shares, self.weights, strict=True):
            weights[candidate.view, candidate.kind] += share * own
        used = weights.any(axis=(1, 2))
        return LandmarkGuide(self.landmarks, self.views[used], weights[used], float(shares @ self.offsets))


def fit_regressions(first: Floats, second: Floats) -> Regressions:
    rows = np.vstack([first, second])
    signed = balanced_weights(len(first), len(second))
    views = column_views(rows, signed)
    exact = len(rows) <= MOST_LANDMARKS  # every row is a landmark
    landmarks, landmark_mass = (rows, np.abs(signed)) if exact else _landmarks(first, second)
    weights = np.empty((len(CANDIDATES), len(landmarks)))
    offsets = np.empty(len(CANDIDATES))
    for members, stacked in _similarity_matrices(rows if exact else np.vstack([rows, landmarks]), landmarks, views):
        values = stacked[: len(rows)]
        among = stacked[-len(landmarks) :]
        variance = landmark_mass @ among.diagonal() - landmark_mass @ among @ landmark_mass
        unit = max(float(variance), 1e-6) * float(signed @ signed)  # makes a ridge of 1 weigh as much as one row
        ridges = [unit * CANDIDATES[member].ridge for member in members]
        weights[members] = (
            _exact_ridge(values, signed, ridges) if exact else _reduced_ridge(values, among, signed, ridges)
        )
        offsets[members] = -weights[members] @ (np.abs(signed) @ values)
    return Regressions(landmarks, views, weights, offsets)


def _landmarks(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Points and their balanced shares: half from each sample, and whatever a small one leaves goes to the other."""
    parts = [
        cluster_centres(own, max(MOST_LANDMARKS // 2, MOST_LANDMARKS - len(other)))
        for own, other in ((first, second), (second, first))
    ]
    return np.vstack(parts), np.abs(balanced_weights(*map(len, parts)))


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
