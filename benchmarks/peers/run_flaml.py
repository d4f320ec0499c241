"""Arguments: training and held-out rows as Parquet, target, metric, seconds. Prints predictions and time as JSON."""

import json
import sys
import time

import pandas as pd
from flaml import AutoML

training, held_out, target, metric, seconds = sys.argv[1:]
training, held_out = pd.read_parquet(training), pd.read_parquet(held_out).drop(columns=target)
for frame in (training, held_out):
    for name in frame.select_dtypes("string"):
        frame[name] = frame[name].astype(object)

started = time.perf_counter()
search = AutoML()
search.fit(
    training.drop(columns=target),
    training[target],
    task="regression" if metric == "mae" else "classification",
    metric=metric,
    time_budget=float(seconds),
    n_jobs=1,
    seed=0,
    verbose=0,
)
outputs = search.predict(held_out).reshape(-1, 1) if metric == "mae" else search.predict_proba(held_out)
print(json.dumps({"outputs": outputs.tolist(), "seconds": time.perf_counter() - started}))
