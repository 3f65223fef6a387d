"""A versioned, checksummed bundle of plain arrays."""

import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrtest_cli.errors import InputError
from wrtest_cli.limits import MOST_MODEL_BYTES

type Arrays = Mapping[str, NDArray[Any]]

_MOST_EXPANSION = 200
_MAY_BE_INFINITE = ("scan.units", "scan.limits", "scan.fence", "scan.regressions.reach")  # where nothing is watched


def checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(set(arrays) - {"checksum"}):
        digest.update(f"{name} {arrays[name].dtype.str} {arrays[name].shape}".encode())
        digest.update(np.ascontiguousarray(arrays[name]).data if arrays[name].size else b"")
    return digest.hexdigest()


def pack(arrays: Arrays, version: int) -> bytes:
    contents: dict[str, Any] = {"format_version": np.array(version), **arrays}
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **contents, checksum=np.array(checksum(contents)))
    return buffer.getvalue()


def unpack(name: str, newest_version: int) -> Arrays:
    def refuse(cause: str) -> InputError:
        return InputError(f"{name} {cause}. Give a model written by `wrtest fit`, or fit it again.")

    if Path(name).is_file() and not Path(name).stat().st_size:
        raise refuse("is empty, so it is not a wrtest model")
    try:
        arrays = _read_arrays(Path(name))
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise refuse(f"cannot be read: {error.strerror}") from None
    except zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError, SyntaxError, TypeError:
        raise refuse("is not a wrtest model, or is cut short or damaged") from None
    version = arrays.get("format_version")
    if version is None or version.shape or version.dtype.kind not in "iu":
        raise refuse("is not a wrtest model: it has no format version")
    if version > newest_version:
        raise InputError(
            f"{name} has format version {version}, newer than this wrtest reads ({newest_version}). "
            "Upgrade wrtest, or fit the model again."
        )
    for key, array in arrays.items():
        may_have_gaps = key.endswith(".rows")
        if key in _MAY_BE_INFINITE and not np.isnan(array).any():
            continue
        if array.dtype.kind == "f" and (np.isinf(array) if may_have_gaps else ~np.isfinite(array)).any():
            raise refuse(f"is damaged: its array '{key}' holds non-finite values")
    if str(arrays.get("checksum")) != checksum(arrays):
        raise refuse("is damaged: its arrays are inconsistent with its checksum")
    return arrays


def _read_arrays(path: Path) -> Arrays:
    """Like `numpy.load`, which would allocate whatever size a header claims."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > min(
            _MOST_EXPANSION * path.stat().st_size, MOST_MODEL_BYTES
        ):
            raise ValueError("implausible size")
        for entry in archive.infolist():
            with archive.open(entry) as member:
                content = io.BytesIO(b"".join(iter(lambda: member.read(1 << 20), b"")))
            if np.lib.format.read_magic(content) != (1, 0):
                raise ValueError("unknown array format")
            shape, _, dtype = np.lib.format.read_array_header_1_0(content)
            if math.prod(shape) * max(dtype.itemsize, 1) != content.getbuffer().nbytes - content.tell():
                raise ValueError("header and data differ in size")
            content.seek(0)
            arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(content, allow_pickle=False)
    return arrays
