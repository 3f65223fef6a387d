"""What a kind of chart must offer. A chart keeps nothing itself: all that it remembers is in the tracks."""

from collections.abc import Sequence
from typing import Protocol

from wrtest_cli.model.scores import Scores
from wrtest_cli.monitoring.fleet import TrackedRows
from wrtest_cli.monitoring.track import Alarm, Track
from wrtest_cli.monitoring.verdicts import Verdicts


class Chart(Protocol):
    """Subclass it to get the defaults, which suit a chart for which no row waits."""

    def update(self, rows: TrackedRows, scores: Scores) -> Verdicts | None:
        """The scores are in track order. None if all the rows wait for later ones."""

    def open_since(self, track: Track) -> int | None:
        """The position of the earliest row that a later alarm may rest on."""
        return None

    def finish(self, tracks: Sequence[Track]) -> list[Verdicts]:
        """Whatever was waiting for more rows of a file that has now ended."""
        return []

    def overdue(self, track: Track) -> list[Alarm]:
        """Names the alarms that were waiting for more rows of a log that has now ended."""
        return []
