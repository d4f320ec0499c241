"""Comparing two tables: the evidence, the labels that follow from it, and a summary."""

from dataclasses import dataclass, field

from fairline.tables.table import Table
from fairline.versioning.diff.table import Diff, diff_tables
from fairline.versioning.labels import Bump, Relation
from fairline.versioning.rewrites import Rewrite, classify_rewrites
from fairline.versioning.rules import Evidence, similarity_of
from fairline.versioning.similarity.fingerprint import Fingerprint
from fairline.versioning.similarity.measure import Similarity
from fairline.versioning.summary import changelog


@dataclass
class ColumnChanges:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    retyped: dict[str, dict[str, str]] = field(default_factory=dict)
    rewritten: dict[str, Rewrite] = field(default_factory=dict)


@dataclass
class RowChanges:
    old: int
    new: int
    matched: int
    added: int
    removed: int
    changed: int
    matched_by: str


@dataclass
class CellChanges:
    changed: int
    rounded: int
    filled: int
    by_column: dict[str, int]


@dataclass
class Comparison:
    relation: Relation
    bump: Bump
    summary: str
    key: list[str]
    columns: ColumnChanges
    rows: RowChanges
    cells: CellChanges
    similarity: Similarity
    diff: Diff = field(repr=False)
    explanations: list[str] = field(default_factory=list)


def compare_tables(old: Table, new: Table, stored: Fingerprint | None = None, *, identical: bool = False) -> Comparison:
    """`stored` is the old table's fingerprint. `identical` says that both came from the same bytes."""
    diff = diff_tables(old, new)
    evidence = Evidence(diff, similarity_of(diff, stored), classify_rewrites(diff, set()), set())
    verdict = evidence.verdict()
    relation, bump, summary = verdict.relation, evidence.bump(verdict), " ".join(changelog(evidence, verdict))
    if identical and relation == Relation.ALTERNATE:
        relation, bump, summary = Relation.IDENTICAL, Bump.NONE, "Nothing changed."
    return Comparison(
        relation,
        bump,
        summary,
        list(diff.rows.key),
        _columns(evidence),
        _rows(diff),
        _cells(diff),
        evidence.similarity,
        diff,
    )


def _columns(evidence: Evidence) -> ColumnChanges:
    diff = evidence.diff
    retyped = {
        name: {"from": diff.old.types[diff.pairing.old_names[name]], "to": diff.new.types[name]}
        for name, column in diff.columns.items()
        if column.retyped
    }
    return ColumnChanges(diff.added_columns, diff.removed_columns, diff.renamed_columns, retyped, evidence.rewrites)


def _rows(diff: Diff) -> RowChanges:
    added, removed, changed = len(diff.added_rows), len(diff.removed_rows), len(diff.changed_rows)
    return RowChanges(diff.old.rows, diff.new.rows, len(diff.rows), added, removed, changed, diff.rows.method)


def _cells(diff: Diff) -> CellChanges:
    columns = diff.columns.values()
    return CellChanges(
        diff.changed_cells,
        rounded=sum(column.rounded for column in columns),
        filled=sum(column.filled for column in columns),
        by_column={name: len(column.changed) for name, column in diff.columns.items() if len(column.changed)},
    )
