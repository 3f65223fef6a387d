"""How long jobs say where they are, without knowing who is listening."""

from collections.abc import Callable

type Progress = Callable[[str, float], None]  # what is being done, and the share of it that is finished

UNKNOWN_SHARE = -1.0
DONE = 2.0  # no stage follows, and the caller is about to print

compile_listeners: list[Callable[[], None]] = []  # each is called once, if a kernel is missing from the cache


def silent(stage: str, finished: float) -> None:
    """Report to nobody."""
