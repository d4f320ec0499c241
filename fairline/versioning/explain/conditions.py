"""Formulas that sort rows into classes: bins, and conditions joined by AND or OR."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fairline.tables.sql import identifier, literal
from fairline.tables.table import Floats, Mask, as_floats
from fairline.versioning.explain.problem import Formula, Source, Target, Term, codes_of, entropy_bits, number

MOST_CLASSES = 20
_MOST_CLAUSES = 4
_BITS_PER_CLAUSE = 14  # to name a column, a direction and a threshold, with some to spare


@dataclass
class Clause:
    holds: Mask
    sql: str = ""
    opposite: str = ""
    # For a bound on a number, whose threshold is chosen only once the other clauses are known.
    term: Term | None = None
    above: bool = False


@dataclass
class Thresholds:
    """Chooses what a threshold probably was, given only the values on either side of it."""

    source: Source
    hint: str = ""  # a heading such as over_65 may name the number

    def between(self, term: Term, low: float, high: float) -> tuple[str, bool]:
        """The threshold's SQL, and whether a value equal to it belongs with the low side."""
        options = [(sql, value) for sql, value in self._options(term, low, high) if low <= value <= high]
        sql, value = options[0] if options else (number(low), low)
        return sql, value < high

    def _options(self, term: Term, low: float, high: float) -> Iterator[tuple[str, float]]:
        yield from ((text, float(text)) for text in re.findall(r"\d+(?:\.\d+)?", self.hint))
        roundest = _roundest(low, high)
        # A number this round is unlikely to lie in so narrow a gap by chance, and so is a statistic.
        if _grain(roundest) >= 9.9 * (high - low):
            yield number(roundest), roundest
        if term.column:
            whole = self._whole(term.column)
            yield f"avg({term.sql}) OVER ()", float(whole.mean())
            yield f"(min({term.sql}) OVER () + max({term.sql}) OVER ()) / 2", float(whole.min() + whole.max()) / 2
            if _grain(roundest) < 5 * (high - low):
                yield f"median({term.sql}) OVER ()", float(np.median(whole))
        yield number(roundest), roundest

    def _whole(self, name: str) -> Floats:
        values = as_floats(self.source.table[name])
        return values[~np.isnan(values)]

    def even_cuts(self, term: Term, gaps: list[tuple[float, float]]) -> tuple[list[str], str] | None:
        """The thresholds as quantiles or as equal widths, if every one of them fits."""
        if term.column is None or len(gaps) < 2:
            return None
        whole, x, count = self._whole(term.column), term.sql, len(gaps) + 1
        shares = np.arange(1, count) / count
        span = f"(max({x}) OVER () - min({x}) OVER ())"
        schemes = {
            "quantile bins": (np.quantile(whole, shares), [f"quantile_cont({x}, {number(s)}) OVER ()" for s in shares]),
            "bins": (
                whole.min() + np.ptp(whole) * shares,
                [f"min({x}) OVER () + {span} * {i} / {count}" for i in range(1, count)],
            ),
        }
        for kind, (cuts, sql) in schemes.items():
            if all(low <= cut < high for cut, (low, high) in zip(cuts, gaps, strict=True)):
                return sql, kind
        return None


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    for exponent in range(int(np.log10(max(abs(low), abs(high)))) + 1, -16, -1):
        for step in (10.0**exponent, 10.0**exponent / 2):
            if (value := round(float(np.ceil(low / step - 1e-9) * step), max(0, 1 - exponent))) <= high:
                return max(value, low)
    return low


def _grain(value: float) -> float:
    """The largest power of ten, or half of one, that the value is a multiple of."""
    steps = (10.0**exponent / half for exponent in range(15, -16, -1) for half in (1, 2))
    return next(
        (s for s in steps if abs(value) >= s and abs(value / s - round(value / s)) < 1e-9), np.inf if not value else 0
    )


def bins(terms: Sequence[Term], source: Source, target: Target) -> Iterator[Formula]:
    """A column whose value changes only a few times along one number."""
    codes, thresholds = codes_of(target.series), Thresholds(source, target.name)
    for term in terms:
        order = np.argsort(term.values)[: np.isfinite(term.values).sum()]
        changes = np.flatnonzero(np.diff(codes[order]))
        gaps = [(float(term.values[order[i]]), float(term.values[order[i + 1]])) for i in changes]
        if not 0 < len(gaps) <= codes.max() + 1 or any(low == high for low, high in gaps):
            continue
        if entropy_bits(codes[order]) > _BITS_PER_CLAUSE + 8 * len(gaps):
            labels = [literal(value) for value in target.series.gather(order[[*changes, -1]])]
            cuts, kind = thresholds.even_cuts(term, gaps) or ([], "bins")
            chosen = [(cut, True) for cut in cuts] or [thresholds.between(term, *gap) for gap in gaps]
            yield Formula(_ladder(term, chosen, labels), kind)


def _ladder(term: Term, cuts: list[tuple[str, bool]], labels: list[str]) -> str:
    steps = [
        f"WHEN {term.sql} {'<=' if closed else '<'} {cut} THEN {label}"
        for (cut, closed), label in zip(cuts, labels, strict=False)
    ]
    last = f"WHEN {term.sql} IS NOT NULL THEN" if np.isnan(term.values).any() else "ELSE"
    return f"CASE {' '.join(steps)} {last} {labels[-1]} END"


