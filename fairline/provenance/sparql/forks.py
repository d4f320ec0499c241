"""Forks that each take one connection at a time, and are used again until they are retired."""

import logging
import os
import select
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_MOST_AT_WORK = 16
_MARK = b"."

logger = logging.getLogger(__name__)


class Forks:
    """A new fork must copy each page of the index that it touches, which takes longer than most queries do.

    So one is kept waiting. Each has a line to this process, on which it gets connections and says when it is free.
    It ends when its line is closed.
    """

    def __init__(self, listener: socket.socket, handle: Callable[[socket.socket], object]) -> None:
        self._listener, self._handle = listener, handle
        self._waiting: socket.socket | None = None
        self._working: dict[socket.socket, bool] = {}  # whether it may be used again
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system buries them

    def hand_over(self, connection: socket.socket) -> None:
        self._collect()
        line, self._waiting = self._waiting, None
        if not (line and _passed(connection, line)):
            _passed(connection, line := self._fork(connection))
        self._working[line] = True

    def retire(self) -> None:
        """What they have in memory is out of date. Those at work may finish."""
        if self._waiting:
            self._waiting.close()
        self._waiting, self._working = None, dict.fromkeys(self._working, False)

    def _collect(self) -> None:
        patience = None if len(self._working) >= _MOST_AT_WORK else 0
        for line in select.select(list(self._working), [], [], patience)[0]:
            if self._working.pop(line) and not self._waiting and _is_free(line):
                self._waiting = line
            else:
                line.close()

    def _fork(self, connection: socket.socket) -> socket.socket:
        ours, theirs = socket.socketpair()
        if not os.fork():
            for inherited in (self._listener, connection, ours, *self._working):
                inherited.close()
            self._work(theirs)
        theirs.close()
        return ours

    def _work(self, line: socket.socket) -> NoReturn:
        try:
            while descriptors := socket.recv_fds(line, 1, 1)[1]:
                with socket.socket(fileno=descriptors[0]) as connection:
                    self._handle(connection)
                line.send(_MARK)
        except ConnectionError:
            pass
        except BaseException as error:
            logger.error("A SPARQL query raised %s", type(error).__name__)
        finally:
            os._exit(0)  # not through this process's own clean-up


def _passed(connection: socket.socket, line: socket.socket) -> bool:
    try:
        return bool(socket.send_fds(line, [_MARK], [connection.fileno()]))
    except ConnectionError:  # it was killed while it waited
        line.close()
        return False


def _is_free(line: socket.socket) -> bool:
    with suppress(ConnectionError):
        return line.recv(1) == _MARK
    return False
