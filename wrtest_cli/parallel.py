"""The one thread pool. Work is cut the same way for any thread count, so results never depend on it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_NAME = "wrtest-worker"
_available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_threads = _available


def limit_threads(count: int | None) -> None:
    global _threads
    _threads = min(count or _available, _available)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _WORKER_NAME)


def imap(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on the pool, in order, with only a few items in flight. A worker runs its own calls in place."""
    if _threads == 1 or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(work, items)
        return
    running: deque[Future[Result]] = deque()
    for future in _submitted(work, items):
        running.append(future)
        if len(running) > 2 * _threads:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _submitted(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Future[Result]]:
    """An error in making an item waits its turn, as it would on one thread."""
    try:
        for item in items:
            yield _pool(_threads).submit(work, item)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def map_blocks(work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    """Run `work` on consecutive slices of range(total)."""
    blocks = [slice(start, min(start + size, total)) for start in range(0, max(total, 1), size)]
    return [work(blocks[0])] if len(blocks) == 1 else list(imap(work, blocks))
