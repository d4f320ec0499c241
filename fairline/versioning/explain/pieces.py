"""Formulas that take text and dates apart, put them together, or look at neighbouring rows."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations

import numpy as np
import polars as pl

from fairline.tables.sql import identifier, literal
from fairline.tables.table import as_floats
from fairline.versioning.explain.engine import agrees, evaluate
from fairline.versioning.explain.linear import NEARLY_ALL
from fairline.versioning.explain.problem import Formula, Source, Target, Term

_MOST_COLUMNS = 20
_DAY_PARTS = [
    "year({})",
    "month({})",
    "day({})",
    "quarter({})",
    "isodow({})",
    "dayofweek({})",
    "dayofyear({})",
    "week({})",
]
_DAY_NAMES = ["dayname({})", "monthname({})", "strftime({}, '%Y-%m')", "strftime({}, '%a')", "strftime({}, '%b')"]
_TRUNCATIONS = [f"CAST(date_trunc('{unit}', {{}}) AS DATE)" for unit in ("day", "week", "month", "quarter", "year")]
_EPOCHS = ["epoch({})", "epoch_ms({})", "epoch_us({})", "epoch_ns({})"]
_FROM_EPOCHS = ["make_timestamp(CAST({} * 1e6 AS BIGINT))", "epoch_ms({})", "make_timestamp({})"]
_OF_DAYS = [*_DAY_PARTS, "isodow({}) - 1", *_DAY_NAMES, *_TRUNCATIONS, *_EPOCHS]
_CLOCK_PARTS = ["hour({})", "minute({})"]
PERIODS = [*_TRUNCATIONS, "date_trunc('hour', {})", "year({})", "month({})", "hour({})", "strftime({}, '%Y-%m')"]
_IN_ORDER = "OVER (ROWS UNBOUNDED PRECEDING)"


class Pieces:
    """Parts of the old table's text and dates, computed once for all the columns that need explaining."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def values(self) -> dict[Formula, pl.Series]:
        found: dict[Formula, pl.Series] = {}
        for name in self.source.table.names_of("text", "date", "datetime", "time", "boolean")[:_MOST_COLUMNS]:
            formulas = list(self._of_column(name))
            results = evaluate(self.source.sample, [formula.sql for formula in formulas]) or []
            found |= dict(zip(formulas, results, strict=False))
        return found

    @cached_property
    def terms(self) -> list[Term]:
        numeric = {formula.sql: values for formula, values in self.values.items() if values.dtype.is_numeric()}
        return [Term(sql, as_floats(values)) for sql, values in numeric.items() if values.drop_nulls().n_unique() > 1]

    def _of_column(self, name: str) -> Iterator[Formula]:
        x, kind = identifier(name), self.source.table.types[name]
        yield Formula(x, "copy")
        if kind == "text":
            yield from _of_text(x, self.source.sample[name])
        days = _OF_DAYS if kind in ("date", "datetime") else []
        clocks = _CLOCK_PARTS if kind in ("time", "datetime") else []
        # DuckDB casts a moment with a zone to no time of day, and one failure loses all of a column's parts.
        zoned = getattr(self.source.table.schema[name], "time_zone", None)
        time_of_day = "CAST(CAST({} AS TIMESTAMP) AS TIME)" if zoned else "CAST({} AS TIME)"
        both = [time_of_day, "date_trunc('hour', {})"] if kind == "datetime" else []
        yield from (Formula(part.format(x), "date part") for part in [*days, *clocks, *both])

    def matching(self, target: Target) -> Iterator[Formula]:
        candidates = list(self.values.items())
        if tailored := list(self._tailored(target)):
            results = [evaluate(self.source.sample, [formula.sql]) for formula in tailored]
            candidates += [(formula, result[0]) for formula, result in zip(tailored, results, strict=True) if result]
        present = target.series.is_not_null().to_numpy()
        for formula, values in candidates:
            if agrees(values, target.series)[present].mean() >= NEARLY_ALL:
                yield formula

    def _tailored(self, target: Target) -> Iterator[Formula]:
        """Formulas with constants, which are read off one row."""
        row = int(target.series.is_not_null().arg_true()[-1])
        cells = dict(list(self.source.sample.row(row, named=True).items())[: 3 * _MOST_COLUMNS])
        if target.series.dtype == pl.String:
            yield from _cuts(cells, target.series[row])
            yield from _joined(cells, target.series[row])
        elif target.series.dtype.is_temporal():
            yield from self._moments(cells, target, row)

    def _moments(self, cells: dict[str, object], target: Target, row: int) -> Iterator[Formula]:
        table, wanted = self.source.table, target.series[row]
        for name in table.names_of("date", "datetime") if target.series.dtype != pl.Time else ():
            before, after = (
                values.cast(pl.Datetime("us"))[row] for values in (self.source.sample[name], target.series)
            )
            if before and before != after:
                yield Formula(
                    f"{identifier(name)} + INTERVAL ({int((after - before).total_seconds())}) SECOND", "time shift"
                )
            yield from (
                Formula(f"{identifier(name)} + {identifier(clock)}", "date and time")
                for clock in table.names_of("time")
            )
        if target.own in table.names_of("integer", "number"):
            yield from (Formula(sql.format(identifier(target.own)), "date") for sql in _FROM_EPOCHS)
        if target.series.dtype == pl.Date:
            parts = [
                [identifier(n) for n in table.names_of("integer") if cells.get(n) == getattr(wanted, unit)]
                for unit in ("year", "month", "day")
            ]
            for year in parts[0][:2]:
                for month in [*parts[1][:2], "1"]:
                    yield from (
                        Formula(f"make_date({year}, {month}, {day})", "date")
                        for day in [*parts[2][:2], str(wanted.day)]
                    )


