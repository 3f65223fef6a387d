"""The cache of compiled kernels."""

import os
import shutil
import subprocess
import sys

from tests.support import ROOT


def test_kernels_are_cached_when_neither_the_install_nor_the_home_is_writable(tmp_path):
    """Files stand where the cache folders would go, since permissions do not stop root."""
    shutil.copytree(ROOT / "wrtest_cli", tmp_path / "wrtest_cli", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    script = "import numpy as n, wrtest_cli.lfd.newton_kernels as k; k.fill_opposite(0, n.ones(1), n.ones(1))"
    script += "; import numba; assert not numba.config.CACHE_DIR"
    environment = {"HOME": os.devnull, "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert list(tmp_path.glob("wrtest-kernels-*/**/*.nbc"))


def test_a_damaged_kernel_cache_is_made_again(tmp_path):
    script = "import numpy as n, wrtest_cli.lfd.newton_kernels as k; k.fill_opposite(0, n.ones(1), n.ones(1))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for damaged in ("", "*.nbc", "*.nbi"):
        files = list(tmp_path.rglob(damaged)) if damaged else []
        assert files or not damaged
        for path in files:
            path.write_bytes(path.read_bytes()[:-40] + bytes(20))
        subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_after_a_failed_write_no_run_loads_the_kernel_of_an_older_source(tmp_path):
    full_disk = """
def fail(*_):
    raise OSError(28, "No space left on device")
numba.core.caching.IndexDataCacheFile._save_data = fail
"""

    def run(version, fault=""):
        source = (
            f"from wrtest_cli.jit import kernel\n@kernel\ndef version():\n    return VERSION\nVERSION = {version}\n"
        )
        (tmp_path / "example.py").write_text(source)
        script = f"import numba{fault}\nimport example\nprint(example.version())"
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))

    assert [run(1), run(2, full_disk), run(2)] == [1, 2, 2]
