"""The stored name of every field. These are the format: a field that is renamed in the code keeps its name here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wrtest_cli.features.baseline import Baseline
from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.features.span import Span
from wrtest_cli.guides.blend import Blend, Part, Squash
from wrtest_cli.guides.landmarks import LandmarkGuide
from wrtest_cli.guides.trees import TreeGuide
from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.model.model import Ball, Hypothesis, Provenance, Settings
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores
from wrtest_cli.novelty.distance import DistanceGuard
from wrtest_cli.novelty.profile import Profile
from wrtest_cli.novelty.rows import RowGuard, Signature
from wrtest_cli.scan.channels import Terms
from wrtest_cli.scan.residuals import Regressions
from wrtest_cli.scan.scales import Scales
from wrtest_cli.scan.scan import Scan
from wrtest_cli.schema.columns import Clock, Column, Schema


@dataclass(frozen=True)
class Record[Thing]:
    """How one class is stored: as arrays whose names share a prefix, or as one JSON object."""

    build: type[Thing]
    fields: Mapping[str, str]  # stored name → attribute

    def to_json(self, thing: Thing) -> dict[str, Any]:
        return {name: getattr(thing, attribute) for name, attribute in self.fields.items()}

    def from_json(self, stored: Mapping[str, Any], **others: Any) -> Thing:
        return self.build(**{attribute: stored[name] for name, attribute in self.fields.items()} | others)


def record[Thing](build: type[Thing], same: str, **renamed: str) -> Record[Thing]:
    return Record(build, {name: name for name in same.split()} | renamed)


COLUMN = record(
    Column,
    "name kind levels common_levels codes zero_or_one constant closed "
    "longest_repeat longest_gap decimals rounded_repeats",
)
CLOCK = record(Clock, "column format row_seconds")
SETTINGS = record(Settings, "loss norm scale radius_rule folds by_recording max_type1")
PROVENANCE = record(Provenance, "recordings skipped_rows other_class_rows gaps")
RULE = record(
    Rule,
    "mode threshold batch_size novel alpha arl fault_thresholds guard_reference independent_rows shared_statistic",
)


def read_rule(stored: Mapping[str, Any]) -> Rule:
    return RULE.from_json(stored, fault_thresholds=tuple(stored["fault_thresholds"]))


def schema_json(schema: Schema) -> dict[str, Any]:
    return {
        "columns": list(map(COLUMN.to_json, schema.columns)),
        "ignored": schema.ignored,
        "layout": schema.layout,
        "files": schema.files,
        "label": schema.label,
        "group": schema.group,
        "clock": schema.clock and CLOCK.to_json(schema.clock),
        "missing": schema.missing,
        "allows_gaps": schema.allows_gaps,
    }


def read_schema(stored: dict[str, Any]) -> Schema:
    return Schema(
        columns=tuple(
            COLUMN.from_json(column, **{name: tuple(column[name]) for name in ("levels", "codes", "rounded_repeats")})
            for column in stored["columns"]
        ),
        ignored=stored["ignored"],
        layout=stored["layout"],
        files=stored["files"],
        label=stored["label"],
        group=stored["group"],
        clock=stored["clock"] and CLOCK.from_json(stored["clock"]),
        missing=tuple(stored["missing"]),
        allows_gaps=stored["allows_gaps"],
    )


# The records that are stored as arrays, by the word that the file's `kinds` gives for each.
_KINDS: dict[str, Record[Any]] = {
    "lags": record(Lags, "count"),
    "span": record(Span, "length signals centre spread"),
    "baseline": record(Baseline, "length compared"),
    "filler": record(Filler, "anchor spread precision"),
    "scaling": record(Scaling, "centre spread axes stretch"),
    "hypothesis": record(
        Hypothesis,
        "name label size origins recordings is_original held_out ball",
        rows="values",
        memory="correlation_time",
    ),
    "ball": record(Ball, "radius features mass size covers", point_rows="rows"),
    "scores": record(Scores, "pairs lows guard novel"),
    "blend": record(Blend, "squash parts offset hinge_unit"),
    "squash": record(Squash, "centre gain"),
    "part": record(Part, "scope guide"),
    "landmarks": record(LandmarkGuide, "landmarks views weights offset"),
    "trees": record(TreeGuide, "roots features cuts children values"),
    "row guard": record(RowGuard, "scope profile signatures edges novel_at"),
    "profile": record(Profile, "filler varies centres weights"),
    "signature": record(Signature, "read write lowest highest"),
    "scan": record(
        Scan,
        "run scales regressions usual_unlikeness units terms limits spreads fence edges densities wanders footprints",
    ),
    "scales": record(Scales, "centre gain modes"),
    "regressions": record(Regressions, "mean autoregression precision reach"),
    "terms": record(Terms, "bounds sized usual"),
    "distance guard": record(DistanceGuard, "scaling points norm limit"),
}
_KIND_OF = {own.build: kind for kind, own in _KINDS.items()}
_LIST = "list"


def to_arrays(parts: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """A record's fields become `name.field`, and a tuple's members `name.1`, `name.2`, …

    Returns the arrays, and the kind of each name that stands for several.
    """
    arrays = {}
    kinds = {}
    pending = list(parts.items())
    for name, thing in pending:
        if isinstance(thing, tuple):
            kinds[name] = _LIST
            pending += [(f"{name}.{number}", member) for number, member in enumerate(thing, 1)]
        elif type(thing) in _KIND_OF:
            kinds[name] = _KIND_OF[type(thing)]
            pending += [(f"{name}.{field}", member) for field, member in _KINDS[kinds[name]].to_json(thing).items()]
        else:
            arrays[name] = np.asarray(thing, order="C")
    return arrays, kinds


def from_arrays(name: str, arrays: Arrays, kinds: Mapping[str, str]) -> Any:
    if name not in kinds:
        return arrays[name] if arrays[name].ndim else arrays[name].item()
    if kinds[name] != _LIST:
        own = _KINDS[kinds[name]]
        return own.from_json({field: from_arrays(f"{name}.{field}", arrays, kinds) for field in own.fields})
    members: list[Any] = []
    while (member := f"{name}.{len(members) + 1}") in kinds:
        members.append(from_arrays(member, arrays, kinds))
    return tuple(members)
