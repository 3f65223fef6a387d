"""The CSV file that events are appended to."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wrtest_cli.io.write.atomic import is_stream, sync_folder, whole_file, write_whole, writing
from wrtest_cli.io.write.csv_columns import header_line, text_cell
from wrtest_cli.monitoring.events import EVENT_COLUMNS, Event
from wrtest_cli.text import with_flags

type Cells = dict[str, str]  # of one event: column → its cell, as it is written


@dataclass(frozen=True)
class Unwritten:
    """Lines that belong in a file, which was `size` bytes long before them."""

    path: str
    size: int
    lines: str


class EventLog:
    def __init__(self, name: str, deferred: bool) -> None:
        """If `deferred`, lines are held until the caller asks for them."""
        self._name = name
        self._deferred = deferred and not is_stream(name)
        self._held: list[Cells] = []
        self._begun = False

    def add(self, events: Iterable[Event]) -> None:
        cells = list(map(_cells, events))
        if self._deferred:
            self._held += cells
        elif is_stream(self._name):
            with whole_file(self._name) as file:
                file.write(header_line(EVENT_COLUMNS) * (not self._begun) + _lines(cells, EVENT_COLUMNS).encode())
        elif cells or not self._begun:
            _append(self._name, self._lines_for_file(cells).encode())
        self._begun = True

    def unwritten(self) -> Unwritten | None:
        if not self._deferred:
            return None
        lines = self._lines_for_file(self._held)
        _append(self._name, b"")  # the header, and proof that the file can be written
        path = Path(self._name).absolute()
        return Unwritten(str(path), path.stat().st_size, lines) if lines else None

    def append_once(self, event: Event) -> None:
        """Unless it is the last line already."""
        if is_stream(self._name):
            self.add([event])
            return
        line = self._lines_for_file([_cells(event)]).encode()
        path = Path(self._name)
        if not path.exists() or _read_from(path, max(path.stat().st_size - len(line), 0)) != line:
            _append(self._name, line)

    @staticmethod
    def complete(unwritten: Unwritten) -> None:
        """Append whatever of them a killed run did not."""
        path = Path(unwritten.path)
        lines = unwritten.lines.encode()
        with writing(unwritten.path):
            found = _read_from(path, unwritten.size) if path.exists() else b""
        if found and lines.startswith(found):
            _append(unwritten.path, lines[len(found) :], mid_line=True)
        elif lines not in found:
            _append(unwritten.path, lines)

    def _lines_for_file(self, events: list[Cells]) -> str:
        """In the file's own columns, so that it stays valid CSV. It gains `group` once an event needs that."""
        with writing(self._name):
            columns = _header(Path(self._name)) or list(EVENT_COLUMNS)
            if "group" not in columns and any("group" in cells for cells in events):
                _add_column(self._name, "group")
                columns.append("group")
        return _lines(events, columns)


def _cells(event: Event) -> Cells:
    record = event._replace(reasons=with_flags(event.reasons)).record()
    return {column: text_cell(str(value)) for column, value in record.items() if value is not None}


def _lines(events: list[Cells], columns: Sequence[str]) -> str:
    return "".join(",".join([cells.get(column, "") for column in columns]) + "\n" for cells in events)


def _header(path: Path) -> list[str]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return next(csv.reader(file), [])


def _add_column(name: str, column: str) -> None:
    """Whole or not at all. Latin-1 hands every byte back as it was."""
    header, *rows = csv.reader(io.StringIO(Path(name).read_bytes().decode("latin-1"), newline=""))
    widened = io.StringIO()
    csv.writer(widened, lineterminator="\n").writerows([[*header, column], *([*row, ""] for row in rows if row)])
    write_whole(name, widened.getvalue().encode("latin-1"))


def _read_from(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read()


def _append(name: str, lines: bytes, mid_line: bool = False) -> None:
    with writing(name), Path(name).open("a+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        opening = header_line(EVENT_COLUMNS) if not size else b"" if mid_line or file.read(1) == b"\n" else b"\n"
        if opening or lines:
            file.write(opening + lines)
            file.flush()
            os.fsync(file.fileno())
    if not size:
        sync_folder(Path(name).absolute().parent)
