"""The SPARQL process.

The engine has no time-out, and a deeply nested query can crash it. So this process, which has one thread,
holds the triples and forks for each query, and only the fork can be killed or crash.
"""

import json
import resource
import signal
import socket
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ForkingMixIn
from typing import Any

import psutil
from django.conf import settings
from django.db import close_old_connections

from fairline.errors import InputError
from fairline.provenance.sparql.answers import TooLargeError, answer
from fairline.provenance.sparql.client import Question
from fairline.provenance.sparql.index import Index


class _Server(ForkingMixIn, HTTPServer):
    max_children = 16
    block_on_close = False
    index: Index

    def process_request(self, request: Any, client_address: Any) -> None:
        close_old_connections()
        self.index.catch_up()
        super().process_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    """Runs in the fork."""

    server: _Server
    disable_nagle_algorithm = True

    def setup(self) -> None:
        allowed = psutil.Process().memory_info().vms + settings.SPARQL_MEGABYTES * 10**6
        resource.setrlimit(resource.RLIMIT_AS, (allowed, allowed))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # ends the process, even inside the engine
        signal.setitimer(signal.ITIMER_REAL, settings.SPARQL_SECONDS)
        self.server.socket.close()
        super().setup()

    def do_POST(self) -> None:
        question = Question(**json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        try:
            status, (media_type, body) = HTTPStatus.OK, answer(self.server.index.store, question)
        except InputError as error:
            status = HTTPStatus.UNPROCESSABLE_ENTITY if isinstance(error, TooLargeError) else HTTPStatus.BAD_REQUEST
            media_type, body = "text/plain", str(error).encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def serve(listener: socket.socket) -> None:
    server = _Server(listener.getsockname(), _Handler, bind_and_activate=False)
    server.socket.close()
    server.socket, server.index = listener, Index()
    server.serve_forever()
