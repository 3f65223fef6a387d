"""A file as people save it gives the clean file's scores, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import BARE, start
from wrtest_cli.io.csv import source
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.read.inputs import open_table
from wrtest_cli.io.read.table import Selection

HEADER = "température,load"
ROWS = ["-1.5,1200.25", "2.25,900.5", "0.5,1500.75", "3.0,1000.0", "-0.75,1100.5", "1.5,1300.25"]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


def each_line(change, header=None):
    return "\n".join([header or change(HEADER), *map(change, ROWS)]) + "\n"


def numbered(header, pattern):
    return "\n".join([header, *(pattern.format(n, row) for n, row in enumerate(ROWS, 1))]) + "\n"


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "runs of spaces": each_line(lambda line: "  " + line.replace(",", "    ")),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "quotes": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces round cells": each_line(lambda line: f" {line.replace(',', ' , ')} "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after data rows only": each_line(lambda line: line + ",", HEADER),
    "semicolon after each line": CLEAN.replace("\n", ";\n"),
    "R's write.table": numbered(HEADER, '"{}",{}'),
    "R's write.csv": numbered(f'"",{HEADER}', '"{}",{}'),
    "no header": "\n".join(ROWS),
    "reordered": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "letter case": CLEAN.upper(),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "extra columns": numbered(f"note,{HEADER}", '"a, ""b""\nc {}",{}'),
    "decimal commas": EUROPEAN,
    "spaces in thousands": re.sub(r";1(\d{3})", ";1\u202f\\1", EUROPEAN),
    "title": "Pump 7 report\n\n" + CLEAN,
    "comments": "# made by, logger 3\n" + CLEAN,
    "typographic minus": CLEAN.replace("-", "−"),
    "repeated header": CLEAN.replace(ROWS[3], f"\ufeff{HEADER}\n{ROWS[3]}"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "a stray quote": numbered(f"{HEADER},note", "{1},ok").replace("1000.0,ok", '1000.0,"ok'),
    "two stray quotes": numbered(f"{HEADER},note", "{1},ok")
    .replace("900.5,ok", '900.5,"a')
    .replace("0.0,ok", '0.0,2" b'),
}
SETTLED = {
    "commas in thousands": (re.sub(r",1(\d{3}\.\d+)", r',"1,\1"', CLEAN), "line 2, column 'load'", "--decimal ."),
    "points in thousands": (re.sub(r";1(\d{3})", r";1.\1", EUROPEAN), "line 2, column", "--decimal ,"),
    "Windows encoding": (CLEAN.encode("cp1252"), "line 1", "--encoding cp1252"),
    "UTF-16": (CLEAN.encode("utf-16"), "line 1", "--encoding utf-16"),
    "units row": (CLEAN.replace("load\n", "load\ndegC,kg\n"), "units row", "--bad-rows skip"),
    "long row": (CLEAN + "1,2,3\n", "line 8: 3 fields", "--bad-rows skip"),
    "short row": (CLEAN + "1\n", "line 8: 1 fields", "--bad-rows skip"),
    "two-cell title": ("Made:,today\n" + CLEAN, "a title", "--skip-rows 1"),
    **{
        f"value {cell}": (f"{CLEAN}\n1,{cell}\n", "line 9, column 'load'", "--bad-rows skip")
        for cell in ("inf", "1e999", "12x", "True")
    },
}
REFUSED = {
    "duplicate names": (each_line(lambda line: line + ",1", f"{HEADER},load"), "duplicate name 'load'"),
    "missing column": (CLEAN.replace("load", "lead"), "no column 'load'"),
    "workbook": (b"PK\x03\x04" + bytes(50), "workbook"),
    "empty": ("", "is empty"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "bare decimal commas": (CLEAN.replace(".", ","), "--no-header|--decimal"),
    "whole numbers with points": (f"{HEADER}\n1,987\n2,1.204\n3,850\n", "thousands separator"),
}


def save(content, name="new.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def clean_scores(wrtest):
    save("\n".join([HEADER, "0,1000", "1,1350", "-1,1250"]), "a.csv")
    save("\n".join([HEADER, "3,800", "2,1050"]), "b.csv")
    save(CLEAN, "clean.csv")
    wrtest(f"fit a.csv b.csv {BARE} --loss exp -o m.npz -q")
    scores = wrtest("detect m.npz clean.csv -o -").table.score.tolist()
    assert len(set(scores)) == len(ROWS)
    return scores


@pytest.mark.parametrize("form", SAME)
def test_same_result_with_no_option(wrtest, clean_scores, form):
    save(SAME[form])
    printed = wrtest("detect m.npz new.csv -o -").table
    assert (printed.score.tolist(), printed.row.tolist()) == (clean_scores, [1, 2, 3, 4, 5, 6])
    fits = [wrtest(f"fit b.csv {name} {BARE} --names a,b -o f.npz --json").json for name in ("clean.csv", "new.csv")]
    assert (fits[1]["columns"], fits[1]["pairs"]) == (fits[0]["columns"], fits[0]["pairs"])


@pytest.mark.parametrize("form", SETTLED)
def test_a_message_names_the_option_that_settles_it(wrtest, clean_scores, form):
    content, cause, option = SETTLED[form]
    save(content)
    message = wrtest("detect m.npz new.csv -o out.csv", code=2).err
    assert "new.csv" in message
    assert cause in message
    assert option.split()[0] in message
    assert not Path("out.csv").exists()
    printed = wrtest(f"detect m.npz new.csv -o - {option}").table
    assert printed.score.dropna().tolist() == clean_scores
    assert printed.decision.isna().tolist() == printed.score.isna().tolist()


@pytest.mark.parametrize("form", REFUSED)
def test_a_refusal_names_its_cause(wrtest, clean_scores, form):
    save(REFUSED[form][0])
    assert re.search(REFUSED[form][1], wrtest("detect m.npz new.csv", code=2).err)


@pytest.mark.parametrize("content", [CLEAN.encode(), SAME["gzip"]], ids=["plain", "gzip"])
def test_stdin(clean_scores, content):
    out = start("detect m.npz - -o -", stdin=-1, text=False).communicate(content)[0].decode()
    assert [float(line.split(",")[2]) for line in out.split()[1:]] == clean_scores


@pytest.mark.parametrize(
    "content",
    [CLEAN + "5.0,7002.25\n", numbered(f"day,{HEADER}", "day {},{}") + "Mean,1,1\n"],
    ids=["sum", "labelled"],
)
def test_a_totals_row_stops_a_fit_and_never_a_monitor(wrtest, clean_scores, content):
    save(content)
    assert "totals row" in wrtest(f"fit new.csv b.csv {BARE} -o f.npz", code=2).err
    assert wrtest("detect m.npz new.csv -o -").table.score.tolist()[:-1] == clean_scores


@pytest.mark.parametrize("title", ["", '"Plot Title: shed"\n'])
def test_a_loggers_counter_named_hash_and_blank_last_columns_shift_no_name(wrtest, clean_scores, title):
    save(title + numbered(f'"#",{HEADER},"Stopped","End"', "{},{},,"))
    assert wrtest("detect m.npz new.csv -o -").table.score.tolist() == clean_scores


def test_skipped_rows_are_reported_even_when_quiet(wrtest, clean_scores):
    save(f"{HEADER}\n0,1000\n0,x\n1,1200\n")
    printed = wrtest("detect m.npz new.csv --bad-rows skip -q").err
    assert printed == "Warning: Skipped 1 bad row, the first at new.csv row 2.\n"
    assert wrtest("detect m.npz new.csv --bad-rows skip --json").json["skipped_rows"] == 1


@pytest.mark.parametrize(
    ("content", "option"), [("v\n2,05\n-3,5\n", ""), ("2,05\n-3,5\n", ""), ("v\n2,5\n-3,5\n", "--decimal ,")]
)
def test_one_column_of_decimal_commas(wrtest, content, option):
    save(content)
    save(content.replace("3", "9"), "other.csv")
    wrtest(f"fit new.csv other.csv {BARE} {option} -o m.npz -q")
    assert np.load("m.npz")["h1.rows"].tolist() == [[2.5 if option else 2.05], [-3.5]]


def test_wavelengths_above_a_spectrum_are_not_taken_for_data(wrtest):
    save("sample,400.5,410.5,420.5\n" + "".join(f"s{n},0.{n},1.{n * n},2.5\n" for n in range(9)))
    assert "--header" in wrtest("fit new.csv new.csv -o m.npz", code=2).err


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(1, 60), st.integers(1, 6)),
    delimiter=st.sampled_from(",;\t| "),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    flaws=st.sets(st.sampled_from(["no header", "mark", "gzip", "empty rows", "text", "trailing", "small pieces"])),
)
def test_random_tables_round_trip(tmp_path_factory, seed, shape, delimiter, line_end, quoting, flaws):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-20, 20, shape[1])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    header = [] if "no header" in flaws else [[f"v{column}" for column in range(shape[1])]]
    for row in header + values.tolist():
        writer.writerow(row + ['say "é"'] * ("text" in flaws) + [""] * ("trailing" in flaws))
        text.write(line_end * ("empty rows" in flaws) * int(rng.integers(2)))
    content = text.getvalue().encode("utf-8-sig" if "mark" in flaws else "utf-8")
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes(gzip.compress(content) if "gzip" in flaws else content)
    with pytest.MonkeyPatch.context() as patch:
        if "small pieces" in flaws:
            patch.setattr(source, "_FIRST_BYTES", 37)
            patch.setattr(source, "_next_size", lambda _: 53)
        with open_table((str(path), path), ReadOptions()) as table:
            read = [block.numbers for block in table.blocks(Selection(list(range(shape[1])), []))]
    assert np.vstack(read).tolist() == values.tolist()
