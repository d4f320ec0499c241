"""How exposed the people in a table are, and how much detail it has lost."""

import numpy as np
import polars as pl

from fairline.plain import Json
from fairline.tables.table import Rows


def group_sizes(identifying: pl.DataFrame) -> Rows:
    """How many rows share each combination of values. Blanks equal each other and nothing else."""
    numbered = pl.DataFrame([values.alias(str(place)) for place, values in enumerate(identifying)])
    return numbered.group_by(numbered.columns).len()["len"].to_numpy().astype(np.int64)


def measured(identifying: pl.DataFrame, k: int, detail_lost: float) -> Json:
    sizes = group_sizes(identifying)
    return {
        "groups": len(sizes),
        "smallest_group": int(sizes.min()),
        "unique_rows": int((sizes == 1).sum()),
        "rows_at_risk": int(sizes[sizes < k].sum()),
        "highest_risk": 1 / int(sizes.min()),
        "average_risk": len(sizes) / identifying.height,
        "discernibility": int((sizes**2).sum()),
        "detail_lost": detail_lost,
    }
