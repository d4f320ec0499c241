"""The newest readings of one sensor, at a cost that does not grow with the stream."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from fairline.catalogue.access import Visitor
from fairline.catalogue.models import Stream
from fairline.catalogue.streams.paging import TICK
from fairline.catalogue.streams.queries import readings_between
from fairline.plain import Json

if TYPE_CHECKING:
    import polars as pl

_MOST_ROWS = 200_000
_SENSORS_ASSUMED = 20


@dataclass(frozen=True)
class Window:
    column: str
    sensor: str
    sensors: list[str]
    readings: "pl.DataFrame"  # time, value and outlier
    drifts: list[datetime]
    measures: Json


def newest_window(user: Visitor, stream: Stream, column: str, sensor: str, size: int) -> Window | None:
    """The stream must come from `find_stream`, for this user. An unknown column or sensor gives way to the first."""
    import polars as pl

    if not stream.value_columns or not stream.time_column:
        return None
    column = column if column in stream.value_columns else stream.value_columns[0]
    measured: dict[str, Json] = stream.metrics.get("sensors", {})
    sensor = sensor if sensor in measured or not measured else next(iter(measured))
    # Asking for one sensor would search the whole history for one that has few readings.
    rows = min(_MOST_ROWS, size * (len(measured) or _SENSORS_ASSUMED) if stream.sensor_column else size)
    end = datetime.fromisoformat(measured[sensor]["last_time"]) + TICK if len(measured) > 1 else None
    recent = readings_between(user, stream.dataset.slug, end=end, newest=rows)
    present = recent.collect_schema().names()

    def named(name: str, otherwise: object) -> pl.Expr:
        return pl.nth(present.index(name)) if name in present else pl.lit(otherwise)

    found = recent.select(
        time=named(stream.time_column, None),
        sensor=named(stream.sensor_column, ""),
        value=named(column, None).cast(pl.Float64, strict=False),
        outlier=named("outlier", False).fill_null(False),
    ).collect()
    sensors = list(measured) or found["sensor"].drop_nulls().unique().sort().to_list()
    sensor = sensor if sensor in sensors else next(iter(sensors), "")
    drifts = [one["time"] for one in stream.drifts if (one["sensor"], one["column"]) == (sensor, column)]
    readings = found.filter(pl.col("sensor") == sensor).drop("sensor").tail(size)
    return Window(column, sensor, sensors, readings, [*map(datetime.fromisoformat, drifts)], measured.get(sensor, {}))
