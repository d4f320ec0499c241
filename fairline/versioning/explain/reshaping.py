"""Tables that were reorganised as a whole: from wide to long, from long to wide, or into group aggregates."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from fairline.phrases import listed
from fairline.tables.sql import identifier
from fairline.tables.table import NUMERIC_TYPES, Table, sample_rows
from fairline.versioning.diff.table import Diff, diff_tables
from fairline.versioning.diff.values import comparable, free_hashes
from fairline.versioning.explain.columns import Explanation, Search
from fairline.versioning.explain.engine import evaluate, without_quotes
from fairline.versioning.explain.groups import aggregates
from fairline.versioning.explain.pieces import PERIODS
from fairline.versioning.explain.problem import SEARCH_ROWS, Source, Target

_MOST_LABELS = 6


@dataclass
class Reshaping:
    kind: str  # wide to long, long to wide or aggregate
    words: str
    diff: Diff | None = None  # of the two tables in the long shape
    explanations: list[Explanation] = field(default_factory=list)


def find_reshaping(diff: Diff) -> Reshaping | None:
    old, new = diff.old, diff.new
    if not old.rows or not new.rows:
        return None
    if diff.added_columns or diff.removed_columns:
        if (melted := _melted(old, new)) and _is_convincing(found := diff_tables(melted[0], new)):
            return Reshaping("wide to long", f"reshaped from wide to long, with the headings in {melted[1]}", found)
        if (melted := _melted(new, old)) and _is_convincing(found := diff_tables(old, melted[0])):
            return Reshaping("long to wide", f"reshaped from long to wide, with a column for each {melted[1]}", found)
    only_a_subset = not diff.added_columns and len(diff.rows) - len(diff.changed_rows) > new.rows / 2
    return _aggregation(old, new) if new.rows <= 0.75 * old.rows and not only_a_subset else None


def _is_convincing(diff: Diff) -> bool:
    return (
        not (diff.added_columns and diff.removed_columns)
        and len(diff.rows) - len(diff.changed_rows) > diff.pairing.fewer_rows / 2
    )


def _melted(wide: Table, long: Table) -> tuple[Table, str] | None:
    """The wide table in the long one's shape, if one of the long one's columns holds the other's headings."""
    spare = [name for name in wide.names if name not in long.types]
    for label in [name for name in long.names_of("text", "integer", "date") if name not in wide.types][:_MOST_LABELS]:
        labels = set(long[label].gather(sample_rows(long.rows, 50_000)).drop_nulls().unique().cast(pl.String))
        stacked = [name for name in spare if name in labels]
        if len(stacked) >= max(2, len(labels) / 2):
            steady = [
                name for name in wide.names if name not in stacked and (name in long.types or name == wide.names[0])
            ]
            value = next((name for name in reversed(long.names) if name != label and name not in steady), "")
            if value:
                frame = wide.select([*steady, *stacked]).unpivot(
                    stacked, index=steady, variable_name=label, value_name=value
                )
                frame = frame.with_columns(
                    pl.col(label).cast(long.schema[label], strict=False)
                    if long.types[label] != "date"
                    else pl.col(label).str.to_date("%F")
                )
                return Table(frame if long[value].null_count() else frame.drop_nulls(value)), label
    return None


def _aggregation(old: Table, new: Table) -> Reshaping | None:
    """Each new row as one group of old rows, whose other columns are aggregates of that group."""
    origins = {name: found for name in new.names[:_MOST_LABELS] if (found := _origin(old, new[name]))}
    keys = (names for width in (1, 2, 3) for names in combinations(origins, width))
    for names in (names for names in keys if new.select(names).n_unique() == new.rows):
        if reshaping := _aggregates_by(old, new, {name: origins[name] for name in names}):
            return reshaping
    return None


def _origin(old: Table, labels: pl.Series) -> tuple[str, pl.Series] | None:
    """The old column, or period of an old date, that has a new column's values, each of them several times."""
    if labels.dtype.is_float():
        return None
    for sql, values in _groupings(old, labels):
        before, after = comparable(values, labels)
        if (
            np.isin(free_hashes(after.head(1000)), free_hashes(before.unique())).mean() > 0.9
            and before.n_unique() <= 0.75 * old.rows
        ):
            return sql, before
    return None


def _groupings(old: Table, labels: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    alike = [name for name, dtype in old.schema.items() if dtype == labels.dtype and name != labels.name]
    yield from ((identifier(name), old[name]) for name in [labels.name] * (labels.name in old.types) + alike[:10])
    for name in old.names_of("date", "datetime")[:1]:
        for sql in (period.format(identifier(name)) for period in PERIODS):
            probe = evaluate(old.take(np.arange(1), [name]), [sql])
            if (
                probe
                and probe[0].dtype.is_temporal() == labels.dtype.is_temporal()
                and (probe[0].dtype == pl.String) == (labels.dtype == pl.String)
            ):
                yield from ((sql, values) for values in evaluate(old.select([name]), [sql]) or [])


def _aggregates_by(old: Table, new: Table, origins: dict[str, tuple[str, pl.Series]]) -> Reshaping | None:
    keys = pl.DataFrame({name: values for name, (_, values) in origins.items()})
    wanted = pl.DataFrame({name: comparable(keys[name], new[name])[1] for name in origins}).with_row_index("\x01new")
    pairs = (
        keys.with_row_index("\x01old")
        .unique(list(origins), keep="first")
        .join(wanted, list(origins), nulls_equal=True)
        .sort("\x01new")
    )
    if 2 * pairs.height <= new.rows or 2 * keys.n_unique() > 1.5 * old.rows:
        return None
    old_rows, new_rows = (pairs[side].to_numpy().astype(np.int64) for side in ("\x01old", "\x01new"))
    some = sample_rows(pairs.height, SEARCH_ROWS)
    search = Search(Source(old, old_rows[some]), old_rows)
    search.source.numbers = [search.source.term(name) for name in old.names_of(*NUMERIC_TYPES) if name not in origins]
    partition = [sql for sql, _ in origins.values()]
    over = f"OVER (PARTITION BY {', '.join(partition)})"
    values = [name for name in new.names_of(*NUMERIC_TYPES) if name not in origins][:100]
    found = []
    for name in values:
        target = Target(name, new[name].gather(new_rows[some]))
        if explanation := search.best(
            aggregates(keys, over, search.source, target), target, new[name].gather(new_rows)
        ):
            found.append(explanation)
    words = f"aggregated by {listed(map(without_quotes, partition))}"
    return Reshaping("aggregate", words, explanations=found) if found and 2 * len(found) >= len(values) else None
