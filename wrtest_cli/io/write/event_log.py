"""The CSV file that events are appended to."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wrtest_cli.io.write.atomic import is_stream, sync_folder, whole_file, writing
from wrtest_cli.io.write.csv_columns import header_line, text_cell
from wrtest_cli.monitors.events import EVENT_COLUMNS, Event
from wrtest_cli.text import with_flags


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
        self._held: list[str] = []
        self._begun = False

    def add(self, events: Iterable[Event]) -> None:
        lines = "".join(map(_line, events))
        if self._deferred:
            self._held.append(lines)
        elif is_stream(self._name):
            with whole_file(self._name) as file:
                file.write(header_line(EVENT_COLUMNS) * (not self._begun) + lines.encode())
        elif lines or not self._begun:
            _append(self._name, lines.encode())
        self._begun = True

    def unwritten(self) -> Unwritten | None:
        if not self._deferred:
            return None
        _append(self._name, b"")  # the header, and proof that the file can be written
        path = Path(self._name).absolute()
        return Unwritten(str(path), path.stat().st_size, "".join(self._held)) if any(self._held) else None

    def append_once(self, event: Event) -> None:
        """Unless it is the last line already."""
        line = _line(event).encode()
        path = Path(self._name)
        if is_stream(self._name):
            self.add([event])
        elif not path.exists() or _read_from(path, max(path.stat().st_size - len(line), 0)) != line:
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


def _line(event: Event) -> str:
    record = event._replace(reasons=with_flags(event.reasons)).record()
    return ",".join("" if value is None else text_cell(str(value)) for value in record.values()) + "\n"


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
