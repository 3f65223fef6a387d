"""From format 2 to format 3."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from wrtest_cli.calibration.scanning import under_rule
from wrtest_cli.features.baseline import fit_baseline
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.pipeline import Features
from wrtest_cli.io.store import fields
from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.io.store.tracks import alarms_json, packed
from wrtest_cli.model.held_out import with_covering_radius
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.rule import Rule
from wrtest_cli.monitoring.charts.bars import Bars, claims_of
from wrtest_cli.monitoring.places import Place
from wrtest_cli.monitoring.track import Alarm, Alarms
from wrtest_cli.parallel import using_threads
from wrtest_cli.schema.column_stats import with_repeats
from wrtest_cli.schema.columns import Schema


def model_as_format3(old: Arrays) -> Arrays:
    """Format 2 had one `context`, of lags or a span, and the length of a baseline, where there is now a list."""
    kinds = json.loads(old["kinds"].item())
    schema = _schema(old)
    features = Features(Encoding(schema.columns))
    context = fields.from_arrays("context", old, kinds)
    if not (isinstance(context, Lags) and context.count == 1):
        features = features.then(context)
    if length := int(old["baseline_rows"]):
        features = features.then(fit_baseline(length, features.catalogue, features.encoding.measurements))
    arrays, step_kinds = fields.to_arrays({"steps": features.steps})
    if kinds["guard"] == "signal guard":
        kinds = {name: kind for name, kind in kinds.items() if name.split(".")[0] != "guard"}
    objects = {"kinds": kinds | step_kinds, "schema": fields.schema_json(schema)}
    return {**old, **arrays, **{name: np.array(json.dumps(content)) for name, content in objects.items()}}


def with_its_scan(model: FittedModel) -> FittedModel:
    """Format 2 had a guard of signals, and a CUSUM of the guard. The scan takes over from both, for the same target."""
    with using_threads():
        scanned = under_rule(model, _rule_for_scan(model.rule, model))
        return scanned if model.detector.guard else with_covering_radius(scanned)


def _rule_for_scan(rule: Rule, model: FittedModel) -> Rule:
    """A scan's limits already keep the target, so its threshold is where they lie."""
    if model.faults or not rule.calibrated:
        return rule
    if rule.mode == "cusum":
        return replace(rule, threshold=1.0)
    return rule if model.detector.guard else replace(rule, threshold=0.0)


def _schema(old: Arrays) -> Schema:
    """Format 2 knew no decimals, and let a gap end a run of one value. The stored rows show both."""
    stored = json.loads(old["schema"].item())
    stored["columns"] = [column | {"decimals": None, "rounded_repeats": []} for column in stored["columns"]]
    schema = fields.read_schema(stored)
    samples = [old[f"h{number + 1}.rows"] for number in range(len(old["hypotheses"]))]
    owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    return replace(schema, columns=with_repeats(schema.columns, np.vstack(samples), owners))


def state_as_format3(old: dict[str, Any], model: FittedModel) -> dict[str, Any]:
    """Format 2 held one track. It named that track's group only where the model needed its rows in order."""
    past, health = old["past"], old["health"]
    no_readings = health and [None] * len(health["gaps"])  # it did not keep the reading before a run
    track = {
        "name": past["group"],
        "position": old["position"],
        "latest_rows": _packed(past["latest_rows"]),
        "first_rows": _packed(past["first_rows"]),
        "baseline": None,
        "health": health and _packed([health["last_values"], health["repeats"], health["gaps"], no_readings]),
        "taught": old["taught"]["statistics"],
        "stirring": {"value": 0, "began": None, "totals": []},
        "alarms": _alarms(old, model),
        "batch": old["batch"],
        "key_rows": _packed(_key_rows(old["witnesses"], len(model.schema.columns))),
        "first_seen": None,
        "last_seen": None,
        "told_stale": False,
    }
    return old | {
        "rule": fields.RULE.to_json(_rule_for_scan(fields.read_rule(old["rule"]), model)),
        "group": model.schema.group,
        "rows": old["position"],
        "tracks": {past["group"]: track} if past["group"] else {},
        "unclaimed": None if past["group"] else track,
    }


def _alarms(old: dict[str, Any], model: FittedModel) -> dict[str, Any]:
    """Each latch goes on as an alarm that was just raised, and so takes for its own whatever the scan now finds."""
    latches = [(latch["raised"], 1 + latch["statistic"], latch["began"]) for latch in old["taught"]["latches"]]
    latches += [(latch["raised"], 1 + model.faults, latch["began"]) for latch in old["guard"]["latches"]]
    alarms = Alarms()
    claims = claims_of(model)
    for _, decision, began in sorted(latches):
        bars = Bars(alarms, claims)
        bars.begin(old["position"], claims.layout.blank(1)[:, 0])
        alarms.standing.append(Alarm(decision, Place(*began), [], []))
        if decision <= model.faults:
            bars.expect(alarms.standing[-1])
    return alarms_json(alarms)


def _key_rows(old: dict[str, Any], columns: int) -> list[list[float | None]]:
    """Format 1 kept only the features, which began with the values."""
    values = old["values"] or [features[:columns] for features in old["clues"]]
    rows = zip(old["positions"], old["scores"], values, old["clues"], strict=True)
    return [[position, score, *own, *features] for position, score, own, features in rows]


def _packed(rows: list[list[float | None]]) -> str | None:
    """A gap was null."""
    return packed(np.array(rows, float)) if rows else None
