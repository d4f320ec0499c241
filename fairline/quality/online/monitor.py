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
from fairline.quality.online.column import Column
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
        self.scores: list[float | None] = [None] * keys.height
        self.outliers = [False] * keys.height
        self.drifts: list[Json] = []

    def annotations(self, filled: bool) -> pl.DataFrame:
        columns = [
            self._in_input_order("outlier_score", self.scores, pl.Float64()),
            self._in_input_order("outlier", self.outliers, pl.Boolean()).fill_null(False),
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
        self._count(self._total, batch, slice(None), now)
        start = 0
        for name, run in groupby(batch.sensors):
            rows = slice(start, start := start + len(list(run)))
            if sensor := self._sensor(name):
                self._count(sensor.tally, batch, rows, now)
                self._check(name, sensor, batch, rows)
        return Observation(batch.annotations(filled=self.checks.fill != "off"), batch.drifts)

    def metrics(self) -> Json:
        sensors, counts = {}, []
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

    def _count(self, tally: Tally, batch: _Batch, rows: slice, now: float) -> None:
        tally.arrive(sorted(batch.times[rows]), now, self.checks)
        for name, values in batch.values.items():
            tally.spreads[name].merge(Spread.of([value for value in values[rows] if value is not None]))

    def _check(self, name: str, sensor: _Sensor, batch: _Batch, rows: slice) -> None:
        times = batch.times[rows]
        sensor.schedule.add(times)
        for heading, column in sensor.columns.items():
            values = batch.values[heading][rows]
            verdicts = column.check(times, values)
            batch.values[heading][rows] = values
            batch.scores[rows] = [
                new if old is None or (new is not None and new > old) else old
                for old, new in zip(batch.scores[rows], verdicts.scores, strict=True)
            ]
            batch.outliers[rows] = [a or b for a, b in zip(batch.outliers[rows], verdicts.outliers, strict=True)]
            batch.drifts += [{"sensor": name, "column": heading, "time": _iso(times[at])} for at in verdicts.drifts]
        marked = sum(batch.outliers[rows])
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
