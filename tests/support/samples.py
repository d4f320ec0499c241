"""Generated tables, and the usual ways of changing them."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import polars.selectors as cs


def readings(rows=400, seed=0, start=datetime(2024, 1, 1)):
    """Hourly values of six sensors that follow two hidden causes."""
    rng = np.random.default_rng(seed)
    mixing = np.array([[9, 7, 5, 1, 0, 4], [0, 2, 3, 8, 6, 1]])
    values = rng.lognormal(1, 0.5, (rows, 2)) @ mixing + rng.normal(20, 1.5, (rows, 6))
    times = [start + timedelta(hours=hour) for hour in range(rows)]
    return pl.DataFrame({"time": times} | {f"sensor_{i}": column.round(2) for i, column in enumerate(values.T)})


def with_cell(frame, row, column, value):
    changed = frame.clone()
    changed[row, column] = value
    return changed


def without_tenth(frame):
    return frame.filter(pl.int_range(pl.len()) % 10 != 3)


def row_percentages(frame):
    return frame.with_columns(cs.numeric() / pl.sum_horizontal(cs.numeric()) * 100)


def csv(frame):
    return frame.write_csv().encode()
