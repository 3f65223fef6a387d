"""How long jobs say where they are, without knowing who is listening."""

from collections.abc import Callable

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is finished

compile_listeners: list[Callable[[], None]] = []  # each is called once, if a kernel is missing from the cache


def silent(stage: str, finished: float) -> None:
    """Report to nobody."""
