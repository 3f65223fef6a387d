"""Open a file or a pipe as bytes, through whichever of the standard library's compressions it has."""

import importlib
import io
import os
import select
import sys
from pathlib import Path
from typing import IO, Any, cast

from wrtest_cli.errors import InputError

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".lzma", ".zst")
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x5d\x00\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SIGNAL_PATIENCE = 0.1  # seconds


def is_pipe(name: str) -> bool:
    """Whether rows may come slowly, and can be read only once."""
    return name == "-" or not Path(name).is_file()


def has_data(file: Any, patience: float) -> bool:
    """Windows cannot tell of a pipe, and is taken to have none ready."""
    return os.name != "nt" and bool(select.select([file], [], [], patience)[0])


class _Pipe(io.FileIO):
    def readinto(self, buffer: Any) -> int:
        """Python acts on a signal between calls. One that comes just before a blocking read would wait for it."""
        while os.name != "nt" and not has_data(self, _SIGNAL_PATIENCE):
            pass
        return super().readinto(buffer) or 0


def open_bytes(name: str) -> io.BufferedReader:
    if name == "-":
        return io.BufferedReader(_Pipe(os.dup(sys.stdin.fileno())))
    return io.BufferedReader(_Pipe(name) if is_pipe(name) else io.FileIO(name))


def decompressed(name: str, file: io.BufferedReader) -> IO[bytes] | None:
    """None if the file is not compressed."""
    magic = file.peek(10)[:10]
    if magic.startswith(_WORKBOOKS):
        raise InputError(f"{name} is a spreadsheet workbook or a zip archive, not a CSV file. Save the sheet as CSV.")
    for opening, module in _COMPRESSIONS.items():
        if magic.startswith(opening) and (module != "bz2" or magic[4:7] in (b"1AY", b"\x17rE")):
            try:
                return cast(IO[bytes], importlib.import_module(module).open(file))
            except ImportError:  # each is optional when Python is built
                raise InputError(f"{name} has a compression that this Python cannot read. Decompress it.") from None
    return None
