"""The one thread pool. Work is cut the same way for any thread count, so results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from wrtest_cli.checks import check_count

_WORKER_NAME = "wrtest-worker"
_CORES = os.process_cpu_count() or 1
_blas_lock = threading.Lock()
_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def using_threads(count: int | None = None) -> Iterator[None]:
    """Hold BLAS to one thread meanwhile: its own would fight the pool, and make the last digits depend on them."""
    check_count("threads", count, 1, 10**6)
    token = _threads.set(min(count or _threads.get() or _CORES, _CORES))
    try:
        with _single_blas_thread():
            yield
    finally:
        _threads.reset(token)


@contextmanager
def _single_blas_thread() -> Iterator[None]:
    """The limit may be the whole process's. A call that finds it set leaves it alone, or it would later put it back."""
    limit = ExitStack()
    with _blas_lock:
        if any(library.num_threads != 1 for library in _blas().lib_controllers):
            limit.enter_context(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            limit.close()


@cache
def _blas() -> Any:
    import numpy  # noqa: F401  (only libraries that are loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _WORKER_NAME)


if hasattr(os, "register_at_fork"):  # a forked process inherits the pool, but none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def imap[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on the pool, in order, with only a few items in flight. A worker runs its own calls in place."""
    threads = _threads.get() or _CORES
    if threads == 1 or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(work, items)
        return
    running: deque[Future[Result]] = deque()
    for future in _submitted(_pool(threads), work, items):
        running.append(future)
        if len(running) > 2 * threads:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _submitted[Item, Result](
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    """An error in making an item waits its turn, as it would on one thread."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def blocks_of(total: int, size: int) -> list[slice]:
    """Consecutive slices of range(total); one empty slice if there is nothing."""
    return [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)]


def map_blocks[Result](work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    blocks = blocks_of(total, size)
    return [work(blocks[0])] if len(blocks) == 1 else list(imap(work, blocks))
