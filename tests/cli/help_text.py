"""The part of docs/commands.md that repeats --help. Run as a module, it rewrites that part."""

import os
import subprocess

from tests.support import COMMAND, ROOT

PAGE = ROOT / "docs" / "commands.md"
_MARK = "<!-- Written by `make docs` from here on. -->\n"
_COMMANDS = ("fit", "detect", "calibrate radius", "calibrate threshold", "evaluate", "show")


def current_page():
    page = PAGE.read_text().partition(_MARK)[0] + _MARK
    for name in _COMMANDS:
        text = subprocess.check_output(
            [*COMMAND, *name.split(), "--help"], text=True, env=os.environ | {"COLUMNS": "120"}
        )
        page += f"\n## wrtest {name}\n\n```text\n{text}```\n"
    return page


if __name__ == "__main__":
    PAGE.write_text(current_page())
