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
FAULTS = {"normal": [0, 0, 0, 0, 0], "bearing": [2.2, 1.4, 0, 0, 0], "leak": [0, 0, -2.2, 0, -1.6]}  # in units of NOISE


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


if __name__ == "__main__":
    write_cancer(np.random.default_rng(0))
    write_pump(np.random.default_rng(0))
