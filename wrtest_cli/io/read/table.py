"""What the rest of the program sees of a CSV file or a DataFrame: named columns, read in blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wrtest_cli.arrays import Flags, Floats, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.schema.cells import fold
from wrtest_cli.text import listed, shown


@dataclass(frozen=True)
class Selection:
    """Which columns to read as numbers and which as text, by their places in the table."""

    numbers: list[int]
    texts: list[int]


@dataclass(frozen=True)
class Preview:
    """What a column's first cells show."""

    word: str | None  # one of them, if it is a column of text
    plain: bool  # there are numbers, and nothing else but gaps


@dataclass(frozen=True)
class Block(ABC):
    """Consecutive rows of one table."""

    file: str
    selection: Selection
    first_row: int  # counted from 1
    numbers: Floats  # row × selected column: NaN for a gap, infinite for an unreadable cell
    texts: list[Texts]  # one for each selected column
    broken: Flags  # rows that are no observation, such as ragged ones

    def __len__(self) -> int:
        return len(self.broken)

    def text(self, column: int) -> Texts:
        return self.texts[self.selection.texts.index(column)]

    def cells(self, column: int) -> Texts:
        """As text if they were read so, and else as numbers."""
        return (
            self.text(column)
            if column in self.selection.texts
            else self.numbers[:, self.selection.numbers.index(column)]
        )

    @abstractmethod
    def where(self, row: int) -> str:
        """The place of one of these rows, for a message."""

    @abstractmethod
    def cell(self, row: int, column: int) -> str:
        """As it was typed."""

    def flaw(self, row: int) -> str | None:
        """What is wrong with the row as a whole, if anything, and how to mend it."""
        return None


class Table(ABC):
    name: str
    names: list[str]
    has_header: bool
    has_row_names: bool  # the first column has no name, as R and pandas write it
    is_text: bool = False  # it is read from lines, and is not a frame
    is_live: bool = False  # rows may come slowly, so none may wait for later ones

    @abstractmethod
    def preview(self, column: int) -> Preview: ...

    @abstractmethod
    def blocks(self, selection: Selection) -> Iterator[Block]: ...

    @abstractmethod
    def number(self, cell: str) -> float:
        """A cell of text as a number, in this table's notation."""

    def first_cells(self, column: int) -> list[str]:
        """Of a log that is resumed, these are from its start, which an earlier run has read."""
        return []

    def written_at(self) -> float | None:
        """When the rows just read were written at the latest, in seconds since 1970, if that is known."""
        return None

    def borrow_names(self, candidates: Sequence[Sequence[str]]) -> None:
        """A table without a header takes the first list of names that is as long as its rows."""
        if not self.has_header:
            self.names = next((list(names) for names in candidates if len(names) == len(self.names)), self.names)

    def find(self, wanted: Sequence[str]) -> list[int | None]:
        """Each column's place: by its exact name, or else whatever its letter case, Unicode form and spacing."""
        exact: dict[str, list[int]] = {}
        folded: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            exact.setdefault(name, []).append(place)
            folded.setdefault(fold(name), []).append(place)
        claimed = {place for name in wanted for place in exact.get(name, [])}
        found: list[int | None] = []
        for name in wanted:
            places = exact.get(name) or [place for place in folded.get(fold(name), []) if place not in claimed]
            if len(places) > 1:
                raise InputError(
                    f"{self.name}: columns {places[0] + 1} and {places[1] + 1} of the header have the duplicate name "
                    f"{shown(name)}. Rename one, or leave both out with `ignore` at fit."
                )
            found.append(places[0] if places else None)
        return found

    def place_of(self, name: str | None) -> int | None:
        """Of a column that may be absent."""
        return self.find([name])[0] if name else None

    def require(self, wanted: Sequence[str], remedy: str) -> list[int]:
        found = self.find(wanted)
        if missing := [name for name, place in zip(wanted, found, strict=True) if place is None]:
            headless = "" if self.has_header else " (it has no header)"
            if len(missing) == len(wanted) > 1 and self.is_text:
                remedy += " If a title stands above the header, pass over it with `skip_rows`."
            raise InputError(
                f"{self.name} has no column {listed(missing)}. Its columns{headless} are {listed(self.names)}. {remedy}"
            )
        return [place for place in found if place is not None]


def unnamed(place: int) -> str:
    """The name of a column that has none."""
    return f"c{place + 1}"
