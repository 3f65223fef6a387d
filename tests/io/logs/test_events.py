"""Events, times and replay: whatever happens to a log, no alarm is lost or doubled in silence."""

import lzma
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import PUMP
from wrtest_cli.api import job
from wrtest_cli.cli.main import main
from wrtest_cli.io.write import event_log

HEADER, *LINES = (PUMP / "history.csv").read_text().splitlines(keepends=True)
CRON = "--state s.json --events events.csv -q"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("events") / "m.npz")
    assert main(["fit", *(f"{PUMP}/{name}.csv" for name in ("normal", "bearing", "leak")), "-o", path, "-q"]) == 0
    assert main(["calibrate", "threshold", path, f"{PUMP}/quiet_day.csv", "--arl", "7d", "-o", path, "-q"]) == 0
    return path


def events(path="events.csv"):
    """Without files and rows, which a rotation changes."""
    return (
        pd.read_csv(path, keep_default_na=False)[["kind", "name", "time", "began_time", "reasons"]].to_numpy().tolist()
    )


@pytest.fixture
def one_run(wrtest, model):
    wrtest(f"detect {model} {PUMP}/history.csv --events whole.csv -q")
    found = events("whole.csv")
    assert [event[:2] for event in found] == [
        [kind, name] for name in ("bearing", "leak") for kind in ("alarm", "cleared")
    ]
    return found


def append(text):
    with Path("log.csv").open("a") as log:
        log.write(text)


def test_the_json_holds_the_same_events_and_reasons_give_values(wrtest, model, one_run):
    found = wrtest(f"detect {model} {PUMP}/history.csv --explain --json").json
    assert found["rule"]["arl"] == 7 * 24 * 60
    assert [[event["kind"], event["name"], event["time"]] for event in found["events"]] == [own[:3] for own in one_run]
    assert "(usually " in one_run[0][4]
    assert wrtest(f"detect {model} {PUMP}/history.csv").out.count("ALARM") == 2


