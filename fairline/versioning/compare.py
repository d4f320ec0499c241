"""Comparing two tables: the evidence, the labels that follow from it, and a changelog."""

from dataclasses import dataclass, field

from fairline.tables.table import Table
from fairline.versioning.diff.table import Diff, diff_tables
from fairline.versioning.distributions import Overlay, overlays
from fairline.versioning.explain.columns import Explanation, explain_columns
from fairline.versioning.explain.reshaping import find_reshaping
from fairline.versioning.explain.rows import Removal, explain_removal
from fairline.versioning.labels import Bump, Relation
from fairline.versioning.rewrites import Rewrite, classify_rewrites
from fairline.versioning.rules import Evidence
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
    matched: int | None = None
    added: int | None = None
    removed: int | None = None
    changed: int | None = None
    matched_by: str | None = None


@dataclass
class CellChanges:
    changed: int | None = None
    rounded: int | None = None
    filled: int | None = None
    by_column: dict[str, int] = field(default_factory=dict)


@dataclass
class Comparison:
    """`fairline compare --json` prints exactly this."""

    relation: Relation
    bump: Bump
    summary: str
    key: list[str]
    columns: ColumnChanges
    rows: RowChanges
    cells: CellChanges
    similarity: Similarity
    explanations: list[Explanation] = field(default_factory=list)
    unexplained: list[str] = field(default_factory=list)
    removed_rows: Removal | None = None
    reshaped: str | None = None
    distributions: list[Overlay] = field(default_factory=list)
    estimated: bool = False  # from fingerprints, without any rows
    diff: Diff | None = field(default=None, repr=False)


def compare_tables(old: Table, new: Table, stored: Fingerprint | None = None, *, identical: bool = False) -> Comparison:
    """`stored` is the old table's fingerprint. `identical` says that both came from the same bytes."""
    evidence = gather_evidence(diff_tables(old, new), stored)
    diff, verdict = evidence.diff, evidence.verdict()
    removal = explain_removal(diff) if verdict.relation == Relation.REVISION else None
    relation, bump, summary = verdict.relation, evidence.bump(verdict), " ".join(changelog(evidence, verdict, removal))
    if identical and relation == Relation.ALTERNATE:
        relation, bump, summary = Relation.IDENTICAL, Bump.NONE, "Nothing changed."
    opened = [*diff.added_columns, *evidence.rewrites] if len(diff.rows) or evidence.reshaping else []
    return Comparison(
        relation,
        bump,
        summary,
        list(diff.rows.key),
        _columns(evidence),
        _rows(diff),
        _cells(diff),
        evidence.similarity,
        explanations=list(evidence.explanations.values()),
        unexplained=[name for name in opened if name not in evidence.explanations],
        removed_rows=removal,
        reshaped=evidence.reshaping.kind if evidence.reshaping else None,
        distributions=overlays(diff),
        diff=diff,
    )


def gather_evidence(diff: Diff, stored: Fingerprint | None = None) -> Evidence:
    reshaping = find_reshaping(diff)
    if reshaping:
        diff, explanations = reshaping.diff or diff, reshaping.explanations
    else:
        explanations = explain_columns(diff)
    by_column = {found.column: found for found in explanations}
    return Evidence(diff, stored, classify_rewrites(diff, by_column), by_column, reshaping)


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
