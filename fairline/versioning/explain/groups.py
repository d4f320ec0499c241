"""Formulas over groups of rows: aggregates, encodings, a new base, and look-ups."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from fairline.tables.sql import identifier, literal
from fairline.tables.table import Rows, as_floats
from fairline.versioning.explain.linear import NEARLY_ALL
from fairline.versioning.explain.problem import MOST_INPUTS, Formula, Source, Target, Term, codes_of, entropy_bits

# SQL's name for each aggregate, and Polars' way of guessing it.
AGGREGATES = {
    "avg": pl.Expr.mean,
    "sum": pl.Expr.sum,
    "min": pl.Expr.min,
    "max": pl.Expr.max,
    "median": pl.Expr.median,
    "stddev_samp": pl.Expr.std,
    "stddev_pop": lambda values: values.std(0),
    "var_samp": pl.Expr.var,
    "count": pl.Expr.count,
}
_MOST_CASES = 300


def window(names: list[str]) -> str:
    return f"OVER (PARTITION BY {', '.join(map(identifier, names))})"


def _groupings(source: Source) -> Iterator[list[str]]:
    yield from ([name] for name in source.groups)
    yield from map(list, combinations(source.groups[:5], 2))


def _decides(names: list[str], source: Source, target: Target) -> bool:
    """Whether the target has one value in each group."""
    keys = source.sample.select(names).hash_rows()
    return pl.DataFrame({"key": keys, "value": target.series}).n_unique() == keys.n_unique() <= len(keys) * 0.75


def of_groups(source: Source, target: Target) -> Iterator[Formula]:
    deciding = next((names for names in _groupings(source) if _decides(names, source, target)), None)
    if deciding and target.is_numeric:
        yield from _encodings(deciding, source, target)
        yield from aggregates(source.table.select(deciding), window(deciding), source, target)


def _encodings(names: list[str], source: Source, target: Target) -> Iterator[Formula]:
    if len(names) == 1 and target.decimals == 0:
        label, values = identifier(names[0]), source.sample[names[0]]
        ones = values.filter(pl.Series(target.values == 1)).unique()
        if len(ones) == 1 and set(np.unique(target.values)) == {0, 1}:
            yield Formula(f"CAST({label} = {literal(ones[0])} AS INTEGER)", "one-hot encoding")
        for start in (0, 1):
            if (
                target.fit(as_floats(source.table[names[0]].rank("dense").gather(source.rows)) - 1 + start)
                >= NEARLY_ALL
            ):
                yield Formula(f"dense_rank() OVER (ORDER BY {label})" + " - 1" * (not start), "label encoding")


def aggregates(keys: pl.DataFrame, over: str, source: Source, target: Target) -> Iterator[Formula]:
    """`keys` gives each old row's group. Guesses are made on a few groups, to spare the rest of the table."""
    groups = keys.hash_rows()
    sampled = groups.gather(source.rows).to_numpy()
    places = np.unique(sampled, return_index=True)[1]
    places = places[~np.isnan(target.values[places])][:8]
    members = groups.is_in(pl.Series(sampled[places]).implode())
    names = [term.column for term in source.numbers if term.column][:MOST_INPUTS]
    cells = source.table.take(members.arg_true().to_numpy().astype(np.int64), names)
    options = {f"count(*) {over}": pl.len(), f"count(*) {over} / count(*) OVER ()": pl.len() / source.table.rows}
    options[f"100 * count(*) {over} / count(*) OVER ()"] = 100 * pl.len() / source.table.rows
    for name in sorted(names, key=lambda name: name.lower() not in target.name.lower()):
        options |= {f"{sql}({identifier(name)}) {over}": how(pl.col(name)) for sql, how in AGGREGATES.items()}
    by_group = cells.with_columns(groups.filter(members).alias("\x01")).group_by("\x01")
    guesses = by_group.agg(guess.cast(pl.Float64).alias(str(i)) for i, guess in enumerate(options.values())).sort(
        "\x01"
    )
    order = places[np.argsort(sampled[places])]
    for sql, guess in zip(options, guesses.get_columns()[1:], strict=True):
        if len(order) and (np.abs(as_floats(guess) - target.values[order]) <= target.slack[order]).mean() > 0.7:
            yield Formula(sql, "frequency encoding" if "OVER ()" in sql else "group aggregate")


