"""Croissant 1.0, for machine-learning tools.

Loaders guess at the dialect and types of a CSV and cannot open a workbook, so rows come from each table as Parquet.
"""

from fairline.plain import Json
from fairline.provenance.citations import STYLES, csl_item
from fairline.provenance.formats.schema_org import agent, description, file_facts, publisher
from fairline.provenance.formats.subject import Keys, NamedTable, Subject, stated

_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset
    jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source
    subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
} | {name: f"cr:{name}" for name in _TERMS.split()}
_TYPES = {
    "integer": "sc:Integer",
    "number": "sc:Float",
    "boolean": "sc:Boolean",
    "date": "sc:Date",
    "datetime": "sc:DateTime",
    "time": "sc:Time",
    "text": "sc:Text",
}


def croissant(subject: Subject) -> Json:
    tables, keys = list(subject.tables(Keys("table"))), Keys("file")
    files = [{"@type": "cr:FileObject", "@id": f"files/{keys.of(one.name)}"} | file_facts(one) for one in subject.files]
    more = {
        "creator": list(map(agent, subject.creators)) or [publisher(subject)],
        "publisher": publisher(subject),
        "citeAs": subject.shown and STYLES["bibtex"].write(csl_item(subject.shown.version)),
        # Croissant's only way to list a file without a checksum. A conversion's rows are fixed, but its bytes are not.
        "isLiveDataset": bool(tables),
        "distribution": files + list(map(_parquet, tables)),
        "recordSet": list(map(_record_set, tables)),
    }
    head = {"@context": _CONTEXT, "@type": "sc:Dataset", "conformsTo": "http://mlcommons.org/croissant/1.0"}
    return head | description(subject) | stated(more)


def _parquet(table: NamedTable) -> Json:
    return {
        "@type": "cr:FileObject",
        "@id": f"{table.key}.parquet",
        "name": f"{table.key}.parquet",
        "description": f"{table.title}, as it was read.",
        "contentUrl": table.url_as("parquet"),
        "encodingFormat": "application/x-parquet",  # the name that loaders know
    }


def _record_set(table: NamedTable) -> Json:
    keys = Keys("column")
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{table.key}/{keys.of(column['name'])}",
            "name": column["name"],
            "dataType": _TYPES[column["type"]],
            "source": {"fileObject": {"@id": f"{table.key}.parquet"}, "extract": {"column": column["name"]}},
        }
        | stated({"description": column["description"], "unitText": column["unit"]})
        for column in table.table.columns
    ]
    return {"@type": "cr:RecordSet", "@id": table.key, "name": table.key, "description": table.title, "field": fields}
