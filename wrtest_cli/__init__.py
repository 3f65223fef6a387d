"""Robust hypothesis testing with Wasserstein uncertainty sets. docs/python.md describes these functions.

Each is imported when it is first used, so that importing the package, or asking for --help, loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from wrtest_cli.errors import InputError, NoResultError, OutputError, WrtestError

__version__ = "3.0.0"
__all__ = [
    "InputError",
    "Model",
    "Monitor",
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

if TYPE_CHECKING:
    from wrtest_cli.api.calibrating import calibrate
    from wrtest_cli.api.describing import describe
    from wrtest_cli.api.detecting import Monitor, detect
    from wrtest_cli.api.evaluating import evaluate
    from wrtest_cli.api.fitting import fit
    from wrtest_cli.api.model import Model
    from wrtest_cli.api.storing import load, save
else:  # a type checker that saw `__getattr__` would let any misspelt name pass
    _HOMES = {
        "Model": "model",
        "Monitor": "detecting",
        "calibrate": "calibrating",
        "describe": "describing",
        "detect": "detecting",
        "evaluate": "evaluating",
        "fit": "fitting",
        "load": "storing",
        "save": "storing",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.api.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
