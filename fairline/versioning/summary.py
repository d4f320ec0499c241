"""A comparison as a changelog in plain words."""

import re
from collections.abc import Iterator

import numpy as np

from fairline.phrases import counted, listed, percent
from fairline.versioning.explain.columns import Explanation
from fairline.versioning.explain.engine import without_quotes
from fairline.versioning.explain.rows import Removal, added_period
from fairline.versioning.labels import Relation
from fairline.versioning.rewrites import Rewrite
from fairline.versioning.rules import Evidence, Verdict

LARGE_LOSS = 0.2
_FORMULAS_SHOWN = 4
_LONGEST_FORMULA = 80
_GAPS = {"filled gaps": "Filled the gaps in {} with {}.", "missing marker": "Made {1} missing in {0}."}


def changelog(evidence: Evidence, verdict: Verdict, removal: Removal | None) -> list[str]:
    diff = evidence.diff
    if verdict.relation == Relation.ALTERNATE:
        return ["The same values, in another format, order or spelling."]
    if verdict.relation == Relation.UNRELATED:
        return [f"Unrelated to the previous version: {verdict.reason}."]
    if verdict.relation == Relation.CONTINUATION:
        period = added_period(diff, np.arange(diff.new.rows))
        rows = counted(diff.new.rows, "other row")
        return [
            f"Continues the previous version with {rows}{f', for {period}' if period else ''}.",
            *_columns(evidence),
        ]
    if verdict.reason:
        start = "Derived from" if verdict.relation == Relation.DERIVATION else "Revises"
        return [f"{start} the previous version: {verdict.reason}.", *(() if evidence.reshaping else _columns(evidence))]
    return [*_rows(evidence, removal), *_columns(evidence), *_cells(evidence), *_formulas(evidence)]


def _rows(evidence: Evidence, removal: Removal | None) -> Iterator[str]:
    diff = evidence.diff
    if added := len(diff.added_rows):
        period = added_period(diff, diff.added_rows)
        yield f"Added {period} ({counted(added, 'row')})." if period else f"Added {counted(added, 'row')}."
    if removed := len(diff.removed_rows):
        which = f": {removal.words}" if removal and len(removal.words) < 150 else ""
        yield f"Removed {counted(removed, 'row')} ({percent(removed / diff.old.rows)}){which}."
        if removed > LARGE_LOSS * diff.old.rows:
            yield f"Warning: over {percent(LARGE_LOSS)} of the rows are gone."


def _columns(evidence: Evidence) -> list[str]:
    diff = evidence.diff
    changes = {
        "Added": diff.added_columns,
        "Removed": diff.removed_columns,
        "Renamed": [f"{old} to {new}" for old, new in diff.renamed_columns.items()],
        "Retyped": [f"{name} as {diff.new.types[name]}" for name, column in diff.columns.items() if column.retyped],
    }
    return [f"{verb} column{'s' * (len(names) > 1)} {listed(names)}." for verb, names in changes.items() if names]


def _cells(evidence: Evidence) -> Iterator[str]:
    """The changed cells that no formula accounts for."""
    columns = {n: c for n, c in evidence.diff.columns.items() if len(c.changed) and n not in evidence.explanations}
    if corrected := [name for name in columns if name not in evidence.rewrites]:
        where = listed(corrected) if len(corrected) < 3 else counted(len(corrected), "column")
        changed, filled = (
            sum(count) for count in zip(*((len(columns[n].changed), columns[n].filled) for n in corrected), strict=True)
        )
        verb = (
            "Filled"
            if filled == changed
            else "Rounded"
            if all(columns[n].rounded == len(columns[n].changed) > 20 for n in corrected)
            else "Corrected"
        )
        yield f"{verb} {counted(changed, 'value')} in {where}."
    for rewrite in Rewrite:
        if names := [name for name in columns if evidence.rewrites.get(name) == rewrite]:
            yield f"{rewrite.capitalize()} {listed(names)}."


def _formulas(evidence: Evidence) -> Iterator[str]:
    alike: dict[tuple[str, str], list[Explanation]] = {}
    for found in evidence.explanations.values():
        # Columns that were all treated in one way make one sentence.
        form = (
            found.words
            if found.kind in _GAPS
            else re.sub(r'"(?:[^"]|"")*"', "x", found.sql)
            if len(found.inputs) == 1 and found.column in evidence.diff.columns
            else found.column
        )
        alike.setdefault((found.kind, form), []).append(found)
    for (kind, form), group in list(alike.items())[:_FORMULAS_SHOWN]:
        names = listed(found.column for found in group)
        if kind in _GAPS:
            yield _GAPS[kind].format(names, form)
        else:
            yield _sentence(
                names,
                group[0],
                readable(form if len(group) > 1 else group[0].sql),
                new=group[0].column not in evidence.diff.columns,
            )
    if rest := [found.column for group in list(alike.values())[_FORMULAS_SHOWN:] for found in group]:
        yield f"There are formulas for {listed(rest)} too."


def _sentence(names: str, found: Explanation, formula: str, *, new: bool) -> str:
    how = found.words or (formula if len(formula) <= _LONGEST_FORMULA else f"{found.kind} of {listed(found.inputs, 3)}")
    partly = f", in {percent(found.match)} of rows" if found.match < 0.995 else ""
    if new:
        return f"{names} is {how}{partly}."
    _, _, units = found.kind.partition("units, ")
    change = f"changed from {units}" if units else "got a new base" if found.kind == "new base" else "changed"
    return f"{names} {change}: {how}{partly}."


def readable(sql: str) -> str:
    rounded = re.fullmatch(r"round\((.*), \d+\)", sql)
    bare = rounded[1] if rounded and not re.fullmatch(r'"(?:[^"]|"")*"|x', rounded[1]) else sql
    return without_quotes(bare).replace(" * ", " × ").replace(" OVER ()", "")
