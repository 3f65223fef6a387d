"""Whole tables whose rows are known to be normal or faulty."""

from dataclasses import dataclass, field

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.schema.chunk import Chunk
from wrtest_cli.schema.columns import Schema


@dataclass(frozen=True)
class LabelledTable:
    rows: Chunk
    owners: Ints  # each row's hypothesis, or a negative number if it is bad or has none

    def owned_values(self) -> Floats:
        """Of the rows that have a hypothesis, in track order."""
        order = self.rows.order
        return self.rows.values[order[self.owners[order] >= 0]]


@dataclass
class ReadCounts:
    """Rows that were read and not used, and gaps in those that were."""

    bad: int = 0
    other_classes: int = 0
    gaps: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """What `fit` learns from."""

    schema: Schema
    names: list[str]  # of the hypotheses
    labels: list[str]  # their values in the label column, or else their names
    tables: list[LabelledTable]
    counts: ReadCounts

    def check_oldest_first(self) -> None:
        for table in self.tables:
            table.rows.check_oldest_first(self.schema.time_format)
