"""`radius=auto`: the radii whose certified bounds equal the upper limits of the held-out errors."""

from contextlib import suppress

from wrtest_cli.errors import NotSeparableError
from wrtest_cli.model.held_out import error_rate, mistakes
from wrtest_cli.model.rule import Rule
from wrtest_cli.training.bands import Bands, solve_pairs
from wrtest_cli.training.held_out import ROUGH_TOLERANCE, HeldOut
from wrtest_cli.training.options import Radii
from wrtest_cli.training.radii import RadiusSearch
from wrtest_cli.training.trainer import Trainer

_UNKNOWN_ERROR = 0.3  # aimed at where no held-out error is known yet
_UNFOLDED_ERROR = 0.02  # a sample too small to fold gets no bound, so its band should not overrule the guide
_SHARES_UNDER_A_CAP = [0.5**halvings for halvings in range(9)]


def auto_bands(trainer: Trainer) -> tuple[Bands, HeldOut]:
    """The errors depend on the band, so the search first covers the guides' own errors, and then the whole's."""
    options, validation = trainer.options, trainer.cross_validation
    search = RadiusSearch(trainer.geometry, trainer.guard_clearance)
    limits = [_UNKNOWN_ERROR] * len(trainer.samples)
    if options.guide == "auto":
        limits = _upper_limits(trainer, validation.guides_alone())
    trainer.progress("Choosing the radii", 0.0)
    radii = search.first_guess(limits)
    if rough := search.cover(limits, radii, ROUGH_TOLERANCE):
        radii = rough.radii
    held_out = validation.scores([radii], trainer.progress)[0]
    bands = search.cover(_upper_limits(trainer, held_out), radii, options.tol)
    if bands is None:  # a closer look says why
        return solve_pairs(trainer, radii), held_out
    if options.max_type1:
        return _under_the_cap(trainer, bands.radii), held_out
    return bands if options.solver == "native" else solve_pairs(trainer, bands.radii), held_out


def _upper_limits(trainer: Trainer, held_out: HeldOut) -> list[float]:
    """Under a cap, the null's is at most that."""
    limits = []
    for hypothesis, scores in enumerate(held_out):
        recordings = trainer.splitter.groups[hypothesis] if trainer.by_recording else None
        rate = error_rate(mistakes(scores, hypothesis, Rule()), trainer.correlation_times[hypothesis], recordings)
        limits.append(rate.interval[1] if rate else _UNFOLDED_ERROR)
    return [min(limits[0], trainer.options.max_type1 or 1.0), *limits[1:]]


def _under_the_cap(trainer: Trainer, radii: Radii) -> Bands:
    """A cap sets the null's bound at any radius. It may leave no useful detector at radii that had one without it."""
    *larger, smallest = (tuple(share * radius for radius in radii) for share in _SHARES_UNDER_A_CAP)
    for tried in larger:
        with suppress(NotSeparableError):
            return solve_pairs(trainer, tried)
    return solve_pairs(trainer, smallest)
