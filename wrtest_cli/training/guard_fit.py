"""Fit the guard, and let held-out rows show where its samples end and what is novel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wrtest_cli.arrays import Floats, evenly_spaced
from wrtest_cli.features.pipeline import Features
from wrtest_cli.features.scaling import fit_scaling
from wrtest_cli.novelty.protocol import Guard
from wrtest_cli.novelty.rows import RowGuard, fit_row_guard
from wrtest_cli.parallel import imap
from wrtest_cli.stats.outliers import median_filled
from wrtest_cli.training.folds import Fold, rows_in

_EDGE = 0.95  # the share of a sample's held-out rows that lie within its edge
_LEAST_EDGE = 1.2  # a profile gives its own rows a strangeness of about 1
_UNFOLDED_MARGIN = 2.0  # on the edge of a sample that was too small to hold rows out
_FAULT_MARGIN = 1.2
_FEW_ROWS = 6  # so few null rows show only half of how far the next may lie
_MOST_ROWS = 4000  # of each sample

_TAIL = 0.2  # the share of held-out rows from which the tail is extended
_NOVEL_SHARE = 0.001
_LEAST_NOVEL = 1.5
_LARGEST_EXCESS = 3.0  # in edges: one wild training row must not blind the guard


@dataclass(frozen=True)
class FittedGuard:
    guard: Guard
    by_fold: Sequence[Guard]  # which have not seen their fold's held-out rows


def fit_guards(samples: Sequence[Floats], folds: Sequence[Fold], features: Features) -> FittedGuard:
    fixed_spreads = features.catalogue.fixed_spreads
    some = [median_filled(rows[evenly_spaced(len(rows), _MOST_ROWS)]) for rows in samples]
    varies = np.any([(rows != some[0][0]).any(axis=0) for rows in some], axis=0)
    fallback_spreads = fit_scaling(some).spread * varies

    def fit(rows: Sequence[Floats]) -> RowGuard:
        return fit_row_guard(rows, features.catalogue.scopes[-1], fallback_spreads, fixed_spreads)

    def fit_fold(fold: Fold) -> tuple[RowGuard, list[Floats]]:
        guard = fit(rows_in(samples, fold.train))
        held = [rows[evenly_spaced(len(rows), _MOST_ROWS)] for rows in rows_in(samples, fold.held)]
        return guard, [guard.own_strangeness(rows, hypothesis) for hypothesis, rows in enumerate(held)]

    whole = fit(samples)
    by_fold = list(imap(fit_fold, folds))
    strangeness = []
    for hypothesis, rows in enumerate(samples):
        held_out = np.concatenate([np.zeros(0), *(own[hypothesis] for _, own in by_fold)])
        strangeness.append(held_out if len(held_out) else _UNFOLDED_MARGIN * whole.own_strangeness(rows, hypothesis))
    edges = np.array([np.quantile(own, _EDGE) for own in strangeness])
    for fault, rows in enumerate(samples[1:], 1):
        # A fault that develops is unlike its own other stages. An edge that wide would take in every other fault.
        in_sample = whole.own_strangeness(rows[evenly_spaced(len(rows), _MOST_ROWS)], fault)
        edges[fault] = min(edges[fault], _FAULT_MARGIN * np.quantile(in_sample, _EDGE))
    edges = np.maximum(edges, max(edges[0], _LEAST_EDGE) * (1 + _FEW_ROWS / len(samples[0])))
    novel_at = _novel_limit(np.concatenate([own / edge for own, edge in zip(strangeness, edges, strict=True)]))
    finished = [replace(guard, edges=edges, novel_at=novel_at) for guard in (whole, *(guard for guard, _ in by_fold))]
    return FittedGuard(finished[0], finished[1:])


def _novel_limit(unlikeness: Floats) -> float:
    """Where an exponential tail through the held-out rows leaves one row in a thousand; further out if they are few."""
    start = np.quantile(unlikeness, 1 - _TAIL)
    excess = np.minimum(unlikeness[unlikeness >= start] - start, _LARGEST_EXCESS)
    scale = excess.mean() * (1 + 2 / np.sqrt(len(excess)))
    heavy_tail = start + 1.2 * np.quantile(excess, 1 - _NOVEL_SHARE / _TAIL)
    return float(
        max(start + scale * np.log(_TAIL / _NOVEL_SHARE), heavy_tail, _LEAST_NOVEL) * (1 + 10 / len(unlikeness))
    )
