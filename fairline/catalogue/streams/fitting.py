"""Giving a batch the stream's types, and the stream whatever columns are new."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
from django.utils import timezone

from fairline.catalogue.models import Stream
from fairline.catalogue.streams.batches import Batch
from fairline.catalogue.streams.parts import dtype_of, is_annotation
from fairline.catalogue.streams.settings import MOST_COLUMNS
from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.tables.limits import check_limit
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.columns import retyped, type_grid
from fairline.tables.reading.grid import Grid
from fairline.tables.reading.markers import MARKERS, blank_declared, is_marker
from fairline.tables.reading.plans import kind_of
from fairline.tables.table import NUMERIC_TYPES, Table, type_name

_TIME_NAME = re.compile(r"observed_?at|date_?observed|time(_?stamp)?|date_?time|ts|t|date", re.IGNORECASE)
_SENSOR_NAME = re.compile(r"(sensor|device|station|meter|node|site|entity)([_. -]?(id|name|code))?", re.IGNORECASE)
_ISO_FORMATS = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d")
_YEARS = (datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC))
# Unix times between 1973 and 5138, in seconds or in milliseconds. Smaller numbers are more likely years or dates.
_LEAST_SECONDS, _LEAST_MILLISECONDS = 1e8, 1e11
_MOSTLY = 0.5
_BOOLEANS = {"true": True, "false": False}
_FURTHEST_AHEAD = timedelta(days=31)


def fit(batch: Batch, stream: Stream, options: ReadOptions) -> None:
    """The stream is changed, but not saved."""
    options = replace(options, decimal=".") if batch.is_json else options
    batch.texts = batch.texts.rename({name: f"{name}_" for name in batch.texts.columns if _is_taken(name, batch)})
    _add_columns(batch, stream, options)
    options = options.over(ReadOptions.parse(stream.read_as))
    absent = [pl.lit(None, pl.String).alias(name) for name in _needed(stream) if name not in batch.texts.columns]
    texts, kinds = batch.texts.with_columns(absent), dict(stream.columns)
    kinds = {name: kind for name, kind in kinds.items() if name in texts.columns}
    texts = texts.select(_present(name, kind, options) for name, kind in kinds.items())
    typed = pl.DataFrame([_typed(texts[name], kind, options) for name, kind in kinds.items()])
    reasons = _reasons(stream, texts, typed, kinds)
    if stream.clock_column:
        typed = typed.with_columns(pl.col(stream.time_column).dt.combine(pl.col(stream.clock_column)))
    batch.readings = blank_declared(Table(typed, read_as=options)).to_polars().with_columns(typed[stream.key_columns])
    batch.put_aside(reasons, stream.time_column)
    _settle_integers(batch, stream)


def _needed(stream: Stream) -> list[str]:
    return [*stream.key_columns, *filter(None, [stream.clock_column])]


def _is_taken(name: str, batch: Batch) -> bool:
    if is_annotation(name) and f"{name}_" in batch.texts.columns:
        raise InputError(f"A column cannot be called {quoted(name)}.")
    return is_annotation(name)


def _add_columns(batch: Batch, stream: Stream, options: ReadOptions) -> None:
    """A column gets its type when it first has a value."""
    kinds = dict(stream.columns)
    new = [values for values in batch.texts if values.name not in kinds and _has_values(values, options)]
    if new:
        kinds |= _inferred(new, batch, stream, options)
    if stream.last_received is None:
        if not stream.time_column:
            stream.time_column = _time_column(kinds)
            stream.clock_column = _clock_column(kinds) if kinds[stream.time_column] == "date" else ""
        if "sensor_column" not in stream.given:
            stream.sensor_column = _sensor_column(batch.texts, kinds, stream)
    kinds |= dict(zip(stream.key_columns, ("datetime", "text"), strict=False))
    check_limit(len(kinds), MOST_COLUMNS, "a stream's columns")
    stream.columns = [list(pair) for pair in kinds.items()]


def _has_values(values: pl.Series, options: ReadOptions) -> bool:
    return any(not is_marker(text.strip()) and text not in options.missing for text in values.drop_nulls().unique())


def _inferred(new: list[pl.Series], batch: Batch, stream: Stream, options: ReadOptions) -> dict[str, str]:
    cells = pl.DataFrame([values.alias(str(position)) for position, values in enumerate(new)])
    grid = Grid([values.name for values in new], lambda _: iter([cells]), point_decimals=batch.is_json)
    table = type_grid(grid, options, Precedent())
    shown = ReadOptions(decimal=None if batch.is_json else table.read_as.decimal, date_order=table.read_as.date_order)
    stream.read_as = shown.to_json() | stream.read_as
    return {
        values.name: _of_most(values, options) if kind == "text" and values.name not in table.read_as.text else kind
        for values, kind in zip(new, table.types.values(), strict=True)
    }


def _of_most(values: pl.Series, options: ReadOptions) -> str:
    """One bad reading in the first batch must not make a column text for ever."""
    texts = [text.strip() for text in values.drop_nulls().head(1000) if not is_marker(text.strip())]
    looks = list(map(kind_of, texts))
    if looks.count("moment") > _MOSTLY * len(looks) and _iso_times(values).count():
        return "datetime"
    for look, kind in (("number", "number"), ("moment", "datetime")):
        if looks.count(look) > _MOSTLY * len(looks):
            return type_name(retyped(values, options, kind).dtype)
    return "text"


def _time_column(kinds: dict[str, str]) -> str:
    moments = [name for wanted in ("datetime", "date") for name, kind in kinds.items() if kind == wanted]
    numbers = [name for name, kind in kinds.items() if kind in NUMERIC_TYPES]
    named = [name for name in moments if _TIME_NAME.fullmatch(name) and kinds[name] == kinds[moments[0]]]
    if not (found := named or moments or list(filter(_TIME_NAME.fullmatch, numbers))):
        raise InputError("No column holds times. Send times such as 2026-03-01T12:00:00Z, or set time_column.")
    return found[0]


def _clock_column(kinds: dict[str, str]) -> str:
    clocks = [name for name, kind in kinds.items() if kind == "time"]
    return next(iter([*filter(_TIME_NAME.fullmatch, clocks), *clocks]), "")


def _sensor_column(texts: pl.DataFrame, kinds: dict[str, str], stream: Stream) -> str:
    """One that is named so; an NGSI-LD entity's id; or else the label that tells readings of one time apart."""
    times = list(filter(None, [stream.time_column, stream.clock_column]))
    labels = [name for name in texts.columns if kinds.get(name) in ("text", "integer") and name not in times]
    if named := next(filter(_SENSOR_NAME.fullmatch, labels), ""):
        return named
    if "id" in labels and ("type" in labels or texts["id"].n_unique() < texts.height):
        return "id"
    distinct = texts.unique()
    if not set(times) <= set(texts.columns) or distinct.n_unique(times) > _MOSTLY * distinct.height:
        return ""
    telling = (name for name in labels if distinct.n_unique([*times, name]) == distinct.height)
    return next((name for name in telling if kinds[name] == "text"), "")


