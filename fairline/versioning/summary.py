"""A comparison in plain words."""

from fairline.phrases import counted, listed, percent
from fairline.versioning.labels import Relation
from fairline.versioning.rewrites import Rewrite
from fairline.versioning.rules import Evidence, Verdict


def changelog(evidence: Evidence, verdict: Verdict) -> list[str]:
    diff = evidence.diff
    if verdict.relation == Relation.ALTERNATE:
        return ["The same values, in another format, order or spelling."]
    if verdict.relation == Relation.UNRELATED:
        return [f"Unrelated to the previous version: {verdict.reason}."]
    if verdict.relation == Relation.CONTINUATION:
        return [
            f"Continues the previous version with {counted(diff.new.rows, 'other row')}.",
            *_columns(evidence),
        ]
    if verdict.reason:
        start = "Derived from" if verdict.relation == Relation.DERIVATION else "Revises"
        return [f"{start} the previous version: {verdict.reason}.", *_columns(evidence)]
    return [*_rows(evidence), *_columns(evidence), *_cells(evidence)]


def _rows(evidence: Evidence) -> list[str]:
    diff = evidence.diff
    added, removed = len(diff.added_rows), len(diff.removed_rows)
    lines = [f"Added {counted(added, 'row')}."] if added else []
    return lines + ([f"Removed {counted(removed, 'row')} ({percent(removed / diff.old.rows)})."] if removed else [])


def _columns(evidence: Evidence) -> list[str]:
    diff = evidence.diff
    changes = {
        "Added": diff.added_columns,
        "Removed": diff.removed_columns,
        "Renamed": [f"{old} to {new}" for old, new in diff.renamed_columns.items()],
        "Retyped": [f"{name} as {diff.new.types[name]}" for name, column in diff.columns.items() if column.retyped],
    }
    return [f"{verb} column{'s' * (len(names) > 1)} {listed(names)}." for verb, names in changes.items() if names]


def _cells(evidence: Evidence) -> list[str]:
    lines = []
    for rewrite in Rewrite:
        if names := [name for name, found in evidence.rewrites.items() if found == rewrite]:
            lines.append(f"{rewrite.capitalize()} {listed(names)}.")
    columns = evidence.diff.columns
    if corrected := [name for name in columns if len(columns[name].changed) and name not in evidence.rewrites]:
        cells = sum(len(columns[name].changed) for name in corrected)
        where = listed(corrected) if len(corrected) < 3 else counted(len(corrected), "column")
        lines.append(f"Corrected {counted(cells, 'value')} in {where}.")
    return lines
