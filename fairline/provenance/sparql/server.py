"""The SPARQL process.

The engine has no time-out, and a deeply nested query can crash it. So this process, which has one thread,
holds the triples and leaves the queries to its forks, and only a fork can be killed or crash.
"""

import json
import resource
import signal
import socket
from functools import cache, partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

import psutil
from django.conf import settings
from django.db import close_old_connections

from fairline.errors import InputError
from fairline.provenance.sparql.answers import TooLargeError, answer
from fairline.provenance.sparql.client import Answer, Question, refusal
from fairline.provenance.sparql.forks import Forks
from fairline.provenance.sparql.index import Index


class _Handler(BaseHTTPRequestHandler):
    """Runs in a fork."""

    disable_nagle_algorithm = True

    def __init__(self, index: Index, asker: socket.socket) -> None:
        self.index = index
        super().__init__(asker, ("", 0), None)  # type: ignore[arg-type]

    def handle(self) -> None:
        _limit_memory()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # ends the process, even inside the engine
        signal.setitimer(signal.ITIMER_REAL, settings.SPARQL_SECONDS)
        super().handle()
        signal.setitimer(signal.ITIMER_REAL, 0)

    def do_POST(self) -> None:
        question = Question(**json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        found = _answer(self.index, question)
        self.send_response(found.status)
        self.send_header("Content-Type", found.media_type)
        self.send_header("Content-Length", str(len(found.body)))
        self.end_headers()
        self.wfile.write(found.body)

    def log_message(self, *_: Any) -> None:
        pass


@cache
def _limit_memory() -> None:
    allowed = psutil.Process().memory_info().vms + settings.SPARQL_MEGABYTES * 10**6
    resource.setrlimit(resource.RLIMIT_AS, (allowed, allowed))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _answer(index: Index, question: Question) -> Answer:
    if index.trouble:
        return refusal(HTTPStatus.SERVICE_UNAVAILABLE, index.trouble)
    try:
        media_type, body = answer(index.store, question)
    except TooLargeError as error:
        return refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
    except InputError as error:
        return refusal(HTTPStatus.BAD_REQUEST, str(error))
    return Answer(HTTPStatus.OK, f"{media_type}; charset=utf-8", body)


def serve(listener: socket.socket) -> None:
    index = Index()
    forks = Forks(listener, partial(_Handler, index))
    while True:
        with listener.accept()[0] as asker:
            close_old_connections()
            if index.catch_up():
                forks.retire()
            forks.hand_over(asker)
