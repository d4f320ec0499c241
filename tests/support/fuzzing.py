"""Each reader, with valid files to damage. A reader and a seed always give the same case."""

import gzip
import json
import random
import re
from datetime import date, datetime
from functools import cache
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZipFile, ZipInfo

import openpyxl
import polars as pl
from odf import opendocument, table, text
from openpyxl.comments import Comment
from urllib3 import HTTPHeaderDict

from fairline.anonymisation.documents import can_strip, document_text, strip_unseen, unchecked_parts, unseen
from fairline.errors import InputError
from fairline.learning.images.checks import profile_collection
from fairline.learning.images.reading import read_collection
from fairline.tables.options import ReadOptions
from fairline.tables.reading.files import read_file
from tests.anonymisation.test_documents import pdf_saying, word_parts
from tests.support import feeds, pictures
from tests.support.mutations import mutated

_HEADINGS = ["time", "sensor", "level", "count", "day", "note"]
_ROWS = [[datetime(2024, 3, 1, n), f"s{n % 2}", n * 1.5, n, date(2024, 1, n + 1), f'a, "{n}"'] for n in range(6)]
_FRAME = pl.DataFrame(_ROWS, _HEADINGS, orient="row")
_CSV, _LINES = _FRAME.write_csv().encode(), _FRAME.write_ndjson().encode()
_REPORT = "Pegel 2024\n\nTag;Höhe;Anteil;Preis\n" + "".join(f"{n}.02.2024;1.20{n},5;{n}%;€{n}\n" for n in range(9, 15))
_ENTITY = {
    "id": "urn:ngsi-ld:Gauge:1",
    "type": "Gauge",
    "level": {"type": "Property", "value": 1.5, "observedAt": "2024-03-01T10:00:00Z", "unitCode": "MTR"},
    "flow": {"type": "Property", "values": [[1, "2024-03-01T10:00:00Z"], [2, "2024-03-01T11:00:00Z"]]},
    "river": {"type": "Relationship", "object": "urn:ngsi-ld:River:1"},
    "location": {"type": "GeoProperty", "value": {"type": "Point", "coordinates": [6.1, 46.2]}},
}


def _json(value):
    return json.dumps(value, default=str).encode()


def packed(members, method=ZIP_DEFLATED):
    """With no time of day in it, so that the bytes are the same on every run."""
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, body in members.items():
            archive.writestr(ZipInfo(name), body, method)
    return content.getvalue()


def with_edit(content, member, old, new):
    members = pictures.unzipped(content)
    assert old in members[member]
    return packed(members | {member: members[member].replace(old, new, 1)})


def _written(write):
    write(content := BytesIO())
    return content.getvalue()


def _timeless(content):
    members = pictures.unzipped(content).items()
    return packed({name: re.sub(rb"\d{4}-[\d-]+T[\d:]+Z", b"2024-01-01T00:00:00Z", body) for name, body in members})


def xlsx():
    book = openpyxl.Workbook()
    for row in [_HEADINGS, *_ROWS, [None, None, "=SUM(C2:C7)"]]:
        book.active.append(row)
    book.active["A1"].comment = Comment("Checked", "Rita Reader")
    return _timeless(_written(book.save))


def ods():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Levels")
    for values in [_HEADINGS, *_ROWS]:
        sheet.addElement(row := table.TableRow(numberrowsrepeated=1))
        for value in values:
            kind = {"valuetype": "float", "value": value} if isinstance(value, float) else {"valuetype": "string"}
            row.addElement(cell := table.TableCell(numbercolumnsrepeated=1, **kind))
            cell.addElement(text.P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    return _timeless(_written(book.write))


def _delimited():
    return {
        "a.csv": _CSV,
        "b.csv": _REPORT.encode("cp1252"),
        "c.tsv": _FRAME.write_csv(separator="\t").encode("utf-16"),
    }


def _documents_of_json():
    nested = {"meta": {"n": 2}, "data": [{"a": {"b": n, "c": [n, 2]}, "d": "2024-01-01"} for n in range(3)]}
    forms = {"a": _FRAME.to_dicts(), "b": nested, "c": [_ENTITY], "d": _FRAME.to_dict(as_series=False)}
    return {f"{name}.json": _json(value) for name, value in forms.items()} | {"e.jsonl": _LINES}


def _archives():
    inner = {"a.csv": _CSV, "é/b.jsonl": _LINES, "c.csv.gz": gzip.compress(_CSV, mtime=0), "d.md": b"Notes"}
    zips = {f"{method}.zip": packed(inner, method) for method in (ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA)}
    return zips | {"a.csv.gz": inner["c.csv.gz"], "b.zip": packed({"in.zip": packed(inner)})}


def _batches():
    return {"a.csv": _CSV, "b.jsonl": _LINES, "c.json": _json(_FRAME.to_dicts()), "d.json": _json([_ENTITY])}


def _collections():
    shots = pictures.shots({"train": (1, 1, 0)}, size=(32, 24))
    return {"yolo.zip": packed(pictures.yolo(shots)), "coco.zip": packed(pictures.coco(shots))}


def _documents():
    word = packed({"[Content_Types].xml": "<Types/>"} | word_parts())
    return {"a.docx": word, "b.pdf": _written(pdf_saying("Levels").write), "c.xlsx": xlsx(), "d.ods": ods()}


def _read_tables(path):
    for found in read_file(path, other=lambda name, path: None):
        found.to_polars()


def _read_batch(path):
    from fairline.catalogue.models import Stream
    from fairline.catalogue.streams.batches import parse_batch
    from fairline.catalogue.streams.fitting import fit

    batch = parse_batch(path.read_bytes(), "text/csv" if path.suffix == ".csv" else "application/json")
    fit(batch, Stream(), ReadOptions())


def _read_labels(path):
    _read_tables(path)
    profile_collection(read_collection(path))


def _read_feed(path):
    from fairline.exchange.harvest import answers, listing, mapping
    from fairline.exchange.http import Reply

    (found := listing.Listing()).add(answers.read(Reply(feeds.PORTAL, 200, HTTPHeaderDict(), path.read_bytes())))
    for entry in found.by_key().values():
        mapping.Mapped(entry, feeds.PORTAL)


def _read_document(path):
    for read in (document_text, unseen, unchecked_parts):
        read(path, path.name)
    if can_strip(path.name):
        strip_unseen(path, path.name, path.with_name("stripped"))


READERS = {
    "delimited text": (_delimited, _read_tables),
    "JSON and NGSI-LD": (_documents_of_json, _read_tables),
    "workbooks": (lambda: {"a.xlsx": xlsx(), "b.ods": ods()}, _read_tables),
    "archives": (_archives, _read_tables),
    "stream batches": (_batches, _read_batch),
    "YOLO and COCO": (_collections, _read_labels),
    "harvested feeds": (lambda: {kind: feeds.Portal(kind, 1).page(0) for kind in feeds.KINDS}, _read_feed),
    "documents": (_documents, _read_document),
}


@cache
def valid_files(reader):
    return READERS[reader][0]()


def is_read(reader, seed, folder):
    """False if the damaged file is refused. Any other exception is the reader's fault."""
    rng = random.Random(seed)
    name, content = rng.choice(list(valid_files(reader).items()))
    (path := folder / name).write_bytes(mutated(content, rng))
    try:
        READERS[reader][1](path)
    except InputError:
        return False
    return True
