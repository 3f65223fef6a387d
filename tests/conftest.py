import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command sets it, before numpy loads

import pytest
from hypothesis import HealthCheck, settings

from tests.support import PUMP, Wrtest
from wrtest_cli.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def wrtest(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Wrtest(capsys)


@pytest.fixture(scope="session")
def pump_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("pump") / "pump.npz"
    assert main(["fit", str(PUMP / "normal.csv"), str(PUMP / "bearing.csv"), "-o", str(path), "-q"]) == 0
    return path
