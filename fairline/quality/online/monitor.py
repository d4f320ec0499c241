"""The checks of one stream: batches in, annotations and metrics out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from statistics import median

import polars as pl

from fairline.plain import Json
from fairline.quality.online import state
from fairline.quality.online.checks import Checks
from fairline.quality.online.column import Column, Verdicts
from fairline.quality.online.metrics import Schedule, Spread, Tally, completeness

MAX_SENSORS = 1_000
_LARGEST = 1e300  # sums of larger values overflow


@dataclass(frozen=True)
class Observation:
    annotations: pl.DataFrame
    drifts: list[Json]


@dataclass
class _Sensor:
    tally: Tally
    schedule: Schedule
    columns: dict[str, Column]


class _Batch:
    """The rows that have a time, by sensor and then by time, with room for what the checks find."""

    def __init__(self, frame: pl.DataFrame, time: str, sensor: str, columns: list[str]) -> None:
        keys = pl.DataFrame({"sensor": _sensors(frame, sensor), "time": _microseconds(frame, time)})
        keys = keys.with_row_index("row").drop_nulls("time").sort("sensor", "time", "row")
        self._height = frame.height
        self._rows = keys["row"]
        self.sensors: list[str] = keys["sensor"].to_list()
        self.times: list[float] = [microseconds / 1e6 for microseconds in keys["time"].to_list()]
        self.values = {name: _numbers(frame, name, self._rows) for name in columns}
        self.verdicts = Verdicts(keys.height)
        self.drifts: list[Json] = []

    def annotations(self, filled: bool) -> pl.DataFrame:
        columns = [
            self._in_input_order("outlier_score", self.verdicts.scores, pl.Float64()),
            self._in_input_order("outlier", self.verdicts.outliers, pl.Boolean()).fill_null(False),
        ]
        if filled:
            columns += [self._in_input_order(f"{name} (filled)", v, pl.Float64()) for name, v in self.values.items()]
        return pl.DataFrame(columns)

    def _in_input_order(self, name: str, values: Sequence[object], dtype: pl.DataType) -> pl.Series:
        return pl.Series(name, dtype=dtype).clear(self._height).scatter(self._rows, pl.Series(values, dtype=dtype))


class Monitor:
    """Give it each reading once, in any order. A blank `sensor_column` means one sensor, whose id is blank."""

    def __init__(
        self,
        checks: Checks,
        time_column: str,
        sensor_column: str,
        value_columns: Sequence[str],
        interval_seconds: float | None,
    ) -> None:
        if interval_seconds is not None and not 1e-6 <= interval_seconds < math.inf:
            raise ValueError("The interval must be at least a microsecond, and finite.")
        self.checks = checks
        self.time_column = time_column
        self.sensor_column = sensor_column
        self.value_columns = list(dict.fromkeys(value_columns))
        self.interval_seconds = interval_seconds
        self._total = self._new_tally()
        self._sensors: dict[str, _Sensor] = {}

    def observe(self, frame: pl.DataFrame, received: datetime) -> Observation:
        batch = _Batch(frame, self.time_column, self.sensor_column, self.value_columns)
        now = received.replace(tzinfo=received.tzinfo or UTC).timestamp()
        self._total.arrive(sorted(batch.times), now, self.checks)
        for heading, values in batch.values.items():
            self._total.spreads[heading].add(values)
        start = 0
        for name, run in groupby(batch.sensors):
            rows = slice(start, start := start + len(list(run)))
            if sensor := self._sensor(name):
                self._check(name, sensor, batch, rows, now)
        return Observation(batch.annotations(filled=self.checks.fill != "off"), batch.drifts)

    def metrics(self) -> Json:
        sensors: dict[str, Json] = {}
        counts = []
        for name, sensor in sorted(self._sensors.items()):
            interval = sensor.schedule.interval()
            counts.append((sensor.tally.readings, sensor.schedule.expected(interval)))
            figures = _figures(sensor.tally, completeness(counts[-1:]), interval)
            sensors[name] = figures | {"last_time": _iso(sensor.schedule.latest[-1])}
        intervals = [figures["interval_seconds"] for figures in sensors.values() if figures["interval_seconds"]]
        interval = median(intervals) if intervals else self.interval_seconds
        return _figures(self._total, completeness(counts), interval) | {
            "unchecked_readings": self._total.readings - sum(readings for readings, _ in counts),
            "sensors": sensors,
        }

    def dump(self) -> bytes:
        return state.dump(self)

    @classmethod
    def load(cls, data: bytes) -> "Monitor":
        monitor = state.load(data)
        if not isinstance(monitor, cls):
            raise ValueError("The state of the checks cannot be read: it holds no monitor")
        return monitor

    def _new_tally(self) -> Tally:
        return Tally({name: Spread() for name in self.value_columns})

    def _sensor(self, name: str) -> _Sensor | None:
        if name not in self._sensors and len(self._sensors) < MAX_SENSORS:
            columns = {column: Column(self.checks) for column in self.value_columns}
            self._sensors[name] = _Sensor(self._new_tally(), Schedule(self.interval_seconds), columns)
        return self._sensors.get(name)

    def _check(self, name: str, sensor: _Sensor, batch: _Batch, rows: slice, now: float) -> None:
        sensor.tally.arrive(batch.times[rows], now, self.checks)
        sensor.schedule.add(batch.times[rows])
        for heading, values in batch.values.items():
            sensor.tally.spreads[heading].add(values[rows])  # before any is filled
            column = sensor.columns[heading]
            for time in column.check(batch.times, values, range(rows.start, rows.stop), batch.verdicts):
                batch.drifts.append({"sensor": name, "column": heading, "time": _iso(time)})
        marked = sum(batch.verdicts.outliers[rows])
        sensor.tally.outliers += marked
        self._total.outliers += marked


def _figures(tally: Tally, complete: float | None, interval: float | None) -> Json:
    return {
        "readings": tally.readings,
        "completeness": complete,
        "timeliness": tally.timeliness,
        "precision": tally.precision(),
        "outliers": tally.outliers,
        "interval_seconds": interval,
    }


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _sensors(frame: pl.DataFrame, name: str) -> pl.Series:
    if name and name not in frame.columns:
        raise ValueError(f"The readings have no column {name!r}.")
    return (frame[name].cast(pl.String) if name else pl.Series(dtype=pl.String).clear(frame.height)).fill_null("")


def _microseconds(frame: pl.DataFrame, name: str) -> pl.Series:
    if not isinstance(frame.schema.get(name), pl.Datetime | pl.Date):
        raise ValueError(f"The readings have no column {name!r} of dates or times.")
    return frame[name].dt.epoch("us")


def _numbers(frame: pl.DataFrame, name: str, rows: pl.Series) -> list[float | None]:
    if name not in frame.columns:
        return [None] * len(rows)
    values = frame[name].cast(pl.Float64, strict=False).gather(rows).to_list()
    return [value if value is not None and -_LARGEST < value < _LARGEST else None for value in values]
