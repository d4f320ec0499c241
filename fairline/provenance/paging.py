"""The DCAT-AP feed and the dump. They hold exactly what anyone may see."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import Http404
from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import dataset_link, link
from fairline.catalogue.listing import delisted, listed
from fairline.catalogue.models import Delisting
from fairline.provenance import rdf
from fairline.provenance.catalog import catalog_iri, catalog_triples
from fairline.provenance.renderings import bodies, graph_iri, n_triples
from fairline.provenance.vocabulary import vocabulary_triples

PAGE_SIZE = 100


@dataclass
class Feed:
    """A page starts after a dataset's key, not at a count, so one that vanishes moves no other between pages."""

    syntax: str
    since: datetime | None = None

    def page(self, after: int) -> bytes:
        keys, media_type = list(self._keys(gt=after).order_by("pk")[: PAGE_SIZE + 1]), rdf.MEDIA_TYPES[self.syntax]
        shown = keys[:PAGE_SIZE]
        paging = self._paging_triples(after, shown[-1] if len(keys) > PAGE_SIZE else None)
        gone = list(delisted(self.since).filter(key__in=shown)) if self.since else []
        opening = rdf.body(rdf.by_subject(chain(catalog_triples(), paging, _tombstone_triples(gone))), media_type)
        present = sorted(set(shown) - {one.key for one in gone})
        return rdf.document([opening, *bodies(present, self.syntax).values()], media_type)

    def start_of(self, number: int) -> int:
        """For clients that count pages."""
        if number == 1:
            return 0
        passed = (number - 1) * PAGE_SIZE
        if number < 1 or len(keys := list(self._keys().order_by("pk")[passed - 1 : passed + 1])) < 2:
            raise Http404("The feed has no such page.")
        return int(keys[0])

    def _keys(self, **bounds: int) -> QuerySet[Any, Any]:
        def within(rows: QuerySet[Any], key: str) -> QuerySet[Any, Any]:
            return rows.filter(**{f"{key}__{side}": end for side, end in bounds.items()}).values_list(key, flat=True)

        if self.since is None:
            return within(listed(), "pk")
        return within(listed(gte=self.since), "pk").union(within(delisted(self.since).order_by(), "key"))

    def _paging_triples(self, after: int, following: int | None) -> Iterator[Triple]:
        total = self._keys().count()
        on_last = (total - 1) % PAGE_SIZE + 1
        before_last = self._keys().order_by("-pk")[on_last : on_last + 1]
        before_previous = self._keys(lte=after).order_by("-pk")[PAGE_SIZE : PAGE_SIZE + 1]
        properties = {
            "hydra:first": self._address(0),
            "hydra:last": self._address(next(iter(before_last), 0)),
            "hydra:next": self._address(following) if following else None,
            "hydra:previous": self._address(next(iter(before_previous), 0)) if after else None,
            "hydra:totalItems": total,
        }
        # CKAN's harvester looks for the older name, PagedCollection.
        kinds = "hydra:PartialCollectionView hydra:PagedCollection"
        return rdf.related(catalog_iri(), "hydra:view", self._address(after), kinds, properties)

    def _address(self, after: int) -> NamedNode:
        since = {"modified_since": self.since.isoformat().replace("+00:00", "Z")} if self.since else {}
        return NamedNode(f"{link('feed', self.syntax)}?{urlencode(since | {'after': after}, safe=':')}")


def _tombstone_triples(gone: list[Delisting]) -> Iterator[Triple]:
    # A deleted dataset's address may since have gone to another.
    reused = set(listed().filter(slug__in=[one.slug for one in gone]).values_list("slug", flat=True))
    for one in gone:
        urn = graph_iri(one.uuid)
        subject = urn if one.slug in reused else NamedNode(dataset_link("dataset", one.slug))
        properties = {"dct:identifier": urn.value, "as:formerType": rdf.term("dcat:Dataset"), "as:deleted": one.time}
        yield from rdf.describe(subject, "as:Tombstone", properties)


def dump() -> Iterator[bytes]:
    """N-Quads, with a graph for the catalogue and one for each dataset."""
    yield _in_graph(rdf.write(chain(catalog_triples(), vocabulary_triples()), rdf.MEDIA_TYPES["nt"]), catalog_iri())
    for uuid, _, triples in n_triples(listed()):
        yield _in_graph(triples, graph_iri(uuid))


def _in_graph(triples: bytes, graph: NamedNode) -> bytes:
    return triples.replace(b" .\n", f" {graph} .\n".encode())  # a line break inside a literal is escaped
