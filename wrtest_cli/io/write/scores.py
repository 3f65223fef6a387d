"""The CSV that `detect` writes."""

from collections.abc import Sequence

import numpy as np

from wrtest_cli.io.write.csv_columns import choice_column, header_line, integer_column, join_columns, score_column
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.verdicts import BatchVerdicts, CusumVerdicts, Verdicts
from wrtest_cli.watch.explain import Reasons

_COLUMNS = {
    "rows": "file,row,score,decision,novel,alarm",
    "batch": "file,first_row,last_row,score,decision,novel_rows,alarm",
    "cusum": "file,row,score,statistic,change_file,change_row,decision,novel,alarm",
}


def scores_header(model: Model, mode: str, keep: Sequence[str], explain: bool) -> bytes:
    own = _COLUMNS[mode].split(",")
    reasons = ["top_columns", *(f"nearest_{name}" for name in model.names)] if explain else []
    return header_line([*own, *(f"kept_{name}" if name in own + reasons else name for name in keep), *reasons])


def scores_lines(model: Model, verdicts: Verdicts, reasons: Reasons | None) -> bytes:
    place = [choice_column([verdicts.file], np.zeros(len(verdicts.row), np.int64)), integer_column(verdicts.row)]
    score = [score_column(verdicts.score)]
    if isinstance(verdicts, BatchVerdicts):
        place.insert(1, integer_column(verdicts.first_row))
    if isinstance(verdicts, CusumVerdicts):
        changed = verdicts.change_row > 0
        score += [
            score_column(verdicts.statistic),
            choice_column([verdicts.file, verdicts.earlier_file], np.where(changed, verdicts.began_earlier, -1)),
            integer_column(verdicts.change_row, changed),
        ]
    outcome = [
        choice_column(model.names, verdicts.decision),
        integer_column(verdicts.novel),
        integer_column(verdicts.alarm.astype(np.int64)),
    ]
    texts = [kept.tolist() for kept in verdicts.kept]
    for column in reason_texts(model, reasons) if reasons else []:
        cells = np.full(len(verdicts.row), "", object)
        cells[verdicts.alarm] = column
        texts.append(cells.tolist())
    return join_columns([*place, *score, *outcome], texts)


def reason_texts(model: Model, reasons: Reasons) -> list[list[str]]:
    """For each alarm: its top columns, and then the nearest row of each hypothesis as file:row."""
    names = model.schema.columns
    texts = [["; ".join([names[column] for column in top if column >= 0]) for top in reasons.columns.tolist()]]
    for hypothesis, points in enumerate(reasons.nearest.T):
        distinct, which = np.unique(points, return_inverse=True)
        places = np.array(["{}:{}".format(*model.place(hypothesis, point)) for point in distinct.tolist()], object)
        texts.append(places[which].tolist())
    return texts
