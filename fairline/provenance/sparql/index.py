"""The triples that anyone may see, kept in step with the change log."""

from collections.abc import Iterable
from itertools import chain
from uuid import UUID

from pyoxigraph import DefaultGraph, NamedNode, Quad, Store, Triple

from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.changelog import last_number
from fairline.catalogue.models import Change, Link
from fairline.provenance.catalog import catalog_iri, catalog_triples, entry_triples
from fairline.provenance.dcat import load_versions
from fairline.provenance.vocabulary import vocabulary_triples

_DATASETS_AT_ONCE = 500


class Index:
    """The default graph holds every triple once. A named graph for each dataset records whose it is."""

    def __init__(self) -> None:
        self.store = Store()
        self.position = last_number()
        self._add(catalog_iri(), chain(catalog_triples(), vocabulary_triples()))
        self._load(list(datasets_for(ANYONE).values_list("uuid", flat=True)))

    def catch_up(self) -> None:
        if changes := list(Change.objects.filter(number__gt=self.position).values_list("number", "dataset")):
            edited = {dataset for _, dataset in changes}
            # A link is shown only while its parent is, so a parent's change is its children's too.
            children = Link.objects.filter(
                parent__dataset__uuid__in=Change.objects.filter(number__gt=self.position).values("dataset")
            )
            changed = list(edited | set(children.values_list("child__dataset__uuid", flat=True)))
            for uuid in changed:
                self._drop(_graph(uuid))
            self._load(changed)
            self.position = max(number for number, _ in changes)

    def _load(self, uuids: list[UUID]) -> None:
        for start in range(0, len(uuids), _DATASETS_AT_ONCE):
            datasets = list(datasets_for(ANYONE).filter(uuid__in=uuids[start : start + _DATASETS_AT_ONCE]))
            load_versions(datasets)
            for dataset in datasets:
                self._add(_graph(dataset.uuid), entry_triples(dataset))

    def _add(self, graph: NamedNode, triples: Iterable[Triple]) -> None:
        self.store.extend(Quad(t.subject, t.predicate, t.object, g) for t in triples for g in (graph, DefaultGraph()))

    def _drop(self, graph: NamedNode) -> None:
        owned = list(self.store.quads_for_pattern(None, None, None, graph))
        self.store.remove_graph(graph)
        for quad in owned:
            # A publisher's name or a licence may still belong to another dataset.
            copies = self.store.quads_for_pattern(quad.subject, quad.predicate, quad.object)
            if not any(copy.graph_name != DefaultGraph() for copy in copies):
                self.store.remove(Quad(quad.subject, quad.predicate, quad.object, DefaultGraph()))


def _graph(uuid: UUID) -> NamedNode:
    return NamedNode(f"urn:uuid:{uuid}")
