"""Categories, flags and gaps."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wrtest_cli
from tests.support import PARTS, gaussians, write_samples


def rows_with_levels(seed, fault, count=300):
    """The level `c` and the flag speak for the fault; `size` says nothing."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "kind": rng.choice(list("abc"), count, p=[0.05, 0.05, 0.9] if fault else [0.48, 0.48, 0.04]),
            "worn": np.where(rng.random(count) < (0.7 if fault else 0.3), "yes", "no"),
            "size": rng.normal(size=count),
        }
    )


@pytest.fixture(scope="module")
def model():
    return wrtest_cli.fit({"good": rows_with_levels(0, False), "bad": rows_with_levels(1, True)})


def test_levels_decide_and_are_named(model):
    good, bad = (wrtest_cli.detect(model, rows_with_levels(2, fault, 2000), explain=True) for fault in (False, True))
    assert (good.alarm.mean() + 1 - bad.alarm.mean()) / 2 < 0.07 + 0.03  # the least possible is 0.07
    assert bad.top_columns[bad.alarm == 1].str.startswith("kind").mean() > 0.9
    assert next(iter(wrtest_cli.describe(model)["leading_columns"])) == "kind"


def test_spellings_make_no_new_level(model):
    rows = rows_with_levels(3, True, 50)
    respelled = rows.assign(kind=" " + rows.kind.str.upper(), worn=rows.worn.map({"yes": "True", "no": "FALSE"}))
    assert model.score(respelled).tolist() == model.score(rows).tolist()


def test_an_unseen_level_is_novel_only_where_none_was_to_be_expected(model):
    new = pd.DataFrame({"kind": ["z"], "worn": ["no"], "size": [0.0]})
    assert wrtest_cli.detect(model, new).novel.tolist() == [1]
    samples = [rows_with_levels(seed, seed) for seed in (0, 1)]
    samples[0].loc[:5, "kind"] = list("defghi")
    found = wrtest_cli.detect(wrtest_cli.fit(samples), new)
    assert (found.novel.tolist(), found.score.notna().all()) == ([0], True)


def test_every_spelling_of_a_gap_scores_alike_and_is_counted(wrtest):
    wrtest(f"fit {write_samples(*gaussians(0))} -o m.npz -q")
    Path("new.csv").write_text("x0,x1,x2\n" + "".join(f"0.3,{gap},1\n" for gap in ("", "NA", "NaN", "?", "null", "-1")))
    assert wrtest("detect m.npz new.csv --missing -1 -o -").table.score.dropna().value_counts().tolist() == [6]
    assert wrtest("detect m.npz new.csv --json").json["gaps"] == {"x1": 5}
    Path("new.csv").write_text("x0,x1,x2\n1,1,1\nNA,NA,NA\n")
    assert "line 3" in wrtest("detect m.npz new.csv", code=2).err


@pytest.mark.parametrize("gap", [np.nan, -999])
def test_a_gap_is_no_evidence_of_a_fault(gap):
    """A sensor that says nothing of the fault happened to be off for much of its sample."""
    null, fault, new = gaussians(0, (200, 100, 1000), shift=0)
    fault[:, 0] += 2.5
    fault[:40, 2] = gap
    model = wrtest_cli.fit([null, fault])
    with_gaps = np.where(np.arange(3) == 2, gap, new)
    assert wrtest_cli.detect(model, with_gaps).alarm.mean() < wrtest_cli.detect(model, new).alarm.mean() + 0.02
    assert wrtest_cli.describe(model)["gaps"] == {"c3": 40}


def test_outputs_speak_of_the_users_columns_and_levels(wrtest):
    fit = wrtest(
        f"fit {PARTS}/inspected.csv --label result --classes pass,fail --categorical line -o m.npz --json"
    ).json
    assert sorted(fit["levels"]["line"]) == ["1", "2", "7"]
    assert fit["missing_codes"] == {"humidity": [-999]}
    lfd = wrtest("show m.npz --lfd - --plot p.png").table
    assert (list(lfd)[:6], set(lfd.supplier)) == (fit["columns"], {"Alder", "Birch", "Cedar"})
    assert list(wrtest(f"evaluate m.npz {PARTS}/later.csv --label result --json").json["importance"]) == fit["columns"]


def test_skipping_most_rows_is_refused_with_the_column_to_blame(wrtest):
    for name, rows in zip("ab", gaussians(0, (60, 60)), strict=True):
        pd.DataFrame(rows, columns=list("uvw")).assign(v=[*rows[:10, 1], *["inf"] * 50]).to_csv(name, index=False)
    message = wrtest("fit a b --bad-rows skip -o m.npz", code=2).err
    assert "'v'" in message
    assert "--ignore" in message
