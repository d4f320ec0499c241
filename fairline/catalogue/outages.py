"""Telling a service that is away, or a disk that is full, from a fault in what was asked."""

import errno
import os
import sqlite3
from enum import Enum

from django.db import InterfaceError, OperationalError

from fairline.errors import InputError

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
_STORE_AWAY = (errno.EIO, errno.ESTALE, errno.ENOTCONN, errno.EROFS)  # from a mounted folder or a bucket
_SQLITE_AWAY = ("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL")
_POSTGRES_AWAY = ("08", "53300", "57P")  # no connection, too many, or shutting down
_POSTGRES_FULL = "53100"


class Outage(Enum):
    FULL = "The server has run out of disk space."
    DATABASE = "The database is unavailable."
    STORE = "The file store is unavailable."
    BROKER = "The broker is unavailable."


def outage_behind(error: BaseException | None) -> Outage | None:
    """Also where a library, or an InputError, has wrapped it."""
    seen = set()
    while error is not None and id(error) not in seen:
        if outage := _of_disk(error) or _of_database(error) or _of_broker(error):
            return outage
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return None


def refusal(error: InputError) -> str:
    """What to tell whoever asked. If an outage is behind it, it is raised again instead, so that the job waits."""
    if outage_behind(error):
        raise error
    return str(error)


def _of_disk(error: BaseException) -> Outage | None:
    if isinstance(error, OSError) and error.errno:
        return Outage.FULL if error.errno in _NO_SPACE else Outage.STORE if error.errno in _STORE_AWAY else None
    # Polars and DuckDB give only words. Their errors about data quote it, so those must not count.
    about_files = isinstance(error, OSError) or type(error).__name__ == "IOException"
    if about_files or str(error).startswith("parquet: "):
        return Outage.FULL if any(os.strerror(number) in str(error) for number in _NO_SPACE) else None
    return None


def _of_database(error: BaseException) -> Outage | None:
    if isinstance(error, InterfaceError):
        return Outage.DATABASE
    if not isinstance(error, OperationalError):
        return None
    if isinstance(error.__cause__, sqlite3.Error):
        code = getattr(error.__cause__, "sqlite_errorname", "")
        return Outage.FULL if code == "SQLITE_FULL" else Outage.DATABASE if code.startswith(_SQLITE_AWAY) else None
    code = getattr(error.__cause__, "sqlstate", None) or "08"  # a connection that broke has none
    return Outage.FULL if code == _POSTGRES_FULL else Outage.DATABASE if code.startswith(_POSTGRES_AWAY) else None


def _of_broker(error: BaseException) -> Outage | None:
    """It also counts requests for the rate limits. By name, as its client is optional."""
    names = {kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "redis.exceptions"}
    return Outage.BROKER if names & {"ConnectionError", "TimeoutError"} else None
