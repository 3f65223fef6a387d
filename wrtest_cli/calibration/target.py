"""The false-alarm target that the user asked for."""

from dataclasses import dataclass

from wrtest_cli.checks import check_between, check_choice, check_count, seconds_in
from wrtest_cli.errors import InputError
from wrtest_cli.model.rule import MOST_BATCH_ROWS, NOVEL_CHOICES, Rule
from wrtest_cli.schema.columns import Clock
from wrtest_cli.text import shown

_LONGEST_RUN = 1e15


@dataclass(frozen=True)
class Target:
    alpha: float | None = None
    arl: float | str | None = None  # rows, or a length of time such as "30d"
    batch_size: int | None = None
    novel: str | None = None

    def __post_init__(self) -> None:
        check_between("alpha", self.alpha, 0, 1)
        if isinstance(self.arl, str):
            seconds_in("arl", self.arl)
        else:
            check_between("arl", self.arl, 1, _LONGEST_RUN)
        check_count("batch_size", self.batch_size, 1, MOST_BATCH_ROWS)
        check_choice("novel", self.novel or "alarm", NOVEL_CHOICES)
        if (self.arl is not None and self.alpha is not None) or (self.batch_size and self.alpha is None):
            raise one_target_needed()

    @property
    def is_given(self) -> bool:
        return self.alpha is not None or self.arl is not None

    def rule(self, novel: str, clock: Clock | None) -> Rule:
        """Without its thresholds. `novel` is the model's choice so far."""
        mode = "cusum" if self.arl else "batch" if self.batch_size else "rows"
        arl = self._rows_in(self.arl, clock) if isinstance(self.arl, str) else self.arl
        return Rule(
            mode, batch_size=self.batch_size, novel=self.novel or novel, alpha=self.alpha, arl=arl and float(arl)
        )

    @staticmethod
    def _rows_in(duration: str, clock: Clock | None) -> float:
        if clock is None:
            raise InputError(
                f"`arl={duration}` needs a time column. Name it with `time` at fit, or give a number of rows."
            )
        if clock.row_seconds is None:
            raise InputError(
                f"Column {shown(clock.column)} does not show how long a row lasts: its times are out of order, have "
                "no unit, or could be day first or month first. Give `time_format` at fit, or `arl` in rows."
            )
        rows = round(seconds_in("arl", duration) / clock.row_seconds, 6)
        if not 1 < rows < _LONGEST_RUN:
            raise InputError(
                f"`arl={duration}` is {rows:.3g} rows, one every {clock.row_seconds:g} s. Give a longer time."
            )
        return rows


def one_target_needed() -> InputError:
    return InputError("Give one target: `alpha` for rows, `alpha` with `batch_size` for batches, or `arl` for a CUSUM.")
