"""The state file: what one `detect` run hands to the next. docs/formats.md describes it."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import InputError, OutputError
from wrtest_cli.io.logs.bookmarks import Bookmark
from wrtest_cli.io.logs.rotation import Sighting
from wrtest_cli.io.write.atomic import write_whole
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.cusum import CusumState

FORMAT_VERSION = 1
_FORMAT = "wrtest-state"
_START_AFRESH = "Give each model and rule its own --state file, or delete this one to read the logs from their start."


@dataclass(frozen=True)
class State:
    model: str  # its checksum
    rule: Rule
    cusum: CusumState = field(default_factory=CusumState)
    history: Floats | None = None  # the last rows, for --lags
    header: list[str] = field(default_factory=list)  # the last one seen, for a log that starts again without one
    bookmarks: list[Bookmark] = field(default_factory=list)
    sightings: dict[str, Sighting] = field(default_factory=dict)


@contextmanager
def locked(path: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(f"{Path(path).resolve()}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise OutputError(
            f"{path} is locked by another wrtest run. Nothing was changed; try again when it ends."
        ) from None
    except OSError as error:
        raise OutputError(f"Cannot lock {path}: {error.strerror}. Choose a folder that you can write to.") from None
    try:
        yield
    finally:
        lock.release()


def load_state(path: str, model: str, rule: Rule) -> State:
    try:
        state = _state(path, json.loads(Path(path).read_bytes()))
    except FileNotFoundError:
        return State(model, rule)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a wrtest state file, or is damaged. {_START_AFRESH}") from None
    if state.rule != rule:
        raise InputError(f"{path} belongs to another rule ({state.rule.describe()}). {_START_AFRESH}")
    if state.model != model:
        raise InputError(f"{path} belongs to another model. {_START_AFRESH}")
    return state


def _state(path: str, stored: dict[str, Any]) -> State:
    if stored["format"] != _FORMAT:
        raise ValueError(stored["format"])
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has state format {stored['format_version']}, newer than this wrtest reads. Upgrade wrtest."
        )
    return State(
        stored["model"],
        Rule(**stored["rule"]),
        CusumState(**stored["cusum"]),
        np.array(stored["history"], float) if stored["history"] else None,
        stored["header"],
        [Bookmark(**bookmark) for bookmark in stored["bookmarks"]],
        {log: Sighting(**seen) for log, seen in stored["sightings"].items()},
    )


def save_state(path: str, state: State) -> None:
    rows = [] if state.history is None else state.history.tolist()
    history = [[None if math.isnan(value) else value for value in row] for row in rows]
    stored = {"format": _FORMAT, "format_version": FORMAT_VERSION, **asdict(state), "history": history}
    write_whole(path, (json.dumps(stored, allow_nan=False) + "\n").encode())
