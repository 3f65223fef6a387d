"""Which columns and rows `fit` uses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import BARE, gaussians, write_samples
from wrtest_cli.io.csv import layout, source
from wrtest_cli.io.read import whole_table

ROWS = np.arange(40)
NOISE = np.random.default_rng(0).normal(size=40)


def fit_with(wrtest, name, column, options="", code=0, header=True):
    for k, rows in enumerate(gaussians(0, (40, 40), 2)):
        pd.DataFrame({name: column(k), "a": rows[:, 0], "b": rows[:, 1]}).to_csv(
            f"h{k}.csv", index=False, header=header
        )
    return wrtest(f"fit h0.csv h1.csv {BARE} {options} -o m.npz --json", code)


@pytest.mark.parametrize(
    ("name", "column", "reason"),
    [
        ("note", lambda k: [f"seen by shift {k}, item {row}" for row in ROWS], "free text or id"),
        ("status", lambda k: ["fine", "broken"][k], "it only names the sample"),
        ("kwh", lambda k: 500 * k + np.cumsum(1 + NOISE**2), "a running total: it only rises"),
        ("rare", lambda k: np.where((ROWS > 3) & (k == 1), np.nan, NOISE), "mostly missing in a sample"),
        ("when", lambda k: pd.date_range(f"202{k}-01-01", periods=40), "date or time"),
        ("when", lambda k: 46000 + NOISE if k else pd.date_range("2020-01-01", periods=40), "date or time"),
        ("n", lambda k: ROWS + 40 * k, "row counter"),
        ("", lambda k: ROWS**2, "row names"),
        ("patientID", lambda k: (NOISE * 1e4).round() + 1e5 * k, "id"),
        ("stamp", lambda k: (2.5e14 + 1e13 * k + 5e7 * ROWS + 9e6 * NOISE).round(), "clock"),
        ("s", lambda k: 100 * k + 0.02 * ROWS, "clock or counter: it moves in equal steps"),
        ("time", lambda k: 1.7e9 + 1e6 * k + 1e4 * NOISE, "clock"),
        ("time", lambda k: 900 * k - np.cumsum(NOISE**2), "clock"),
        ("Unnamed: 0", lambda k: NOISE.argsort() + 40 * k, "row names"),
        ("X", lambda k: np.cumsum(1 + ROWS % 3) + 99 * k, "row names"),
        ("spare", lambda k: np.nan, "empty"),
    ],
)
def test_left_out_with_the_reason(wrtest, name, column, reason):
    fit = fit_with(wrtest, name, column).json
    assert (fit["columns"], fit["ignored_columns"]) == (["a", "b"], {name or "c1": reason})


@pytest.mark.parametrize("rows", [ROWS, NOISE.argsort()], ids=["in order", "shuffled"])
def test_a_clock_is_found_without_a_header(wrtest, rows):
    fit = fit_with(wrtest, "t", lambda k: 252207666810782 + 10**12 * k + 50354003 * rows, header=False).json
    assert (fit["columns"], fit["ignored_columns"]) == (["c2", "c3"], {"c1": "clock"})


@pytest.mark.parametrize(
    "column", [lambda k: 20 + 0.1 * ROWS + 0.02 * NOISE, lambda k: np.sort(NOISE) + k, lambda k: 7]
)
def test_a_trend_a_sorted_column_and_a_constant_stay(wrtest, column):
    assert fit_with(wrtest, "level", column).json["columns"] == ["level", "a", "b"]


@pytest.mark.parametrize(
    ("name", "column"),
    [("response_time", lambda k: np.sort(NOISE) + 5), ("bytes", lambda k: (8e9 + 1e8 * NOISE).round())],
)
def test_a_sorted_duration_and_a_large_count_stay(wrtest, name, column):
    assert fit_with(wrtest, name, column).json["columns"] == [name, "a", "b"]


@pytest.mark.parametrize("options", ["", "--bad-rows skip"])
@pytest.mark.parametrize(
    ("form", "remedy"), [("{:,.0f}", "--decimal"), ("{:,.2f}", "--decimal"), ("{:.1f}%", "--ignore")]
)
def test_a_column_of_unreadable_numbers_is_not_empty(wrtest, form, remedy, options):
    message = fit_with(wrtest, "v", lambda k: list(map(form.format, 5000 + 99 * NOISE)), options, code=2).err
    assert "h0.csv, line 2, column 'v'" in message
    assert remedy in message


def test_a_single_column_of_equal_steps_stays(wrtest):
    assert wrtest(f"fit {write_samples(ROWS, ROWS + 30)} {BARE} -o m.npz --json").json["columns"] == ["x0"]


def test_a_leaked_label_is_refused_unless_named(wrtest):
    assert "'flag'" in fit_with(wrtest, "flag", lambda k: k, code=2).err
    assert "'code'" in fit_with(wrtest, "code", lambda k: k * (1 + ROWS % 3), code=2).err
    assert fit_with(wrtest, "flag", lambda k: k, "--columns FLAG,a").json["columns"] == ["flag", "a"]
    assert fit_with(wrtest, "flag", lambda k: k, "--ignore flag").json["columns"] == ["a", "b"]


@pytest.mark.parametrize("row", [0, 39])
def test_one_stray_word_is_an_error_not_a_dropped_column(wrtest, row):
    def column(k):
        return np.where((row == ROWS) & (k == 1), "ERR", NOISE.astype(str))

    assert f"h1.csv, line {row + 2}, column 'v': 'ERR'" in fit_with(wrtest, "v", column, code=2).err
    fit = fit_with(wrtest, "v", column, "--bad-rows skip").json
    assert (fit["rows"], fit["skipped_rows"]) == ([40, 39], 1)


def test_a_stray_word_in_the_first_row_is_not_taken_for_a_header(wrtest):
    column = np.where(ROWS == 0, "ERR", NOISE.astype(str))
    assert "--no-header" in fit_with(wrtest, "v", lambda k: column, code=2, header=False).err


def test_labels_match_as_people_type_them(wrtest):
    Path("d.csv").write_text("v,Kind\n1,OK\n2, ok\n7,Fault \n9,fault\nbad,other\n")
    assert "'OK', 'Fault', 'other'" in wrtest("fit d.csv --label kind -o m", code=2).err
    assert "Check --classes" in wrtest("fit d.csv --label kind --classes ok,falt -o m", code=2).err
    fit = wrtest(f"fit d.csv --label kind --classes ok,FAULT {BARE} -o m --json").json
    assert (fit["hypotheses"], fit["rows"], fit["other_class_rows"]) == (["ok", "FAULT"], [2, 2], 1)
    Path("d.csv").write_text("v,y\n7,1.0\n1,0.0\n2,0\n")
    assert wrtest(f"fit d.csv --label y {BARE} -o m --json").json["rows"] == [2, 1]


def test_hypotheses_are_named_by_stem_or_folder(wrtest):
    for folder, value in (("good", 1), ("bad", 5)):
        Path(folder).mkdir()
        Path(folder, "run.csv").write_text(f"v\n{value}\n")
    assert wrtest("fit good/run.csv bad/run.csv -o m --json").json["hypotheses"] == ["good/run", "bad/run"]
    assert wrtest("fit good/run.csv bad/run.csv --names a,b -o m --json").json["hypotheses"] == ["a", "b"]
    assert "stray glob" in wrtest(f"fit {write_samples(*gaussians(0, (3,) * 33))} -o m", code=2).err


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (whole_table, "MOST_ROWS", 39),
        (whole_table, "MOST_VALUES", 200),
        (layout, "MOST_COLUMNS", 2),
        (source, "MOST_LINE_LENGTH", 5),
    ],
)
def test_limits_are_refused(wrtest, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    assert f"limit of {value}" in wrtest(f"fit {write_samples(*gaussians(0))} -o m", code=2).err


def test_the_column_numbers_that_pandas_writes_are_not_data(wrtest):
    def fit(change, index, code=0):
        for k, rows in enumerate(gaussians(0)):
            change(pd.DataFrame(rows)).to_csv(f"h{k}.csv", index=index)
        return wrtest(f"fit h0.csv h1.csv {BARE} -o m.npz --json", code)

    for found in (fit(lambda table: table, True).json, fit(lambda table: table, False).json):
        assert (found["rows"], found["columns"]) == ([40, 30], ["0", "1", "2"])
    assert "--header" in fit(lambda table: table.astype(int), False, code=2).err


@pytest.mark.parametrize("unit", [1e-170, 1e6, 1e60])
def test_the_units_of_the_columns_do_not_matter(wrtest, unit):
    plain, scaled = (
        wrtest(f"fit {write_samples(*(rows * factor for rows in gaussians(0)))} {BARE} -o m --json").json["pairs"][0]
        for factor in (1, unit)
    )
    assert scaled["risk"] == pytest.approx(plain["risk"], abs=1e-4)
