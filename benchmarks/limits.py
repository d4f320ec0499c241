"""Input just past each limit, by the command line and by upload. Each process has 3 GB, and each refusal 60 s."""

import gzip
import json
import re
import shutil
import struct
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from pypdf import PdfWriter

from benchmarks.harness import FAIRLINE, Row, duration
from fairline.tables import limits
from tests.support.fuzzing import ods, packed, with_edit, xlsx
from tests.support.service import Service

SECONDS = 60
CAPPED = ["prlimit", f"--data={3 * 10**9}", *FAIRLINE]
_WIDE = [f"c{number}" for number in range(limits.MAX_COLUMNS + 1)]
_SWOLLEN = limits.ALWAYS_UNPACKED_BYTES + 1
_SHEET = "xl/worksheets/sheet1.xml"


def _parquet() -> bytes:
    pl.DataFrame(dict.fromkeys(_WIDE, 1)).write_parquet(content := BytesIO())
    return content.getvalue()


def _nested_zip(depth: int) -> bytes:
    return packed({"a.zip": _nested_zip(depth - 1)} if depth > 1 else {"a.csv": b"a,b\n1,2\n"})


def _png(side: int) -> bytes:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    head, rows = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0), zlib.compress(bytes(side * (side // 8 + 1)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def _pdf(pages: int) -> bytes:
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(9, 9)
    writer.write(content := BytesIO())
    return content.getvalue()


def _repeated_ods() -> bytes:
    tall = with_edit(ods(), "content.xml", b'rows-repeated="1"', b'rows-repeated="1000000"')
    return with_edit(tall, "content.xml", b'columns-repeated="1"', b'columns-repeated="16000"')


FILES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "Columns, CSV": ("a.csv", lambda: f"{','.join(_WIDE)}\n{','.join('1' * len(_WIDE))}\n".encode()),
    "Columns, JSON Lines": ("a.jsonl", lambda: json.dumps(dict.fromkeys(_WIDE, 1)).encode()),
    "Columns, Parquet": ("a.parquet", _parquet),
    "A row of 40 million characters": ("a.csv", lambda: b"a,b\n1,2\n3," + b"x" * 40_000_000 + b"\n"),
    "JSON, 66 levels": ("a.json", lambda: b"[" + b'{"a":' * 66 + b"1" + b"}" * 66 + b"]"),
    "JSON, a million levels": ("a.jsonl", lambda: b'{"a":' * 10**6 + b"1" + b"}" * 10**6),
    "Unpacked size, gzip": ("a.csv.gz", lambda: gzip.compress(bytes(_SWOLLEN))),
    "Unpacked size, zip": ("a.zip", lambda: packed({"a.csv": bytes(_SWOLLEN)})),
    "Unpacked size, xlsx": ("a.xlsx", lambda: with_edit(xlsx(), _SHEET, b"<row", b" " * _SWOLLEN + b"<row")),
    "Unpacked size, docx": ("a.docx", lambda: packed({"[Content_Types].xml": "", "word/a.xml": bytes(_SWOLLEN)})),
    "Files in a zip": ("a.zip", lambda: packed({f"{n}.csv": b"a" for n in range(limits.MAX_ARCHIVE_MEMBERS + 1)})),
    "Zips inside zips": ("a.zip", lambda: _nested_zip(limits.MAX_ARCHIVE_DEPTH + 1)),
    "Cells, xlsx with one far cell": ("a.xlsx", lambda: with_edit(xlsx(), _SHEET, b'r="C7"', b'r="XFD1048576"')),
    "Cells, ods with repeats": ("a.ods", _repeated_ods),
    "Pixels, 81 million": ("a.png", lambda: _png(9_000)),
    "Pixels, 2.5 billion": ("a.png", lambda: _png(50_000)),
    "Pages of a PDF": ("a.pdf", lambda: _pdf(5_001)),
}
_SPARSE = {"A file's size": ("a.csv", limits.MAX_FILE_BYTES), "JSON's size": ("a.json", limits.MAX_JSON_DOCUMENT_BYTES)}
_BATCHES = {
    "A batch's size": b"time,a\n" + b"1" * 16_000_000,
    "A batch's readings": b"time,a\n" + b"2024-01-01,1\n" * 50_001,
    "A batch's columns": f"{','.join(_WIDE[:501])}\n{','.join('1' * 501)}\n".encode(),
}
_NAMES_A_LIMIT = re.compile(r"The limit on .+ is [\d,]+")


def run() -> Iterator[Row]:
    assert shutil.which("prlimit"), "This needs prlimit, from util-linux."
    with TemporaryDirectory() as folder, Service(folder, command=CAPPED, FAIRLINE_NAME_MODEL="none") as service:
        service.upload(slug := service.create("Warming up"), b"a,b\n1,2\n3,4\n")
        for what, (name, make) in FILES.items():
            (path := Path(folder, name)).write_bytes(make())
            yield {"Input": what, "Command": _timed(_by_command, path), "Server": _timed(_by_upload, service, path)}
        for what, (name, size) in _SPARSE.items():
            with (path := Path(folder, name)).open("wb") as file:
                file.write(b'[{"a": 1},\n' * 200_000)
                file.truncate(size + 1)
            yield {"Input": what, "Command": _timed(_by_command, path)}
        yield {"Input": "An upload's size", "Server": _timed(_by_declared_size, service, slug)}
        for what, body in _BATCHES.items():
            yield {"Input": what, "Server": _timed(_by_batch, service, body)}
        yield {"Input": "SQL queries in a minute", "Server": _past_the_rate(service, slug)}


def _timed(attempt: Callable[..., str], *arguments: object) -> str:
    started = time.perf_counter()
    message = attempt(*arguments)
    seconds = time.perf_counter() - started
    return duration(seconds) if _NAMES_A_LIMIT.search(message) else f"no limit named: {message[-200:]!r}"


def _by_command(path: Path) -> str:
    command = "scan" if path.suffix in (".png", ".pdf", ".docx") else "profile"
    done = subprocess.run([*CAPPED, command, str(path)], capture_output=True, text=True, timeout=SECONDS)
    return "a traceback" if "Traceback" in done.stderr else done.stdout + done.stderr


def _by_upload(service: Service, path: Path) -> str:
    """A table fails. A picture or document that cannot be checked is held."""
    upload = service.outcome(service.send(service.create(path.name), path.read_bytes(), path.name), SECONDS)
    return f"{upload['state']} {upload['error']} {upload['holds']}"


def _by_declared_size(service: Service, slug: str) -> str:
    headers = {"Authorization": f"Bearer {service.token}", "Content-Length": str(limits.MAX_FILE_BYTES + 1)}
    connection = HTTPConnection("127.0.0.1", int(service.port), timeout=SECONDS)
    try:
        connection.request("POST", f"/api/v1/datasets/{slug}/uploads/", headers=headers)
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def _by_batch(service: Service, body: bytes) -> str:
    address = f"/api/v1/datasets/{service.create('Stream')}/readings/"
    return service.api.post(address, content=body, headers={"Content-Type": "text/csv"}).text


def _past_the_rate(service: Service, slug: str) -> str:
    """The count starts anew each minute, so twice the limit may pass first."""
    for _ in range(100):
        answer = service.api.get(f"/api/v1/datasets/{slug}/versions/latest/files/data.csv/sql/?query=SELECT 1")
        if answer.status_code == 429 and "Retry-After" in answer.headers and _NAMES_A_LIMIT.search(answer.text):
            return duration(answer.elapsed.total_seconds())
    return "never refused"
