"""What the user said about the form of the input files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the matter to the file itself."""

    delimiter: str | None = None  # a space stands for any run of blanks
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    encoding: str = "utf-8"
    skip_bad_rows: bool = False
