"""What a stored model says of itself."""

from dataclasses import asdict
from typing import Any

from wrtest_cli.evaluation.plane import Projection, project
from wrtest_cli.evaluation.summary import Summary, summarise
from wrtest_cli.io.store.model_file import FORMAT_VERSION
from wrtest_cli.io.write.atomic import whole_file
from wrtest_cli.model.bounds import row_rule
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import pairs_of
from wrtest_cli.parallel import using_threads


def describe(model: FittedModel) -> dict[str, Any]:
    """What `wrtest show --json` prints."""
    return model_figures(model, summary_of(model))


def summary_of(model: FittedModel, threads: int | None = None) -> Summary:
    with using_threads(threads):
        return summarise(model)


def projection_of(model: FittedModel, threads: int | None = None) -> Projection:
    with using_threads(threads):
        return project(model)


def write_lfds(model: FittedModel, path: str) -> None:
    from wrtest_cli.io.write.lfds import lfd_csv  # it loads pandas

    with whole_file(path) as file:
        file.writelines(lfd_csv(model))


def model_figures(model: FittedModel, summary: Summary) -> dict[str, Any]:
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
        "group": schema.group,
        **{"lags": 1, "span": None, "baseline": None} | model.features.options,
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
        "sensitivity": {name: asdict(steps) for name, steps in summary.sensitivity.items()},
        "pairs": [{"hypotheses": [names[first], names[second]], **asdict(own)} for (first, second), own in pairs],
        "warnings": summary.warnings,
    }
