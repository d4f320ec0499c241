"""Keeping child processes alive, and taking them along at the end."""

import logging
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import psutil
from celery.platforms import set_pdeathsig

_GRACE_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str]
    descriptor: int | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=[] if self.descriptor is None else [self.descriptor],
            preexec_fn=_tie_to_supervisor,
        )


def _tie_to_supervisor() -> None:
    # Ctrl-C reaches the whole process group, but it is the supervisor that stops things, in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    set_pdeathsig("SIGKILL")  # on Linux, no child outlives a supervisor that was killed outright


class Supervisor:
    def __init__(self, children: list[Child]) -> None:
        self.children = children
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        self.processes = {child.name: child.start() for child in self.children}
        return self

    def revive(self) -> None:
        for child in self.children:
            if (status := self.processes[child.name].poll()) is not None:
                logger.warning("The %s ended with status %s, and is started again.", child.name, status)
                self.processes[child.name] = child.start()

    def __exit__(self, *_: object) -> None:
        """A job that does not finish in time is killed. It runs again after the next start."""
        everyone = psutil.Process().children(recursive=True)
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
        for straggler in everyone:
            with suppress(psutil.NoSuchProcess):
                straggler.kill()
