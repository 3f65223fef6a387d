"""The state file: what one `detect` run hands to the next. docs/formats.md describes it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wrtest_cli.errors import InputError, OutputError
from wrtest_cli.io.logs.bookmarks import Bookmark
from wrtest_cli.io.logs.follow import LogState
from wrtest_cli.io.logs.paths import PathRecord
from wrtest_cli.io.store.fields import RULE, read_rule, record
from wrtest_cli.io.store.migrations import upgraded_state
from wrtest_cli.io.store.tracks import Stored, read_identity, read_past, read_statistics, track_json
from wrtest_cli.io.write.atomic import write_whole
from wrtest_cli.io.write.event_log import Unwritten
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitoring.events import Event, warning
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.monitoring.track import Track
from wrtest_cli.schema.cells import fold

FORMAT_VERSION = 3
_FORMAT = "wrtest-state"

_BOOKMARK = record(Bookmark, "path opening stops windows tail offset lines rows mid_line prefix")
_PATH = record(PathRecord, "modified inode grew excused")
_UNWRITTEN = record(Unwritten, "path size lines")


@dataclass(frozen=True)
class State:
    model: str  # its checksum
    columns: str  # a digest of its columns and their levels, which give the stored rows their meaning
    rule: Rule
    group: str | None  # the column that tells its tracks apart
    fleet: Fleet
    logs: LogState
    unwritten: Unwritten | None = None  # events that the run which saved this was about to append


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


def load_state(
    path: str, model: FittedModel, identity: str, rule: Rule, group: str | None
) -> tuple[State, list[Event]]:
    """As far as it suits this model and rule; and a warning if that is not all of it."""
    described = json.dumps([[column.name, column.levels] for column in model.schema.columns])
    columns = hashlib.sha256(described.encode()).hexdigest()[:20]
    fresh = State(identity, columns, rule, group, Fleet(), LogState())
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != _FORMAT:
            raise ValueError(stored["format"])
        if stored["format_version"] <= FORMAT_VERSION:
            return _resumed(path, upgraded_state(stored, model), fresh, model)
    except FileNotFoundError:
        return fresh, []
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(
            f"{path} is not a wrtest state file, or is damaged. Delete it to read the logs from their start."
        ) from None
    raise InputError(
        f"{path} has state format {stored['format_version']}, newer than this wrtest reads. Upgrade wrtest."
    )


def _resumed(path: str, stored: dict[str, Any], fresh: State, model: FittedModel) -> tuple[State, list[Event]]:
    logs = LogState(
        header=stored["header"],
        bookmarks=[_BOOKMARK.from_json(mark, tail=tuple(mark["tail"])) for mark in stored["bookmarks"]],
        paths={log: _PATH.from_json(seen) for log, seen in stored["paths"].items()},
    )
    same_model = stored["model"] == fresh.model
    same_columns = same_model or stored["columns"] == fresh.columns
    same_rule = (
        same_model and replace(read_rule(stored["rule"]), independent_rows=fresh.rule.independent_rows) == fresh.rule
    )

    def track(own: Stored) -> Track:
        found = read_identity(own)
        if same_columns:
            read_past(found, own, len(model.schema.columns))
        if same_rule:
            read_statistics(found, own, len(model.schema.columns), len(model.features.catalogue))
        return found

    tracks = {key: track(own) for key, own in stored["tracks"].items()}
    fleet = Fleet(tracks, stored["rows"], stored["unclaimed"] and track(stored["unclaimed"]))
    change = None if same_rule else "rule" if same_model else "model"
    if fold(stored["group"] or "") != fold(fresh.group or ""):
        fleet = fleet.regrouped()
        change = change or (None if fleet.unclaimed or not tracks else "group column")
    unwritten = stored["unwritten"] and _UNWRITTEN.from_json(stored["unwritten"])
    state = replace(fresh, fleet=fleet, logs=logs, unwritten=unwritten)
    return state, [_fresh_start_warning(path, change, fleet, model)] if change else []


def _fresh_start_warning(path: str, change: str, fleet: Fleet, model: FittedModel) -> Event:
    kept = [0 if track.first_rows is None else len(track.first_rows) for track in fleet.all_tracks]
    lacks_baseline = fleet.rows and min(kept, default=0) < model.features.warm_up
    message = (
        f"{path} was made with another {change}, so the statistics start afresh"
        f"{', and the next rows become the baseline' if lacks_baseline else ''}. No old row is read again."
    )
    return warning("new model", message, file=path)


def save_state(path: str, state: State) -> None:
    fleet = state.fleet
    stored = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "model": state.model,
        "columns": state.columns,
        "rule": RULE.to_json(state.rule),
        "group": state.group,
        "rows": fleet.rows,
        "tracks": {key: track_json(track) for key, track in fleet.tracks.items()},
        "unclaimed": fleet.unclaimed and track_json(fleet.unclaimed),
        "header": state.logs.header,
        "bookmarks": list(map(_BOOKMARK.to_json, state.logs.bookmarks)),
        "paths": {log: _PATH.to_json(seen) for log, seen in state.logs.paths.items()},
        "unwritten": state.unwritten and _UNWRITTEN.to_json(state.unwritten),
    }
    write_whole(path, (json.dumps(stored, allow_nan=False) + "\n").encode())
