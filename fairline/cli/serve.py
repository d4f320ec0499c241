"""`fairline serve`: every role under one supervisor, or one role of a larger installation."""

import fcntl
import logging
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import click

from fairline.catalogue.local_copies import tidy as tidy_copies
from fairline.cli.admin import open_catalogue
from fairline.cli.supervisor import Child, Supervisor
from fairline.errors import InputError
from fairline.home import home_folder, subfolder

_SWEEP_SECONDS = 1.0
_LOOPBACK = "127.0.0.1"

logger = logging.getLogger(__name__)


def run_service(host: str, port: int, workers: int, *, demo: bool, only: str | None = None) -> None:
    home, roles = home_folder(), [only] if only else ["web", "sparql", "worker", "scheduler"]
    if "web" not in roles and not os.environ.get("FAIRLINE_BASE_URL"):
        raise InputError("Set FAIRLINE_BASE_URL to the web role's address, as every link is made from it.")
    with ExitStack() as stack:
        stack.enter_context(_claim(home, alone=not only))
        # The sockets are made here, so that a taken port is a clear error and a restart refuses no connection.
        wanted = {"web": (host, port), "sparql": (host, port) if only else (_LOOPBACK, 0)}
        sockets = {role: stack.enter_context(_listen(*wanted[role])) for role in roles if role in wanted}
        address = _announce(host, sockets)
        open_catalogue()
        greeting = _prepare(demo=demo) if "scheduler" in roles else f"This process is the {only} role."
        stopping = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda *_: stopping.set())
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=subfolder(home, "tmp"), ignore_cleanup_errors=True)))
        supervisor = stack.enter_context(Supervisor(list(_children(sockets, workers * ("worker" in roles), scratch))))
        click.echo(f"Fairline is at {address}/  (Ctrl-C stops it)\n{greeting}")
        while not stopping.wait(_SWEEP_SECONDS):
            supervisor.revive()
            if "scheduler" in roles:
                _sweep()
            with suppress(OSError):
                (home / "alive").touch()
                tidy_copies()


def _claim(home: Path, *, alone: bool) -> IO[str]:
    """Single roles may share a home folder. The first to come clears what a crash left half received."""
    lock = (home / "serve.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(home / "tmp", ignore_errors=True)
    except BlockingIOError:
        if alone:
            raise InputError(f"Another `fairline serve` is already using {home}.") from None
    if not alone:
        fcntl.flock(lock, fcntl.LOCK_SH)
    return lock


def _announce(host: str, sockets: dict[str, socket.socket]) -> str:
    """Tell the children where things are, and give the catalogue's address."""
    if web := sockets.get("web"):
        shown_host = _LOOPBACK if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        os.environ.setdefault("FAIRLINE_BASE_URL", f"http://{shown_host}:{web.getsockname()[1]}")
        if sparql := sockets.get("sparql"):
            os.environ["FAIRLINE_SPARQL_URL"] = f"http://{_LOOPBACK}:{sparql.getsockname()[1]}"
    return os.environ["FAIRLINE_BASE_URL"]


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
    """Repeat erasures, make the first administrator and the demo where they are due, and say how to sign in."""
    from fairline.catalogue.models import User
    from fairline.catalogue.services.accounts import add_user
    from fairline.catalogue.services.erasure_log import erase_again

    try:
        erase_again()
    except OSError as error:
        raise InputError(f"Cannot read the erasure log. {error.strerror}.") from error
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


def _children(sockets: dict[str, socket.socket], workers: int, scratch: Path) -> Iterator[Child]:
    python = [sys.executable, "-P", "-m"]
    # Polars spreads the work over the cores; more threads in the other libraries would only compete with it.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    environment = threads | dict(os.environ) | {"TMPDIR": str(scratch)}
    if web := sockets.get("web"):
        gunicorn = ["gunicorn", "django.core.wsgi:get_wsgi_application()", "--config", "python:fairline.cli.gunicorn"]
        metered = environment | {"PROMETHEUS_MULTIPROC_DIR": str(subfolder(scratch, "metrics"))}
        yield Child("web server", [*python, *gunicorn, "--bind", f"fd://{web.fileno()}"], metered, web.fileno())
    if sparql := sockets.get("sparql"):
        command = [*python, "fairline", "sparql-process", str(sparql.fileno())]
        yield Child("SPARQL process", command, environment, sparql.fileno())
    if workers:
        celery = ["celery", "--quiet", "--app", "fairline.worker.app", "worker", "--concurrency", str(workers)]
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "error"]
        yield Child("worker", [*python, *celery, *alone], environment)


def _sweep() -> None:
    from django.db import Error, connection

    from fairline.catalogue.jobs import sweep
    from fairline.catalogue.purging import drop_expired
    from fairline.catalogue.upkeep.collecting import collect_if_due

    try:
        sweep()
        drop_expired()
        collect_if_due()
    except (Error, OSError) as error:
        logger.warning("The database or the store is unavailable: %s", error)
        connection.close()
