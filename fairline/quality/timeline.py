"""A table's time axis, and the series that it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import polars as pl

from fairline.tables.table import Rows, Table, sample_rows

MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}
YEAR_HEADING = re.compile(r"(?i)years?|yr|jahr|année|año|anno|ano|jaar")
_PARTS = {"month": (1, 12), "day": (1, 31), "hour": (0, 23), "minute": (0, 59)}
_SERIES_CANDIDATES = 8
_ROWS_JUDGED = 100_000
_TOLERATED_REPEATS = 0.05
_ROWS_FOR_TURNS = 5_000
_STEADY = 0.8


@dataclass
class Timeline:
    """`ticks` counts time in `unit`s, in which regular data has equal steps although months are unequal."""

    columns: list[str]
    series: list[str]  # the columns that tell one series from another
    unit: str  # microsecond, working day or month
    moments: pl.Series  # of every row, as timestamps
    rows: Rows  # those with a time, by series and then by time
    ticks: Rows
    starts: Rows  # where each series begins in `rows`

    @cached_property
    def spans(self) -> list[slice]:
        bounds = [*self.starts.tolist(), len(self.rows)]
        return [slice(start, end) for start, end in pairwise(bounds)]

    @property
    def longest(self) -> slice:
        return max(self.spans, key=lambda span: span.stop - span.start)

    def spelt(self, moments: pl.Series, schema: pl.Schema) -> list[pl.Series]:
        """Timestamps in the form that the table's own time columns have."""
        columns = []
        for name, part in zip(self.columns, ["year", *_PARTS], strict=False):
            if schema[name].is_integer():
                values = getattr(moments.dt, part)()
            else:
                values = moments.dt.to_string("%Y-%m") if schema[name] == pl.String else moments
            columns.append(values.cast(schema[name]).alias(name))
        return columns


def time_axis(table: Table) -> tuple[list[str], pl.Series] | None:
    """The columns that give each row's time, and those times."""
    return next(((names, moments) for names, moments in _axes(table) if _is_usable(moments)), None)


def find_timeline(table: Table) -> Timeline | None:
    if (found := time_axis(table)) is None:
        return None
    names, moments = found
    rows = np.flatnonzero(moments.is_not_null().to_numpy()) if moments.null_count() else np.arange(table.rows)
    unit, ticks = _ticks(moments.drop_nulls().to_physical().to_numpy())
    rising = (ticks[1:] > ticks[:-1]).all()
    series = [] if rising else _series_columns(table, names, moments)
    if not series:
        earliest = slice(_ROWS_FOR_TURNS) if rising else np.argsort(ticks, kind="stable")[:_ROWS_FOR_TURNS]
        series = _taking_turns(table, names, rows[earliest], ticks[earliest])
    if rising and not series:
        return Timeline(names, [], unit, moments, rows, ticks, np.array([0]))
    labels = table.select(series).hash_rows().to_numpy()[rows] if series else np.zeros(len(rows), np.uint64)
    order = pl.DataFrame({"label": labels, "tick": ticks}).select(pl.arg_sort_by("label", "tick", maintain_order=True))
    places = order.to_series().to_numpy()
    starts = np.flatnonzero(np.concatenate([[True], np.diff(labels[places]) != 0]))
    return Timeline(names, series, unit, moments, rows[places], ticks[places], starts)


def _axes(table: Table) -> Iterator[tuple[list[str], pl.Series]]:
    clocks = table.names_of("time")
    for name in table.names_of("date", "datetime")[:5]:
        if table.types[name] == "date" and clocks:
            pair = table.select([name, clocks[0]])
            yield [name, clocks[0]], pair.select(pl.nth(0).dt.combine(pl.nth(1), "us")).to_series()
        yield [name], table[name].cast(pl.Datetime("us"))
    for name in table.names_of("text")[:20]:
        if table.rows and re.fullmatch(r"\d{4}-\d\d", table[name][0] or ""):
            months = table[name].str.to_datetime("%Y-%m", strict=False, time_unit="us")
            if months.null_count() == table[name].null_count():
                yield [name], months
    yield from _year_axes(table)


def _year_axes(table: Table) -> Iterator[tuple[list[str], pl.Series]]:
    integers = table.names_of("integer")
    for year in filter(YEAR_HEADING.fullmatch, integers):
        if table[year].is_between(1, 9999).all():
            names = [year, *_parts_below_the_year(table, integers)]
            yield names, table.select(names).cast(pl.Int64).select(_put_together(len(names))).to_series()


