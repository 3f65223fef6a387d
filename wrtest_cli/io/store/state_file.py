"""The state file: what one `detect` run hands to the next. docs/formats.md describes it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wrtest_cli.arrays import Floats
from wrtest_cli.errors import InputError, OutputError
from wrtest_cli.features.past import Past
from wrtest_cli.io.logs.bookmarks import Bookmark
from wrtest_cli.io.logs.follow import LogState
from wrtest_cli.io.logs.paths import PathRecord
from wrtest_cli.io.store.fields import RULE, read_rule, record
from wrtest_cli.io.store.migrations import upgraded_state
from wrtest_cli.io.write.atomic import write_whole
from wrtest_cli.io.write.event_log import Unwritten
from wrtest_cli.model.model import Model
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitors.batches import OpenBatch
from wrtest_cli.monitors.cusum import CusumState
from wrtest_cli.monitors.events import Event, warning
from wrtest_cli.monitors.health import HealthState
from wrtest_cli.monitors.latches import GroupState, Latch
from wrtest_cli.monitors.state import WatchState
from wrtest_cli.monitors.statistic import Statistic
from wrtest_cli.monitors.verdicts import Place
from wrtest_cli.monitors.witnesses import Witnesses

FORMAT_VERSION = 2
_FORMAT = "wrtest-state"

_BOOKMARK = record(Bookmark, "path opening stops windows tail offset lines rows mid_line prefix")
_PATH = record(PathRecord, "modified inode grew excused")
_UNWRITTEN = record(Unwritten, "path size lines")
_STATISTIC = record(Statistic, "value last_high calm began totals")
_LATCH = record(Latch, "statistic raised began")
_BATCH = record(OpenBatch, "first last totals kept")
_PAST = record(Past, "latest_rows first_rows group")
_HEALTH = record(HealthState, "last_values repeats gaps")
_WITNESSES = record(Witnesses, "positions scores values clues")


@dataclass(frozen=True)
class State:
    model: str  # its checksum
    columns: str  # a digest of its columns and their levels, which give the stored rows their meaning
    rule: Rule
    watch: WatchState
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


def load_state(path: str, model: Model, identity: str, rule: Rule) -> tuple[State, list[Event]]:
    """As far as it suits this model and rule; and a warning if that is not all of it."""
    described = json.dumps([[column.name, column.levels] for column in model.schema.columns])
    fresh = State(
        identity, hashlib.sha256(described.encode()).hexdigest()[:20], rule, WatchState.fresh(model), LogState()
    )
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != _FORMAT:
            raise ValueError(stored["format"])
        if stored["format_version"] <= FORMAT_VERSION:
            return _resumed(path, upgraded_state(stored), fresh, model)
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


def _resumed(path: str, stored: dict[str, Any], fresh: State, model: Model) -> tuple[State, list[Event]]:
    logs = LogState(
        header=stored["header"],
        bookmarks=[_BOOKMARK.from_json(mark, tail=tuple(mark["tail"])) for mark in stored["bookmarks"]],
        paths={log: _PATH.from_json(seen) for log, seen in stored["paths"].items()},
    )
    state = replace(fresh, logs=logs, unwritten=stored["unwritten"] and _UNWRITTEN.from_json(stored["unwritten"]))
    same_model = stored["model"] == fresh.model
    watch = replace(fresh.watch, position=stored["position"])
    if same_model or stored["columns"] == fresh.columns:
        watch = _with_rows(watch, stored, len(model.schema.columns))
    old_rule = replace(read_rule(stored["rule"]), independent_rows=fresh.rule.independent_rows)
    if same_model and old_rule == fresh.rule:
        return replace(state, watch=_with_statistics(watch, stored)), []
    lacks_baseline = len(watch.past.first_rows) < model.features.baseline_rows and watch.position
    message = (
        f"{path} was made with another {'rule' if same_model else 'model'}, so the statistics start afresh"
        f"{', and the next rows become the baseline' if lacks_baseline else ''}. No old row is read again."
    )
    return replace(state, watch=watch), [warning("new model", message, file=path)]


def _with_rows(watch: WatchState, stored: dict[str, Any], columns: int) -> WatchState:
    past = stored["past"]
    watch = replace(
        watch, past=Past(_rows(past["latest_rows"], columns), _rows(past["first_rows"], columns), past["group"])
    )
    if health := stored["health"]:
        last_values = np.array(health["last_values"], float)
        watch = replace(watch, health=HealthState(last_values, np.array(health["repeats"]), np.array(health["gaps"])))
    return watch


def _with_statistics(watch: WatchState, stored: dict[str, Any]) -> WatchState:
    kept, batch = stored["witnesses"], stored["batch"]
    columns, features = watch.witnesses.values.shape[1], watch.witnesses.clues.shape[1]
    clues = _rows(kept["clues"], features)
    values = clues[:, :columns] if kept["values"] is None else _rows(kept["values"], columns)
    return replace(
        watch,
        witnesses=Witnesses(np.array(kept["positions"], np.int64), np.array(kept["scores"], float), values, clues),
        cusum=CusumState(_group(stored["taught"]), _group(stored["guard"])),
        batch=batch
        and OpenBatch(Place(*batch["first"]), Place(*batch["last"]), tuple(batch["totals"]), tuple(batch["kept"])),
    )


def _rows(stored: list[list[float | None]], width: int) -> Floats:
    return np.array(stored, float).reshape(len(stored), width)


def _group(stored: dict[str, Any]) -> GroupState:
    def statistic(own: dict[str, Any]) -> Statistic:
        return _STATISTIC.from_json(own, began=own["began"] and Place(*own["began"]), totals=tuple(own["totals"]))

    return GroupState(
        statistics=tuple(map(statistic, stored["statistics"])),
        latches=tuple(_LATCH.from_json(own, began=Place(*own["began"])) for own in stored["latches"]),
        rivals=tuple(map(statistic, stored["rivals"])),
    )


def _group_json(group: GroupState) -> dict[str, Any]:
    return {
        "statistics": list(map(_STATISTIC.to_json, group.statistics)),
        "latches": list(map(_LATCH.to_json, group.latches)),
        "rivals": list(map(_STATISTIC.to_json, group.rivals)),
    }


def save_state(path: str, state: State) -> None:
    watch = state.watch
    stored = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "model": state.model,
        "columns": state.columns,
        "rule": RULE.to_json(state.rule),
        "position": watch.position,
        "past": _PAST.to_json(watch.past),
        "health": _HEALTH.to_json(watch.health),
        "witnesses": _WITNESSES.to_json(watch.witnesses),
        "taught": _group_json(watch.cusum.taught),
        "guard": _group_json(watch.cusum.guard),
        "batch": watch.batch and _BATCH.to_json(watch.batch),
        "header": state.logs.header,
        "bookmarks": list(map(_BOOKMARK.to_json, state.logs.bookmarks)),
        "paths": {log: _PATH.to_json(seen) for log, seen in state.logs.paths.items()},
        "unwritten": state.unwritten and _UNWRITTEN.to_json(state.unwritten),
    }
    write_whole(path, (json.dumps(stored, allow_nan=False, default=_as_lists) + "\n").encode())


def _as_lists(array: Any) -> Any:
    """A gap is null."""
    return np.ma.masked_invalid(array).tolist()
