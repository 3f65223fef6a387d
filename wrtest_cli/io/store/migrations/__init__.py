"""Bring a file of an earlier format up to today's, one version at a time. Nothing else knows of those formats."""

from importlib import import_module
from typing import Any

from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.model.model import FittedModel


def upgraded_model(stored: Arrays) -> Arrays:
    version = int(stored["format_version"])
    if version <= 1:
        stored = _step(1).model_as_format2(stored)
    if version <= 2:
        stored = _step(2).model_as_format3(stored)
    return stored


def completed_model(model: FittedModel, version: int) -> FittedModel:
    """With what cannot be made from the arrays alone."""
    if version <= 2:
        model = _step(2).with_its_scan(model)
    return model


def upgraded_state(stored: dict[str, Any], model: FittedModel) -> dict[str, Any]:
    version = stored["format_version"]
    if version <= 1:
        stored = _step(1).state_as_format2(stored)
    if version <= 2:
        stored = _step(2).state_as_format3(stored, model)
    return stored


def _step(version: int) -> Any:
    """The module that upgrades that version. A file of today's format never pays for loading one."""
    return import_module(f"{__name__}.format{version}")
