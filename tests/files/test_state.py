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
from wrtest_cli.files import state
from wrtest_cli.files.state import locked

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
    assert Path("state.json").stat().st_size < 2000


def test_a_run_that_dies_before_saving_its_state_loses_no_alarm(wrtest, pump_model, monkeypatch):
    line = f"detect {pump_model} {PUMP}/stream.csv {RULE} --state state.json -q"
    with monkeypatch.context() as patch:
        patch.setattr(state, "write_whole", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        interrupted = wrtest(line, code=130)
    assert interrupted.out == wrtest(line).out != ""


def test_a_state_is_refused_when_locked_foreign_or_newer(wrtest, pump_model, lagged_model):
    rest = f"{PUMP}/stream.csv --state state.json --mode cusum --threshold"
    wrtest(f"detect {pump_model} {rest} 3")
    before = Path("state.json").read_text()
    with locked("state.json"):
        second = start(f"detect {pump_model} {rest} 3")
        assert "locked" in second.communicate()[1]
        assert second.returncode == 1
    assert "another rule" in wrtest(f"detect {pump_model} {rest} 4", code=2).err
    assert "another model" in wrtest(f"detect {lagged_model} {rest} 3", code=2).err
    assert Path("state.json").read_text() == before
    for content, cause in ((json.dumps(json.loads(before) | {"format_version": 2}), "newer"), (before[:50], "damaged")):
        Path("state.json").write_text(content)
        assert cause in wrtest(f"detect {pump_model} {rest} 3", code=2).err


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
