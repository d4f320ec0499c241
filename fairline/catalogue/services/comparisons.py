"""Comparisons of any two versions, and their changed rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404

from fairline.catalogue import jobs
from fairline.catalogue.access import Access, Visitor
from fairline.catalogue.job_lengths import is_long
from fairline.catalogue.lookups import find_file, find_table, find_version, lock_while_served, still_served
from fairline.catalogue.models import ChangeIndex, Comparison, Job, StoredTable, Version
from fairline.catalogue.parts import open_parts, open_table
from fairline.errors import ConflictError

if TYPE_CHECKING:
    import polars as pl


def find_comparison(user: Visitor, slug: str, number: str, other: str = "") -> tuple[Version, Comparison]:
    """A version against `other`, or the one before it. One that nobody asked for before is queued, and blank."""
    version = find_version(user, slug, number, Access.DATA)
    old = find_version(user, slug, other, Access.DATA) if other else version.previous
    if old is None:
        raise Http404(version.why_unlabelled)
    if (comparison := Comparison.objects.filter(old=still_served(old), new=version).first()) is None:
        comparison = _request(old, version)
    return version, comparison


@transaction.atomic
def _request(old: Version, new: Version) -> Comparison:
    lock_while_served(old, new)
    comparison, created = Comparison.objects.get_or_create(old=old, new=new)
    if created:
        _enqueue(comparison)
    return comparison


def _enqueue(comparison: Comparison) -> None:
    """Any reader can ask for one, so they share a lane. Short ones need not wait for long ones."""
    length = "long" if is_long(Job.Kind.COMPARISON, comparison.pk) else "short"
    jobs.enqueue(Job.Kind.COMPARISON, comparison.pk, lane=f"{length} comparisons")


@dataclass
class Changes:
    count: int
    index: "pl.DataFrame"
    sides: "dict[str, tuple[pl.Series, pl.Series]]"


def changed_rows(
    comparison: Comparison, pair: str, kind: str = "", offset: int = 0, limit: int | None = None
) -> Changes:
    """`pair` counts the compared tables from 0. `kind` keeps only the changed, added or removed rows."""
    stored = get_object_or_404(comparison.indexes, position=int(pair) if pair.isdecimal() and len(pair) < 9 else 0)
    return _indexed(comparison, stored, kind, offset, limit)


def changes_since(
    user: Visitor, slug: str, number: str, name: str, table: str | None, since: str, offset: int, limit: int | None
) -> Changes | None:
    """What turns an older version's rows into this table's. None while the two are being compared."""
    file, old = find_file(user, slug, number, name), find_version(user, slug, since, Access.DATA)
    stored = find_table(file.reading, table)
    if any(one.reading_id == file.reading_id for one in old.files.all()):
        return _as_added(stored, 0, 0, None)
    _, comparison = find_comparison(user, slug, number, since)
    if not comparison.relation and not comparison.error:
        return None
    pairs = [one for one in comparison.tables if (one["file"], one["table"]) == (name, stored.name) and one["old_file"]]
    if not pairs and not comparison.error:
        return _as_added(stored, stored.rows, offset, limit)
    if index := comparison.indexes.filter(new=stored).first():
        return _indexed(comparison, index, "", offset, limit)
    if comparison.error or pairs[0]["relation"] not in ("identical", "alternate", "revision"):
        raise ConflictError("The rows of these two versions cannot be matched. Download the whole file.")
    return _as_added(stored, 0, 0, None)


def _as_added(stored: StoredTable, count: int, offset: int, limit: int | None) -> Changes:
    import polars as pl

    from fairline.versioning.diff.changes import both_sides

    numbers = pl.DataFrame({"new_row": pl.int_range(1, count + 1, eager=True)}).slice(offset, limit)
    index = numbers.with_columns(change=pl.lit("added"), old_row=pl.lit(None, pl.Int64)).select(
        "change", "old_row", "new_row"
    )
    return Changes(count, index, both_sides(table := open_table(stored), table, {}, [], index))


def _indexed(comparison: Comparison, stored: ChangeIndex, kind: str, offset: int, limit: int | None) -> Changes:
    from fairline.versioning.diff.changes import both_sides

    index = open_parts(stored.parts).to_polars()
    index = index.filter(change=kind) if kind else index
    part, columns = index.slice(offset, limit), comparison.tables[stored.position]["columns"]
    return Changes(
        index.height,
        part,
        both_sides(open_table(stored.old), open_table(stored.new), columns["renamed"], columns["removed"], part),
    )
