"""Pages of readings. A page ends between two instants, so arrivals never shift the next one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from fairline.catalogue.models import Stream

if TYPE_CHECKING:
    import polars as pl

TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Page:
    readings: "pl.DataFrame"
    next_start: datetime | None


def first_page(readings: "pl.LazyFrame", time_column: str, size: int) -> Page:
    """It is shorter than `size` rather than split an instant, and longer if one instant alone has more readings."""
    import polars as pl

    found, time = readings.head(size + 1).collect(), pl.col(time_column)
    if found.height <= size:
        return Page(found, None)
    boundary = found[time_column][-1]
    if found[time_column][0] < boundary:
        return Page(found.filter(time < boundary), boundary)
    following = readings.filter(time > boundary).select(time.min()).collect().item()
    return Page(readings.filter(time == boundary).collect(), following)


def page_from(
    stream: Stream, start: datetime | None, size: int, until: Callable[[datetime | None], "pl.LazyFrame"]
) -> Page:
    """Tries the parts just after `start` first, so that a page seldom costs the whole history."""
    parts = stream.parts.filter(first__gte=start) if start else stream.parts.all()
    rows, wanted = 0, size
    for last, count in list(parts.order_by("last").values_list("last", "rows"))[:-1]:
        if (rows := rows + count) > wanted:
            if (page := first_page(until(last + TICK), stream.time_column, size)).next_start:
                return page
            wanted = 4 * rows
    return first_page(until(None), stream.time_column, size)