def _put_together(parts: int) -> pl.Expr:
    """From the year down, with the earliest value for each part that is not given. A 30 February is no time."""
    year, month, day, hour, minute = [*map(pl.nth, range(parts)), *map(pl.lit, [1, 1, 1, 0, 0][parts:])]
    moment = pl.datetime(year, month, 1) + pl.duration(days=day - 1, hours=hour, minutes=minute)
    return pl.when(moment.dt.month() == month).then(moment)


def _parts_below_the_year(table: Table, integers: list[str]) -> Iterator[str]:
    named = {name.lower(): name for name in integers}
    for part, bounds in _PARTS.items():
        if part not in named or not table[named[part]].is_between(*bounds).all():
            return
        yield named[part]


def _is_usable(moments: pl.Series) -> bool:
    return len(moments) >= 3 and 2 * moments.null_count() < len(moments) and moments.min() != moments.max()


def _ticks(microseconds: Rows) -> tuple[str, Rows]:
    day = MICROSECONDS["day"]
    clock = microseconds[0] % day  # closing prices at 16:00 skip weekends just as plain dates do
    if (microseconds[:100] % day != clock).any() or (microseconds % day != clock).any():
        return "microsecond", microseconds
    days = (microseconds // day).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    if np.ptp((days - months).astype(int)) == 0 or ((days + 1).astype("datetime64[M]") != months).all():
        return "month", months.astype(np.int64)
    distinct = np.unique(days)
    if len(distinct) > 15 and np.is_busday(distinct).all() and np.median(np.diff(distinct).astype(int)) == 1:
        return "working day", np.busday_count(np.datetime64("1970-01-01"), days)
    return "microsecond", microseconds


def _series_columns(table: Table, axis: list[str], moments: pl.Series) -> list[str]:
    """The fewest label columns within which each time comes once: the sensor, the country."""
    rows = np.arange(table.rows)
    if table.rows > _ROWS_JUDGED:  # all the rows of some times, since repeats are what is looked for
        rows = np.flatnonzero(moments.hash().to_numpy() % np.uint64(table.rows // _ROWS_JUDGED + 1) == 0)
        rows = rows if len(rows) else np.flatnonzero((moments == moments.max()).fill_null(False).to_numpy())
    times = moments.gather(rows).hash().to_numpy()
    if _repeats(times) <= _TOLERATED_REPEATS:
        return []
    labels = [name for name in _possible_labels(table, axis) if _is_label(table[name])][:_SERIES_CANDIDATES]
    hashes = {values.name: values.hash(seed=i).to_numpy() for i, values in enumerate(table.take(rows, labels))}
    for width in (1, 2, 3):
        for series in combinations(labels, width):
            if _repeats(times + sum(hashes[name] for name in series)) <= _TOLERATED_REPEATS / 5:
                return list(series)
    return []


def _possible_labels(table: Table, axis: list[str]) -> list[str]:
    return [name for name in table.names_of("text", "boolean") + table.names_of("integer") if name not in axis][:50]


def _taking_turns(table: Table, axis: list[str], rows: Rows, ticks: Rows) -> list[str]:
    """Sensors that each keep their own steady clock never share a time, and together look irregular."""
    if len(ticks) < 20 or _steadiness(np.diff(ticks)) >= _STEADY:
        return []
    for values in table.take(rows, _possible_labels(table, axis)):
        labels = values.hash().to_numpy()
        if 1 < values.n_unique() <= len(values) / 10 and (np.diff(labels) != 0).mean() > 0.5:
            order = np.argsort(labels, kind="stable")
            if _steadiness(np.diff(ticks[order])[np.diff(labels[order]) == 0]) >= _STEADY:
                return [values.name]
    return []


def _steadiness(steps: Rows) -> float:
    usual = np.median(steps)
    return float((np.abs(steps - usual) < usual / 10).mean())


def _is_label(values: pl.Series) -> bool:
    some = values if len(values) <= 2_000_000 else values.gather(sample_rows(len(values), 2_000_000))
    return 1 < some.n_unique() <= len(some) / 3


def _repeats(hashes: np.ndarray) -> float:
    return float((np.diff(np.sort(hashes)) == 0).sum() / len(hashes))
