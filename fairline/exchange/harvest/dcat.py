"""DCAT, in any syntax."""

from collections import defaultdict

from fairline.exchange.harvest.entries import Entry, Page, UnreadableError
from fairline.exchange.harvest.graph import Graph, Node, value_of
from fairline.exchange.harvest.values import theme, whole_number
from fairline.phrases import counted
from fairline.plain import Json

_LINKS = ("dcat:previousVersion", "prov:wasRevisionOf", "prov:wasDerivedFrom", "prov:alternateOf", "dct:replaces")
_PROPERTIES = {
    "identifier": "dct:identifier dc:identifier",
    "title": "dct:title dc:title rdfs:label",
    "description": "dct:description dc:description",
    "keywords": "dcat:keyword",
    "issued": "dct:issued",
    "modified": "dct:modified",
    "frequency": "dct:accrualPeriodicity",
    "languages": "dct:language",
    "temporal_resolution": "dcat:temporalResolution",
    "spatial_resolution": "dcat:spatialResolutionInMeters",
    "access": "dct:accessRights",
    "documentation": "foaf:page",
    "standards": "dct:conformsTo",
    "references": "dct:isReferencedBy",
    "legislation": "dcatap:applicableLegislation",
    "current": "dcat:hasCurrentVersion",
}
_FILE_PROPERTIES = {
    "name": "dct:title",
    "access_url": "dcat:accessURL",
    "download_url": "dcat:downloadURL",
    "media_type": "dcat:mediaType",
    "size": "dcat:byteSize",
}


def read(graph: Graph) -> Page:
    versions = _versions(graph)
    listed = [node for _, node in graph.pairs("dcat:dataset")]
    if not listed:
        older = {version for dataset, own in versions.items() if graph.describes(dataset) for version in own}
        listed = [node for node in graph.of_type("dcat:Dataset") if node not in older]
    if not listed and not graph.of_type("dcat:Catalog"):
        raise UnreadableError("The answer describes no DCAT catalogue or dataset.")
    described = [node for node in dict.fromkeys(listed) if graph.describes(node)]
    page = Page("DCAT", [_entry(graph, node, versions[node]) for node in described])
    if missing := len(set(listed)) - len(described):
        page.doubt = f"The source names {counted(missing, 'dataset')} that it does not describe."
    page.next = next((value_of(one) for _, one in graph.pairs("hydra:next hydra:nextPage")), "")
    page.total = whole_number([value_of(one) for _, one in graph.pairs("hydra:totalItems")])
    return page


def _versions(graph: Graph) -> defaultdict[Node, set[Node]]:
    found = defaultdict(set)
    backwards = [(dataset, version) for version, dataset in graph.pairs("dcat:isVersionOf dct:isVersionOf")]
    for dataset, version in graph.pairs("dcat:hasVersion dct:hasVersion dcat:hasCurrentVersion") + backwards:
        if version != dataset:
            found[dataset].add(version)
    return found


def _entry(graph: Graph, node: Node, versions: set[Node]) -> Entry:
    iri, files = value_of(node), graph.objects(node, "dcat:distribution")
    others = graph.values(node, "adms:identifier") + graph.within(node, "adms:identifier", "skos:notation")
    return (
        {name: graph.values(node, properties) for name, properties in _PROPERTIES.items()}
        | _licences(graph, node, files)
        | {
            "iri": iri,
            "aliases": others + graph.values(node, "owl:sameAs"),
            "original": _original_identifier(graph, node),
            "doi": others,
            # Of a copy's two pages, the original's comes first: it lets a catalogue know its own after many hops.
            "landing_page": sorted(graph.values(node, "dcat:landingPage"), key=lambda page: page.startswith(iri)),
            "publisher": graph.labels(node, "dct:publisher"),
            "provenance": graph.labels(node, "dct:provenance")
            or graph.within(node, "dct:provenance", "dct:description"),
            "themes": [_theme(graph, one) for one in graph.objects(node, "dcat:theme") if value_of(one)],
            "starts": graph.within(node, "dct:temporal", "dcat:startDate schema:startDate")[:1],
            "ends": graph.within(node, "dct:temporal", "dcat:endDate schema:endDate")[-1:],
            "spatial": graph.labels(node, "dct:spatial") + graph.within(node, "dct:spatial", "dcat:bbox locn:geometry"),
            "creators": _people(graph, graph.objects(node, "dct:creator")),
            "contacts": _people(graph, graph.objects(node, "dcat:contactPoint")),
            "files": sorted((_file(graph, one) for one in files), key=str),
            "versions": [_version(graph, one) for one in sorted(versions, key=value_of) if value_of(one)],
        }
    )


def _original_identifier(graph: Graph, node: Node) -> list[str]:
    """Where the record is itself another Fairline's copy."""
    marked = (one for one in graph.objects(node, "adms:identifier") if value_of(one).endswith("#source-identifier"))
    return [notation for one in marked for notation in graph.values(one, "skos:notation")]


def _theme(graph: Graph, node: Node) -> str:
    return theme(value_of(node)) or graph.label(node)


def _licences(graph: Graph, node: Node, files: list[Node]) -> Json:
    """DCAT-AP puts the licence on each file. It counts for the dataset where they agree."""

    def stated(subject: Node) -> tuple[str, ...]:
        return (*graph.values(subject, "dct:license"), *graph.labels(subject, "dct:license"))

    found = {own} if (own := stated(node)) else set(map(stated, files)) - {()}
    return {"license": [name for names in sorted(found) for name in names], "mixed_licences": len(found) > 1}


def _people(graph: Graph, nodes: list[Node]) -> list[Json]:
    def person(node: Node) -> Json:
        names = [value_of(node), *graph.values(node, "dct:identifier owl:sameAs")]
        emails = graph.values(node, "vcard:hasEmail foaf:mbox") + graph.within(node, "vcard:hasEmail", "vcard:hasValue")
        return {"name": graph.label(node), "email": emails, "orcid": [one for one in names if "orcid.org/" in one]}

    return [one for one in sorted(map(person, nodes), key=str) if one["name"] or one["email"]]


def _file(graph: Graph, node: Node) -> Json:
    algorithms = "".join(graph.within(node, "spdx:checksum", "spdx:algorithm"))
    return {name: graph.values(node, properties) for name, properties in _FILE_PROPERTIES.items()} | {
        "format": graph.values(node, "dct:format") or graph.labels(node, "dct:format"),
        "sha256": graph.within(node, "spdx:checksum", "spdx:checksumValue") if "sha256" in algorithms else [],
    }


def _version(graph: Graph, node: Node) -> Json:
    return {
        "iri": value_of(node),
        "number": graph.values(node, "dcat:version owl:versionInfo"),
        "title": graph.values(node, "dct:title"),
        "issued": graph.values(node, "dct:issued"),
        "links": {name: graph.values(node, name) for name in _LINKS},
    }
