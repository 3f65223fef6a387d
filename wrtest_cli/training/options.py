"""What the user asked of a fit."""

from dataclasses import dataclass, field

from wrtest_cli.lfd.problem import Two
from wrtest_cli.lfd.solve import Goal


@dataclass(frozen=True)
class FitOptions:
    loss: str = "hinge"
    radius: str | tuple[float, ...] = "auto"  # "auto", "bootstrap", or one radius for each hypothesis
    norm: str = "l2"
    scale: str = "standard"
    guide: str = "auto"
    folds: int = 5
    weights: tuple[float, ...] | None = None  # one for each hypothesis
    goal: Goal = field(default_factory=Goal)
    seed: int = 0

    def pair_weights(self, first: int, second: int) -> Two:
        return (self.weights[first], self.weights[second]) if self.weights else (1.0, 1.0)
