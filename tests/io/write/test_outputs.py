"""Failures lose nothing, and users' text stays text."""

import csv
import io
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import BARE, PUMP, gaussians, start, write_samples
from wrtest_cli.io.write.csv_columns import integer_column, join_columns, score_column

HEADER, BODY = (PUMP / "quiet_day.csv").read_text().split("\n", 1)
OLD_SCORES = "file,row,score,decision,novel,alarm\nold.csv,1,0.5,normal,0,0\n"


@pytest.fixture
def old_output(wrtest):
    Path("long.csv").write_text(f"{HEADER}\n{BODY * 30}")
    Path("out.csv").write_text(OLD_SCORES)
    yield
    assert Path("out.csv").read_text() == OLD_SCORES


def leftovers():
    return [path for path in Path().iterdir() if path.name not in ("long.csv", "out.csv")]


def test_a_late_error_keeps_the_old_output(wrtest, pump_model, old_output):
    Path("long.csv").write_text(f"{HEADER}\n{BODY * 30}x,1,2,oops,4,5\n")
    assert "line 43202, column 'pressure'" in wrtest(f"detect {pump_model} long.csv -o out.csv", code=2).err
    assert not leftovers()


def test_a_full_disk_keeps_the_old_output(pump_model, old_output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    process = start(f"detect {pump_model} {PUMP}/quiet_day.csv -o out.csv", preexec_fn=limit)
    assert process.communicate()[1].startswith("Error: Cannot write out.csv")
    assert (process.returncode, leftovers()) == (1, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_quietly_and_keeps_the_old_output(pump_model, old_output, number):
    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start(f"detect {pump_model} - -o out.csv", stdin=subprocess.PIPE, preexec_fn=default_interrupt) as process:
        process.stdin.write(f"{HEADER}\n{BODY}")
        process.stdin.flush()
        while not any(path.stat().st_size for path in leftovers()) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait() in (128 + number, -number)
        assert process.stderr.read() == ""
    assert number == signal.SIGKILL or not leftovers()


def test_a_closed_pipe_ends_quietly(pump_model, old_output):
    with start(f"detect {pump_model} long.csv -o /dev/stdout") as process:
        assert process.stdout.readline() == "file,row,score,decision,novel,alarm\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_outputs_never_replace_an_input_or_a_device(wrtest, pump_model, old_output):
    Path("link.csv").symlink_to("out.csv")
    assert "also an input" in wrtest(f"detect {pump_model} out.csv -o link.csv", code=2).err
    assert "folder does not exist" in wrtest(f"detect {pump_model} long.csv -o no/out.csv", code=1).err
    wrtest(f"detect {pump_model} long.csv -o - --json", code=2)
    wrtest(f"detect {pump_model} long.csv -o /dev/null")
    assert Path("/dev/null").is_char_device()


def test_awkward_names_stay_text_everywhere(wrtest):
    columns = ["temp [degC]", "$x_{$", "=1+1", "[/a]\x1b[31m"]
    notes = ["=cmd()", "-1.5", "@x", "＝a", 'a,"b"', "007", "\x07"]
    for name, rows in zip(
        ["a", "b", "c", "d"], gaussians(0, (21, 21), 4, 3) + gaussians(1, (21, 21), 4, 3), strict=True
    ):
        pd.DataFrame(rows, columns=columns).assign(note=notes * 3).to_csv(f"{name}.csv", index=False)
    shown = wrtest("fit a.csv b.csv --names '_[red]$a,=b' --ignore note -o m.npz").out
    assert "temp [degC], $x_{$, =1+1, [/a]\\x1b[31m" in shown
    assert "_[red]$a (null)" in shown
    for command in ("show m.npz", "detect m.npz d.csv", "evaluate m.npz c.csv d.csv"):
        assert "\x1b" not in wrtest(f"{command} --plot p.svg").out
    rows = list(csv.DictReader(io.StringIO(wrtest("detect m.npz d.csv --keep note --explain -o -").out)))
    assert [row["note"] for row in rows[:7]] == ["'=cmd()", "-1.5", "'@x", "'＝a", 'a,"b"', "007", "\\x07"]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert ",'=1+1," in wrtest("show m.npz --lfd -").out


@given(st.lists(st.tuples(st.integers(0, 10**12), st.integers(-(10**12), 10**12)), min_size=1))
def test_numbers_are_written_as_python_writes_them(pairs):
    counts, units = np.array(pairs).T
    written = join_columns([integer_column(counts), score_column(units / 1e8)]).decode()
    assert written == "".join(f"{count},{unit / 1e8:.8f}\n" for count, unit in pairs)


def test_a_forgotten_output_name_costs_no_table(wrtest):
    files = write_samples(*gaussians(0, (30, 30, 30)))
    before = Path("h1.csv").read_bytes()
    assert "model.npz" in wrtest(f"fit -o {files}", code=2).err
    wrtest(f"fit {files} {BARE} -o m.npz -q")
    assert "not a file of scores" in wrtest(f"detect m.npz -o {files}", code=2).err
    assert Path("h1.csv").read_bytes() == before
    for _ in range(2):
        wrtest("detect m.npz h1.csv --keep x0,x1,x2 -o scores.csv")


@pytest.mark.parametrize(
    "line",
    [
        "show m.npz --lfd {}",
        "show m.npz --plot {}",
        "detect m.npz new.csv -o {}",
        "detect m.npz new.csv --events {}",
        "detect m.npz new.csv --state {}",
        "calibrate threshold m.npz --alpha 0.1 -o {}",
    ],
)
def test_no_output_replaces_a_file_of_another_kind(wrtest, pump_model, line):
    shutil.copy(pump_model, "m.npz")
    shutil.copy(PUMP / "stream.csv", "new.csv")
    Path("notes.png").write_text("not a picture")
    Path("log.csv.1").write_text(f"{HEADER.replace('time', 'file')}\n{BODY}")
    for name in ("notes.png", "log.csv.1"):
        before = Path(name).read_bytes()
        wrtest(line.format(name), code=2)
        assert Path(name).read_bytes() == before


def test_output_to_a_descriptor_keeps_the_file_behind_it(pump_model, tmp_path):
    log = tmp_path / "job.log"
    log.write_text("earlier\n")
    with log.open("a") as file:
        start(f"detect {pump_model} {PUMP}/leak.csv -o /dev/stderr -q", stderr=file).communicate()
    assert log.read_text().startswith("earlier\nfile,row,score")
