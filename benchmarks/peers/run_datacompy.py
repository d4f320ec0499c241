import sys
import time

import polars as pl
from datacompy import PolarsCompare

old, new = (pl.read_csv(path, try_parse_dates=True) for path in sys.argv[1:3])
started = time.perf_counter()
PolarsCompare(old, new, join_columns=sys.argv[3]).report()
print(time.perf_counter() - started)
