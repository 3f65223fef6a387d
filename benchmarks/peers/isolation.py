"""For normal rows alone: an isolation forest, saved with joblib.

python -m benchmarks.peers.isolation fit NORMAL.csv MODEL
python -m benchmarks.peers.isolation detect MODEL NEW.csv OUT.csv
"""

import sys

import joblib
import pandas as pd
from sklearn.ensemble import IsolationForest

if __name__ == "__main__":
    verb, first, second, *out = sys.argv[1:]
    if verb == "fit":
        joblib.dump(IsolationForest(contamination=0.01, random_state=0).fit(pd.read_csv(first).to_numpy()), second)
    else:
        score = joblib.load(first).decision_function(pd.read_csv(second).to_numpy())
        pd.DataFrame({"score": score, "alarm": (score < 0).astype(int)}).to_csv(out[0], index_label="row")
