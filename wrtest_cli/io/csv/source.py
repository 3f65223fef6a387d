"""A file, a gzip file or a pipe, as pieces of text that end at the end of a row."""

import codecs
import gzip
import io
import os
import re
import select
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.limits import MOST_LINE_LENGTH

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FIRST_BYTES = 1 << 18
_PIECE_ROWS = 1 << 15
_PIECE_BYTES = 1 << 21
_PIPE_PATIENCE = 0.02  # seconds without data, after which a pipe's rows are handed on
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t |])"[^"]*(?:""[^"]*)*\Z', re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    text: str  # whole lines, each ending in \n
    first_line: int
    last: bool


def is_pipe(name: str) -> bool:
    """Whether rows may come slowly, and can be read only once."""
    return name == "-" or not Path(name).is_file()


class Source:
    """Reads on demand, and knows how many bytes and lines it has handed on."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name = name
        with self._reading():
            self._file = os.fdopen(os.dup(sys.stdin.fileno()), "rb") if name == "-" else Path(name).open("rb")  # noqa: SIM115
            self.is_pipe = is_pipe(name)
            magic = self._file.peek(4)[:4]
        if magic in _WORKBOOKS:
            raise InputError(
                f"{name} is a spreadsheet workbook or a zip archive, not a CSV file. Save the sheet as CSV."
            )
        self.compressed = magic.startswith(_GZIP)
        self._bytes: io.BufferedIOBase = gzip.GzipFile(fileobj=self._file) if self.compressed else self._file
        self._encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
        self._decoder = codecs.getincrementaldecoder(self._encoding)("replace" if options.skip_bad_rows else "strict")
        self._pending, self._bytes_read, self._size = "", 0, _FIRST_BYTES
        self.lines = 0
        self.growing = False  # if so, a last line without its line end is left for a later run
        self.mid_line = False  # a last line was taken for whole, so whatever follows on it is passed over
        self.prefix = ""

    def close(self) -> None:
        self._file.close()

    @property
    def offset(self) -> int:
        """The bytes behind everything handed on so far."""
        encoder = codecs.getincrementalencoder(self._encoding)("replace")
        encoder.encode("")  # a byte-order mark comes out here
        return self._bytes_read - len(self._decoder.getstate()[0]) - len(encoder.encode(self._pending))

    def read_at(self, offset: int, size: int) -> bytes:
        """Does not disturb `pieces`."""
        with self._reading():
            self._bytes.seek(offset)
            return self._bytes.read(size)

    def begin_with(self, prefix: str) -> None:
        self.prefix = self._pending = prefix

    @property
    def unfinished(self) -> str:
        """Once all is read: the last line of a growing file, if it has no line end."""
        return self._pending

    def hand_over_unfinished(self) -> str:
        line, self._pending, self.mid_line = self._pending, "", True
        return line

    def resume(self, offset: int, lines: int, mid_line: bool) -> None:
        self.mid_line = mid_line
        self._decoder.setstate((b"", self._decoder.getstate()[1]))
        self._pending, self._bytes_read, self.lines = "", offset, lines

    def pieces(self) -> Iterator[Piece]:
        ended = False
        while not ended:
            with self._reading():
                data, ended = self._read()
                self._bytes_read += len(data)
                text = self._pending + self._decoder.decode(data, ended and not self.growing)
            unended = ended and not self.growing and not text.endswith(("\r", "\n"))
            text, self._pending = self._cut(text, ended)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if text:
                text, self.mid_line = text.partition("\n")[2] if self.mid_line else text, unended
            if text:
                piece, lines = Piece(text, self.lines + 1, ended), text.count("\n")
                self.lines += lines
                self._size = _next_size(len(text) // lines)
                yield piece

    def _read(self) -> tuple[bytes, bool]:
        """Some bytes, and whether they are the last. A live pipe gives what it has, without waiting for more."""
        if not self.is_pipe or self.compressed:
            if not self.is_pipe:
                self._bytes.seek(self._bytes_read)
            data = self._bytes.read(self._size)
            return data, len(data) < self._size
        parts, deadline = [self._file.read1(self._size)], time.monotonic() + 5 * _PIPE_PATIENCE
        size = len(parts[0])
        while parts[-1] and size < self._size and time.monotonic() < deadline:
            if not select.select([self._file], [], [], _PIPE_PATIENCE)[0]:
                break
            parts.append(self._file.read1(self._size))
            size += len(parts[-1])
        return b"".join(parts), not parts[-1]

    def _cut(self, text: str, ended: bool) -> tuple[str, str]:
        """Split after the last whole row. A quoted field may hold line ends, and a last \\r may be half of one."""
        finished = ended and not self.growing
        if finished and text and text[-1] not in "\r\n":
            text += "\n"
        waiting = text.endswith("\r") and (not ended or (self.growing and "\n" in text))
        end = _last_line_end(text, len(text) - waiting)
        if text.count('"', 0, end) % 2 and (quote := _OPEN_QUOTE.search(text, 0, end)):
            end = _last_line_end(text, quote.start())
            if finished or len(text) - end > MOST_LINE_LENGTH:
                line = self.lines + len(text[:end].splitlines()) + 1
                raise InputError(f'{self.name}, line {line}: a quote (") opens and never closes. Close or remove it.')
        if len(text) - end > MOST_LINE_LENGTH or (len(text) > MOST_LINE_LENGTH and not _breaks_early(text)):
            raise InputError(
                f"{self.name}, line {self.lines + 1}: longer than the limit of {MOST_LINE_LENGTH:,} characters. "
                "Check that this is a CSV file with one row on each line."
            )
        return text[:end], text[end:]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self.lines + before.count(b"\n") + 1
            raise InputError(
                f"{self.name}, line {line}: not {self._encoding.removesuffix('-sig')} text. "
                "Name its encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8."
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(
                f"{self.name}: the gzip data is cut short or damaged. Compress or copy it again."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot read {self.name}: {error.strerror}. Check the path and its permissions."
            ) from None


def _last_line_end(text: str, before: int) -> int:
    after_newline = text.rfind("\n", 0, before) + 1
    return max(after_newline, text.rfind("\r", after_newline, before) + 1)


def _breaks_early(text: str) -> bool:
    return _last_line_end(text, MOST_LINE_LENGTH + 1) > 0


def _next_size(line_length: int) -> int:
    """Enough rows to repay a parse, which costs time for each column, and few enough to keep memory flat."""
    return max(min(_PIECE_ROWS * line_length, _PIECE_BYTES), min(512 * line_length, 16 * _PIECE_BYTES))
