"""What the user said about the rows and columns to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

from wrtest_cli.errors import InputError
from wrtest_cli.schema.labels import check_classes


@dataclass(frozen=True)
class TableOptions:
    label: str | None = None
    classes: Sequence[str] = ()
    names: Sequence[str] = ()
    group: str | None = None
    columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    time: str | None = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        if self.classes and not self.label:
            raise InputError("`classes` needs `label`, the column that holds them.")
        check_classes(self.classes)
