"""Comparisons of any two versions, and their changed rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404

from fairline.catalogue import jobs
from fairline.catalogue.access import Access, Visitor
from fairline.catalogue.lookups import find_version, still_served
from fairline.catalogue.models import Comparison, Job, Version
from fairline.catalogue.parts import open_parts, open_table

if TYPE_CHECKING:
    import polars as pl


def find_comparison(user: Visitor, slug: str, number: str, other: str = "") -> tuple[Version, Comparison]:
    """A version against `other`, or the one before it. One that nobody asked for before is queued, and blank."""
    version = find_version(user, slug, number, Access.DATA)
    old = find_version(user, slug, other, Access.DATA) if other else version.previous
    if old is None:
        raise Http404("This is the first version, so there is nothing before it.")
    if (comparison := Comparison.objects.filter(old=still_served(old), new=version).first()) is None:
        with transaction.atomic():
            comparison, created = Comparison.objects.get_or_create(old=old, new=version)
            if created:
                jobs.enqueue(Job.Kind.COMPARISON, comparison.pk, lane="comparisons")
    return version, comparison


@dataclass
class Changes:
    count: int
    index: "pl.DataFrame"
    sides: "dict[str, tuple[pl.Series, pl.Series]]"


def changed_rows(
    comparison: Comparison, pair: str, kind: str = "", offset: int = 0, limit: int | None = None
) -> Changes:
    """`pair` counts the compared tables from 0. `kind` keeps only the changed, added or removed rows."""
    from fairline.versioning.diff.changes import both_sides

    stored = get_object_or_404(comparison.indexes, position=int(pair) if pair.isdecimal() and len(pair) < 9 else 0)
    index = open_parts(stored.parts).to_polars()
    index = index.filter(change=kind) if kind else index
    part, columns = index.slice(offset, limit), comparison.tables[stored.position]["columns"]
    return Changes(
        index.height,
        part,
        both_sides(open_table(stored.old), open_table(stored.new), columns["renamed"], columns["removed"], part),
    )
