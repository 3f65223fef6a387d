"""`radius=auto`: radii whose bounds cover the held-out errors, as far as that costs no accuracy."""

from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Flags
from wrtest_cli.model.held_out import error_rate, mistakes
from wrtest_cli.model.rule import Rule
from wrtest_cli.training.held_out import HeldOut
from wrtest_cli.training.options import Radii
from wrtest_cli.training.radii import RadiusSearch
from wrtest_cli.training.trainer import Trainer

_UNKNOWN_ERROR = 0.3  # aimed at where no held-out error is known yet
_UNFOLDED_ERROR = 0.02  # a sample too small to fold gets no bound, so its band should not overrule the guide
_LEAST_COST = 0.02  # in error: a band that costs less, or less than two standard errors, is free
_OTHER_FACTORS = (2, 4, 1 / 4, 1 / 16)  # larger radii smooth the band, and far smaller ones widen it


@dataclass(frozen=True)
class AutoRadii:
    radii: Radii
    held_out: HeldOut
    covers: list[bool]  # for each hypothesis


def auto_radii(trainer: Trainer) -> AutoRadii:
    """The errors depend on the band, so the radii are chosen for the guides' own errors, and then for the whole's."""
    validation = trainer.cross_validation
    search = RadiusSearch(trainer.geometry, trainer.guard_clearance)
    guided = validation.guides_alone() if trainer.options.guide == "auto" else None
    limits = _upper_limits(trainer, guided) if guided else [_UNKNOWN_ERROR] * len(trainer.samples)
    trainer.progress("Choosing the radii", 0.0)
    radii = search.cover(limits, search.first_guess(limits))
    held_out = validation.scores([radii], trainer.progress)[0]
    folded = [len(scores) > 0 for scores in held_out]
    if not (guided and all(folded) and _costs_accuracy(trainer, held_out, guided)):
        return AutoRadii(search.cover(_upper_limits(trainer, held_out), radii), held_out, folded)
    for factor in _OTHER_FACTORS:
        other = tuple(radius * factor for radius in radii)
        scores = validation.scores([other], trainer.progress)[0]
        if not _costs_accuracy(trainer, scores, guided):
            return AutoRadii(other, scores, [factor > 1] * len(radii))
    return AutoRadii(radii, held_out, folded)


def _wrong(held_out: HeldOut, novel: str = "alarm") -> list[Flags]:
    return [mistakes(scores, hypothesis, Rule(novel=novel)) for hypothesis, scores in enumerate(held_out)]


def _upper_limits(trainer: Trainer, held_out: HeldOut) -> list[float]:
    """Under a cap, the null's is at most that."""
    limits = []
    for wrong, correlation_time, groups in zip(
        _wrong(held_out), trainer.correlation_times, trainer.splitter.groups, strict=True
    ):
        rate = error_rate(wrong, correlation_time, groups if trainer.by_recording else None)
        limits.append(rate.interval[1] if rate else _UNFOLDED_ERROR)
    return [min(limits[0], trainer.options.max_type1 or 1.0), *limits[1:]]


def _costs_accuracy(trainer: Trainer, banded: HeldOut, guided: HeldOut) -> bool:
    """Compared row by row."""
    costs = np.array(trainer.options.error_costs(len(banded)))
    costs /= costs.sum()
    changes = [own * 1.0 - other for own, other in zip(_wrong(banded, "ignore"), _wrong(guided), strict=True)]
    variance = costs**2 @ [
        np.var(own) / len(own) * correlation_time
        for own, correlation_time in zip(changes, trainer.correlation_times, strict=True)
    ]
    return bool(costs @ [own.mean() for own in changes] > max(_LEAST_COST, 2 * np.sqrt(variance)))
