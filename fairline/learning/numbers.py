import polars as pl

from fairline.tables.table import Floats, as_floats


def as_numbers(values: pl.Series) -> Floats:
    """Dates and times count in their own unit."""
    return as_floats(values.to_physical() if values.dtype.is_temporal() else values)
