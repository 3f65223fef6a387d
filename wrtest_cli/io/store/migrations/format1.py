"""From format 1 to format 2."""

import json
from typing import Any

import numpy as np

from wrtest_cli.features.gaps import Filler
from wrtest_cli.features.lags import Lags
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guides.blend import Blend, Part, Squash
from wrtest_cli.guides.landmarks import LandmarkGuide
from wrtest_cli.io.store import fields
from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.model.model import Ball, Hypothesis, Provenance
from wrtest_cli.model.rule import Rule
from wrtest_cli.model.scores import Scores, likeliest_fault, pairs_of
from wrtest_cli.novelty.distance import DistanceGuard
from wrtest_cli.schema.columns import Column
from wrtest_cli.stats.copies import find_originals
from wrtest_cli.stats.dependence import ALIKE_CORRELATION_TIME, row_correlation_time

_FORMAT_1_WINDOWS = 16  # that a bookmark's digests covered


def model_as_format2(old: Arrays) -> Arrays:
    """Format 1 knew numbers without gaps, lags, guides of landmarks, and novelty by distance."""
    schema, settings, rule = (json.loads(str(old[name])) for name in ("schema", "settings", "rule"))
    count = len(old["hypotheses"])
    scaling = Scaling(*(old[f"scaling.{name}"] for name in ("centre", "spread", "axes", "stretch")))
    hypotheses = [_hypothesis(old, number, schema["lags"]) for number in range(count)]
    points = scaling.apply(np.vstack([own.ball.features for own in hypotheses]))
    parts: dict[str, Any] = {
        "context": Lags(schema["lags"]),
        "baseline_rows": 0,
        "filler": Filler(scaling.centre, scaling.spread, np.zeros((0, 0))),
        "scaling": scaling,
        "guard": DistanceGuard(scaling, points, settings["norm"], max(float(old["novelty.distance"]), 1e-100)),
        "null_unlikeness": np.zeros(len(hypotheses[0].ball.mass)),
        **{f"h{number}": hypothesis for number, hypothesis in enumerate(hypotheses, 1)},
    }
    for pair in (f"pair{first + 1}_{second + 1}" for first, second in pairs_of(count)):
        if f"{pair}.guide.weights" in old:
            parts[f"{pair}.guide"] = _guide(old, f"{pair}.guide")
    arrays, kinds = fields.to_arrays(parts)
    objects = {
        "kinds": kinds,
        "schema": _schema(old, schema),
        "settings": settings | {"by_recording": False},
        "provenance": fields.PROVENANCE.to_json(Provenance(schema["files"])),
        "rule": _rule(rule) | {"independent_rows": hypotheses[0].correlation_time < ALIKE_CORRELATION_TIME},
    }
    return {**old, **arrays, **{name: np.array(json.dumps(content)) for name, content in objects.items()}}


def _hypothesis(old: Arrays, number: int, lags: int) -> Hypothesis:
    own = f"h{number + 1}"
    rows, point_rows, origins = old[f"{own}.rows"], old[f"{own}.point_rows"], old[f"{own}.origins"]
    radius = old[f"pair1_{max(number, 1) + 1}.radii"][min(number, 1)]
    pairs, lows, novel = (old[f"{own}.held_out.{name}"] for name in ("pairs", "lows", "novel"))
    originals = find_originals(rows).index
    return Hypothesis(
        name=str(old["hypotheses"][number]),
        label=str(old["labels"][number]),
        size=len(rows),
        values=rows[:, : rows.shape[1] // lags],
        origins=origins,
        recordings=origins[:, 0],
        is_original=np.isin(np.arange(len(rows)), originals),
        correlation_time=row_correlation_time(rows[originals]),
        held_out=Scores(pairs, lows, np.where(novel, -1.0, 1.0), novel),
        # Its radius was not chosen to cover the held-out error.
        ball=Ball(float(radius), point_rows, rows[point_rows], old[f"{own}.mass"], len(rows), covers=False),
    )


def _guide(old: Arrays, name: str) -> Blend:
    landmarks, views, weights = (old[f"{name}.{field}"] for field in ("landmarks", "views", "weights"))
    part = Part(np.arange(landmarks.shape[1]), LandmarkGuide(landmarks, views, weights, float(old[f"{name}.offset"])))
    return Blend(Squash(old[f"{name}.centre"], old[f"{name}.gain"]), (part,), offset=0.0, hinge_unit=4.0)


def _schema(old: Arrays, schema: dict[str, Any]) -> dict[str, Any]:
    constants = dict(
        zip(old["novelty.constant_columns"].tolist(), old["novelty.constant_values"].tolist(), strict=True)
    )
    columns = [
        Column(name, constant=constants.get(number), closed=number in constants)
        for number, name in enumerate(old["columns"].tolist())
    ]
    ignored = schema["ignored"]
    return {
        "columns": list(map(fields.COLUMN.to_json, columns)),
        "ignored": ignored,
        "layout": schema["layout"],
        "files": schema["files"],
        "label": next((name for name, reason in ignored.items() if reason == "the label"), None),
        "group": None,
        "clock": next(
            (
                {"column": name, "format": None, "row_seconds": None}
                for name in ignored
                if ignored[name] == "date or time"
            ),
            None,
        ),
        "missing": [],
        "allows_gaps": False,
    }


def _rule(old: dict[str, Any]) -> dict[str, Any]:
    """Its threshold was calibrated for one statistic, which all faults and novel rows fed."""
    return fields.RULE.to_json(Rule(shared_statistic=True)) | old


def state_as_format2(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one CUSUM statistic, and knew no times, baselines or sensors."""
    cusum = old["cusum"]
    witnesses = [row[:-1] for row in cusum["witnesses"]]
    position = len(witnesses) + 1  # rows were not counted, so the count starts at the change
    began = [0, cusum["change_file"], cusum["change_row"], ""]
    statistics, latches = [], []
    if cusum["statistic"]:
        faults = int(np.sqrt(2 * len(cusum["totals"])))  # f faults make f (f + 1) / 2 pairs
        statistics = [{"value": cusum["statistic"], "began": began, "totals": cusum["totals"]}] * faults
        if cusum["in_alarm"]:
            fault = int(likeliest_fault(np.array([cusum["totals"]], float), faults)[0])
            latches = [{"statistic": fault - 1, "raised": position - 1, "began": began}]
    return {
        "model": old["model"],
        "rule": _rule(old["rule"]),
        "columns": None,
        "position": position,
        "past": {"latest_rows": old["history"], "first_rows": [], "group": ""},
        "health": None,
        "witnesses": {
            "positions": list(range(1, position)),
            "scores": [0.0] * len(witnesses),
            "values": None,
            "clues": witnesses,
        },
        "taught": {"statistics": statistics, "latches": latches, "rivals": []},
        "guard": {"statistics": [], "latches": [], "rivals": []},
        "batch": None,
        "header": old["header"],
        "bookmarks": [mark | {"windows": _FORMAT_1_WINDOWS, "tail": []} for mark in old["bookmarks"]],
        "paths": {path: seen | {"grew": seen["modified"], "excused": False} for path, seen in old["sightings"].items()},
        "unwritten": None,
    }
