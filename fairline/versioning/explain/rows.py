"""Why rows were removed, and what period the added ones cover."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from fairline.phrases import moment
from fairline.quality.timeline import time_axis
from fairline.tables.sql import identifier
from fairline.tables.table import Mask, Rows, sample_rows
from fairline.versioning.diff.pairs import repeats
from fairline.versioning.diff.table import Diff
from fairline.versioning.diff.values import column_hashes, combined
from fairline.versioning.explain.conditions import Conditions
from fairline.versioning.explain.engine import run, without_quotes
from fairline.versioning.explain.problem import MOST_INPUTS, SEARCH_ROWS, Formula, Source

_LEAST_MATCH = 0.95


@dataclass
class Removal:
    kind: str  # duplicates, blanks, date cut or filter
    sql: str  # true in the old rows that were removed
    match: float  # the rows that it picks and that were removed, over those that are either
    words: str


def explain_removal(diff: Diff) -> Removal | None:
    if len(diff.removed_rows) < 2 or not len(diff.rows):
        return None
    removed = np.zeros(diff.old.rows, bool)
    removed[diff.removed_rows] = True
    # Both sides in equal numbers, or a few removed rows among a million would be missed.
    rows = np.sort(
        np.concatenate([side[sample_rows(len(side), SEARCH_ROWS)] for side in (diff.removed_rows, diff.rows.old)])
    )
    source = Source(diff.old, rows)
    for formula in _guesses(diff, source, removed):
        picked = _picked(diff, formula)
        if (match := (picked & removed).sum() / (picked | removed).sum()) >= _LEAST_MATCH:
            return Removal(formula.kind, formula.sql, float(match), formula.words)
    return _duplicates(diff)


def _picked(diff: Diff, formula: Formula) -> Mask:
    found = run(diff.old, formula.sql, np.arange(diff.old.rows))
    return np.zeros(diff.old.rows, bool) if found is None else found.fill_null(False).to_numpy()


def _guesses(diff: Diff, source: Source, removed: Mask) -> Iterator[Formula]:
    gone = source.sample.filter(pl.Series(removed[source.rows]))
    kept = source.sample.filter(pl.Series(~removed[source.rows]))
    yield from _date_cuts(diff, gone, kept)
    if blank := [name for name in gone.columns if gone[name].null_count() and not kept[name].null_count()]:
        whole = [name for name in blank if gone[name].null_count() == gone.height][:1]
        sql = " OR ".join(f"{identifier(name)} IS NULL" for name in whole or blank)
        yield Formula(sql, "blanks", f"those without {whole[0]}" if whole else "those with missing values")
    conditions = Conditions(source.numbers[:MOST_INPUTS], source)
    if dropped := conditions.find(removed[source.rows]):
        yield Formula(dropped, "filter", f"those where {without_quotes(dropped)}")
    if wanted := conditions.find(~removed[source.rows]):
        yield Formula(f"({wanted}) IS NOT TRUE", "filter", f"all but those where {without_quotes(wanted)}")


def _duplicates(diff: Diff) -> Removal | None:
    """Which of two twins went cannot be known, so this counts rows instead of naming them."""
    if diff.rows.key and len(diff.removed_rows) > 0.05 * diff.old.rows:
        return None
    key = [diff.pairing.old_names[name] for name in diff.rows.key]
    if key and not repeats(combined(column_hashes(diff.old, name) for name in key)):
        return None
    rows = combined(column_hashes(diff.old, name) for name in diff.old.names)
    twinned = int(pl.Series(rows[diff.removed_rows]).is_in(pl.Series(rows[diff.rows.old]).implode()).sum())
    if (match := twinned / max(len(diff.removed_rows), repeats(rows))) < _LEAST_MATCH:
        return None
    sql = f"row_number() OVER (PARTITION BY {', '.join(map(identifier, diff.old.names))}) > 1"
    return Removal("duplicates", sql, match, "duplicates")


def _date_cuts(diff: Diff, gone: pl.DataFrame, kept: pl.DataFrame) -> Iterator[Formula]:
    for name in diff.old.names_of("date", "datetime")[:3]:
        if (
            kept[name].null_count() < kept.height
            and not gone[name].is_between(kept[name].min(), kept[name].max()).all()
        ):
            remaining = diff.old[name].gather(diff.rows.old)
            first, last, x = remaining.min(), remaining.max(), identifier(name)
            early, late = (gone[name] < first).any(), (gone[name] > last).any()
            tests = [f"{x} < '{first!s}'"] * early + [f"{x} > '{last!s}'"] * late
            words = [f"before {moment(first)}"] * early + [f"after {moment(last)}"] * late
            if tests:
                yield Formula(" OR ".join(tests), "date cut", f"those {' and '.join(words)}")


def added_period(diff: Diff, added: Rows) -> str | None:
    """'January 2024', if the added rows all lie beyond the others in time."""
    axis = time_axis(diff.new)
    if axis is None or (times := axis[1].gather(added).drop_nulls()).is_empty():
        return None
    first, last = times.sort().gather([0, -1]).to_list()
    others = axis[1].gather(diff.rows.new).drop_nulls() if len(added) < diff.new.rows else times.clear()
    if len(others) and not (first > others.max() or last < others.min()):
        return None
    start, end = (_period(at, axis[1].drop_nulls(), first, last) for at in (first, last))
    return start if start == end else f"{start} to {end}"


def _period(at: datetime, times: pl.Series, first: datetime, last: datetime) -> str:
    """As coarse as the data is, or as the added rows happen to fill."""
    some = times.gather(sample_rows(len(times), 1000))
    if (some.dt.truncate("1y") == some).all():
        return str(at.year)
    whole_months = first.day == 1 and pl.Series([last]).dt.month_end()[0] == last
    return (
        f"{at:%B} {at.year}"
        if whole_months or some.dt.day().n_unique() == 1 < some.dt.month().n_unique()
        else str(at.date())
    )
