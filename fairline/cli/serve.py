"""`fairline serve`: the embedded set-up, with every process under one supervisor."""

import fcntl
import logging
import os
import shutil
import signal
import socket
import sys
import threading
from pathlib import Path
from typing import IO

import click

from fairline.cli.admin import open_catalogue
from fairline.cli.supervisor import Child, Supervisor
from fairline.errors import InputError
from fairline.home import home_folder, subfolder

_SWEEP_SECONDS = 1.0
_LOOPBACK = "127.0.0.1"

logger = logging.getLogger(__name__)


def run_service(host: str, port: int, workers: int, *, demo: bool) -> None:
    home = home_folder()
    # The sockets are made here, so that a taken port is a clear error and a restart refuses no connection.
    with _only_one(home), _listen(host, port) as web, _listen(_LOOPBACK, 0) as sparql:
        shown_host = _LOOPBACK if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = os.environ.setdefault("FAIRLINE_BASE_URL", f"http://{shown_host}:{web.getsockname()[1]}")
        os.environ["FAIRLINE_SPARQL_URL"] = f"http://{_LOOPBACK}:{sparql.getsockname()[1]}"
        shutil.rmtree(home / "tmp", ignore_errors=True)  # what a crash left half received
        open_catalogue()
        greeting = _prepare(demo=demo)
        _repeat_erasures()
        stopping = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda *_: stopping.set())
        with Supervisor(_children(web, sparql, workers, subfolder(home, "tmp"))) as supervisor:
            click.echo(f"Fairline is at {address}/  (Ctrl-C stops it)\n{greeting}")
            while not stopping.wait(_SWEEP_SECONDS):
                supervisor.revive()
                _sweep()


def _only_one(home: Path) -> IO[str]:
    lock = (home / "serve.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"Another `fairline serve` is already using {home}.") from None
    return lock


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
    # Connections that arrive before the server has started inherit this, and would otherwise lag.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _prepare(*, demo: bool) -> str:
    """Make the first administrator and the demo where they are due, and say how to sign in."""
    from fairline.catalogue.models import User
    from fairline.catalogue.services.accounts import add_user

    admin = User.objects.filter(is_superuser=True).first()
    if admin is None and not User.objects.filter(username="admin").exists():
        admin, password = add_user("admin", admin=True)
        greeting = f"Sign in as admin with the password {password}  (shown only this once)"
    else:
        greeting = "To set a new password, run: fairline manage changepassword NAME"
    if demo:
        from fairline.cli.demo import load_demo

        load_demo(admin or User.objects.get(username="admin"))
    return greeting


def _children(web: socket.socket, sparql: socket.socket, workers: int, scratch: Path) -> list[Child]:
    python = [sys.executable, "-P", "-m"]
    # Polars spreads the work over the cores; more threads in the other libraries would only compete with it.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment = threads | dict(os.environ) | {"TMPDIR": str(scratch)}
    gunicorn = [
        "gunicorn",
        "django.core.wsgi:get_wsgi_application()",
        "--config",
        "python:fairline.cli.gunicorn",
    ]
    celery = ["celery", "--quiet", "--app", "fairline.worker.app", "worker", "--concurrency", str(workers)]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "error"]
    return [
        Child("web server", [*python, *gunicorn, "--bind", f"fd://{web.fileno()}"], environment, web.fileno()),
        Child(
            "SPARQL process",
            [*python, "fairline", "sparql-process", str(sparql.fileno())],
            environment,
            sparql.fileno(),
        ),
        Child("worker", [*python, *celery, *alone], environment),
    ]


def _repeat_erasures() -> None:
    from fairline.catalogue.services.erasure_log import erase_again

    erase_again()


def _sweep() -> None:
    from django.db import DatabaseError, connection

    from fairline.catalogue.jobs import sweep
    from fairline.catalogue.purging import drop_expired

    try:
        sweep()
        drop_expired()
    except DatabaseError as error:
        logger.warning("The database is unavailable: %s", error)
        connection.close()
