"""Each channel's limits: as far as normal rows will take it in a run of the target's length."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, Ints, Singles, evenly_spaced
from wrtest_cli.scan.channels import WINDOWS, Channels, Terms, tame, zero_gaps
from wrtest_cli.scan.tails import chernoff_tail, heavy_tails, log_moments, student_tail

FENCE = 2.75  # ranges beyond the range. Short of the promised three, so that noise does not hide a column there
_CAUTION = 4.0  # the limits are estimates, and the lowest of them give most of the false alarms
_BEYOND_SEEN = 1.1  # what normal rows did never alarms
_LEAST_SEEN = 1.5  # standard deviations of one row, for a residual that hardly ever varied
_LOOKS = 4  # in one correlation time, a channel gets about so many chances to cross a limit
_ROOM_FOR_NOISE = 2.5  # standard deviations, beside one wild row
# How a window's extremes may grow with the rarity, where the rows are shorter than the target run, and where they are
# longer. 1 suits exponential tails, and 0.5 Gaussian ones.
_TAIL_POWERS = (1.0, 0.85)
_LEAST_SIDE_SHARE = 0.5
_SIDE_MARGIN = 1.1  # by so much, the sides of a symmetric channel differ by chance
_COARSE_STEP = 0.5  # standard deviations. Counts so coarse tie at their largest values, which hides their tail
_FURTHER_STEPS = 1.5
_BASELINE_DEVIATIONS = 3.0
_TILTED_ROWS = 3000


@dataclass(frozen=True)
class Limits:
    """Of the channels of one window, as means over it. Limits are side × channel: how far below 0, then above."""

    expected: Floats  # from the spread and the shape of the normal rows
    seen: Floats  # fold × side × channel: how far the held-out rows went
    most: Floats | float
    spreads: Floats

    def without(self, fold: int | None = None) -> Floats:
        """As they would be if that fold had not been seen."""
        seen = self.seen if fold is None or len(self.seen) == 1 else np.delete(self.seen, fold, axis=0)
        return np.asarray(np.minimum(np.maximum(self.expected, _BEYOND_SEEN * seen.max(axis=0)), self.most))


@dataclass(frozen=True)
class HeldOutResiduals:
    values: Singles  # row × residual, in standard deviations
    ordinary: Singles  # some of those rows, with gaps for wild values
    ages: Ints | None
    folds: list[slice]
    terms: Terms
    times: Floats  # the correlation time of each term
    drift_times: Floats  # the same, but longer where a faint drift lies under noise
    innovations: Ints  # for each residual, the one whose jumps it shares: its feature's given its past, or itself
    units: Floats  # of each residual
    steps: Floats  # the least that each can take
    run: float  # the target
    baseline_rows: float

    def limits(self) -> Iterator[Limits]:
        """For each window."""
        residuals = self.values.shape[1]
        tests = _CAUTION * (2 * residuals * len(WINDOWS) + len(self.terms.sized) * (len(WINDOWS) - 1))
        rarity = np.log(tests * self.run)
        channels = self.terms.channels(self.values, self.ages)
        single_rarity = np.array(rarity - np.log(len(WINDOWS)))  # a heavy tail shows in few of the channels
        single, jumps = self._of_single_rows(next(channels), rarity, single_rarity)
        yield single
        some = self.terms.of(self.ordinary[evenly_spaced(len(self.ordinary), _TILTED_ROWS)]).astype(float)
        moments = [log_moments(side * some) for side in (-1, 1)]
        variances = (some**2).mean(axis=0)
        for own in channels:
            yield self._of_window(own, rarity, moments, variances, jumps)

    def _of_single_rows(self, channels: Channels, rarity: float, single_rarity: Floats) -> tuple[Limits, Floats]:
        """Also the largest jump that each residual may make."""
        channels = Channels(1, zero_gaps(channels.sums.copy(order="F")))
        values = channels.sums
        times = self.times[: values.shape[1]]
        spreads = np.minimum(_spreads(values) / np.sqrt(self.densities), 1)
        seen = self._seen(channels)
        edges = seen.max(axis=0)
        fence = edges + FENCE * edges.sum(axis=0)
        light = student_tail(spreads, len(values) * self.densities / times, _per_look(rarity, times))
        light = np.maximum(light, (edges + _FURTHER_STEPS * self.steps) * (self.steps > _COARSE_STEP))
        expected = np.maximum(heavy_tails(values, single_rarity), light)
        # Where rows resemble their neighbours, few large innovations will have shown in a level, but any may.
        # A wild value is left out of that: it is more likely a glitch, which is gone in the next row.
        ordinary = np.maximum(heavy_tails(np.nan_to_num(self.ordinary), single_rarity), light)
        jumps = self._shared(np.minimum(ordinary, fence).max(axis=0))
        expected = np.maximum(expected, jumps * (times > 1)) + self._baseline_room[: len(times)]
        return Limits(expected, seen, fence, spreads), jumps

    def _of_window(
        self, channels: Channels, rarity: float, moments: list[Floats], variances: Floats, jumps: Floats
    ) -> Limits:
        window = channels.window
        # A recording's first sums have fewer terms, which must not make the whole ones seem narrower.
        filled = np.minimum(1 + (np.arange(len(channels.sums)) if self.ages is None else self.ages), window).mean()
        spreads = _spreads(channels.sums) / np.sqrt(window * filled)
        independent_terms = np.maximum(variances / np.maximum(spreads**2, 1e-12), 1)
        times = self.drift_times * np.minimum(independent_terms, window)
        per_look = _per_look(rarity, times)
        independent_terms = np.maximum(independent_terms / self._burst_rows, 1)
        stretches = len(channels.sums) / times
        centre_doubt = np.sqrt(1 + 2 / np.maximum(stretches - 1, 1))  # the centre came from the same few stretches
        expected = np.maximum(
            [chernoff_tail(own, independent_terms, per_look) for own in moments],
            student_tail(spreads * centre_doubt * _side_shares(channels.sums), stretches, per_look),
        )
        expected = np.maximum(expected, self._trace(jumps, window) + _ROOM_FOR_NOISE * spreads)
        drift_shares = np.maximum(1 - variances / window / np.maximum(spreads**2, 1e-12), 0) * (self.drift_times > 1)
        expected[:, len(jumps) :] += _growth_in_size(expected.max(axis=0) ** 2 * drift_shares)[self.terms.sized]
        seen = self._seen(channels)
        # Those estimates know nothing of signals that keep a rhythm, and so stay well short of them.
        stretch = (per_look / np.log(1 + stretches)) ** _TAIL_POWERS[len(channels.sums) >= self.run]
        expected = np.minimum(expected, seen.max(axis=0) * np.maximum(stretch, 1))
        expected += self._baseline_room
        expected[0, len(jumps) :] = np.inf  # sizes that are too small are no fault: rounding makes them so
        return Limits(expected, seen, np.inf, spreads)

    @cached_property
    def densities(self) -> Floats:
        """For each residual, the share of rows that have one."""
        return np.asarray(np.maximum(np.sum(~np.isnan(self.values), axis=0), 1) / len(self.values))

    @cached_property
    def _baseline_room(self) -> Floats:
        """For each term. A baseline's error stays for its whole recording, so no window averages it away."""
        room = _BASELINE_DEVIATIONS * np.sqrt(np.minimum(self.times / self.baseline_rows, 1))
        room[len(self.units) :] /= 2  # sizes feel it less
        return np.asarray(room)

    @cached_property
    def _burst_rows(self) -> Floats:
        """For each term: how many large innovations come together, which sums of the innovations do not show."""
        residuals = len(self.units)
        bursts = np.ones(len(self.times))
        bursts[self.terms.sized] = self.times[residuals:]
        bursts[residuals:] = np.sqrt(self.times[residuals:])
        return bursts

    def _shared(self, sizes: Floats) -> Floats:
        """Jumps of these sizes in the innovations, in the units of each residual that carries them on."""
        carries = self.times[: len(sizes)] > 1
        with np.errstate(invalid="ignore"):
            shared = np.nan_to_num(sizes[self.innovations] * self.units[self.innovations] / self.units, posinf=0)
        return np.where(carries, shared, sizes)

    def _trace(self, jumps: Floats, window: int) -> Floats:
        """For each term: what one such jump leaves in a window's mean, as it dies away."""
        times = self.times[: len(jumps)]
        decay = ((times - 1) / (times + 1)) ** np.arange(window)[:, None]
        trace = tame(jumps * decay, self.terms.bounds).mean(axis=0)
        return np.concatenate([trace, trace[self.terms.sized]])

    def _seen(self, channels: Channels) -> Floats:
        window, sums = channels
        seen = np.array([[-sums[fold].min(axis=0), sums[fold].max(axis=0)] for fold in self.folds], float) / window
        return np.asarray(np.maximum(seen, _LEAST_SEEN / np.sqrt(window)))


def _growth_in_size(squared_drifts: Floats) -> Floats:
    """A residual whose mean drifts so far also grows in size, which the normal rows seldom last long enough to show."""
    return np.asarray(np.sqrt(2 / np.pi) * (np.sqrt(1 + squared_drifts) - 1))


def _per_look(rarity: float, times: Floats) -> Floats:
    return np.asarray(rarity - np.log(np.maximum(times / _LOOKS, 1)))


def _side_shares(sums: Singles) -> Floats:
    """Side × channel: the spread on that side, as a share of the whole. A skewed channel has one short side."""
    halves = np.array([_spreads(np.minimum(sums, 0)), _spreads(np.maximum(sums, 0))])
    shares = np.sqrt(2) * halves / np.maximum(np.hypot(*halves), 1e-9)
    return np.asarray(np.clip(_SIDE_MARGIN * shares, _LEAST_SIDE_SHARE, 1))


def _spreads(values: Singles) -> Floats:
    return np.asarray(np.sqrt(np.einsum("rc,rc->c", values, values, dtype=float) / len(values)))
