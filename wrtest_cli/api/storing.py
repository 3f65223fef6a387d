"""Store and load a model."""

import os

from wrtest_cli.api.model import Model
from wrtest_cli.io.store.model_file import load_model, save_model
from wrtest_cli.io.write.atomic import check_outputs
from wrtest_cli.io.write.kinds import MODEL
from wrtest_cli.model.model import FittedModel


def save(model: FittedModel, path: str | os.PathLike[str]) -> None:
    """Write the .npz that the command line reads. It replaces no file but a model."""
    check_outputs([(os.fspath(path), MODEL)], [])
    save_model(model, os.fspath(path))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model of this or any earlier release."""
    return Model.of(load_model(os.fspath(path))[0])
