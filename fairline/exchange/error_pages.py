"""Telling an error page from data, by its content alone: servers send both with status 200 and any media type."""

import codecs
import json
import re
from typing import Any

from fairline.catalogue.models.files import format_of

START_BYTES = 1 << 16

EMPTY = "an empty answer"
ERROR = "an error message"
WEB_PAGE = "a web page"
ONE_LINE = "a single line of text"
OTHER_FORMAT = "another format than the file's name says"
REPEATED_KEY = "a file that repeats its key (now masked)"
# Some sources do publish these.
DISMISSIBLE = (WEB_PAGE, ONE_LINE, OTHER_FORMAT, REPEATED_KEY)

_SHORT = 4000
_MOST_LINES = 30
_TROUBLE = re.compile(
    r"\b(errors?|exception|traceback|not found|unavailable|unauthori[sz]ed|forbidden|denied|invalid|fail(ed|ure)"
    r"|maintenance|too many|rate limit|exceeded|timed? ?out|bad (gateway|request)|try again|expired|went wrong)\b",
    re.I,
)
_PROLOGUE = re.compile(r"(?:\s*(?:<\?.*?\?>|<!--.*?-->))*\s*", re.S)
_HTML = re.compile(
    r"<(!doctype\s+html|html|head|body|title|meta|script|style|h[1-6]|div|p|pre|br|b|center)[\s/>]", re.I
)
_HEADING = re.compile(r"<(?:title|h1)[^<>]*>([^<]*)", re.I)
_XML_ERROR = re.compile(r"<(?:[\w.-]+:)?(?:\w*(?:error|exception)(?:s|report|response|message)?|fault)[\s/>]", re.I)
_XML_COMPLAINT = re.compile(
    _XML_ERROR.pattern + r"(?<!/)[^<a-z]*[a-z]{2}|:fault>|<(?:status|result)>(?:error|fail)", re.I
)
_ERROR_KEY = re.compile("errors?|err(or)?(message|msg|description)|exception|fault")
_MESSAGE_KEY = re.compile("messages?|msg|details?|reason|note|information")
_ENVELOPE_KEY = re.compile("(error|status|http)?code|cod|status|title|type|success|ok|timestamp|path|.*(url|id)")
_NUMBER = re.compile(r'\s*"?[-+]?[\d.][\d.:/TZe+ -]*"?\s*')


def doubt_about(start: bytes, name: str) -> str:
    """What an answer that begins with these bytes seems to be, if not data. A shorter `start` is the whole of it."""
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text, whole = start.decode("utf-16" if wide else "utf-8-sig", "replace").strip(), len(start) < START_BYTES
    if not text:
        return EMPTY if whole else ""
    if re.search(r"[\x00-\x08]", text):
        return ""
    if re.match(r"<[?!]|<[a-z][\w:.-]*(\s|/?>(?![,;\t]))", text, re.I):
        return _of_markup(text, name)
    if not whole:
        return ""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return _of_text(text)
    return _of_json(value, name) if isinstance(value, dict | list) else _of_text(text)


def _of_markup(text: str, name: str) -> str:
    body = _PROLOGUE.sub("", text, count=1)
    if _HTML.match(body):
        return ERROR if any(map(_TROUBLE.search, _HEADING.findall(body))) else WEB_PAGE
    if _XML_ERROR.match(body) or (len(body) < _SHORT and _XML_COMPLAINT.search(body)):
        return ERROR
    return OTHER_FORMAT if format_of(name) in ("CSV", "TSV", "JSON", "JSONL", "XLSX", "PARQUET", "ZIP") else ""


def _of_json(value: dict[str, Any] | list[Any], name: str) -> str:
    if not value:
        return EMPTY
    if isinstance(value, dict) and _is_complaint(value):
        return ERROR
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and _is_only_message(value[0]):
        return ERROR
    return OTHER_FORMAT if format_of(name) in ("CSV", "TSV", "XLSX", "PARQUET", "ZIP") else ""


def _plain_keys(body: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[\W_]", "", key.lower()): value for key, value in body.items()}


def _is_complaint(body: dict[str, Any]) -> bool:
    fields = _plain_keys(body)
    if any(value and isinstance(value, list) and not _tells(key) for key, value in fields.items()):
        return False  # it has rows or columns, whatever else it says
    statuses = [str(value).lower() for key, value in fields.items() if re.fullmatch("(status|http)?code|status", key)]
    return (
        any(_ERROR_KEY.fullmatch(key) and _is_worded(value) for key, value in fields.items())
        or any(fields.get(key) is False for key in ("success", "ok"))
        or any(re.fullmatch("error|fail(ed|ure)?", status) for status in statuses)
        or (any(re.fullmatch(r"[45]\d\d", status) for status in statuses) and all(map(_is_envelope, fields)))
        or _is_only_message(body)
    )


def _is_only_message(body: dict[str, Any]) -> bool:
    fields = _plain_keys(body)
    told = [value for key, value in fields.items() if _tells(key) and _is_worded(value)]
    if not told or not all(map(_is_envelope, fields)):
        return False
    return all(map(_tells, fields)) or bool(_TROUBLE.search(json.dumps(body)))


def _tells(key: str) -> bool:
    return bool(_ERROR_KEY.fullmatch(key) or _MESSAGE_KEY.fullmatch(key))


def _is_envelope(key: str) -> bool:
    return _tells(key) or bool(_ENVELOPE_KEY.fullmatch(key))


def _is_worded(value: Any) -> bool:
    """A measurement's error is a number."""
    if isinstance(value, list):
        return any(map(_is_worded, value))
    return value is True or (bool(value) and isinstance(value, dict | str) and not _NUMBER.fullmatch(str(value)))


def _of_text(text: str) -> str:
    first, *rest = lines = [line for line in text.splitlines() if line.strip()]
    if not rest:
        cells = re.split("[,;\t|]", first)
        is_row = len(cells) > 1 and 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)
        return ERROR if _TROUBLE.search(first) else "" if is_row else ONE_LINE
    has_columns = any(all(mark in line for line in lines) for mark in ",;\t|")
    has_numbers = all(_NUMBER.fullmatch(cell) for cell in rest[-1].split())
    if has_columns or has_numbers or len(lines) > _MOST_LINES:
        return ""
    return ERROR if _TROUBLE.search(first) and " " in text else ""