def within_groups(term: Term, source: Source, target: Target) -> Iterator[Formula]:
    """A term set against its own group: a share, a deviation, or an index to a base row."""
    for name in source.groups if term.column else ():
        codes = codes_of(source.sample[name])
        if _is_steady(term, codes, target):
            yield from _factors(term, name, source, target)
        elif _is_linear(term, codes, target):
            x, over = term.sql, window([name])
            yield Formula(f"{x} - avg({x}) {over}", "normalisation")
            for spread in ("stddev_samp", "stddev_pop"):
                yield Formula(f"({x} - avg({x}) {over}) / {spread}({x}) {over}", "normalisation")
            yield Formula(f"({x} - min({x}) {over}) / (max({x}) {over} - min({x}) {over})", "normalisation")


def _is_steady(term: Term, codes: Rows, target: Target) -> bool:
    """Whether different values in one group mostly share their ratio to the target, and the groups do not."""
    ratios, slack = target.values / term.values, target.slack / np.abs(term.values)
    known = np.flatnonzero(np.isfinite(ratios) & (ratios != 0))
    order = known[np.argsort(codes[known], kind="stable")]
    inside = np.diff(codes[order]) == 0
    telling = inside & (np.abs(np.diff(target.values[order])) > 4 * target.slack[order][1:])
    equal = np.abs(np.diff(ratios[order])) <= slack[order][1:] + slack[order][:-1]
    return bool(telling.sum() >= 5 and equal[telling].mean() > 0.5 and not equal[~inside].all())


def _is_linear(term: Term, codes: Rows, target: Target) -> bool:
    largest = (codes == np.bincount(codes).argmax()) & np.isfinite(term.values + target.values)
    return bool(largest.sum() >= 5 and np.corrcoef(term.values[largest], target.values[largest])[0, 1] > 0.9999)


def _factors(term: Term, group: str, source: Source, target: Target) -> Iterator[Formula]:
    x, over = term.sql, window([group])
    for base in (100, 1):
        at_base = pl.Series(target.values == base)
        for name in source.table.names_of("integer", "date", "datetime", "text")[:20] if at_base.any() else ():
            usual = source.sample[name].filter(at_base).mode()
            if name not in (group, term.column) and len(usual) == 1 and usual[0] is not None:
                sql = f"{x} / max(CASE WHEN {identifier(name)} = {literal(usual[0])} THEN {x} END) {over}"
                yield Formula(
                    sql + " * 100" * (base == 100), "new base", f"{name} {usual[0]} = {base}, for each {group}"
                )
        for total in ("sum", "max", "avg"):
            yield Formula(f"{x} / {total}({x}) {over}" + " * 100" * (base == 100), "share of the group")
    # The largest values give the most exact ratio, where the column was rounded.
    rows = pl.DataFrame(
        {"group": source.sample[group], "ratio": target.values / term.values, "size": np.abs(term.values)}
    )
    rows = rows.filter(pl.col("ratio").is_finite()).drop_nulls().sort("size")
    exact = pl.col("ratio").median() if target.decimals is None else pl.col("ratio").tail(5).median()
    cases = rows.group_by("group").agg(exact).sort("group").rows()
    if len(cases) <= min(_MOST_CASES, rows.height // 3):
        factors = [(label, _short_factor(ratio, source.sample[group] == label, term, target)) for label, ratio in cases]
        yield Formula(f"{x} * {_case(group, factors)}", "new base", f"a factor for each {group}")


def _short_factor(ratio: float, members: pl.Series, term: Term, target: Target) -> float:
    rows = members.fill_null(False).to_numpy()
    options = [float(f"{ratio:.{digits}g}") for digits in range(1, 15)]
    errors = np.abs(np.outer(options, term.values[rows]) - target.values[rows])
    return options[int((errors <= target.slack[rows]).sum(axis=1).argmax())]


def look_ups(source: Source, target: Target) -> Iterator[Formula]:
    """A listed value for each label: the last resort, since a list can be made to fit anything."""
    for name in source.groups:
        if _decides([name], source, target):
            cases = (
                pl.DataFrame({"label": source.sample[name], "value": target.series}).unique().drop_nulls().sort("label")
            )
            saved = entropy_bits(codes_of(target.series)) * (1 - cases.height / len(target.series))
            if 0 < cases.height <= min(50, len(target.series) // 3) and saved > 20:
                yield Formula(_case(name, cases.rows()), "look-up", f"a value for each {name}")


def _case(name: str, cases: Sequence[tuple[object, ...]]) -> str:
    branches = " ".join(f"WHEN {literal(label)} THEN {literal(value)}" for label, value in cases)
    return f"CASE {identifier(name)} {branches} END"
