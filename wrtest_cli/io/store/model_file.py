"""The model as a .npz. docs/formats.md lists every array; a change here needs a new version and a migration."""

import json
from typing import Any

import numpy as np

from wrtest_cli.errors import InputError
from wrtest_cli.features.encoding import Encoding
from wrtest_cli.features.pipeline import Features
from wrtest_cli.io.store import fields
from wrtest_cli.io.store.fields import from_arrays, to_arrays
from wrtest_cli.io.store.migrations import completed_model, upgraded_model
from wrtest_cli.io.store.npz import Arrays, pack, unpack
from wrtest_cli.io.write.atomic import write_whole
from wrtest_cli.lfd.losses import LOSSES
from wrtest_cli.lfd.problem import Certificate, Empirical, LeastFavourable, Problem, Solution
from wrtest_cli.model.detector import Detector, PairTest
from wrtest_cli.model.model import FittedModel
from wrtest_cli.model.scores import pairs_of

FORMAT_VERSION = 3


def save_model(model: FittedModel, path: str) -> None:
    write_whole(path, pack(_arrays(model), FORMAT_VERSION))


def load_model(path: str) -> tuple[FittedModel, str]:
    """The model, and a name for its contents that a state file can remember."""
    stored = unpack(path, FORMAT_VERSION)
    try:
        model = _model(upgraded_model(stored))
        return completed_model(model, int(stored["format_version"])), str(stored["checksum"])
    except KeyError, ValueError, TypeError, IndexError:
        raise InputError(f"{path} is damaged: its arrays are inconsistent. Fit the model again.") from None


def _arrays(model: FittedModel) -> Arrays:
    detector = model.detector
    parts: dict[str, Any] = {
        "steps": model.features.steps,
        "filler": detector.filler,
        "scaling": detector.scaling,
        "null_unlikeness": model.null_unlikeness,
        **{f"h{number}": hypothesis for number, hypothesis in enumerate(model.hypotheses, 1)},
    }
    parts |= {name: part for name, part in {"guard": detector.guard, "scan": model.scan}.items() if part}
    for (first, second), test in zip(pairs_of(len(model.hypotheses)), detector.tests, strict=True):
        parts |= {f"pair{first + 1}_{second + 1}.{name}": value for name, value in _pair_parts(test).items()}
    arrays, kinds = to_arrays(parts)
    objects = {
        "kinds": kinds,
        "schema": fields.schema_json(model.schema),
        "settings": fields.SETTINGS.to_json(model.settings),
        "provenance": fields.PROVENANCE.to_json(model.provenance),
        "rule": fields.RULE.to_json(model.rule),
    }
    return {
        "hypotheses": np.array(model.names),
        "columns": np.array(model.schema.names),
        **{name: np.array(json.dumps(content, default=_plain).encode()) for name, content in objects.items()},
        **arrays,
    }


def _plain(number: Any) -> Any:
    """A caller may have passed an option as a numpy number."""
    return number.item()


def _pair_parts(test: PairTest) -> dict[str, Any]:
    certificate, lfds = test.solution.certificate, test.solution.lfds
    parts = {
        "radii": np.array(test.problem.radii),
        "weights": np.array(test.problem.weights),
        "ceilings": certificate.ceilings,
        "prices": certificate.prices,
        "bounds": np.array(certificate.bounds),
        "risk": certificate.risk,
        "risk_lower": lfds.risk,
        "p1": lfds.masses[0],
        "p2": lfds.masses[1],
    }
    return parts | {"guide": test.guide} if test.guide else parts


def _model(arrays: Arrays) -> FittedModel:
    kinds = json.loads(arrays["kinds"].item())

    def part(name: str) -> Any:
        return from_arrays(name, arrays, kinds)

    def optional(name: str) -> Any:
        return part(name) if name in kinds else None

    schema = fields.read_schema(json.loads(arrays["schema"].item()))
    settings = fields.SETTINGS.from_json(json.loads(arrays["settings"].item()))
    scaling = part("scaling")
    hypotheses = tuple(part(f"h{number + 1}") for number in range(len(arrays["hypotheses"])))
    centres = [Empirical(scaling.apply(own.ball.features), own.ball.mass) for own in hypotheses]
    tests = []
    for first, second in pairs_of(len(hypotheses)):
        pair = f"pair{first + 1}_{second + 1}"
        radii, weights, bounds = (tuple(part(f"{pair}.{name}").tolist()) for name in ("radii", "weights", "bounds"))
        problem = Problem((centres[first], centres[second]), radii, LOSSES[settings.loss], settings.norm, weights)
        certificate = Certificate(part(f"{pair}.ceilings"), part(f"{pair}.prices"), bounds, part(f"{pair}.risk"))
        lfds = LeastFavourable(np.stack([part(f"{pair}.p1"), part(f"{pair}.p2")]), part(f"{pair}.risk_lower"))
        tests.append(PairTest(problem, Solution(certificate, lfds), optional(f"{pair}.guide")))
    return FittedModel(
        schema=schema,
        features=Features(Encoding(schema.columns), part("steps")),
        detector=Detector(len(hypotheses), part("filler"), scaling, tuple(tests), optional("guard")),
        hypotheses=hypotheses,
        null_unlikeness=part("null_unlikeness"),
        rule=fields.read_rule(json.loads(arrays["rule"].item())),
        settings=settings,
        provenance=fields.PROVENANCE.from_json(json.loads(arrays["provenance"].item())),
        scan=optional("scan"),
    )
