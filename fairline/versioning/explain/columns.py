"""Explaining a diff's new and rewritten columns."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from fairline.tables.sql import literal
from fairline.tables.table import Mask, Rows
from fairline.versioning.diff.shapes import rank_correlation
from fairline.versioning.diff.table import Diff
from fairline.versioning.explain import arithmetic, conditions, gaps, groups
from fairline.versioning.explain.engine import agrees, inputs_of, run
from fairline.versioning.explain.linear import NEARLY_ALL
from fairline.versioning.explain.pieces import Pieces, along_rows
from fairline.versioning.explain.problem import MOST_INPUTS, SEARCH_ROWS, Formula, Source, Target, Term

# Every column is tried against its own old values. Only so many get the search through all the others.
DEEP_SEARCHES = 60
_FORMULAS_RUN = 40
_LIKELIEST = 12
_REBASED = 0.5  # a new base often comes with revised figures


@dataclass
class Explanation:
    column: str
    sql: str
    match: float
    kind: str
    inputs: list[str]
    words: str


def explain_columns(diff: Diff) -> list[Explanation]:
    wanted = [*diff.added_columns, *(name for name, column in diff.columns.items() if column.rewritten)]
    patched = [
        name for name, column in diff.columns.items() if 2 * (column.filled + column.blanked) > len(column.changed)
    ]
    if not len(diff.rows) or not (wanted or patched):
        return []
    some = diff.rows.sample(SEARCH_ROWS)
    search, found = Search(Source(diff.old, some.old), diff.rows.old), {}
    for name in patched[:DEEP_SEARCHES]:
        found[name] = _explain_gaps(diff, name, search)
    for i, name in enumerate(name for name in wanted if not found.get(name)):
        target = Target(name, diff.new[name].gather(some.new), diff.pairing.old_names.get(name))
        formulas = search.formulas(target, deep=i < DEEP_SEARCHES)
        found[name] = search.best(formulas, target, diff.new[name].gather(diff.rows.new))
    return [explanation for name in diff.new.names if (explanation := found.get(name))]


def _explain_gaps(diff: Diff, name: str, search: "Search") -> Explanation | None:
    column, old_name = diff.columns[name], diff.pairing.old_names[name]
    before, after = diff.pairing.aligned(name, diff.rows)
    was, now = before.gather(column.changed), after.gather(column.changed)
    if column.filled > column.blanked:
        formulas = gaps.fillings(old_name, now.filter(was.is_null()), search.source)
    else:
        formulas = gaps.blankings(old_name, was.filter(now.is_null()))
    changed = np.zeros(len(after), bool)
    changed[column.changed] = True
    return search.best(formulas, Target(name, now), after, changed) if len(column.changed) > 1 else None


class Search:
    def __init__(self, source: Source, rows: Rows) -> None:
        self.source, self.rows, self.pieces = source, rows, Pieces(source)

    def best(
        self, formulas: Iterable[Formula], target: Target, actual: pl.Series, judged: Mask | None = None
    ) -> Explanation | None:
        """The first formula that holds in every row, or else the one that holds in most.

        It is judged on the rows that have a value, and against always guessing the commonest one.
        Otherwise anything would 'explain' a column that is mostly blank or mostly zero.
        """
        by_chance = 0.0
        if judged is None:
            judged, counts = actual.is_not_null().to_numpy(), target.series.drop_nulls().unique_counts().to_numpy()
            by_chance = counts.max() / counts.sum() if len(counts) > 1 else 0.0
        best, best_share = None, 0.0
        # The search takes logarithms of negative numbers and divides by zero, and discards what comes of it.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            for formula in islice(_distinct(formulas), _FORMULAS_RUN):
                sql, agreement = self._checked(formula.sql, target, actual)
                share = (agreement[judged].mean() - by_chance) / (1 - by_chance)
                if (
                    share >= (_REBASED if formula.kind == "new base" and target.own else NEARLY_ALL)
                    and share > best_share + 0.005
                ):
                    best = Explanation(
                        target.name, sql, float(agreement.mean()), formula.kind, inputs_of(sql), formula.words
                    )
                    best_share = share
                if best_share > 0.995:
                    break
        return best

    def _checked(self, sql: str, target: Target, actual: pl.Series) -> tuple[str, Mask]:
        """The formula, rounded as the column is if that helps, and where it holds."""
        options = []
        for spelling in [
            sql,
            *([f"round({sql}, {target.decimals})"] if target.is_numeric and target.decimals is not None else []),
        ]:
            computed = run(self.source.table, spelling, self.rows)
            options.append((spelling, np.zeros(len(actual), bool) if computed is None else agrees(computed, actual)))
            if options[-1][1].all():
                break
        return max(options, key=lambda option: option[1].sum())

    def formulas(self, target: Target, *, deep: bool) -> Iterator[Formula]:
        """From the simplest to the most far-fetched."""
        distinct = target.series.drop_nulls().n_unique()
        own = next((term for term in self.source.numbers if term.column == target.own), None)
        if distinct == 0:
            return
        if own and target.is_numeric and distinct > 1:
            yield from arithmetic.of_one(own, self.source, target)
            yield from arithmetic.share_of(own, self.source.numbers, target)
        if deep:
            yield from self._deep_formulas(target, own, distinct)

    def _deep_formulas(self, target: Target, own: Term | None, distinct: int) -> Iterator[Formula]:
        source = self.source
        if distinct > 1:
            yield from self.pieces.matching(target)
        yield from groups.of_groups(source, target) if distinct > 1 else self._constants(target)
        terms = self._ranked(target, own)
        if target.is_numeric and distinct > 2:
            for term in terms[:_LIKELIEST]:
                yield from arithmetic.of_one(term, source, target)
            yield from arithmetic.of_several([term for term in terms if term.column], target)
            for term in terms[:1] if own else terms[:_LIKELIEST]:
                yield from groups.within_groups(term, source, target)
            for term in terms[: _LIKELIEST if source.table.rows > 100_000 else MOST_INPUTS]:
                yield from along_rows(term, source, target)
        if 1 < distinct <= conditions.MOST_CLASSES:
            yield from conditions.bins(terms, source, target)
            yield from conditions.two_classes(terms, source, target)
        if distinct > 1:
            yield from groups.look_ups(source, target)

    def _constants(self, target: Target) -> Iterator[Formula]:
        if target.own is None:  # one constant in place of another, like the date of an export, explains nothing
            if target.is_numeric and target.decimals is None:
                yield from groups.aggregates(
                    pl.DataFrame({"all": pl.zeros(self.source.table.rows, eager=True)}), "OVER ()", self.source, target
                )
            yield Formula(literal(target.series.drop_nulls()[0]), "constant")

    def _ranked(self, target: Target, own: Term | None) -> list[Term]:
        """Possible inputs: the column's own, those named in its heading, then the most correlated."""
        terms = [*self.source.numbers, *self.pieces.terms]

        def promise(term: Term) -> tuple[bool, bool, bool, float]:
            named = bool(term.column and len(term.column) > 2 and term.column.lower() in target.name.lower())
            follows = abs(rank_correlation(term.values[:200], target.values[:200])) if target.is_numeric else 0
            return term is own, named, term.column is not None or follows > 0.99, follows

        return sorted(terms, key=promise, reverse=True)[: 2 * MOST_INPUTS]


def _distinct(formulas: Iterable[Formula]) -> Iterator[Formula]:
    seen = set()
    for formula in formulas:
        if formula.sql not in seen:
            seen.add(formula.sql)
            yield formula
