"""A process beside each worker keeps its heartbeat and its limits. A thread could not: native code may never yield."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import psutil
from django.conf import settings
from django.db import Error, connection, connections

from fairline.catalogue import jobs
from fairline.catalogue.models import Job
from fairline.catalogue.processes import own_name

_LOOK_SECONDS = 0.1
_LOOKS_FOR_CHILDREN = 20  # one in so many, as finding them means reading every process
_LAST_WORD_SECONDS = 60

logger = logging.getLogger(__name__)
_to_guard: Connection | None = None


def start_guard() -> None:
    """Call it before this process has started any thread."""
    global _to_guard
    connections.close_all()
    news, _to_guard = Pipe(duplex=False)
    guard = _Guard(psutil.Process(), own_name(), news)
    if os.fork():
        news.close()
        return
    try:
        _to_guard.close()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        guard.watch()
    except Exception:
        logger.exception("A worker's guard failed")
    finally:
        os._exit(0)


@contextmanager
def guarded(job: Job) -> Iterator[None]:
    _tell(job)
    try:
        yield
    finally:
        _tell(None)


def _tell(job: Job | None) -> None:
    if _to_guard:
        try:
            _to_guard.send(job)
        except BrokenPipeError:
            os._exit(1)  # the pool starts another worker, with a new guard


class _Guard:
    def __init__(self, worker: psutil.Process, name: str, news: Connection) -> None:
        self.worker, self.name, self.news = worker, name, news
        self.job: Job | None = None
        self.started = time.monotonic()
        self.watched, self.looks = [worker], 0

    def watch(self) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        with suppress(EOFError, psutil.NoSuchProcess):
            while True:
                if self.news.poll(_LOOK_SECONDS if self.job else None):
                    job = self.news.recv()
                    self.started, self.job = time.monotonic(), job
                elif self.job and (limit := self._passed_limit()):
                    self._stop(self.job, limit)
                    break
        with suppress(Error):  # else the sweep will see to it
            jobs.bury(self.name)

    def _beat(self) -> None:
        while True:
            with suppress(Error):
                jobs.report_present(self.name)
                if job := self.job:
                    jobs.beat(job, time.monotonic() - self.started)
            connection.close()
            time.sleep(jobs.HEARTBEAT_SECONDS)

    def _passed_limit(self) -> str:
        if 0 < settings.JOB_MINUTES * 60 < time.monotonic() - self.started:
            return f"time limit of {settings.JOB_MINUTES:g} minutes (FAIRLINE_JOB_MINUTES)"
        self.looks += 1
        if self.looks % _LOOKS_FOR_CHILDREN == 0:
            self.watched = self._family()
        if 0 < settings.JOB_MEGABYTES * 1e6 < sum(map(_resident_bytes, self.watched)):
            return f"memory limit of {settings.JOB_MEGABYTES:g} MB (FAIRLINE_JOB_MEGABYTES)"
        return ""

    def _family(self) -> list[psutil.Process]:
        return [self.worker, *(child for child in self.worker.children(recursive=True) if child.pid != os.getpid())]

    def _stop(self, job: Job, limit: str) -> None:
        # The kill comes first, as the worker may hold the locks that the record needs.
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        logger.error("Job %s passed the %s", job.pk, limit)
        for _ in range(_LAST_WORD_SECONDS):
            with suppress(Error):
                jobs.fail(job, f"Processing was stopped at the server's {limit}.")
                return
            connection.close()
            time.sleep(1)


def _resident_bytes(process: psutil.Process) -> int:
    """Without mapped files, which the system takes back when it needs the room."""
    try:
        memory = process.memory_info()
    except psutil.NoSuchProcess:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
