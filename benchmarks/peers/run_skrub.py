import sys
import time

import pandas as pd
from skrub import TableReport

path = sys.argv[1]
started = time.perf_counter()
if path.endswith(".xlsx"):
    frame = pd.read_excel(path, engine="calamine")
else:
    frame = pd.read_csv(path, **({"sep": ";", "decimal": ","} if "european" in path else {}))
TableReport(frame, verbose=0).html()
print(time.perf_counter() - started)
