"""Generated catalogues of each kind, and a server that pages them."""

import json
from urllib.parse import parse_qsl, urlsplit

from pyoxigraph import RdfFormat, parse, serialize

SYNTAXES = {
    "ttl": RdfFormat.TURTLE,
    "nt": RdfFormat.N_TRIPLES,
    "rdf": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}
KINDS = (*SYNTAXES, "data.json", "ckan")
PORTAL = "https://portal.example.org"
_LICENCE = "https://creativecommons.org/licenses/by/4.0/"
_HTML = "<div><p>Hourly <b>levels</b> of the river.</p><script>alert(1)</script></div>"
_BOX = {"type": "Polygon", "coordinates": [[[6, 46], [7, 46], [7, 47.5], [6, 47.5], [6, 46]]]}
PREFIXES = """@prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix vcard: <http://www.w3.org/2006/vcard/ns#> .
@prefix hydra: <http://www.w3.org/ns/hydra/core#> . @prefix eu: <http://publications.europa.eu/resource/authority/> .
"""


def turtle(number, title):
    return rf"""<{PORTAL}/> dcat:dataset <{PORTAL}/{number}> .
<{PORTAL}/{number}> a dcat:Dataset; dct:identifier "id-{number}"; dct:title "Fluss"@de, "{title}"@en;
  dct:description "{_HTML}"; dcat:keyword "river", "water"; dcat:theme eu:data-theme\/ENVI;
  dct:accrualPeriodicity eu:frequency\/MONTHLY; dct:language eu:language\/DEU; dct:modified "2024-03-01T10:00:00";
  dct:temporal [dcat:startDate "2020"; dcat:endDate "2021-02"]; dct:publisher [foaf:name "Water Board"];
  dct:spatial [dcat:bbox "POLYGON((6 46, 7 46, 7 47.5, 6 47.5, 6 46))"];
  dcat:contactPoint [vcard:fn "Desk"; vcard:hasEmail <mailto:desk@example.org>];
  dcat:distribution [dct:title "Levels"; dcat:downloadURL <{PORTAL}/{number}.csv>; dct:format eu:file-type\/CSV;
    dct:license <{_LICENCE}>], [dct:title "Map"; dcat:accessURL <{PORTAL}/{number}/map>; dct:format "wms"] .
"""


def open_data_record(number, title):
    return {
        "identifier": f"id-{number}",
        "title": title,
        "description": _HTML,
        "keyword": ["river", "water"],
        "theme": ["Environment"],
        "accrualPeriodicity": "R/P1M",
        "language": ["de-CH"],
        "modified": "2024-03-01T10:00:00Z",
        "temporal": "2020-01-01/2021-02-28",
        "publisher": {"name": "Water Board"},
        "spatial": "6,46,7,47.5",
        "contactPoint": {"fn": "Desk", "hasEmail": "mailto:desk@example.org"},
        "license": _LICENCE,
        "distribution": [
            {"title": "Levels", "downloadURL": f"{PORTAL}/{number}.csv"},
            {"title": "Map", "accessURL": f"{PORTAL}/{number}/map", "format": "wms"},
        ],
    }


def package(number, title):
    extras = {"frequency": "monthly", "language": '["ger"]', "temporal_start": "2020", "temporal_end": "2021-02"}
    return {
        "id": f"id-{number}",
        "name": f"river-{number}",
        "title": title,
        "notes": _HTML,
        "tags": [{"name": "river"}, {"name": "water"}],
        "groups": [{"name": "envi", "title": "Environment"}],
        "metadata_modified": "2024-03-01T10:00:00",
        "organization": {"name": "board", "title": "Water Board"},
        "maintainer": "Desk",
        "maintainer_email": "desk@example.org",
        "license_title": "Creative Commons Attribution 4.0",
        "extras": [{"key": key, "value": value} for key, value in (extras | {"spatial": json.dumps(_BOX)}).items()],
        "resources": [
            {"name": "Levels", "url": f"{PORTAL}/{number}.csv", "url_type": "upload", "format": "csv"},
            {"name": "Map", "url": f"{PORTAL}/{number}/map", "format": "wms"},
        ],
    }


class Portal:
    """`titles` are its datasets, by number. It gives every answer a useless media type."""

    def __init__(self, kind, count, page_size=2):
        self.kind, self.page_size = kind, page_size
        self.titles = {number: f"River {number}" for number in range(count)}

    def __call__(self, request):
        start = int(dict(parse_qsl(urlsplit(request.path).query)).get("start", 0))
        return 200, {"Content-Type": "text/plain"}, self.page(start)

    def page(self, start):
        records, end = list(self.titles.items()), start + self.page_size
        if self.kind == "data.json":
            return json.dumps({"dataset": [open_data_record(*one) for one in records]}).encode()
        if self.kind == "ckan":
            result = {"count": len(records), "results": [package(*one) for one in records[start:end]]}
            return json.dumps({"success": True, "result": result}).encode()
        text = PREFIXES + f"<{PORTAL}/> a dcat:Catalog .\n" + "".join(turtle(*one) for one in records[start:end])
        text += f'[] hydra:nextPage "?start={end}" .' * (end < len(records))
        return (
            text.encode() if self.kind == "ttl" else serialize(parse(text, SYNTAXES["ttl"]), None, SYNTAXES[self.kind])
        )