def _present(name: str, kind: str, options: ReadOptions) -> pl.Expr:
    if kind == "text":
        return pl.col(name)
    text = pl.col(name).str.strip_chars()
    return pl.when(~text.str.to_lowercase().is_in([*MARKERS, *map(str.lower, options.missing)])).then(text).alias(name)


def _typed(texts: pl.Series, kind: str, options: ReadOptions) -> pl.Series:
    """Null where a cell does not fit. The usual spellings are read at once, and the table reader gets the rest."""
    values = _usual(texts, kind, options)
    if values.null_count() > texts.null_count():
        rest = retyped(texts.set(values.is_not_null(), None), options, kind)
        found = type_name(rest.dtype)
        if found == kind or {found, kind} in ({*NUMERIC_TYPES}, {"date", "datetime"} if kind == "datetime" else None):
            dtype = pl.Float64() if kind in NUMERIC_TYPES else values.dtype
            values = values.cast(dtype).fill_null(rest.cast(dtype, strict=False))
    if values.dtype == pl.Float64:
        return values.set(~values.is_finite().fill_null(True), None)
    return values.set(~values.is_between(*_YEARS).fill_null(True), None) if kind == "datetime" else values


def _usual(texts: pl.Series, kind: str, options: ReadOptions) -> pl.Series:
    if kind == "datetime":
        return _iso_times(texts).fill_null(_unix_times(texts))
    if kind == "boolean":
        return texts.str.to_lowercase().replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
    if kind == "date":
        return _with_full_years(texts).str.to_date("%Y-%m-%d", strict=False)
    if kind not in NUMERIC_TYPES:
        return texts if kind == "text" else texts.str.to_time("%H:%M:%S%.f", strict=False)
    if kind == "integer" and (whole := texts.cast(pl.Int64, strict=False)).null_count() == texts.null_count():
        return whole
    if options.decimal == ",":
        texts = texts.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return texts.cast(pl.Float64, strict=False)


