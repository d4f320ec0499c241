import json
import sys
import time
from pathlib import Path

import pandas as pd
from anjana.anonymity import k_anonymity

given, hierarchies, k, droppable_percent, result = sys.argv[1:]
frame = pd.read_csv(given, dtype=str)
levels = {name: dict(pd.DataFrame(rows)) for name, rows in json.loads(Path(hierarchies).read_text()).items()}
started = time.perf_counter()
anonymised = k_anonymity(frame, [], list(levels), int(k), float(droppable_percent), levels)
seconds = time.perf_counter() - started
anonymised.to_csv(result, index=False)
print(seconds)
