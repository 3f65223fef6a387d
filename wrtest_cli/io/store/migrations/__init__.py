"""Bring a file of an earlier format up to today's, one version at a time. Nothing else knows of those formats.

Each step is imported where it is needed, so that a file of today's format never pays for loading one.
"""

from typing import Any

from wrtest_cli.io.store.npz import Arrays
from wrtest_cli.model.model import FittedModel


def upgraded_model(stored: Arrays) -> Arrays:
    version = int(stored["format_version"])
    if version <= 1:
        from wrtest_cli.io.store.migrations import format1

        stored = format1.model_as_format2(stored)
    if version <= 2:
        from wrtest_cli.io.store.migrations import format2

        stored = format2.model_as_format3(stored)
    return stored


def completed_model(model: FittedModel, version: int) -> FittedModel:
    """With what cannot be made from the arrays alone."""
    if version <= 2:
        from wrtest_cli.io.store.migrations import format2

        model = format2.with_its_scan(model)
    return model


def upgraded_state(stored: dict[str, Any], model: FittedModel) -> dict[str, Any]:
    version = stored["format_version"]
    if version <= 1:
        from wrtest_cli.io.store.migrations import format1

        stored = format1.state_as_format2(stored)
    if version <= 2:
        from wrtest_cli.io.store.migrations import format2

        stored = format2.state_as_format3(stored, model)
    return stored
