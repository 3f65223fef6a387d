import os
import subprocess
import sys

OVERLAP = """
from concurrent.futures import ThreadPoolExecutor
import numpy, threadpoolctl
from wrtest_cli.parallel import using_threads

def blas_threads():
    return threadpoolctl.threadpool_info()[0]["num_threads"]

before = blas_threads()
first, second = using_threads(), using_threads()
with ThreadPoolExecutor(1) as other_thread:
    first.__enter__()
    other_thread.submit(second.__enter__).result()
    assert blas_threads() == 1
    first.__exit__(None, None, None)
    other_thread.submit(second.__exit__, None, None, None).result()
assert blas_threads() == before
"""


def test_calls_that_overlap_in_two_threads_give_blas_its_threads_back():
    done = subprocess.run([sys.executable, "-c", OVERLAP], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
    assert done.returncode == 0
