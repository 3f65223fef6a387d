"""Whole labelled tables, with each of their recordings taken through a track of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.window import Window
from wrtest_cli.monitoring.fleet import Fleet
from wrtest_cli.monitoring.intake import InContext, Intake
from wrtest_cli.schema.dataset import LabelledTable
from wrtest_cli.stats.segments import Segments


@dataclass(frozen=True)
class Recordings:
    """A recording is a file, or those of its rows that share a group. The rows of one follow those of another."""

    context: InContext  # its window holds just these rows, since every track begins with them
    segments: Segments
    owners: Ints  # each row's hypothesis, or a negative number if it is bad or has none
    origins: Ints  # row × 2: its file, and its row there
    names: list[str]  # of each recording. A group that goes on in another file has the same name there

    @property
    def values(self) -> Floats:
        return self.context.window.values


def through_tracks(tables: Sequence[LabelledTable], intake: Intake) -> Recordings:
    contexts = []
    origins = []
    names = []
    spellings: dict[str, str] = {}
    for file, table in enumerate(tables):
        chunk = table.rows
        contexts.append(intake.take(Fleet().assign(chunk)).context)
        origins.append(np.column_stack([np.full(len(chunk), file), chunk.first_row + chunk.order]))
        names += [spellings.setdefault(own.key, own.name) if own.key else chunk.file for own in chunk.recordings]
    window = Window.joined([context.window for context in contexts])
    in_baseline = np.concatenate([context.in_baseline for context in contexts])
    stuck = None
    if any(context.stuck is not None for context in contexts):
        none = [np.zeros(context.window.values.shape, bool) for context in contexts]
        stuck = np.vstack(
            [empty if own.stuck is None else own.stuck for own, empty in zip(contexts, none, strict=True)]
        )
    return Recordings(
        context=InContext(window, np.arange(len(window)), in_baseline, stuck),
        segments=Segments(np.concatenate([table.rows.segments.sizes for table in tables])),
        owners=np.concatenate([table.rows.in_track_order(table.owners) for table in tables]),
        origins=np.vstack(origins),
        names=names,
    )
