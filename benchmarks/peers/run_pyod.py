import sys
import time

import pandas as pd
from pyod.utils.ad_engine import ADEngine

tables = [pd.read_parquet(path).drop(columns="label").to_numpy(float) for path in sys.argv[2:]]
started = time.perf_counter()
for table in tables:
    getattr(ADEngine(), sys.argv[1])(table)
print(time.perf_counter() - started)
