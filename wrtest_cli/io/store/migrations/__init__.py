"""Bring a file of an earlier format up to today's, one version at a time. Nothing else knows of those formats."""

from typing import Any

from wrtest_cli.io.store.migrations import format1, format2
from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.model.model import FittedModel


def upgraded_model(stored: Arrays) -> Arrays:
    version = stored["format_version"]
    if version <= 1:
        stored = format1.model_as_format2(stored)
    if version <= 2:
        stored = format2.model_as_format3(stored)
    return stored


def upgraded_state(stored: dict[str, Any], model: FittedModel) -> dict[str, Any]:
    version = stored["format_version"]
    if version <= 1:
        stored = format1.state_as_format2(stored)
    if version <= 2:
        stored = format2.state_as_format3(stored, model)
    return stored
