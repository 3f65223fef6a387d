"""The model as a .npz. docs/formats.md lists every array; a change here needs a new version and a migration."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np

from wrtest_cli.errors import InputError
from wrtest_cli.features.scaling import Scaling
from wrtest_cli.guard.distance import Novelty
from wrtest_cli.guides.kernel import Guide, Squash
from wrtest_cli.io.store.npz import Arrays, pack, unpack
from wrtest_cli.io.write.atomic import write_whole
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.problem import Certificate, LeastFavourable, Problem, Sample, Solution
from wrtest_cli.model.detector import Detector, PairTest, Scores, pairs_of
from wrtest_cli.model.model import Hypothesis, Model, Schema, Settings
from wrtest_cli.model.rule import Rule

FORMAT_VERSION = 1
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".gz")


def check_model_output(path: str) -> None:
    """`fit -o *.csv`, with the model's name forgotten, must not cost a table."""
    target = Path(path)
    if (
        target.suffix.lower() in _TABLE_SUFFIXES
        and target.is_file()
        and target.stat().st_size
        and not is_zipfile(target)
    ):
        raise InputError(f"{path} exists and looks like a table, not a model. Give -o a path such as model.npz.")


def save_model(model: Model, path: str) -> None:
    write_whole(path, pack(_arrays(model), FORMAT_VERSION))


def load_model(path: str) -> Model:
    return load_with_identity(path)[0]


def load_with_identity(path: str) -> tuple[Model, str]:
    """The model, and a name for its contents that a state file can remember."""
    arrays = unpack(path, FORMAT_VERSION)
    try:
        return _model(arrays), str(arrays["checksum"])
    except (KeyError, ValueError, TypeError, IndexError):
        raise InputError(f"{path} is damaged: its arrays are inconsistent. Fit the model again.") from None


def _arrays(model: Model) -> Arrays:
    detector, schema = model.detector, asdict(model.schema)
    settings = {"loss": model.loss.name, "norm": detector.norm, **asdict(model.settings)}
    arrays: dict[str, Any] = {
        "hypotheses": model.names,
        "labels": [hypothesis.label for hypothesis in model.hypotheses],
        "columns": schema.pop("columns"),
        "schema": json.dumps(schema),
        "settings": json.dumps(settings),
        "rule": json.dumps(asdict(model.rule)),
        **{f"scaling.{name}": value for name, value in vars(detector.scaling).items()},
        **{f"novelty.{name}": value for name, value in vars(detector.novelty).items()},
    }
    for k, hypothesis in enumerate(model.hypotheses):
        arrays |= {
            f"h{k + 1}.rows": hypothesis.rows,
            f"h{k + 1}.origins": hypothesis.origins,
            f"h{k + 1}.point_rows": model.point_rows[k],
            f"h{k + 1}.mass": detector.samples[k].mass,
            **{f"h{k + 1}.held_out.{name}": value for name, value in vars(model.held_out[k]).items()},
        }
    for (k, m), test in zip(pairs_of(len(model.hypotheses)), detector.tests, strict=True):
        arrays |= {f"pair{k + 1}_{m + 1}.{name}": value for name, value in _pair_arrays(test).items()}
    return {name: np.asarray(value, order="C") for name, value in arrays.items()}


def _pair_arrays(test: PairTest) -> dict[str, Any]:
    lfds = test.solution.lfds
    arrays = {"radii": test.problem.radii, "weights": test.problem.weights, **vars(test.solution.certificate)}
    arrays |= {"p1": lfds.masses[0], "p2": lfds.masses[1], "risk_lower": lfds.risk}
    if test.guide:
        guide = vars(test.guide) | vars(test.guide.squash)
        arrays |= {f"guide.{name}": value for name, value in guide.items() if name != "squash"}
    return arrays


def _under(arrays: Arrays, prefix: str) -> dict[str, Any]:
    """The arrays whose names begin so, by the rest of their names. Those without dimensions become numbers."""
    return {
        name.removeprefix(prefix): array if array.ndim else array.item()
        for name, array in arrays.items()
        if name.startswith(prefix)
    }


def _model(arrays: Arrays) -> Model:
    settings, scaling = json.loads(str(arrays["settings"])), Scaling(**_under(arrays, "scaling."))
    loss, norm = LOSSES[settings.pop("loss")], settings.pop("norm")
    parts = [_under(arrays, f"h{k + 1}.") for k in range(len(arrays["hypotheses"]))]
    samples = tuple(Sample(scaling.apply(part["rows"][part["point_rows"]]), part["mass"]) for part in parts)
    tests = []
    for k, m in pairs_of(len(parts)):
        pair = _under(arrays, prefix := f"pair{k + 1}_{m + 1}.")
        problem = Problem(
            (samples[k], samples[m]), tuple(pair["radii"].tolist()), loss, norm, tuple(pair["weights"].tolist())
        )
        certificate = Certificate(pair["ceilings"], pair["prices"], tuple(pair["bounds"].tolist()), pair["risk"])
        lfds = LeastFavourable(np.stack([pair["p1"], pair["p2"]]), pair["risk_lower"])
        stored = _under(arrays, f"{prefix}guide.")
        guide = Guide(Squash(stored.pop("centre"), stored.pop("gain")), **stored) if stored else None
        tests.append(PairTest(problem, Solution(certificate, lfds), guide))
    return Model(
        Schema(arrays["columns"].tolist(), **json.loads(str(arrays["schema"]))),
        Settings(**settings),
        tuple(
            Hypothesis(str(name), str(label), part["rows"], part["origins"])
            for name, label, part in zip(arrays["hypotheses"], arrays["labels"], parts, strict=True)
        ),
        tuple(part["point_rows"] for part in parts),
        Detector(scaling, samples, tuple(tests), Novelty(**_under(arrays, "novelty."))),
        tuple(Scores(**_under(arrays, f"h{k + 1}.held_out.")) for k in range(len(parts))),
        Rule(**json.loads(str(arrays["rule"]))),
    )
