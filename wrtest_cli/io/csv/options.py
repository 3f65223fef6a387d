"""What the user said about the form of the input."""

from collections.abc import Sequence
from dataclasses import dataclass

from wrtest_cli.checks import check_choice, check_count
from wrtest_cli.errors import InputError

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the matter to the file itself."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    encoding: str = "utf-8"
    missing: Sequence[str] = ()
    bad_rows: str = "error"

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError("`delimiter` takes one ASCII character, tab or space.")
        check_choice("decimal", self.decimal or ".", (".", ","))
        check_count("skip_rows", self.skip_rows, 0, 10**9)
        check_choice("bad_rows", self.bad_rows, ("error", "skip"))
        try:
            "".encode(self.encoding)
        except LookupError, UnicodeError:
            raise InputError(
                f"`encoding` {self.encoding} is not known. Try utf-8, cp1252, latin-1 or utf-16."
            ) from None

    @property
    def separator(self) -> str | None:
        """A space stands for any run of blanks."""
        return _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter)

    @property
    def skip_bad_rows(self) -> bool:
        return self.bad_rows == "skip"
