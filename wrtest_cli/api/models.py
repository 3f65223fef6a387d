"""Store, load and describe a model."""

import os
from dataclasses import asdict
from typing import Any

from wrtest_cli.evaluation.summary import Summary, summarise
from wrtest_cli.io.store.model_file import FORMAT_VERSION, load_model, save_model
from wrtest_cli.io.write.atomic import check_outputs
from wrtest_cli.io.write.kinds import MODEL
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.model import Model
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.parallel import using_threads


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the .npz that the command line reads. It replaces no file but a model."""
    check_outputs([(os.fspath(path), MODEL)], [])
    save_model(model, os.fspath(path))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model of this or any earlier release."""
    return load_model(os.fspath(path))[0]


def describe(model: Model) -> dict[str, Any]:
    """What `wrtest show --json` prints."""
    with using_threads():
        return model_figures(model, summarise(model))


def model_figures(model: Model, summary: Summary) -> dict[str, Any]:
    names, schema, held_out = model.names, model.schema, summary.held_out
    pairs = zip(pairs_of(len(names)), summary.pairs, strict=True)

    def by_name(values: Any) -> dict[str, Any]:
        return dict(zip(names, values, strict=True))

    return {
        "format_version": FORMAT_VERSION,
        "hypotheses": names,
        "rows": [hypothesis.size for hypothesis in model.hypotheses],
        "ball_rows": [hypothesis.ball.size for hypothesis in model.hypotheses],
        "columns": schema.names,
        "levels": {column.name: list(column.levels) for column in schema.columns if column.levels},
        "ignored_columns": schema.ignored,
        "gaps": model.provenance.gaps,
        "missing_codes": {column.name: list(column.codes) for column in schema.columns if column.codes},
        "leading_columns": summary.leading_columns,
        "time": schema.time_column,
        **model.features.options,
        **asdict(model.settings),
        "guide": "midpoint" if any(test.guide is None for test in model.detector.tests) else "auto",
        "rule": model.rule.figures(),
        "row_rule": row_rule(model).figures(),
        "held_out_error": held_out.balanced and held_out.balanced.share,
        "held_out_interval": held_out.balanced and held_out.balanced.interval,
        "held_out": by_name(rate and asdict(rate) for rate in held_out.by_hypothesis),
        "held_out_by_recording": summary.by_recording,
        "distinguishable": held_out.distinguishable,
        "error_bounds": by_name(summary.bounds),
        "radii": [hypothesis.ball.radius for hypothesis in model.hypotheses],
        "radius_meaning": summary.radius_meaning and asdict(summary.radius_meaning),
        "pairs": [{"hypotheses": [names[first], names[second]], **asdict(own)} for (first, second), own in pairs],
        "warnings": summary.warnings,
    }