def _of_text(x: str, values: pl.Series) -> Iterator[Formula]:
    marks = Counter(mark for text in values.drop_nulls().head(100) for mark in set(re.findall(r"[^\w]|_", text[:500])))
    parts = [f"split_part({x}, {literal(mark)}, {i})" for mark, _ in marks.most_common(4) for i in (1, 2, 3, -1)]
    for piece in [x, *parts]:
        yield from (Formula(sql, "string part") for sql in [piece, f"trim({piece})", f"TRY_CAST({piece} AS DOUBLE)"])
        yield from (Formula(f"{case}({piece})", "letter case") for case in ("lower", "upper"))
        yield Formula(f"length({piece})", "string length")
    yield Formula(f"upper(left({x}, 1)) || lower(substr({x}, 2))", "letter case")
    yield Formula(f"len(string_split({x}, ' '))", "word count")
    yield Formula(f"TRY_CAST(regexp_extract({x}, '-?[0-9]+[.]?[0-9]*') AS DOUBLE)", "string part")


def _cuts(cells: dict[str, object], wanted: str) -> Iterator[Formula]:
    for name, text in cells.items():
        if isinstance(text, str) and text != wanted:
            x, start = identifier(name), text.find(wanted)
            if start >= 0:
                head, tail = text[:start], text[start + len(wanted) :]
                options = [
                    f"replace({x}, {literal(head or tail)}, '')",
                    f"substr({x}, {start + 1}, {len(wanted)})",
                    f"substr({x}, {start + 1})",
                    f"right({x}, {len(wanted)})",
                ]
                yield from (Formula(sql, "string part") for sql in options)
            elif (
                len(text) == len(wanted)
                and len(swaps := {pair for pair in zip(text, wanted, strict=True) if pair[0] != pair[1]}) == 1
            ):
                yield Formula(f"replace({x}, {', '.join(map(literal, swaps.pop()))})", "replacement")


def _joined(cells: dict[str, object], wanted: str) -> Iterator[Formula]:
    """The text as one to three of the row's cells, with constant text between them."""
    spellings = {
        identifier(name): str(cell)
        for name, cell in cells.items()
        if isinstance(cell, str | int) and str(cell) in wanted
    }
    for name, cell in cells.items():
        if isinstance(cell, int) and 0 <= cell < 100 and f"{cell:02}" in wanted:
            spellings[f"printf('%02d', {identifier(name)})"] = f"{cell:02}"
    for count in (3, 2, 1):
        for chosen in permutations(list(spellings)[:6], count):
            if found := re.fullmatch(
                "(.*?)" + "(.*?)".join(re.escape(spellings[sql]) for sql in chosen) + "(.*)", wanted[:300], re.DOTALL
            ):
                glue = [literal(text) if text else "" for text in found.groups()]
                parts = list(filter(None, [part for pair in zip(glue, [*chosen, ""], strict=True) for part in pair]))
                if len(parts) > 1:
                    yield Formula(" || ".join(parts), "concatenation")


def along_rows(term: Term, source: Source, target: Target) -> Iterator[Formula]:
    """Differences, lags, running totals and ranks, in the order of the old table's rows."""
    if term.column is None:
        return
    whole, x = source.table[term.column].cast(pl.Float64), term.sql
    options = {
        f"{x} - lag({x}) OVER ()": whole.diff(),
        f"lag({x}) OVER ()": whole.shift(),
        f"sum({x}) {_IN_ORDER}": whole.cum_sum(),
        f"rank() OVER (ORDER BY {x})": whole.rank("min"),
        f"rank() OVER (ORDER BY {x} DESC)": whole.rank("min", descending=True),
    }
    for sql, values in options.items():
        if target.fit(as_floats(values.gather(source.rows))) >= NEARLY_ALL and len(np.unique(target.values)) > 5:
            yield Formula(sql, "rank" if "rank" in sql else "running value")
