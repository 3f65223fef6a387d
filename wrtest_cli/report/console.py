"""Tables and sentences. Everything passes through `Text`, so a user's `temp [degC]` is never taken for markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wrtest_cli.text import printable

_PROSE_WIDTH = 100
_WIDTH_OFF_TERMINAL = 1000  # so that no number is ever cut or folded in a log


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit 1, which here means a failure."""
        raise BrokenPipeError


class Page:
    def __init__(self, stderr: bool = False) -> None:
        file = sys.stderr if stderr else sys.stdout
        self._console = _Console(file=file, width=None if file.isatty() else _WIDTH_OFF_TERMINAL, highlight=False)

    def say(self, sentence: str, style: str = "") -> None:
        for line in Text(printable(sentence), style).wrap(self._console, min(self._console.width, _PROSE_WIDTH)):
            line.rstrip()
            self._console.print(line)

    def table(
        self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]], prose: Sequence[int] = (0,)
    ) -> None:
        """Columns hold numbers, except those listed in `prose`."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for number, name in enumerate(header):
            table.add_column(Text(printable(name)), justify="left" if number in prose else "right", overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        self._console.print()
        self.say(title, "bold")
        for segments in self._console.render_lines(table, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            self._console.print(line)

    def gap(self) -> None:
        self._console.print()
