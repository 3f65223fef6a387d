"""Robust hypothesis testing with Wasserstein uncertainty sets. docs/python.md describes these functions.

Each is imported when it is first used, so that importing the package, or asking for --help, loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrtest_cli.errors import InputError, NoResultError, OutputError, WrtestError

if TYPE_CHECKING:
    from wrtest_cli.api.calibrating import calibrate
    from wrtest_cli.api.detecting import detect
    from wrtest_cli.api.evaluating import evaluate
    from wrtest_cli.api.fitting import fit
    from wrtest_cli.api.models import describe, load, save
    from wrtest_cli.model.model import Model

__version__ = "2.0.0"
__all__ = [
    "InputError",
    "Model",
    "NoResultError",
    "OutputError",
    "WrtestError",
    "calibrate",
    "describe",
    "detect",
    "evaluate",
    "fit",
    "load",
    "save",
]

_HOMES = {
    "fit": "api.fitting",
    "calibrate": "api.calibrating",
    "detect": "api.detecting",
    "evaluate": "api.evaluating",
    "describe": "api.models",
    "load": "api.models",
    "save": "api.models",
    "Model": "model.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
