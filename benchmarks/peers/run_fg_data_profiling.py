import os
import sys
import time

import pandas as pd
from data_profiling import ProfileReport

os.environ["YDATA_PROFILING_NO_ANALYTICS"] = "1"
started = time.perf_counter()
ProfileReport(pd.read_csv(sys.argv[1]), minimal=True, progress_bar=False).to_html()
print(time.perf_counter() - started)
