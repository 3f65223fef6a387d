"""Options that `fit` and `calibrate radius` share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from wrtest_cli.cli.options import Classes, Label, Reading, comma_list, number_option
from wrtest_cli.errors import InputError

if TYPE_CHECKING:
    from wrtest_cli.tables.choice import Dataset
    from wrtest_cli.training.options import FitOptions

SampleFiles = Annotated[
    list[str],
    Argument(metavar="FILE", help="One file for each hypothesis, the null (normal) first; or any files, with --label."),
]


def positive_numbers(option: str, text: str, count: int, limits: tuple[float, float], form: str) -> tuple[float, ...]:
    try:
        values = tuple(float(item) for item in comma_list(text))
    except ValueError:
        values = ()
    if len(values) != count or not all(limits[0] <= value <= limits[1] for value in values):
        raise InputError(f"{option} takes {form}, each from {limits[0]:g} to {limits[1]:g}; '{text}' is not that.")
    return values


@dataclass(frozen=True)
class Samples:
    label: Label = None
    classes: Classes = None
    names: Annotated[str | None, Option(metavar="A,B", help="Name the hypotheses. Default: file stems or labels.")] = (
        None
    )
    columns: Annotated[str | None, Option(metavar="NAMES", help="Use exactly these columns.")] = None
    ignore: Annotated[str | None, Option(metavar="NAMES", help="Leave these columns out.")] = None
    lags: Annotated[int, Option(metavar="K", min=1, max=1000, help="Join each row with the K − 1 before it.")] = 1

    def read(self, files: list[str], reading: Reading) -> "Dataset":
        from wrtest_cli.tables.choice import SampleOptions, read_samples

        classes, names, columns, ignore = map(comma_list, (self.classes, self.names, self.columns, self.ignore))
        options = SampleOptions(self.label, classes, names, columns, ignore, self.lags)
        return read_samples(files, options, reading.options())


@dataclass(frozen=True)
class Method:
    loss: Annotated[
        Literal["hinge", "exp", "logistic", "squared-hinge"], Option(help="The loss that bounds each error.")
    ] = "hinge"
    norm: Annotated[Literal["l2", "l1", "linf"], Option(help="The distance between rows.")] = "l2"
    scale: Annotated[Literal["standard", "none", "whiten"], Option(help="How columns are put on one footing.")] = (
        "standard"
    )
    guide: Annotated[Literal["auto", "midpoint"], Option(help="What picks the score inside the certified band.")] = (
        "auto"
    )
    folds: Annotated[
        int, Option(metavar="K", min=0, max=100, help="Contiguous folds for the held-out error; 0 skips it.")
    ] = 5
    tol: Annotated[float, number_option("--tol", 9e-8, 1, "The largest gap between the risk's two bounds.", "GAP")] = (
        1e-4
    )
    weights: Annotated[str | None, Option(metavar="W1,W2", help="The cost of an error under each hypothesis.")] = None
    max_type1: Annotated[
        float | None, number_option("--max-type1", 1e-6, 1, "Cap the certified type-I bound.", "A")
    ] = None

    def options(self, hypotheses: int, seed: int, radius: str = "auto", solver: str = "native") -> "FitOptions":
        from wrtest_cli.lfd.solve import Goal
        from wrtest_cli.training.options import FitOptions

        if self.folds == 1:
            raise InputError("--folds 1 leaves no rows to train on. Use 2 or more, or 0 to skip the held-out error.")
        if self.weights is not None and self.max_type1 is not None:
            raise InputError("--max-type1 chooses the weights itself. Give it or --weights, not both.")
        form = f"{hypotheses} positive numbers, one for each hypothesis"
        weights = (
            None if self.weights is None else positive_numbers("--weights", self.weights, hypotheses, (1e-6, 1e6), form)
        )
        radii: str | tuple[float, ...] = radius
        if radius not in ("auto", "bootstrap"):
            count = hypotheses if "," in radius else 1
            radii = positive_numbers("--radius", radius, count, (1e-50, 1e50), f"auto, bootstrap, one number or {form}")
            radii *= hypotheses // count
        # The null errs if it loses to any fault, so each pair gets an equal part of the cap.
        cap = self.max_type1 and self.max_type1 / (hypotheses - 1)
        return FitOptions(
            self.loss, radii, self.norm, self.scale, self.guide, self.folds, weights, Goal(self.tol, cap, solver), seed
        )
