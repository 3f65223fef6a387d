"""The tables of one run, as one stream of scored rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wrtest_cli.arrays import Floats, Ints, last_index, runs_of
from wrtest_cli.features.past import Past
from wrtest_cli.model.model import Model
from wrtest_cli.model.scores import Scores
from wrtest_cli.monitors.events import Event
from wrtest_cli.monitors.health import HealthState, SensorHealth
from wrtest_cli.monitors.verdicts import Place, Stretch
from wrtest_cli.parallel import imap
from wrtest_cli.tables.cells import is_date, label_key
from wrtest_cli.tables.decoding import Decoder, model_places, selection_for
from wrtest_cli.tables.distinct import factorize
from wrtest_cli.tables.table import Block, Table
from wrtest_cli.tables.times import check_order
from wrtest_cli.watch.notices import (
    baseline_warnings,
    mixed_groups_error,
    sensor_warnings,
    short_recording_warning,
    skipped_warning,
)

_GLIMPSED_COLUMNS = 20  # for a time column that the model does not know
_LIVE_GROWTH = 10  # on a live pipe, skipped rows are told again each time that their count grows so


@dataclass(frozen=True)
class StreamOptions:
    keep: Sequence[str] = ()
    time: str | None = None  # in place of the model's time column
    missing: Sequence[str] = ()  # beside the model's
    skip_bad_rows: bool = False
    joins_files: bool = False  # the files are parts of one log, in the order of time


@dataclass(frozen=True)
class Rows:
    """A stretch, with what its features are made from."""

    stretch: Stretch
    window: Floats  # its values, after those of `lead` earlier rows
    lead: int
    baseline: Floats | None
    in_baseline: int  # how many of its first rows get no score
    warnings: list[Event] = field(default_factory=list)
    begins_recording: bool = False  # the group changes at its first row

    @property
    def values(self) -> Floats:
        return self.window[self.lead :]

    def look_up(self, model: Model, rows: Ints) -> tuple[Floats, Floats]:
        """The values and clues of some of the scored rows."""
        guard = model.detector.guard
        if guard.memory:
            return self.values[rows], guard.blame(model.features.describe(self.window)[0])[self.lead + rows]
        return self.values[rows], model.features.describe_rows(self.window, self.baseline, self.lead + rows)[0]


class Stream:
    def __init__(self, model: Model, options: StreamOptions, past: Past, health: HealthState, position: int) -> None:
        self._model = model
        self._options = options
        self._schema = replace(model.schema, missing=(*model.schema.missing, *options.missing))
        self._baseline: Floats | None = None
        self._first_bad_row: Place | None = None
        self._told_bad_rows = 0
        self.past = past
        self.health = SensorHealth(model.schema.columns, health)
        self.position = position
        self.bad_rows = 0
        self.gaps: Counter[str] = Counter()
        self.time_column: str | None = None

    def rows(self, tables: Iterable[Table]) -> Iterator[Rows]:
        """Every row before a bad one is handed on before that is reported, so that it hides no alarm."""
        for table in tables:
            yield from (map if table.is_live else imap)(self._scored, self._unscored(table))

    def untold_bad_rows(self, growth: int = 1) -> list[Event]:
        """If their count has outgrown the last one told by that factor."""
        if self._first_bad_row is None or self.bad_rows <= growth * self._told_bad_rows:
            return []
        self._told_bad_rows = self.bad_rows
        return [skipped_warning(self.bad_rows, self._first_bad_row)]

    def _unscored(self, table: Table) -> Iterator[Rows]:
        model, options = self._model, self._options
        places = model_places(table, self._schema)
        kept = table.require(options.keep, "Check `keep`.")
        time = self._time_place(table, places)
        group = table.place_of(model.schema.group) if model.needs_order else None
        selection = selection_for(self._schema, places, [*kept, time, group])
        decoder = Decoder(self._schema, table, places, selection)
        seen_groups: set[str] = set()
        for number, block in enumerate(table.blocks(selection)):
            if number == 0 and time is not None and (options.joins_files or model.needs_order):
                check_order(table.name, table.names[time], block.text(time), model.schema.time_format)
            if block.first_row == 1 and not options.joins_files:
                self._start_afresh()
            decoded = decoder.decode(block)
            refused = decoded.bad.any() and not options.skip_bad_rows
            good = int(decoded.bad.argmax()) if refused else len(block)
            for part, name in _recordings(block, group, good):
                is_new = name != self.past.group
                cut_short = self._next_recording(name, block, part.start, seen_groups) if is_new else []
                stretch = Stretch(
                    scores=Scores.blank(0, 1),
                    position=self.position,
                    file=block.file,
                    first_row=block.first_row + part.start,
                    times=None if time is None else block.text(time)[part],
                    kept=[block.text(place)[part] for place in kept],
                )
                self._count(decoded.values[part], np.flatnonzero(decoded.bad[part]), stretch)
                rows = self._in_context(stretch, decoded.values[part], is_log=options.joins_files or time is not None)
                rows.warnings.extend(cut_short + (self.untold_bad_rows(_LIVE_GROWTH) if table.is_live else []))
                yield replace(rows, begins_recording=is_new)
            if refused:
                raise decoder.complaint(
                    block, decoded, good, may_skip=len(block) < 3 or float(decoded.bad.mean()) < 0.9
                )

    def _time_place(self, table: Table, used: list[int]) -> int | None:
        if self._options.time:
            place: int | None = table.require([self._options.time], "Check `time`.")[0]
        else:
            others = sorted(set(range(len(table.names))) - set(used))[:_GLIMPSED_COLUMNS]
            dated = (place for place in others if is_date(table.glimpse(place).word or ""))
            place = table.place_of(self._model.schema.time_column)
            place = next(dated, None) if place is None else place
        self.time_column = self.time_column if place is None else table.names[place]
        return place

    def _next_recording(self, name: str, block: Block, at: int, seen: set[str]) -> list[Event]:
        """Only one recording's past is kept, so groups that take turns would never be scored."""
        features, before = self._model.features, self.past
        place = Place(self.position, block.file, block.first_row + at, "")
        if name in seen:
            raise mixed_groups_error(self._schema.group or "", name, place)
        seen.add(name)
        self._start_afresh(name)
        too_short = len(before.first_rows) < features.baseline_rows or len(before.latest_rows) < features.memory
        return [short_recording_warning(before.group, place)] if before.group and too_short else []

    def _start_afresh(self, group: str = "") -> None:
        columns = len(self._schema.columns)
        self.past = Past.empty(columns, group)
        self.health.state = HealthState.fresh(columns)
        self._baseline = None

    def _count(self, values: Floats, bad: Ints, stretch: Stretch) -> None:
        if len(bad):
            self._first_bad_row = self._first_bad_row or stretch.place(int(bad[0]))
            self.bad_rows += len(bad)
        if (gaps := np.isnan(values)).any():
            counts = (gaps.sum(axis=0) - len(bad)).tolist()
            self.gaps += Counter(dict(zip(self._schema.names, counts, strict=True)))

    def _in_context(self, stretch: Stretch, values: Floats, is_log: bool) -> Rows:
        """In a log, a stuck sensor counts as a gap, so that it cannot outvote the others. A guard alone wants it."""
        model = self._model
        stuck, failures = self.health.update(values)
        left_out = bool(model.faults) and (is_log or model.needs_order)
        warnings = sensor_warnings(failures, stretch, model.schema, left_out)
        if stuck is not None and left_out:
            values = np.where(stuck, np.nan, values)
        before = self.past
        wanted = model.features.baseline_rows
        self.past = before.after(values, model.memory, wanted)
        self.position += len(values)
        in_baseline = len(self.past.first_rows) - len(before.first_rows)
        if wanted and self._baseline is None and len(self.past.first_rows) >= wanted:
            self._baseline = model.features.baseline(self.past.first_rows[:wanted])
            if in_baseline:
                warnings += baseline_warnings(model, self.past.first_rows, stretch.place(in_baseline - 1))
        lead = before.latest_rows[max(len(before.latest_rows) - model.memory, 0) :]
        window = np.vstack([lead, values]) if len(lead) else values
        return Rows(stretch, window, len(lead), self._baseline, in_baseline, warnings)

    def _scored(self, rows: Rows) -> Rows:
        parts = [Scores.blank(rows.in_baseline, len(self._model.hypotheses))] if rows.in_baseline else []
        if rows.in_baseline < len(rows.values):
            parts.append(self._model.score_values(rows.window, rows.baseline, rows.lead + rows.in_baseline))
        return replace(rows, stretch=replace(rows.stretch, scores=Scores.joined(parts)))


def _recordings(block: Block, group: int | None, rows: int) -> list[tuple[slice, str]]:
    """The first `rows` of the block, cut wherever the group changes."""
    if group is None:
        return [(slice(0, rows), "")] if rows else []
    which, cells = factorize(block.text(group)[:rows])
    keys = np.array(list(map(label_key, cells)), object)[which]
    keys = keys[np.maximum(last_index(keys != ""), 0)]  # a row that names none goes with the one before
    return [(run, keys[run.start]) for run in runs_of(keys)]
