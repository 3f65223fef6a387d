"""From format 2 to format 3."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from wrtest_cli.features.baseline import fit_baseline
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.pipeline import Features
from wrtest_cli.io.store import fields
from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.io.store.tracks import packed
from wrtest_cli.model.model import FittedModel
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
    objects = {"kinds": kinds | step_kinds, "schema": fields.schema_json(schema)}
    return {**old, **arrays, **{name: np.array(json.dumps(content)) for name, content in objects.items()}}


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
        "taught": old["taught"],
        "guard": old["guard"],
        "batch": old["batch"],
        "key_rows": _packed(_key_rows(old["witnesses"], len(model.schema.columns))),
        "first_seen": None,
        "last_seen": None,
        "told_stale": False,
    }
    return old | {
        "group": model.schema.group,
        "rows": old["position"],
        "tracks": {past["group"]: track} if past["group"] else {},
        "unclaimed": None if past["group"] else track,
    }


def _key_rows(old: dict[str, Any], columns: int) -> list[list[float | None]]:
    """Format 1 kept only the features, which began with the values."""
    values = old["values"] or [features[:columns] for features in old["clues"]]
    rows = zip(old["positions"], old["scores"], values, old["clues"], strict=True)
    return [[position, score, *own, *features] for position, score, own, features in rows]


def _packed(rows: list[list[float | None]]) -> str | None:
    """A gap was null."""
    return packed(np.array(rows, float)) if rows else None
