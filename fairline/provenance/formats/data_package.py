"""A Frictionless data package. Each table is offered as plain CSV, however the uploaded file spelt it."""

from fairline.plain import Json
from fairline.provenance.formats.subject import Keys, NamedTable, Subject, orcid_url, stated
from fairline.provenance.records import FileRecord

_DIALECT = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False}


def data_package(subject: Subject) -> Json:
    dataset, keys = subject.dataset, Keys("data")
    tables = list(map(_table, subject.tables(keys)))
    others = [_file(file, keys.of(file.name)) for file in subject.files if not file.tables]
    people = [{"title": one["name"], "path": orcid_url(one), "role": "author"} for one in subject.creators]
    people.append({"title": subject.record.publisher, "path": subject.record.publisher_url, "role": "publisher"})
    licence = stated({"name": subject.license, "path": subject.license_url})
    return stated(
        {
            "name": dataset.slug,
            "id": subject.cite_as,
            "title": dataset.title,
            "description": dataset.description,
            "homepage": subject.url,
            "version": subject.number,
            "created": subject.issued.isoformat(timespec="seconds"),
            "keywords": subject.topics,
            "licenses": [licence] if licence else None,
            "contributors": list(map(stated, people)),
            "resources": tables + others,
        }
    )


def _table(named: NamedTable) -> Json:
    columns = named.table.columns
    fields = [
        {"name": heading, "type": "string" if column["type"] == "text" else column["type"]}
        | stated({"description": column["description"], "unit": column["unit"]})
        for heading, column in zip(_headings([column["name"] for column in columns]), columns, strict=True)
    ]
    return {
        "name": named.key,
        "title": named.title,
        "profile": "tabular-data-resource",
        "path": named.url_as("csv"),
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "dialect": _DIALECT,
        "schema": {"fields": fields, "missingValues": [""]},
        "sources": [{"title": named.file.name, "path": named.file.download_url}],
    }


def _headings(names: list[str]) -> list[str]:
    """As the CSV has them."""
    import polars as pl

    from fairline.tables.formulas import escape_formulas

    return pl.DataFrame({"name": names}, {"name": pl.String}).select(escape_formulas(pl.first())).to_series().to_list()


def _file(file: FileRecord, key: str) -> Json:
    about = {"name": key, "title": file.name, "type": "file", "path": file.download_url, "format": file.format.lower()}
    return stated(about | {"mediatype": file.media_type, "bytes": file.size, "hash": f"sha256:{file.sha256}"})
