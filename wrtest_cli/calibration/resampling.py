"""Long streams made of blocks of a few null scores."""

import math
from collections.abc import Callable

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.parallel import imap

_RESAMPLES = 40
_BLOCK_CORRELATION_TIMES = 6
_OPTIMISM = 6.0  # standard deviations, over the number of independent stretches: few of them understate the spread
_MOST_STRETCHES = 2000


class Resampler:
    """n quiet rows do not show that a bad one is rarer than 1 in n, so one short burst of bad scores joins them."""

    def __init__(self, scores: Floats, correlation_time: float, bad_score: float, seed: int) -> None:
        rows = len(scores)
        self.block = (
            1
            if correlation_time == 1
            else max(1, min(math.ceil(_BLOCK_CORRELATION_TIMES * correlation_time), rows // 4))
        )
        self.optimism = _OPTIMISM * float(scores.std()) * (correlation_time - 1) / rows
        self.scores = np.append(scores, np.full(math.ceil(correlation_time**0.6), bad_score))
        self._seed = seed

    def measure(self, rows: int, figures: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The figures of a stream from the rows as they are, and of streams from rows as they might have been."""
        found = list(imap(lambda number: figures(self._stream(rows, number)), range(_RESAMPLES + 1)))
        return found[0], np.array(found[1:])

    def _stream(self, rows: int, number: int) -> Floats:
        """Each stretch of the scores gets a random weight, except in stream 0."""
        rng = np.random.default_rng([self._seed, number])
        size = len(self.scores)
        stretches = size // max(self.block, size // _MOST_STRETCHES)
        weights = rng.exponential(size=stretches) if number else np.ones(stretches)
        blocks = -(-rows // self.block)
        chosen = rng.permutation(np.repeat(np.arange(stretches), rng.multinomial(blocks, weights / weights.sum())))
        starts = ((chosen + rng.random(blocks)) * (size / stretches)).astype(np.int64)
        return self.scores.take(np.ravel(starts[:, None] + np.arange(self.block))[:rows], mode="wrap")
