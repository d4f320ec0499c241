"""Passing a query from the web process to the SPARQL process."""

import json
import time
from dataclasses import asdict, dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from django.conf import settings

MAX_QUERY_CHARACTERS = 100_000


@dataclass
class Question:
    query: str
    accept: str = "*/*"
    default_graphs: list[str] = field(default_factory=list)
    named_graphs: list[str] = field(default_factory=list)
    as_table: bool = False  # the first rows, for the query page


@dataclass
class Answer:
    status: int
    media_type: str
    body: bytes


def refusal(status: HTTPStatus, message: str) -> Answer:
    return Answer(status, "text/plain; charset=utf-8", message.encode())


def ask(question: Question) -> Answer:
    if len(question.query) > MAX_QUERY_CHARACTERS:
        return refusal(HTTPStatus.BAD_REQUEST, f"A query may have at most {MAX_QUERY_CHARACTERS:,} characters.")
    started = time.monotonic()
    connection = HTTPConnection(urlsplit(settings.SPARQL_URL).netloc, timeout=settings.SPARQL_SECONDS + 60)
    try:
        connection.request("POST", "/", json.dumps(asdict(question)).encode())
        response = connection.getresponse()
        return Answer(response.status, response.headers["Content-Type"], response.read())
    except (ConnectionResetError, HTTPException):
        # The query's process ended without an answer.
        if time.monotonic() - started >= settings.SPARQL_SECONDS:
            cause = f"ran past the time limit of {settings.SPARQL_SECONDS:g} seconds"
        else:
            cause = f"is nested too deeply, or ran past the memory limit of {settings.SPARQL_MEGABYTES:,} MB"
        return refusal(HTTPStatus.UNPROCESSABLE_ENTITY, f"The query was stopped: it {cause}.")
    except OSError:
        return refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The SPARQL service is not running.")
    finally:
        connection.close()
