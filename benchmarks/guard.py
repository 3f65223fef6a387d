"""Normal rows alone, and faults that were not taught: a chemical plant and a pump."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import wrtest_cli as wrtest

ONSET = 160  # rows before the fault, in each test run of the plant
ALPHA = 0.01
TAUGHT = ("01", "04", "10")
SKAB_TRAINING_ROWS = 400


def _plant(data, name):
    return pd.read_csv(data / "tennessee" / f"{name}.csv.gz")


def _test_runs(data):
    return {path.name[5:7]: pd.read_csv(path) for path in sorted((data / "tennessee").glob("test_*.csv.gz"))}


def pca_chart(normal, calibration):
    """T² and Q on the components that hold 90% of the variance, each at half the false alarms."""
    scaler = StandardScaler().fit(normal)
    pca = PCA(0.9).fit(scaler.transform(normal))

    def statistics(rows):
        scaled = scaler.transform(rows)
        scores = pca.transform(scaled)
        left_over = scaled - pca.inverse_transform(scores)
        return np.column_stack([(scores**2 / pca.explained_variance_).sum(axis=1), (left_over**2).sum(axis=1)])

    limits = np.quantile(statistics(calibration), 1 - ALPHA / 2, axis=0)
    return lambda rows: (statistics(rows) > limits).any(axis=1)


def tennessee(seed, data):
    normal, later = _plant(data, "normal"), _plant(data, "normal_later")
    model = wrtest.calibrate(wrtest.fit(normal), later, alpha=ALPHA)
    charts = {"wrtest": lambda rows: wrtest.detect(model, rows).alarm, "PCA T² and Q": pca_chart(normal, later)}
    table = {}
    for name, chart in charts.items():
        alarms = np.array([chart(rows) for rows in _test_runs(data).values()])
        table[name] = {"faulty rows missed": 1 - alarms[:, ONSET:].mean(), "false alarms": alarms[:, :ONSET].mean()}
    return pd.DataFrame(table).T.rename_axis("detector")


def untaught(seed, data):
    samples = {"normal": _plant(data, "normal")} | {f"fault {n}": _plant(data, f"fault_{n}") for n in TAUGHT}
    model = wrtest.calibrate(wrtest.fit(samples), _plant(data, "normal_later"), arl=2000, seed=seed)
    table = {}
    for number, rows in _test_runs(data).items():
        alarms = [event for event in wrtest.detect(model, rows).attrs["events"] if event["kind"] == "alarm"]
        after = [event for event in alarms if event["row"] > ONSET]
        table[f"fault {number}"] = {
            "taught": "yes" if number in TAUGHT else "no",
            "first alarm": after[0]["name"] if after else "none",
            "delay, rows": after[0]["row"] - ONSET - 1 if after else np.nan,
            "later alarms": ", ".join(dict.fromkeys(event["name"] for event in after[1:])),
            "false alarms": len(alarms) - len(after),
        }
    return pd.DataFrame.from_dict(table, "index").rename_axis("test run")


def skab(seed, data):
    found = []
    for path in sorted((data / "skab").glob("*.csv.gz")):
        run = pd.read_csv(path)
        train, rest = run.drop(columns="anomaly")[:SKAB_TRAINING_ROWS], run[SKAB_TRAINING_ROWS:]
        sensors = train.columns[1:]
        alarms = {
            "wrtest": wrtest.detect(wrtest.fit(train), rest).alarm.to_numpy() > 0,
            "PCA T² and Q": pca_chart(train[sensors], train[sensors])(rest[sensors]),
        }
        found.append(pd.DataFrame(alarms | {"fault": rest.anomaly > 0, "before": rest.anomaly.cumsum() == 0}))
    rows = pd.concat(found)
    table = {
        name: {
            "F1": 2 * (rows[name] & rows.fault).sum() / (rows[name].sum() + rows.fault.sum()),
            "normal rows in alarm before the fault": rows[name][rows.before].mean(),
        }
        for name in alarms
    }
    return pd.DataFrame(table).T.rename_axis("detector")


def replay(seed, data):
    """Fit on the first three valve runs, calibrate on the fourth, and replay the rest."""
    runs = sorted((data / "skab").glob("valve*.csv.gz"), key=lambda path: pd.read_csv(path, nrows=1).datetime[0])
    table = {}
    for name, options in {"normal rows alone": {"classes": "0"}, "valve taught": {}}.items():
        model = wrtest.calibrate(wrtest.fit(runs[:3], label="anomaly", **options), runs[3], arl="2h", seed=seed)
        found = wrtest.evaluate(model, runs[4:], replay=True)["replay"]
        table[name] = {
            "events": len(found["events"]),
            "caught": found["caught"],
            "median delay, rows": found["median_delay"],
            "false alarms": found["false_alarms"],
            "normal rows": found["normal_rows"],
            "share of those in alarm": found["normal_rows_in_alarm"],
        }
    return pd.DataFrame.from_dict(table, "index").rename_axis("model")
