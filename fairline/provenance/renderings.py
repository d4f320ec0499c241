"""Each listed dataset as RDF that is ready to send. Mapping one takes far longer than reading it back."""

import hashlib
import logging
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from pyoxigraph import NamedNode, Triple

from fairline.catalogue import changelog
from fairline.catalogue.access import ANYONE, Visitor, datasets_for, has_no_rights
from fairline.catalogue.links import dataset_link
from fairline.catalogue.models import Change, Dataset, Rendering
from fairline.provenance import rdf
from fairline.provenance.catalog import catalog_iri, entry_triples, service_triples
from fairline.provenance.dcat import dataset_triples
from fairline.provenance.records import Record, records_of

_AT_ONCE = 100
_IN_ONE_JOB = 500  # then uploads get their turn

logger = logging.getLogger(__name__)


def edition() -> str:
    """Another base URL, or an upgrade, makes every stored rendering out of date."""
    return hashlib.sha256(_mapping_digest() + settings.BASE_URL.encode()).hexdigest()[:16]


@cache
def _mapping_digest() -> bytes:
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *here.with_name("catalogue").glob("*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def bodies(keys: list[int], syntax: str, *, restock: bool = True) -> dict[int, bytes]:
    """Of those of these datasets that are listed, in the same order. What is not stored is rendered on the spot."""
    listed = datasets_for(ANYONE).filter(pk__in=keys)
    current = listed.filter(rendering__edition=edition(), rendering__access=F("access"))
    found = {key: zlib.decompress(packed) for key, packed in current.values_list("pk", f"rendering__{syntax}")}
    if missing := [key for key in keys if key not in found]:
        for dataset, triples in _mapped(listed.filter(pk__in=missing)):
            found[dataset.pk] = rdf.body(triples, rdf.MEDIA_TYPES[syntax])
        if restock:
            changelog.ask_for_renderings()
    return {key: found[key] for key in keys if key in found}


def dataset_document(dataset: Dataset, user: Visitor, media_type: str) -> bytes:
    """What the address of a dataset, or of one of its versions, answers with."""
    syntax = next(name for name, kind in rdf.MEDIA_TYPES.items() if kind == media_type)
    stored = bodies([dataset.pk], syntax) if has_no_rights(user) else {}
    own = stored.get(dataset.pk) or rdf.body(
        rdf.by_subject(dataset_triples(records_of([dataset], user)[0])), media_type
    )
    return rdf.document([own, rdf.body(list(service_triples()), media_type)], media_type)


def n_triples(datasets: QuerySet[Dataset], *, restock: bool = True) -> Iterator[tuple[UUID, str, bytes]]:
    """Each dataset's UUID, slug and triples, read a few at a time."""
    after = 0
    while rows := list(datasets.filter(pk__gt=after).order_by("pk").values_list("pk", "uuid", "slug")[:_AT_ONCE]):
        found, after = bodies([key for key, _, _ in rows], "nt", restock=restock), rows[-1][0]
        yield from ((uuid, slug, found[key]) for key, uuid, slug in rows if key in found)


def graph_iri(uuid: UUID) -> NamedNode:
    return NamedNode(f"urn:uuid:{uuid}")


def render_missing(_: int = 0) -> None:
    """The job."""
    current = Rendering.objects.filter(pk=OuterRef("pk"), edition=edition(), access=OuterRef("access"))
    keys = list(datasets_for(ANYONE).filter(~Exists(current)).order_by("pk").values_list("pk", flat=True)[:_IN_ONE_JOB])
    for start in range(0, len(keys), _AT_ONCE):
        position = changelog.last_number()
        datasets = datasets_for(ANYONE).filter(pk__in=keys[start : start + _AT_ONCE])
        _store({dataset.uuid: _rendering(dataset, triples) for dataset, triples in _mapped(datasets)}, position)
    if len(keys) == _IN_ONE_JOB:
        changelog.ask_for_renderings()


def _rendering(dataset: Dataset, triples: list[Triple]) -> Rendering:
    packed = {syntax: zlib.compress(rdf.body(triples, kind), 3) for syntax, kind in rdf.MEDIA_TYPES.items()}
    return Rendering(dataset_id=dataset.pk, edition=edition(), access=dataset.access, **packed)


@transaction.atomic
def _store(renderings: dict[UUID, Rendering], position: int) -> None:
    """Except those that a change has overtaken since `position`. That change has asked for another job."""
    changelog.locked_counter()
    overtaken = changelog.affected(Change.objects.filter(number__gt=position))
    fresh = [rendering for uuid, rendering in renderings.items() if uuid not in overtaken]
    Rendering.objects.filter(pk__in=[rendering.pk for rendering in fresh]).delete()
    Rendering.objects.bulk_create(fresh)


def _mapped(datasets: QuerySet[Dataset]) -> Iterator[tuple[Dataset, list[Triple]]]:
    found, records = list(datasets), {}
    try:
        records = {record.dataset.pk: record for record in records_of(found)}
    except DatabaseError:
        raise
    except Exception:
        logger.warning("A batch of datasets could not be described, so each is tried alone.")
    for dataset in found:
        yield dataset, _triples(dataset, records.get(dataset.pk))


def _triples(dataset: Dataset, record: Record | None) -> list[Triple]:
    """A dataset that cannot be mapped is still listed, as a harvester would take its absence for a deletion."""
    try:
        return rdf.by_subject(entry_triples(record or records_of([dataset])[0]))
    except DatabaseError:
        raise
    except Exception as error:
        # Without the message, which may quote the data.
        logger.error("Dataset %s is listed by its title only: mapping it raised %s", dataset.slug, type(error).__name__)
        return list(_bare_triples(dataset))


def _bare_triples(dataset: Dataset) -> Iterable[Triple]:
    about = {
        "dct:title": dataset.title,
        "dct:description": dataset.description or dataset.title,
        "dct:identifier": graph_iri(dataset.uuid).value,
        "dct:modified": dataset.modified,
    }
    subject = NamedNode(dataset_link("dataset", dataset.slug))
    return rdf.related(catalog_iri(), "dcat:dataset", subject, "dcat:Dataset", about)
