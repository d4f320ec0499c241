"""Formulas that compute a number from numbers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from fairline.tables.table import Floats, as_floats
from fairline.versioning.diff.shapes import rank_correlation
from fairline.versioning.explain.linear import NEARLY_ALL, Line, fit_line, solve
from fairline.versioning.explain.problem import MOST_INPUTS, Formula, Source, Target, Term, number, wrapped

_CURVES: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "ln({})": ("logarithm", np.log),
    "ln(1 + {})": ("logarithm", np.log1p),
    "log10({})": ("logarithm", np.log10),
    "log10(1 + {})": ("logarithm", lambda x: np.log10(1 + x)),
    "log2({})": ("logarithm", np.log2),
    "log2(1 + {})": ("logarithm", lambda x: np.log2(1 + x)),
    "sqrt({})": ("power", np.sqrt),
    "pow({}, 2)": ("power", np.square),
    "pow({}, 3)": ("power", lambda x: x**3),
    "1 / {}": ("power", lambda x: 1 / x),
    "exp({})": ("power", np.exp),
    "abs({})": ("absolute value", np.abs),
}
_STEPS: dict[str, Callable[[Floats], Floats]] = {"floor({})": np.floor, "ceil({})": np.ceil, "trunc({})": np.trunc}
_TEMPERATURES = {
    (1.8, 32.0): "°C to °F",
    (5 / 9, -160 / 9): "°F to °C",
    (1.0, 273.15): "°C to K",
    (1.0, -273.15): "K to °C",
}
_PAIRED_TERMS = 14


def of_one(term: Term, source: Source, target: Target) -> Iterator[Formula]:
    """Copies, rounding, units, normalisations, logarithms and powers of one term."""
    if target.fit(term.values) >= NEARLY_ALL:
        yield Formula(term.sql, "copy")
    for step, function in _STEPS.items() if target.decimals == 0 else ():
        if (function(term.values) == target.values).mean() >= NEARLY_ALL:
            yield Formula(step.format(term.sql), "rounding")
    if line := fit_line([term], target):
        yield from _normalisations(term, source, target)
        yield _units(line)
    elif _may_follow(term, target):
        yield from _curves(term, target)
    yield from _clipped(term, target)


def _may_follow(term: Term, target: Target) -> bool:
    return max(abs(rank_correlation(values, target.values)) for values in (term.values, np.abs(term.values))) > 0.8


def _units(line: Line) -> Formula:
    for (weight, constant), change in _TEMPERATURES.items():
        if np.allclose([line.weights[0], line.constant], [weight, constant], rtol=1e-4):
            sql = f"({line.terms[0].sql} - 32) * 5 / 9" if weight < 1 else line.sql
            return Formula(sql, f"units, {change}")
    return Formula(line.sql, "units")


def _normalisations(term: Term, source: Source, target: Target) -> Iterator[Formula]:
    """The constants of these lines are statistics of the column, and would differ on other rows."""
    if term.column is None:
        return
    whole, x, sql = as_floats(source.table[term.column]), term.values, term.sql
    whole = whole[~np.isnan(whole)]
    mean, low, high = whole.mean(), whole.min(), whole.max()
    over = {
        name: f"{name}({sql}) OVER ()" for name in ("avg", "min", "max", "sum", "median", "stddev_samp", "stddev_pop")
    }
    options = {
        f"({sql} - {over['avg']}) / {over['stddev_samp']}": (x - mean) / whole.std(ddof=1),
        f"({sql} - {over['avg']}) / {over['stddev_pop']}": (x - mean) / whole.std(),
        f"({sql} - {over['min']}) / ({over['max']} - {over['min']})": (x - low) / (high - low),
        f"{sql} - {over['avg']}": x - mean,
        f"{sql} - {over['median']}": x - np.median(whole),
        f"{sql} / {over['max']}": x / high,
        f"{sql} / {over['sum']}": x / whole.sum(),
        f"{sql} / {over['avg']}": x / mean,
    }
    for formula, values in options.items():
        for factor in (1, 100) if " / " in formula else (1,):
            if target.fit(values * factor) >= NEARLY_ALL and target.fit(x) < NEARLY_ALL:
                yield Formula(formula + " * 100" * (factor == 100), "normalisation")


def _curves(term: Term, target: Target) -> Iterator[Formula]:
    curved = {
        Term(curve.format(wrapped(term.sql) if "/" in curve else term.sql), function(term.values)): kind
        for curve, (kind, function) in _CURVES.items()
    }
    for option, kind in curved.items():
        if target.fit(option.values) >= NEARLY_ALL:
            yield Formula(option.sql, kind)
    for option, kind in curved.items():
        if line := fit_line([option], target):
            yield Formula(line.sql, kind)
    yield from _product([term], target)


def _clipped(term: Term, target: Target) -> Iterator[Formula]:
    low, high = np.nanmin(target.values), np.nanmax(target.values)
    inside = (term.values > low) & (term.values < high)
    if inside.sum() >= 10 and target.fit(term.values.clip(low, high)) >= 0.99 > target.fit(term.values):
        sql = f"least({term.sql}, {number(high)})" if (term.values > high).any() else term.sql
        sql = f"greatest({sql}, {number(low)})" if (term.values < low).any() else sql
        yield Formula(
            f"CASE WHEN {term.sql} IS NOT NULL THEN {sql} END" if np.isnan(term.values).any() else sql, "clipping"
        )


def of_several(terms: Sequence[Term], target: Target) -> Iterator[Formula]:
    """Sums, products, ratios and shares. `terms` come with the likeliest first."""
    terms = _independent(terms[: min(MOST_INPUTS, len(target.values) // 3)], target)
    if len(terms) < 2:
        return
    if line := fit_line(terms, target):
        yield Formula(line.sql, "sum")
    yield from _product([term for term in terms if (term.values[np.isfinite(term.values)] > 0).mean() > 0.8], target)
    yield from _shares(terms, target)
    yield from _of_pairs(terms[:_PAIRED_TERMS], target)


def _independent(terms: Sequence[Term], target: Target) -> list[Term]:
    """Without the terms that are blank where the target is not, or are a sum of earlier ones."""
    known = ~np.isnan(target.values)
    terms = [term for term in terms if np.isnan(term.values[known]).mean() < 1 - NEARLY_ALL]
    matrix = np.column_stack([np.ones(len(known)), *(term.values for term in terms)])
    matrix = matrix[np.isfinite(matrix).all(axis=1)]
    if len(matrix) <= len(terms):
        return terms[:3]
    left = np.abs(np.diag(np.linalg.qr(matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300), "r")))[1:]
    return [term for term, size in zip(terms, left, strict=True) if size > 1e-9]


def _product(terms: Sequence[Term], target: Target) -> Iterator[Formula]:
    """In logarithms a product of powers is a sum, so one regression finds x·y, x/y², √(x·y) and the like."""
    solved = solve([np.log(np.abs(term.values)) for term in terms], np.log(np.abs(target.values))) if terms else None
    if solved is None:
        return
    steps = [
        1 / 3 if abs(power * 3 - round(power * 3)) < 0.02 and round(power * 3) % 3 else 0.25 for power in solved[0][:-1]
    ]
    powers = {
        term: p for term, power, step in zip(terms, solved[0], steps, strict=False) if (p := round(power / step) * step)
    }
    if 0 < len(powers) <= 5:
        values = np.prod([term.values**power for term, power in powers.items()], axis=0)
        if line := fit_line([Term(_product_sql(powers), values)], target):
            yield Formula(line.sql, "product" if len(powers) > 1 else "power")


def _product_sql(powers: dict[Term, float]) -> str:
    if all(abs(power) == 0.5 for power in powers.values()):
        return f"sqrt({_product_sql({term: 2 * power for term, power in powers.items()})})"
    factors = {
        term: wrapped(term.sql) if abs(p) == 1 else f"pow({term.sql}, {number(abs(p))})" for term, p in powers.items()
    }
    above = " * ".join(factors[term] for term, power in powers.items() if power > 0)
    return " / ".join([above or "1", *(factors[term] for term, power in powers.items() if power < 0)])


def _shares(terms: Sequence[Term], target: Target) -> Iterator[Formula]:
    """If the target is x over a total, then x over the target is that total: a plain sum of columns."""
    for part in terms[:1] if target.own else terms[:_PAIRED_TERMS]:
        solved = solve([term.values for term in terms], part.values / target.values)
        if solved is not None:
            weights = solved[0][:-1]
            members = [
                term
                for term, weight in zip(terms, weights, strict=True)
                if weight > 0.5 * np.median(weights[weights > 0.2 * weights.max()])
            ]
            yield from share_of(part, members, target)


def share_of(part: Term, members: Sequence[Term], target: Target) -> Iterator[Formula]:
    values = part.values / np.sum([term.values for term in members], axis=0)
    for factor in (1, 100) if len(members) > 1 else ():
        if target.fit(values * factor) >= NEARLY_ALL:
            total = " + ".join(term.sql for term in members)
            yield Formula(f"{wrapped(part.sql)} / ({total})" + " * 100" * (factor == 100), "share of the row")


def _of_pairs(terms: Sequence[Term], target: Target) -> Iterator[Formula]:
    """Combinations of two that are neither a sum nor a product of positive numbers."""
    options = []
    for x, y in combinations(terms, 2):
        a, b = wrapped(x.sql), wrapped(y.sql)
        options += [
            Term(f"{a} * {b}", x.values * y.values),
            Term(f"abs({a} - {b})", np.abs(x.values - y.values)),
            Term(f"greatest({a}, {b})", np.fmax(x.values, y.values)),
            Term(f"least({a}, {b})", np.fmin(x.values, y.values)),
            Term(f"sqrt(pow({a}, 2) + pow({b}, 2))", np.hypot(x.values, y.values)),
            Term(f"ln({a} * {b})", np.log(x.values * y.values)),
            Term(f"ln({a} / {b})", np.log(x.values / y.values)),
        ]
    options += [Term(f"{wrapped(x.sql)} / {wrapped(y.sql)}", x.values / y.values) for x, y in permutations(terms, 2)]
    for option in options:
        both = np.isfinite(option.values + target.values)
        follows = both.sum() > 5 and abs(np.corrcoef(option.values[both], target.values[both])[0, 1]) > 0.99
        if follows and (line := fit_line([option], target)):
            yield Formula(line.sql, "combination")
