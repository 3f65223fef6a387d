"""A progress bar on stderr, shown only on a terminal and only once a job has proved slow."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from wrtest_cli.progress import DONE, UNKNOWN_SHARE, Progress, compile_listeners, silent
from wrtest_cli.report.plain import tell

if TYPE_CHECKING:
    from rich import progress as rich_progress

_PATIENCE = 0.5  # seconds
_COMPILING = "Compiling the numerical kernels. This takes a few seconds, and only the first time."


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Progress]:
    if not (wanted and sys.stderr.isatty()):
        yield silent
        return
    compile_listeners.append(lambda: tell(_COMPILING))
    started = time.monotonic()
    with ExitStack() as stack:

        @cache
        def bar() -> rich_progress.Progress:
            from rich import console, progress

            columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn()
            shown = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            shown.add_task("", total=1)
            return stack.enter_context(shown)

        def report(stage: str, finished: float) -> None:
            if finished == DONE:
                stack.close()
            elif time.monotonic() - started > _PATIENCE:
                shown = bar()
                shown.tasks[0].total = None if finished == UNKNOWN_SHARE else 1
                shown.update(shown.task_ids[0], description=stage, completed=min(max(finished, 0), 0.99))

        yield report
