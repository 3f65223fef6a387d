"""A log read in any number of runs gives exactly what one run gives."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import PUMP, start
from wrtest_cli.cli.main import main
from wrtest_cli.io.store import state_file as state
from wrtest_cli.io.store.state_file import locked

HEADER, *LINES = (PUMP / "stream.csv").read_text().splitlines(keepends=True)
RULE = "--mode cusum --threshold 2.5 --keep time"
COMPARED = ["time", "score", "statistic", "decision", "alarm", "top_columns"]


@pytest.fixture(scope="module")
def lagged_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("lagged") / "m.npz"
    assert main(["fit", f"{PUMP}/normal.csv", f"{PUMP}/bearing.csv", "--lags", "3", "-o", str(path), "-q"]) == 0
    return path


class Cron:
    def __init__(self, wrtest, model):
        self._detect, self.runs = lambda rest: wrtest(f"detect {model} {RULE} --explain -o - {rest}").out, []

    def run(self, files="log.csv"):
        header, *lines = self._detect(f"{files} --state state.json").splitlines()
        self.runs += [dict(zip(header.split(","), line.split(","), strict=True)) for line in lines]
        return len(lines)

    def assert_like_one_run(self, columns=COMPARED):
        header, *lines = self._detect(f"{PUMP}/stream.csv").splitlines()
        whole = pd.DataFrame([line.split(",") for line in lines], columns=header.split(","))
        assert (whole.alarm == "1").any()
        assert pd.DataFrame(self.runs)[columns].to_dict("list") == whole[columns].to_dict("list")


@pytest.fixture
def cron(wrtest, lagged_model):
    return Cron(wrtest, lagged_model)


def append(text):
    with Path("log.csv").open("ab") as log:
        log.write(text if isinstance(text, bytes) else "".join(text).encode())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_log_that_grows_by_any_bytes(cron, line_end):
    content = ("\ufeff" + HEADER + "".join(LINES)).replace("\n", line_end).encode()
    change = content.index(LINES[402][:16].encode())
    cuts = [
        0,
        2,
        20,
        len(HEADER) + 4,
        90,
        change - 1,
        change,
        change + 60,
        *np.random.default_rng(0).integers(len(content), size=12),
    ]
    for piece in np.split(np.frombuffer(content, np.uint8), sorted(cuts)):
        append(piece.tobytes())
        cron.run()
    assert cron.run() == 0
    cron.assert_like_one_run([*COMPARED, "row", "change_row"])


def test_a_file_seen_before_adds_nothing(cron):
    append([HEADER, *LINES[:200]])
    shutil.copy("log.csv", "old copy.csv")
    assert cron.run("log.csv log.csv") == 200
    append([*LINES[200:300], LINES[300][:25]])
    shutil.copy("log.csv", "copy.csv")
    assert cron.run("log.csv copy.csv 'old copy.csv'") == 100
    append([LINES[300][25:], *LINES[301:]])
    cron.run()
    cron.assert_like_one_run()


@pytest.mark.parametrize("files", ["{old} log.csv", "log.csv {old}", "log.csv"])
@pytest.mark.parametrize("rotation", ["rename", "copy and truncate", "compress"])
def test_a_rotated_log_is_finished(cron, rotation, files):
    append([HEADER, *LINES[:300]])
    cron.run()
    append([*LINES[300:401], LINES[401].rstrip()])
    old, log = Path("log.csv.1.gz" if rotation == "compress" else "log.csv.1"), Path("log.csv")
    old.write_bytes(gzip.compress(log.read_bytes()) if rotation == "compress" else log.read_bytes())
    log.write_text(HEADER if rotation == "rename" else "")  # a logger that was not restarted writes no new header
    for lines in ([], LINES[402:403], LINES[403:]):
        append(lines)
        cron.run(files.format(old=old))
    cron.assert_like_one_run()


def test_cron_hears_of_a_fault_once_and_of_nothing_else(wrtest, pump_model):
    line = f"detect {pump_model} log.csv {RULE} --state state.json -q --fail-on-alarm"
    append([HEADER, *LINES[:400]])
    assert vars(wrtest(line)) == {"code": 0, "out": "", "err": ""}
    append(LINES[400:450])
    (alarm,) = wrtest(line, code=3).out.splitlines()
    assert "time=2026-03-07 06:4" in alarm
    assert "bearing, change began at log.csv row 40" in alarm
    append(LINES[450:])
    assert wrtest(line).out == ""
    assert Path("state.json").stat().st_size < 20_000


def test_a_run_that_dies_before_saving_its_state_loses_no_alarm(wrtest, pump_model, monkeypatch):
    line = f"detect {pump_model} {PUMP}/stream.csv {RULE} --state state.json -q"
    with monkeypatch.context() as patch:
        patch.setattr(state, "write_whole", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        interrupted = wrtest(line, code=130)
    assert interrupted.out == wrtest(line).out != ""


def test_a_state_is_refused_when_locked_damaged_or_newer(wrtest, pump_model):
    rest = f"{PUMP}/stream.csv --state state.json --mode cusum --threshold"
    wrtest(f"detect {pump_model} {rest} 3")
    before = Path("state.json").read_text()
    with locked("state.json"):
        second = start(f"detect {pump_model} {rest} 3")
        assert "locked" in second.communicate()[1]
        assert second.returncode == 1
    assert Path("state.json").read_text() == before
    for content, cause in ((json.dumps(json.loads(before) | {"format_version": 4}), "newer"), (before[:50], "damaged")):
        Path("state.json").write_text(content)
        assert cause in wrtest(f"detect {pump_model} {rest} 3", code=2).err


def test_a_new_rule_or_model_keeps_the_bookmarks_and_says_so_once(wrtest, pump_model, lagged_model):
    append(HEADER)
    runs = [
        (pump_model, 3, ""),
        (pump_model, 4, "another rule"),
        (lagged_model, 4, "another model"),
        (lagged_model, 4, ""),
    ]
    for number, (model, threshold, warning) in enumerate(runs):
        append(LINES[50 * number : 50 * number + 50])
        result = wrtest(f"detect {model} log.csv --state s --mode cusum --threshold {threshold} --json")
        assert result.json["rows"] == 50
        assert [warning in text for text in result.json["warnings"]] == [True] * bool(warning)


def test_batches_run_on_from_one_run_to_the_next(wrtest, pump_model):
    line = f"detect {pump_model} log.csv --batch-size 20 -o -"
    append(HEADER)
    runs = []
    for first in range(0, 500, 125):
        append(LINES[first : first + 125])
        runs.append(wrtest(f"{line} --state s").table)
    pd.testing.assert_frame_equal(pd.concat(runs, ignore_index=True), wrtest(line).table)


@pytest.mark.timeout(60)
def test_an_alarm_appears_while_the_pipe_is_still_open(pump_model):
    with start(f"detect {pump_model} - {RULE} -q", stdin=subprocess.PIPE) as process:
        for line in [HEADER, *LINES[398:415]]:
            process.stdin.write(line)
            process.stdin.flush()
        assert process.stdout.readline().startswith("ALARM - row")
        assert process.poll() is None


def test_a_log_that_only_moved_may_still_be_growing(cron):
    append([HEADER, *LINES[:300]])
    cron.run()
    append([*LINES[300:402], LINES[402][:-3]])
    Path("log.csv").rename("moved.csv")
    cron.run("moved.csv")
    Path("moved.csv").rename("log.csv")
    append([LINES[402][-3:], *LINES[403:]])
    cron.run()
    cron.assert_like_one_run()


def rotate(how):
    """As logrotate does: log.csv.1 is always the newest."""
    for old in sorted(Path().glob("log.csv.*"), key=lambda path: -int(path.name.split(".")[2])):
        number = old.name.split(".")[2]
        old.rename(old.name.replace(number, str(int(number) + 1)))
    log = Path("log.csv")
    if how == "rename":
        log.rename("log.csv.1")
    else:
        Path("log.csv.1" + ".gz" * (how == "compress")).write_bytes(
            gzip.compress(log.read_bytes()) if how == "compress" else log.read_bytes()
        )
    log.write_text("")


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_writes_rotations_and_runs(cron, seed):
    """A writer that buffers is cut anywhere and goes on; one that restarts ends its line and writes a header."""
    rng, content = np.random.default_rng(seed), "".join(LINES)
    append(HEADER)
    cron.run()
    cuts = np.sort(rng.choice(np.arange(1, len(content) // 100), 14, replace=False)) * 100
    cuts = [content.index("\n", cut) + 1 if rng.random() < 0.5 else cut for cut in cuts]
    for start_at, end in zip([0, *cuts], [*cuts, None], strict=True):
        append(content[start_at:end])
        if rng.random() < 0.4:
            rotate(rng.choice(["rename", "copy", "compress"]))
            append(HEADER * (content[:end].endswith("\n") and rng.random() < 0.5))
        if rng.random() < 0.5 or end is None:
            cron.run(" ".join(sorted(map(str, Path().glob("log.csv*")))) if seed % 2 else "log.csv")
    cron.assert_like_one_run()


def test_rows_written_to_a_log_after_its_renaming_are_read(cron):
    append([HEADER, *LINES[:300]])
    cron.run()
    old = Path("log.csv").rename("log.csv.1")
    assert cron.run() == 0  # no new log yet
    old.write_text(HEADER + "".join(LINES[:420]))
    Path("log.csv.1.gz").write_bytes(gzip.compress(old.read_bytes())[:500])  # gzip is still at work
    append([HEADER, *LINES[420:]])
    cron.run()
    cron.assert_like_one_run()


@pytest.mark.parametrize("old", ["yesterday.csv", "archive/log.csv.1"])
def test_a_log_is_found_under_another_name_or_in_a_folder_and_other_logs_are_left_alone(cron, old):
    append([HEADER, *LINES[:300]])
    cron.run()
    append(LINES[300:420])
    Path("archive").mkdir()
    Path("log.csv").rename(old)
    for other in ("log2.csv", "log-2.csv", "log_scores.csv"):
        shutil.copy(PUMP / "leak.csv", other)
    append([HEADER, *LINES[420:]])
    cron.run()
    cron.assert_like_one_run()


def test_a_replaced_log_is_mentioned_once_and_one_that_stays_away_is_an_error(wrtest, pump_model):
    line = f"detect {pump_model} log.csv {RULE} --state state.json"
    append([HEADER, *LINES[:100]])
    wrtest(line)
    Path("log.csv").write_text(HEADER + "".join(LINES[100:200]).rstrip())
    first, second = wrtest(line), wrtest(line)
    assert "lost" in first.err
    assert second.err == ""
    assert "waits" in second.out
    Path("log.csv").rename("log.csv.1")
    wrtest(line)
    assert "Cannot read log.csv" in wrtest(line, code=2).err


@pytest.mark.parametrize("row", ["1772859661,2.07,61.4,4.72,12.42,inf", "1772859661,2.07,61.4,4.72,12.42,ERR"])
def test_a_bad_first_row_does_not_shift_a_log_that_goes_on_without_a_header(wrtest, pump_model, row):
    line = f"detect {pump_model} log.csv --state state.json"
    append([HEADER, *LINES[:10]])
    wrtest(line)
    rotate("copy")
    append(f"{row}\n" * 3)
    assert "log.csv, line 1, column 'flow'" in wrtest(line, code=2).err


def test_two_logs_that_grow_side_by_side(wrtest, pump_model):
    line = f"detect {pump_model} log.csv other.csv --state state.json --keep flow -o -"
    found = []
    for number, text in enumerate([HEADER + LINES[0][:-3], LINES[0][-3:] + LINES[1][:-3], LINES[1][-3:]]):
        append(text)
        Path("other.csv").write_text(HEADER + "".join(LINES[100 : 101 + number]))
        found += wrtest(line).table.query("file == 'log.csv'")[["row", "flow"]].to_numpy().tolist()
    assert found == [[row, float(LINES[row - 1].split(",")[-1])] for row in (1, 2)]


def test_a_bad_row_does_not_hide_the_alarm_before_it(wrtest, pump_model):
    append([HEADER, *LINES[:450], "2026-03-07 07:30,x,60,4,11,39\n"])
    result = wrtest(f"detect {pump_model} log.csv {RULE} --state state.json -q", code=2)
    assert result.out.startswith("ALARM log.csv row 40")
    assert "line 452" in result.err


@pytest.mark.timeout(60)
def test_a_skipped_row_is_reported_while_the_pipe_is_still_open(pump_model):
    with start(f"detect {pump_model} - {RULE} -q --bad-rows skip", stdin=subprocess.PIPE) as process:
        process.stdin.write("".join([HEADER, *LINES[:5], "2026-03-07 07:30,x,60,4,11,39\n"]))
        process.stdin.flush()
        assert process.stderr.readline() == "Warning: Skipped 1 bad row, the first at - row 6.\n"
