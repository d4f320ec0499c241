"""Indexing a new version's tables, and looking for the versions that they came from."""

from django.db import transaction
from django.db.models import Count, QuerySet

from fairline.catalogue.access import Access, reaches
from fairline.catalogue.models import Link, SketchToken, StoredTable, Upload, Version, VersionFile
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.lineage import record_discoveries
from fairline.tables.table import Table
from fairline.versioning.compare import gather_evidence
from fairline.versioning.labels import Relation
from fairline.versioning.lineage.kinship import measure_kinship
from fairline.versioning.lineage.parents import Parent, choose_parents
from fairline.versioning.lineage.sketch import CANDIDATES, likeliest, sketch

_MOST_HOLDERS = 16


def discover_lineage(upload_id: int) -> None:
    upload = Upload.objects.select_related("version", "user").get(pk=upload_id)
    if (version := upload.version) is None:
        return
    readable = reaches(upload.user, Access.DATA, "version__dataset")
    earlier = VersionFile.objects.filter(readable, version__pk__lt=version.pk, version__state=Version.State.RELEASED)
    inherited = VersionFile.objects.filter(version=version.previous).values("reading")
    for stored in StoredTable.objects.filter(reading__in=version.files.values("reading")).exclude(
        reading__in=inherited
    ):
        table = open_table(stored).loaded()
        kept, asked = sketch(table)
        with transaction.atomic():
            stored.tokens.all().delete()
            SketchToken.objects.bulk_create(SketchToken(table=stored, value=value) for value in _uncommon(kept))
        if upload.source is None:  # where a run came from is known
            record_discoveries(version, _links(version, table, candidates_for(asked, earlier), earlier))


def _uncommon(tokens: list[int]) -> set[int]:
    """A token that many tables have tells nothing, and storing it again would make every look-up slower."""
    counted = SketchToken.objects.filter(value__in=tokens).values("value").annotate(holders=Count("pk"))
    return set(tokens) - {token["value"] for token in counted.filter(holders__gte=_MOST_HOLDERS)}


def candidates_for(tokens: list[int], among: QuerySet[VersionFile]) -> list[StoredTable]:
    """Only tables that share a token are ever looked at."""
    hits = list(SketchToken.objects.filter(value__in=tokens).values_list("value", "table", "table__reading"))
    allowed = set(among.filter(reading__in={reading for _, _, reading in hits}).values_list("reading", flat=True))
    chosen = likeliest(((value, table) for value, table, reading in hits if reading in allowed), CANDIDATES)
    return list(
        StoredTable.objects.filter(pk__in=chosen).select_related("reading__file").defer("profile", "fingerprint")
    )


def _links(version: Version, table: Table, candidates: list[StoredTable], earlier: QuerySet[VersionFile]) -> list[Link]:
    """The dataset's own history competes too. Where that is the best source, there is nothing to add."""
    own = {stored for stored in candidates if stored.reading.file.dataset_id == version.dataset_id}
    if len(own) == len(candidates):
        return []
    ordered = sorted(candidates, key=lambda stored: (stored not in own, stored.pk))  # of equals, the first wins
    kinships = {stored: measure_kinship(open_table(stored).loaded(), table) for stored in ordered}
    return [_link(version, parent, earlier) for parent in choose_parents(kinships) if parent.candidate not in own]


def _link(version: Version, parent: Parent[StoredTable], earlier: QuerySet[VersionFile]) -> Link:
    source = earlier.filter(reading=parent.candidate.reading_id).earliest("version").version
    relation = gather_evidence(parent.kinship.diff).verdict().relation if parent.part == "whole" else None
    return Link(
        child=version,
        parent=source,
        relation=relation if relation in (Relation.ALTERNATE, Relation.REVISION) else Relation.DERIVATION,
        state=Link.State.INFERRED if parent.kinship.strong else Link.State.SUGGESTED,
        part=parent.part,
        coverage=parent.kinship.coverage,
    )