def killed_run(wrtest, line, moment):
    """Dies before the state is saved, before the events are appended, or half way through them."""
    true_append = event_log._append

    def die(*_):
        raise KeyboardInterrupt

    def append_half(name, lines, **options):
        true_append(name, lines[: len(lines) // 2 * (moment == 2)], **options)
        if lines:
            die()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*((event_log, "_append", append_half) if moment else (job, "save_state", die)))
        wrtest(line, code=None)


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_appends_part_lines_rotations_rewrites_and_kills(wrtest, model, one_run, seed):
    rng = np.random.default_rng(seed)
    line = f"detect {model} log.csv {CRON}"
    append(HEADER + "".join(LINES[:40]))
    wrtest(line)
    ends = [40, *np.sort(rng.choice(np.arange(41, len(LINES)), 12, replace=False)), len(LINES)]
    may_lose = False
    oldest = 0  # the first row that the log holds
    for number, (first, last) in enumerate(pairwise(ends)):
        text = "".join(LINES[first:last])
        cut = rng.integers(len(text))
        append(text[:cut])
        if rng.random() < 0.5:
            killed_run(wrtest, line, rng.integers(3))
        if rng.random() < 0.3:
            wrtest(line)
        append(text[cut:])
        log = Path("log.csv")
        change = rng.choice(["none", "rename", "xz", "export", "delete"], p=[0.45, 0.2, 0.15, 0.15, 0.05])
        if change == "export":
            oldest = max(oldest, first - 100)
            log.write_text(HEADER + "".join(LINES[oldest:last]))
        elif change != "none":
            old = log.rename(f"log.csv-{20260301 + number}")
            if change == "xz":
                Path(f"{old}.xz").write_bytes(lzma.compress(old.read_bytes()))
            if change != "rename":
                old.unlink()
            may_lose |= change == "delete"
            append(HEADER)
            oldest = last
        wrtest(line)
    found = events()
    warned = [event for event in found if event[0] == "warning"]
    assert found == one_run or (may_lose and any("lost" in event[4] for event in warned))


def test_a_log_that_is_truncated_while_it_is_read_repeats_no_alarm(wrtest, model, one_run, monkeypatch):
    line = f"detect {model} log.csv {CRON}"
    append(HEADER + "".join(LINES[:1000]))
    wrtest(line)
    append("".join(LINES[1000:1200]))
    true_tell = job._Run._tell

    def tell_then_rotate(self, update):
        true_tell(self, update)
        if update.rows and not Path("log.csv.1").exists():
            Path("log.csv.1").write_bytes(Path("log.csv").read_bytes())
            Path("log.csv").write_text("")

    monkeypatch.setattr(job._Run, "_tell", tell_then_rotate)
    wrtest(line)
    append("".join(LINES[1200:]))
    wrtest(line)
    assert events() == one_run


def test_a_stray_quote_silences_no_later_run(wrtest, model, one_run):
    append(HEADER + "".join(LINES[:100]) + LINES[100].replace("normal", '"check valve'))
    for first in range(101, len(LINES), 400):
        wrtest(f"detect {model} log.csv {CRON}")
        append("".join(LINES[first : first + 400]))
    wrtest(f"detect {model} log.csv {CRON}")
    assert events() == one_run


def test_a_run_that_bad_input_stops_says_so_in_the_events_once(wrtest, model):
    append(HEADER + LINES[0].replace(",", ",x", 1))
    for _ in range(2):
        wrtest(f"detect {model} log.csv {CRON}", code=2)
    assert [event[:2] for event in events()] == [["warning", "stopped"]]


def test_replay_equals_cron(wrtest, model):
    append(HEADER)
    for first in range(0, len(LINES), 300):
        append("".join(LINES[first : first + 300]))
        wrtest(f"detect {model} log.csv {CRON}")
    alarms = pd.read_csv("events.csv").query("kind == 'alarm'")
    found = wrtest(f"evaluate {model} log.csv --label condition --replay --json").json["replay"]
    assert [(event["name"], event["row"] + event["delay"]) for event in found["events"]] == list(
        zip(alarms.name, alarms.row, strict=True)
    )
    assert (found["caught"], found["false_alarms"], found["normal_rows"]) == (2, 0, 1230)


def test_a_newest_first_log_is_refused_and_a_repeated_hour_is_not(wrtest, model):
    Path("back.csv").write_text(HEADER + "".join(LINES[::-1]))
    assert "oldest first" in wrtest(f"detect {model} back.csv", code=2).err
    Path("autumn.csv").write_text(HEADER + "".join(LINES[:120] + LINES[60:300]))
    assert wrtest(f"detect {model} autumn.csv --json").json["rows"] == 360


def test_an_ambiguous_date_is_asked_about_only_where_it_matters(wrtest):
    table = pd.read_csv(PUMP / "normal.csv")[:120]
    days = [f"{day:02}/{month:02}/2026" for month in range(1, 11) for day in range(1, 13)]
    table.assign(time=days).to_csv("daily.csv", index=False)
    wrtest("fit daily.csv -o m.npz -q")
    assert wrtest("fit daily.csv --arl 300d --time-format %d/%m/%Y -o m.npz --json").json["rule"]["arl"] == 300
    table.drop(columns="time").to_csv("plain.csv", index=False)
    assert "--time" in wrtest("fit plain.csv --arl 300d -o m.npz", code=2).err


def test_calibration_leaves_out_rows_that_are_labelled_as_faults(wrtest):
    labelled = pd.concat(pd.read_csv(PUMP / f"{name}.csv").assign(condition=name) for name in ("normal", "bearing"))
    labelled.to_csv("train.csv", index=False)
    wrtest("fit train.csv --label condition --classes normal,bearing -o m.npz -q")
    result = wrtest(f"calibrate threshold m.npz {PUMP}/history.csv --arl 2000 -o c.npz --json")
    assert (result.json["null_rows"], result.json["other_class_rows"]) == (1230, 210)
    assert "Left out 210 rows" in result.err
