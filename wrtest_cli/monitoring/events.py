"""What a run has to tell: alarms, their clearing, and anything that makes its result untrustworthy."""

from typing import NamedTuple

from wrtest_cli.monitoring.places import Place

ALARM, CLEARED, WARNING = "alarm", "cleared", "warning"
EVENT_COLUMNS = ("kind", "name", "file", "row", "time", "began_file", "began_row", "began_time", "reasons", "group")


class Event(NamedTuple):
    kind: str
    name: str  # a decision; of a warning, the column or the matter that it concerns
    place: Place  # its row is 0 if it has none
    began: Place | None = None
    reasons: str = ""  # of a warning, the whole message
    # The rest is for an alarm's line.
    score: float = 0.0
    novel_rows: int = 0
    kept: tuple[str, ...] = ()
    nearest: str = ""

    def record(self) -> dict[str, str | int | None]:
        """As the events file and the JSON hold it."""
        place, began = self.place, self.began or self.place
        rest = (place.file, place.row, place.time, began.file, began.row, began.time, self.reasons, place.group)
        return dict(zip(EVENT_COLUMNS, (self.kind, self.name, *(cell or None for cell in rest)), strict=True))


def warning(name: str, message: str, place: Place | None = None, file: str = "") -> Event:
    return Event(WARNING, name, place or Place(-1, file, 0, ""), None, message)
