"""The triples that anyone may see, kept in step with the change log."""

import logging
from collections import Counter
from itertools import chain
from uuid import UUID

import psutil
from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet
from pyoxigraph import Quad, RdfFormat, Store, parse

from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.changelog import Follower, affected
from fairline.catalogue.links import dataset_link, link
from fairline.catalogue.models import Dataset
from fairline.catalogue.outages import Outage
from fairline.provenance import rdf
from fairline.provenance.catalog import catalog_iri, catalog_triples
from fairline.provenance.renderings import graph_iri, n_triples
from fairline.provenance.vocabulary import vocabulary_triples

_DATASETS_AT_ONCE = 500

logger = logging.getLogger(__name__)


class Index:
    """Each triple is held once, and queries see the union of the graphs.

    A dataset's graph has what is said about it and its parts. What datasets can share, such as a publisher's name, is
    in the catalogue's graph for as long as any of them says it.
    """

    store: Store

    def __init__(self) -> None:
        self._follower = Follower()
        self._graph = catalog_iri()
        self._shared: dict[UUID, list[bytes]] = {}
        self._sharers: Counter[bytes] = Counter()
        self._process = psutil.Process()
        self._memory_before = self._process.memory_info().rss
        self._outgrown = False
        self.trouble = ""  # why it must not be asked, if so
        self.catch_up()

    def catch_up(self) -> bool:
        """Whether anything changed. An index that has outgrown its memory stays empty until the next start."""
        if self._outgrown:
            return False
        troubled, self.trouble = bool(self.trouble), ""
        try:
            return self._follow() or troubled
        except Error:  # it may hold what has become private since
            connection.close()
            self.trouble = Outage.DATABASE.value
        except MemoryError:
            self._empty()
            limit = f"The catalogue is past the limit of {settings.SPARQL_INDEX_MEGABYTES:,} MB for its SPARQL index."
            self._outgrown, self.trouble = True, f"{limit} All its triples are in {link('dump')}."
            logger.error("SPARQL is off, as its index is past FAIRLINE_SPARQL_INDEX_MEGABYTES.")
        return True

    def _follow(self) -> bool:
        with self._follower.changes() as changed:
            if changed is None:
                self._start_afresh()
                return True
            uuids = list(affected(changed))
            for uuid in uuids:
                self._drop(uuid)
            for start in range(0, len(uuids), _DATASETS_AT_ONCE):
                self._load(datasets_for(ANYONE).filter(uuid__in=uuids[start : start + _DATASETS_AT_ONCE]))
            return bool(uuids)

    def _empty(self) -> None:
        self.store, self._shared, self._sharers = Store(), {}, Counter()

    def _start_afresh(self) -> None:
        self._empty()
        self._share(rdf.write(chain(catalog_triples(), vocabulary_triples()), rdf.MEDIA_TYPES["nt"]).splitlines())
        self._load(datasets_for(ANYONE))

    def _load(self, datasets: QuerySet[Dataset]) -> None:
        # This process must keep to one thread, so it leaves waking the workers to others.
        for uuid, slug, triples in n_triples(datasets, restock=False):
            address, lines = dataset_link("dataset", slug), triples.splitlines()
            own = (*(f"<{address}{mark}".encode() for mark in ">#/"), b"_:")
            content = b"\n".join([line for line in lines if line.startswith(own)])
            self.store.load(content, RdfFormat.N_TRIPLES, to_graph=graph_iri(uuid), lenient=True)
            self._shared[uuid] = [line for line in lines if not line.startswith(own)]
            self._share(self._shared[uuid])
            if self._process.memory_info().rss - self._memory_before > settings.SPARQL_INDEX_MEGABYTES * 10**6:
                raise MemoryError

    def _share(self, lines: list[bytes]) -> None:
        self.store.extend(self._quads([line for line in lines if not self._sharers[line]]))
        self._sharers.update(lines)

    def _drop(self, uuid: UUID) -> None:
        self.store.remove_graph(graph_iri(uuid))
        for line in self._shared.pop(uuid, []):
            self._sharers[line] -= 1
            if not self._sharers[line]:
                del self._sharers[line]
                self.store.remove(*self._quads([line]))

    def _quads(self, lines: list[bytes]) -> list[Quad]:
        found = parse(b"\n".join(lines), RdfFormat.N_TRIPLES)
        return [Quad(one.subject, one.predicate, one.object, self._graph) for one in found]
