"""Write the files of this folder again: python sample_data/make_samples.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

HERE = Path(__file__).parent
SENSORS = ["vibration", "temperature", "pressure", "current", "flow"]
USUAL = np.array([2.0, 60.0, 5.0, 12.0, 40.0])
NOISE = np.array([0.25, 1.5, 0.2, 0.5, 1.5])
LOAD = np.array([0.1, 1.0, 0.1, 0.6, 1.5])  # how each sensor follows the pump's load
FAULTS = {  # in units of NOISE
    "normal": [0, 0, 0, 0, 0],
    "bearing": [2.2, 1.4, 0, 0, 0],
    "leak": [0, 0, -2.2, 0, -1.6],
    "blockage": [0, 0, 5, 3, -5],
}


def write_cancer(rng):
    data = load_breast_cancer(as_frame=True)
    table = data.data.rename(columns=lambda name: name.replace(" ", "_"))
    table.insert(0, "id", np.arange(1, len(table) + 1))
    table = table.assign(diagnosis=np.array(["malignant", "benign"])[data.target]).iloc[rng.permutation(len(table))]
    training = [table[table.diagnosis == name].head(rows) for name, rows in (("benign", 150), ("malignant", 15))]
    for rows in training:
        rows.drop(columns="diagnosis").to_csv(HERE / "cancer" / f"{rows.diagnosis.iloc[0]}.csv", index=False)
    table.drop(pd.concat(training).index).head(200).to_csv(HERE / "cancer" / "new.csv", index=False)


def pump_rows(rng, conditions, start):
    load = rng.normal(size=(len(conditions), 1))
    noise = rng.normal(size=(len(conditions), len(SENSORS))) + np.array([FAULTS[name] for name in conditions])
    table = pd.DataFrame(USUAL + LOAD * load + NOISE * noise, columns=SENSORS).round(2)
    table.insert(0, "time", pd.date_range(start, periods=len(table), freq="min").strftime("%Y-%m-%d %H:%M"))
    return table


def write_pump(rng):
    files = {
        "normal": ["normal"] * 300,
        "bearing": ["bearing"] * 40,
        "leak": ["leak"] * 40,
        "quiet_day": ["normal"] * 1440,
        "bearing_later": ["bearing"] * 400,
        "leak_later": ["leak"] * 400,
        "stream": ["normal"] * 400 + ["bearing"] * 100,
    }
    for day, (name, conditions) in enumerate(files.items(), 1):
        pump_rows(rng, conditions, f"2026-03-{day:02}").to_csv(HERE / "synthetic_pump" / f"{name}.csv", index=False)


def write_pump_logs(rng):
    """A day with its `condition` noted, and one on which something untaught happens."""
    runs = {"normal": 500, "bearing": 120}, {"normal": 400, "leak": 90}, {"normal": 330}
    conditions = [name for run in runs for name, rows in run.items() for _ in range(rows)]
    history = pump_rows(rng, conditions, "2026-03-08").assign(condition=conditions)
    history.to_csv(HERE / "synthetic_pump" / "history.csv", index=False)
    blocked = pump_rows(rng, ["normal"] * 300 + ["blockage"] * 60, "2026-03-09")
    blocked.to_csv(HERE / "synthetic_pump" / "blockage.csv", index=False)


def write_inspections(rng, rows=800):
    failed = rng.random(rows) < 0.2
    suppliers = np.array(["Alder", "Birch", "Cedar"])
    usual_supplier = rng.choice(3, rows, p=[0.5, 0.4, 0.1])
    table = pd.DataFrame(
        {
            "part_id": np.arange(1001, 1001 + rows),
            "supplier": suppliers[np.where(failed & (rng.random(rows) < 0.6), 2, usual_supplier)],
            "line": rng.choice([1, 2, 7], rows),
            "reworked": np.where(rng.random(rows) < np.where(failed, 0.5, 0.1), "yes", "no"),
            "thickness": rng.normal(3.0 - 0.12 * failed, 0.08).round(3),
            "hardness": np.where(rng.random(rows) < 0.15, np.nan, rng.normal(58 - 2 * failed, 2).round(1)),
            "humidity": np.where(rng.random(rows) < 0.05, -999, rng.normal(45, 6, rows).round(1)),
            "result": np.where(failed, "fail", "pass"),
        }
    )
    table[:300].to_csv(HERE / "synthetic_parts" / "inspected.csv", index=False)
    table[300:].to_csv(HERE / "synthetic_parts" / "later.csv", index=False)


def vibration_rows(rng, conditions):
    """A shaft's slow turn and a fast tone. Wear moves energy to the tone, so single rows look much the same."""
    worn = np.array(conditions) == "worn"
    steps = np.arange(len(worn))
    turn, tone = (np.sin(2 * np.pi * (steps / period + rng.random())) for period in (23.7, 3.3))
    radial = np.where(worn, 0.85 * turn + 0.55 * tone, turn) + rng.normal(0, 0.3, len(worn))
    axial = 0.4 * turn + rng.normal(0, 0.3, len(worn))
    return pd.DataFrame({"radial": radial, "axial": axial}).round(3)


def write_vibration(rng):
    files = {"healthy": ["healthy"] * 1500, "worn": ["worn"] * 600, "run": ["healthy"] * 1000 + ["worn"] * 200}
    for name, conditions in files.items():
        vibration_rows(rng, conditions).to_csv(HERE / "synthetic_vibration" / f"{name}.csv", index=False)


def write_pump_fleet(rng):
    """Three pumps take turns. The second's bearing wears, and the third's logger stops."""
    stories = {"P1": ["normal"] * 240, "P2": ["normal"] * 180 + ["bearing"] * 60, "P3": ["normal"] * 100}
    pumps = [pump_rows(rng, conditions, "2026-03-10").assign(pump=name) for name, conditions in stories.items()]
    log = pd.concat(pumps).sort_values("time", kind="stable")
    log[["time", "pump", *SENSORS]].to_csv(HERE / "synthetic_pump" / "fleet.csv", index=False)


if __name__ == "__main__":
    write_cancer(np.random.default_rng(0))
    write_pump(np.random.default_rng(0))
    write_pump_logs(np.random.default_rng(1))
    write_pump_fleet(np.random.default_rng(2))
    write_inspections(np.random.default_rng(0))
    write_vibration(np.random.default_rng(0))
