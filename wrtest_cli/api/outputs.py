"""Check and write output files. It loads nothing heavy, so a command can check its paths before any work."""

from wrtest_cli.io.write.atomic import check_outputs, is_stdout, write_whole
from wrtest_cli.io.write.kinds import EVENTS, LFDS, MODEL, PICTURE, SCORES, STATE

__all__ = ["EVENTS", "LFDS", "MODEL", "PICTURE", "SCORES", "STATE", "check_outputs", "is_stdout", "write_whole"]