def _iso_times(texts: pl.Series) -> pl.Series:
    """A time without a zone is taken as UTC."""
    texts, times = texts.str.replace(" ", "T", literal=True), texts.clear(len(texts)).cast(dtype_of("datetime"))
    texts = _with_full_years(texts)
    for spelling in _ISO_FORMATS:
        if times.null_count() > texts.null_count():
            times = times.fill_null(texts.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False))
    return times


def _with_full_years(texts: pl.Series) -> pl.Series:
    """Polars would read 01-02-03 as a day in the year 1."""
    return texts.set(~texts.str.contains(r"^\d{4}-").fill_null(True), None)


def _unix_times(texts: pl.Series) -> pl.Series:
    number = pl.first().cast(pl.Float64, strict=False)
    microseconds = (
        pl.when(number >= _LEAST_MILLISECONDS).then(number * 1e3).when(number >= _LEAST_SECONDS).then(number * 1e6)
    )
    return (
        texts.to_frame()
        .select(microseconds.round().cast(pl.Int64, strict=False).cast(dtype_of("datetime")))
        .to_series()
    )


def _reasons(stream: Stream, texts: pl.DataFrame, typed: pl.DataFrame, kinds: dict[str, str]) -> pl.Series:
    """For each row that does not fit, why not. A reason never quotes a value."""
    faults = {f"It has no {quoted(name)}.": texts[name].is_null() for name in _needed(stream)}
    for name, kind in kinds.items():
        if typed[name].null_count() > texts[name].null_count():
            wanted = {"integer": "number", "datetime": "date and time"}.get(kind, kind)
            faults[f"{quoted(name)} is not a {wanted}."] = typed[name].is_null() & texts[name].is_not_null()
    # One reading from a clock gone wrong would make all the time up to it count as missed.
    horizon = (timezone.now() + _FURTHEST_AHEAD).timestamp()
    faults["Its time is over a month ahead."] = typed[stream.time_column].dt.epoch("s") > horizon
    return pl.select(pl.coalesce(pl.when(rows).then(pl.lit(reason)) for reason, rows in faults.items())).to_series()


def _settle_integers(batch: Batch, stream: Stream) -> None:
    """A column of whole numbers becomes one of numbers with its first fraction."""
    for pair in stream.columns:
        name, kind = pair
        if kind == "integer" and batch.readings.schema.get(name) == pl.Float64:
            values = batch.readings[name]
            if ((values == values.round()) & (values.abs() < 2**53)).all():
                batch.readings = batch.readings.with_columns(values.cast(pl.Int64))
            else:
                pair[1] = "number"
