"""A Monitor gives, call by call, the table that one `detect` gives."""

import pickle

import numpy as np
import pandas as pd
import polars
import pytest

import wrtest_cli
from tests.support import PUMP, gaussians

STREAM = pd.read_csv(PUMP / "stream.csv")[370:430].reset_index(drop=True)
SENSORS = STREAM.drop(columns="time")


@pytest.fixture(scope="module")
def model():
    return wrtest_cli.fit([PUMP / "normal.csv", PUMP / "bearing.csv"], lags=2, arl=500)


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([STREAM[:7], STREAM[7:7], STREAM[7:]], id="frames"),
        pytest.param(STREAM.to_dict("records"), id="dicts"),
        pytest.param([row for _, row in STREAM.iterrows()], id="Series"),
        pytest.param(list(STREAM.itertuples()), id="named tuples"),
        pytest.param(list(SENSORS.to_numpy()), id="flat arrays"),
        pytest.param(STREAM.to_numpy().tolist(), id="flat lists"),
        pytest.param([polars.DataFrame(SENSORS.to_dict("list")).slice(at, 30) for at in (0, 30)], id="polars"),
    ],
)
def test_rows_of_any_form_give_detects_table(model, pieces):
    monitor = wrtest_cli.Monitor(model, explain=True)
    tables = [monitor.update(piece) for piece in pieces]
    whole = wrtest_cli.detect(model, STREAM, explain=True)
    assert whole.alarm.sum() == 1
    assert monitor.in_alarm
    assert pd.concat(filter(len, tables)).to_csv(index=False, float_format="%.9g") == whole.to_csv(
        index=False, float_format="%.9g"
    )
    events = [(own["kind"], own["row"], own["reasons"]) for table in tables for own in table.attrs["events"]]
    assert events == [(own["kind"], own["row"], own["reasons"]) for own in whole.attrs["events"]]


def test_a_refused_call_counts_for_nothing_and_a_monitor_pickles(model):
    monitor = wrtest_cli.Monitor(model)
    first = monitor.update(STREAM[:20])
    with pytest.raises(wrtest_cli.InputError, match="row 40, column 'flow'"):
        monitor.update(STREAM[20:].assign(flow=STREAM.flow.mask(STREAM.index == 59, np.inf)))
    rest = pickle.loads(pickle.dumps(monitor)).update(STREAM[20:])
    assert pd.concat([first, rest]).alarm.tolist() == wrtest_cli.detect(model, STREAM).alarm.tolist()


def test_a_batch_waits_for_its_rows(model):
    options = {"batch_size": 25, "threshold": 0}
    monitor = wrtest_cli.Monitor(model, **options)
    tables = [monitor.update(STREAM[start : start + 20]) for start in (0, 20, 40)]
    assert list(map(len, tables)) == [0, 1, 1]
    assert pd.concat(tables).score.dtype == float
    assert pd.concat(tables).score.tolist() == wrtest_cli.detect(model, STREAM, **options).score[:2].tolist()


def test_a_flat_list_is_many_rows_for_a_model_of_one_column():
    monitor = wrtest_cli.Monitor(wrtest_cli.fit(gaussians(0, (200,), columns=1)))
    assert monitor.update([0.1, 30.0]).alarm.tolist() == [0, 1]
    assert monitor.update({"c1": 30.0}).row.tolist() == [3]


def test_a_fleet_is_watched_row_by_row_under_its_own_names(model):
    monitor = wrtest_cli.Monitor(model, group="pump")
    for (_, faulty), (_, healthy) in zip(SENSORS[30:].iterrows(), SENSORS[:30].iterrows(), strict=True):
        monitor.update(faulty.to_dict() | {"pump": 51.0})
        monitor.update(healthy.to_dict() | {"pump": 52})
    assert monitor.groups_in_alarm == ["51"]
