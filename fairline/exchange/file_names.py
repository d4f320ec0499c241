"""Naming a downloaded file."""

import mimetypes
import re
from collections.abc import Container, Iterable
from email.message import Message
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from fairline.exchange.http import Reply

_LONGEST = 190
_SCRIPTS = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".do")
_SUFFIXES = {
    "application/csv": ".csv",
    "application/geo+json": ".json",
    "application/gzip": ".gz",
    "application/jsonl": ".jsonl",
    "application/ld+json": ".jsonld",
    "application/octet-stream": "",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/x-ndjson": ".jsonl",
    "application/xml": ".xml",
    "text/html": "",  # what scripts say of anything
}


def name_of(reply: Reply, url: str, secrets: Iterable[str]) -> str:
    """From Content-Disposition, else from the path; and the media type gives a suffix that those lack."""
    headers = Message()
    headers["Content-Disposition"] = reply.headers.get("Content-Disposition", "")
    headers["Content-Type"] = reply.headers.get("Content-Type", "application/octet-stream")
    given = [headers.get_filename(""), *(unquote(urlsplit(one).path).rstrip("/") for one in (url, reply.url))]
    names = [name for name in map(_tidied, given) if name and not any(secret in name for secret in secrets)]
    if named := next((name for name in names if _has_format(name)), ""):
        return named
    media_type = headers.get_content_type()
    suffix = _SUFFIXES.get(media_type, mimetypes.MimeTypes().guess_extension(media_type) or "")
    path = PurePosixPath(names[0] if names else "data")
    return (path.stem if path.suffix.lower() in _SCRIPTS else path.name) + suffix


def _tidied(path: str) -> str:
    return "".join(filter(str.isprintable, re.split(r"[/\\]", path)[-1]))[-_LONGEST:].strip(". ")


def _has_format(name: str) -> bool:
    suffix = PurePosixPath(name).suffix.lower()
    return bool(re.fullmatch(r"\.[a-z][a-z\d]{1,7}", suffix)) and suffix not in _SCRIPTS


def free_name(name: str, taken: Container[str]) -> str:
    stem, dot, suffixes = name.partition(".")
    numbered = (f"{stem}-{number}{dot}{suffixes}" for number in count(2))
    return next(one for one in numbered if one not in taken) if name in taken else name
