"""A file or a pipe, as pieces of text that end at the end of a row."""

import codecs
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.quotes import whole_rows
from wrtest_cli.io.csv.streams import decompressed, has_data, is_pipe, open_bytes
from wrtest_cli.limits import MOST_LINE_LENGTH

REMEMBERED_BYTES = 8192  # at the start, and before the offset
REMEMBERED_LINES = 32
_FIRST_BYTES = 1 << 18
_PIECE_ROWS = 1 << 15
_PIECE_BYTES = 1 << 21
_PIPE_PATIENCE = 0.02  # seconds without data, after which a pipe's rows are handed on


@dataclass(frozen=True)
class Piece:
    text: str  # whole lines, each ending in \n
    first_line: int
    last: bool


class Source:
    """Reads on demand, and knows what it has handed on, even if the file is cut short meanwhile."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name = name
        self.is_pipe = is_pipe(name)
        self.lines = 0  # handed on so far
        self.last_lines: list[str] = []
        self.growing = False  # if so, a last line without its line end is left for a later run
        self.mid_line = False  # a last line was taken for whole, so whatever follows on it is passed over
        self.prefix = ""  # the start of the first line, which lies in another file
        self.unfinished = ""  # read, and not handed on
        self._encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
        self._decoder = codecs.getincrementaldecoder(self._encoding)("replace" if options.skip_bad_rows else "strict")
        self._bytes_read = 0
        self._recent = b""  # the bytes just before that
        self._size = _FIRST_BYTES
        self.compressed = False
        with self._reading():
            self._file = open_bytes(name)
            try:
                unpacked = decompressed(name, self._file)
                self.compressed = unpacked is not None
                self._bytes = unpacked or self._file
                self.opening = b"" if self.is_pipe else self._bytes.read(REMEMBERED_BYTES)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._file.close()

    def written_at(self) -> float:
        return time.time() if self.is_pipe else os.fstat(self._file.fileno()).st_mtime

    @property
    def offset(self) -> int:
        """The bytes behind everything handed on so far."""
        encoder = codecs.getincrementalencoder(self._encoding)("replace")
        encoder.encode("")  # a byte-order mark comes out here
        return self._bytes_read - len(self._decoder.getstate()[0]) - len(encoder.encode(self.unfinished))

    def read_at(self, offset: int, size: int) -> bytes:
        """As the bytes were when `pieces` read them, if they are among the first or the latest."""
        recent_start = self._bytes_read - len(self._recent)
        if recent_start <= offset and offset + size <= self._bytes_read:
            return self._recent[offset - recent_start : offset - recent_start + size]
        if offset + size <= len(self.opening):
            return self.opening[offset : offset + size]
        with self._reading():
            self._bytes.seek(offset)
            return self._bytes.read(size)

    def begin_with(self, prefix: str) -> None:
        self.prefix = self.unfinished = prefix

    def hand_over_unfinished(self) -> str:
        """The last line goes on in another file."""
        line = self.unfinished
        self.unfinished = ""
        self.mid_line = True
        return line

    def resume(self, offset: int, lines: int, mid_line: bool) -> None:
        kept = min(offset, REMEMBERED_BYTES)
        self._recent = self.read_at(offset - kept, kept)
        self._bytes_read = offset
        self._decoder.setstate((b"", self._decoder.getstate()[1]))
        self.lines = lines
        self.last_lines = []
        self.mid_line = mid_line
        self.unfinished = ""

    def pieces(self) -> Iterator[Piece]:
        ended = False
        while not ended:
            with self._reading():
                data, ended = self._read_pipe() if self.is_pipe and not self.compressed else self._read_file()
                self._recent = self._recent[-REMEMBERED_BYTES - (self._bytes_read - self.offset) :] + data
                self._bytes_read += len(data)
                text = self.unfinished + self._decoder.decode(data, ended and not self.growing)
            lacks_line_end = ended and not self.growing and not text.endswith(("\r", "\n"))
            text, self.unfinished = self._cut(text, ended)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if text:
                text = text.partition("\n")[2] if self.mid_line else text
                self.mid_line = lacks_line_end
            if text:
                yield self._handed_on(text, ended)

    def _handed_on(self, text: str, ended: bool) -> Piece:
        piece = Piece(text, self.lines + 1, ended)
        lines = text.count("\n")
        self.lines += lines
        self._size = _next_size(len(text) // lines)
        last_lines = text.rsplit("\n", REMEMBERED_LINES + 1)[-REMEMBERED_LINES - 1 : -1]
        self.last_lines = (self.last_lines + last_lines)[-REMEMBERED_LINES:]
        return piece

    def _read_file(self) -> tuple[bytes, bool]:
        """Some bytes, and whether they are the last."""
        if not self.is_pipe:
            self._bytes.seek(self._bytes_read)
        data = self._bytes.read(self._size)
        if self.growing and not self.compressed and self._was_truncated():
            return b"", True
        return data, len(data) < self._size

    def _was_truncated(self) -> bool:
        """If so, what now stands at our offset belongs to the next log."""
        self._file.seek(0, os.SEEK_END)  # empties the buffer, so that the file itself is read
        self._file.seek(0)
        return self._file.read(len(self.opening)) != self.opening

    def _read_pipe(self) -> tuple[bytes, bool]:
        """What a live pipe has, without waiting for more."""
        parts = [self._file.read1(self._size)]
        size = len(parts[0])
        deadline = time.monotonic() + 5 * _PIPE_PATIENCE
        while parts[-1] and size < self._size and time.monotonic() < deadline and has_data(self._file, _PIPE_PATIENCE):
            parts.append(self._file.read1(self._size))
            size += len(parts[-1])
        return b"".join(parts), not parts[-1]

    def _cut(self, text: str, ended: bool) -> tuple[str, str]:
        """Split after the last whole row. A quoted cell may hold line ends, and a last \\r may be half of one."""
        finished = ended and not self.growing
        if finished and text and text[-1] not in "\r\n":
            text += "\n"
        waiting = text.endswith("\r") and (not ended or (self.growing and "\n" in text))
        rows = whole_rows(text[: _last_line_end(text, len(text) - waiting)], finished)
        if len(text) - rows.used > MOST_LINE_LENGTH or (len(text) > MOST_LINE_LENGTH and not _breaks_early(text)):
            raise InputError(
                f"{self.name}, line {self.lines + 1}: longer than the limit of {MOST_LINE_LENGTH:,} characters. "
                "Check that this is a CSV file with one row on each line."
            )
        return rows.text, text[rows.used :]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self.lines + before.count(b"\n") + 1
            raise InputError(
                f"{self.name}, line {line}: not {self._encoding.removesuffix('-sig')} text. "
                "Name its encoding with `encoding` (such as cp1252 or utf-16), or save it as UTF-8."
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # each compression has errors of its own
            if isinstance(error, OSError) and error.errno:
                raise InputError(
                    f"Cannot read {self.name}: {error.strerror}. Check the path and its permissions."
                ) from None
            if not self.compressed:
                raise
            raise InputError(
                f"{self.name}: the compressed data is cut short or damaged. Compress or copy it again."
            ) from None


def _last_line_end(text: str, before: int) -> int:
    after_newline = text.rfind("\n", 0, before) + 1
    return max(after_newline, text.rfind("\r", after_newline, before) + 1)


def _breaks_early(text: str) -> bool:
    return _last_line_end(text, MOST_LINE_LENGTH + 1) > 0


def _next_size(line_length: int) -> int:
    """Enough rows to repay a parse, which costs time for each column, and few enough to keep memory flat."""
    return max(min(_PIECE_ROWS * line_length, _PIECE_BYTES), min(512 * line_length, 16 * _PIECE_BYTES))