def two_classes(terms: Sequence[Term], source: Source, target: Target) -> Iterator[Formula]:
    """A column of two values as a condition."""
    labels = target.series.drop_nulls().unique().sort()
    if len(labels) == 2:
        wanted = target.series.eq_missing(labels[1]).to_numpy()
        if sql := Conditions(terms, source, target.name).find(wanted):
            yield Formula(f"CASE WHEN {sql} THEN {literal(labels[1])} ELSE {literal(labels[0])} END", "condition")


@dataclass
class Conditions:
    terms: Sequence[Term]
    source: Source
    hint: str = ""

    def find(self, wanted: Mask) -> str | None:
        """SQL that is true in exactly the wanted rows: clauses joined by AND, or else by OR."""
        affordable = min(_MOST_CLAUSES, int(entropy_bits(wanted) // _BITS_PER_CLAUSE))
        every, none = self._conjunction(wanted, affordable), self._conjunction(~wanted, affordable)
        if every and (not none or len(every) <= len(none)):
            return " AND ".join(self._spelt(clause, every, wanted)[0] for clause in every)
        return " OR ".join(self._spelt(clause, none, ~wanted)[1] for clause in none) or None

    def _conjunction(self, wanted: Mask, most: int) -> list[Clause]:
        """Of the clauses that all wanted rows meet, greedily those that shut out the most other rows."""
        options = [
            clause
            for clause in (*self._bounds(wanted), *self._labels(wanted), *self._fixed)
            if clause.holds[wanted].all()
        ]
        chosen: list[Clause] = []
        strays = ~wanted
        while strays.any() and options and len(chosen) <= most:
            chosen.append(min(options, key=lambda clause: (clause.holds & strays).sum()))
            strays = strays & chosen[-1].holds
        for clause in list(chosen):
            if (others := [other for other in chosen if other is not clause]) and (_all(others) == wanted).all():
                chosen = others
        return chosen if not strays.any() and len(chosen) <= most else []

    def _bounds(self, wanted: Mask) -> Iterator[Clause]:
        for term in self.terms:
            if np.isfinite(inside := term.values[wanted]).all() and len(inside):
                yield Clause(term.values >= inside.min(), term=term, above=True)
                yield Clause(term.values <= inside.max(), term=term)

    def _labels(self, wanted: Mask) -> Iterator[Clause]:
        for name in self.source.groups:
            values, x = self.source.sample[name], identifier(name)
            inside = values.filter(pl.Series(wanted)).unique().sort()
            outside = values.filter(~values.is_in(inside.implode())).unique().sort()
            holds = values.is_in(inside.implode()).fill_null(False).to_numpy()
            fewer, signs = (inside, ("IN", "NOT IN")) if len(inside) <= len(outside) else (outside, ("NOT IN", "IN"))
            if 0 < len(fewer) <= (3 if values.dtype.is_numeric() or values.n_unique() * 5 > len(values) else 10):
                listing = f"({', '.join(map(literal, fewer))})"
                tests = [
                    f"{x} {sign} {listing}"
                    if len(fewer) > 1
                    else f"{x} {'=' if sign == 'IN' else '<>'} {listing[1:-1]}"
                    for sign in signs
                ]
                yield Clause(holds, tests[0], tests[1])

    @cached_property
    def _fixed(self) -> list[Clause]:
        """Clauses with nothing to fit: blanks, and one column against another."""
        found = [
            Clause(
                values.is_null().to_numpy(),
                f"{identifier(values.name)} IS NULL",
                f"{identifier(values.name)} IS NOT NULL",
            )
            for values in self.source.sample
            if values.null_count()
        ]
        plain = [term for term in self.terms if term.column][:12]
        found += [
            Clause(x.values > y.values, f"{x.sql} > {y.sql}", f"{x.sql} <= {y.sql}")
            for x in plain
            for y in plain
            if x is not y
        ]
        return found + [Clause(~clause.holds, clause.opposite, clause.sql) for clause in found]

    def _spelt(self, clause: Clause, clauses: list[Clause], wanted: Mask) -> tuple[str, str]:
        if clause.term is None:
            return clause.sql, clause.opposite
        values = clause.term.values
        # Only rows that no other clause shuts out limit where this threshold can lie.
        rivals = values[
            _all([other for other in clauses if other is not clause] or [Clause(~wanted)])
            & ~wanted
            & np.isfinite(values)
        ]
        if not len(rivals):
            return f"{clause.term.sql} IS NOT NULL", f"{clause.term.sql} IS NULL"
        low, high = (rivals.max(), values[wanted].min()) if clause.above else (values[wanted].max(), rivals.min())
        cut, closed = Thresholds(self.source, self.hint).between(clause.term, float(low), float(high))
        tests = (
            f"{clause.term.sql} {'>' if closed else '>='} {cut}",
            f"{clause.term.sql} {'<=' if closed else '<'} {cut}",
        )
        clause.holds = (values >= high) | ((values > low) & np.isfinite(values)) if clause.above else values < high
        return tests if clause.above else (tests[1], tests[0])


def _all(clauses: Sequence[Clause]) -> Mask:
    return np.asarray(np.logical_and.reduce([clause.holds for clause in clauses]))
