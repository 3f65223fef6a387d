"""What each row of some fresh tables truly is, by its label or by its file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.model.model import FittedModel
from wrtest_cli.schema.cells import flag_key, label_key
from wrtest_cli.schema.distinct import by_distinct
from wrtest_cli.schema.labels import OTHER, UNLABELLED, Classes, check_classes, file_names
from wrtest_cli.text import listed, shown


@dataclass(frozen=True)
class Truth:
    """An owner is a hypothesis's number or, one past the last, a fault that was not taught."""

    model: FittedModel
    label: str | None
    classes: Sequence[str]  # as the user gave them
    of_files: Sequence[int]

    def owners(self, file: int, labels: Texts | None) -> Ints | int:
        return self.of_files[file] if labels is None else by_distinct(labels, self.owner).astype(np.int64)

    def check_some_normal(self, normal_rows: int) -> None:
        """To a guard every strange label is a fault, so one that has never seen this column must meet its own."""
        model = self.model
        if self.label and not (normal_rows or model.faults or model.schema.label or self.classes):
            raise InputError(
                f"No row has {shown(model.names[0])} in column {shown(self.label)}, so all would count as faulty. "
                "Name the label of normal rows with `classes`."
            )

    def owner(self, label: str) -> int:
        """With taught faults, a label that is none of theirs has no owner."""
        model = self.model
        by_name = _known_as(model, label)
        if by_name == UNLABELLED:
            return by_name
        if not self.classes:
            flag = flag_key(label)
            if (
                by_name == OTHER
                and flag
                and model.faults <= 1
                and not any(flag_key(own.label) for own in model.hypotheses)
            ):
                return int(flag == "true")  # a model fitted on files, tried on a column of 0 and 1
            return 1 if by_name == OTHER and not model.faults else by_name
        place = Classes(self.classes).owner(label)
        if place == OTHER:
            return 1 if len(self.classes) == 1 and not model.faults else OTHER
        return _in_order_or_by_name(model, self.classes)[place]


def find_truth(
    model: FittedModel, files: Sequence[str], label: str | None, classes: Sequence[str], names: Sequence[str]
) -> Truth:
    """Files or classes are taken in the model's order, unless they bear its own names."""
    check_classes(classes)
    if classes and not label:
        raise InputError("`classes` needs `label`, the column that holds them.")
    if label:
        _in_order_or_by_name(model, classes or model.names)
        return Truth(model, label, classes, [0] * len(files))
    if names and len(names) != len(files):
        raise InputError(f"`names` needs {len(files)} names, one for each file.")
    names = names or file_names(files)
    distinct = list(dict.fromkeys(names))
    owners = _in_order_or_by_name(model, distinct)
    return Truth(model, None, (), [owners[distinct.index(name)] for name in names])


def _known_as(model: FittedModel, label: str) -> int:
    owner = Classes([own.label for own in model.hypotheses]).owner(label)
    return Classes(model.names).owner(label) if owner == OTHER else owner


def _in_order_or_by_name(model: FittedModel, given: Sequence[str]) -> list[int]:
    owners = [_known_as(model, name.split("+")[0] if _known_as(model, name) < 0 else name) for name in given]
    if min(owners) >= 0:
        return owners
    if not model.faults:
        null = owners.index(0) if 0 in owners else 0
        return [int(place != null) for place in range(len(given))]
    if len(given) == len(model.hypotheses):
        return list(range(len(given)))
    if len(given) == 1:  # bearing_later.csv is a bearing's; anything else is taken for normal
        return [next((at for at, name in enumerate(model.names) if label_key(given[0]).startswith(label_key(name))), 0)]
    raise InputError(
        f"The model has {len(model.hypotheses)} hypotheses ({listed(model.names)}), but {listed(given)} were given. "
        "Give one file or class for each, in that order, or say which they are with `names`."
    )
