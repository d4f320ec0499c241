"""The store in an S3 bucket. No object is ever held whole in memory, and only `local_copy` puts one on disk."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File as DjangoFile
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from fairline.catalogue import local_copies

_BLOCK = 1 << 20
# Each operation starts with a quick question, so an outage shows soon, and yet a slow transfer is not cut off.
_QUICK_SECONDS, _PATIENT_SECONDS = 4, 60
_FAULTS = (BotoCoreError, Boto3Error, HTTPError)


class BucketStorage(S3Storage):  # type: ignore[misc]
    @property
    def connection(self) -> Any:
        return _connections(os.getpid())[0]

    @property
    def bucket(self) -> Any:
        return self.connection.Bucket(self.bucket_name)

    def _address(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket_name, "Key": self._normalize_name(name)}

    def _describe(self, name: str) -> Any:
        with _plain_errors(name):
            return self.connection.meta.client.head_object(**self._address(name))

    def _open(self, name: str, mode: str = "rb") -> "DjangoFile[Any]":
        found = self._describe(name)
        file = DjangoFile(io.BufferedReader(_Download(self._address(name), found), _BLOCK // 4), name)
        file.size = found["ContentLength"]
        return file

    def _save(self, name: str, content: Any) -> str:
        self.exists(name)
        target = self._address(name) | {"Config": TransferConfig(use_threads=False)}
        with _plain_errors(name):
            if hasattr(content, "temporary_file_path"):
                content.flush()
                _transfers().upload_file(content.temporary_file_path(), **target)
            else:
                _transfers().upload_fileobj(io.BufferedReader(_Chunks(content.chunks(_BLOCK))), **target)
        return name

    def delete(self, name: str) -> None:
        local_copies.forget(name)
        with suppress(FileNotFoundError), _plain_errors(name):
            self.connection.meta.client.delete_object(**self._address(name))

    def exists(self, name: str) -> bool:
        with _plain_errors(name):
            return bool(super().exists(name))

    def listdir(self, name: str) -> Any:
        with _plain_errors(name):
            return super().listdir(name)

    def size(self, name: str) -> int:
        return int(self._describe(name)["ContentLength"])

    def get_modified_time(self, name: str) -> datetime:
        modified: datetime = self._describe(name)["LastModified"]
        return modified

    def local_copy(self, name: str) -> Path:
        """The store is asked each time, so what another host has replaced or erased is never read from a copy."""
        found = self._describe(name)
        return local_copies.borrow(name, found["ETag"], _Download(self._address(name), found))


@cache
def _connections(process: int) -> tuple[Any, Any]:
    """The quick resource and the patient client of one process, as a fork must not share its parent's."""
    session, retries = boto3.Session(), {"mode": "standard", "total_max_attempts": 2}
    quick = Config(connect_timeout=2, read_timeout=_QUICK_SECONDS, retries=retries, max_pool_connections=32)
    patient = quick.merge(Config(read_timeout=_PATIENT_SECONDS))
    return session.resource("s3", config=quick), session.client("s3", config=patient)


def _transfers() -> Any:
    return _connections(os.getpid())[1]


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    """The errors that a mounted folder would give, so that callers need not know which store they have."""
    try:
        yield
    except ClientError as error:
        code = error.response["Error"].get("Code", "")
        if code in ("NoSuchKey", str(HTTPStatus.NOT_FOUND.value)):
            raise FileNotFoundError(errno.ENOENT, "The store lacks a file", name) from error
        full = error.response["ResponseMetadata"].get("HTTPStatusCode") == HTTPStatus.INSUFFICIENT_STORAGE
        raise OSError(errno.ENOSPC if full else errno.ENOTCONN, f"The file store answered {code}") from error
    except _FAULTS as error:
        raise OSError(errno.ENOTCONN, f"The file store is unavailable: {type(error).__name__}") from error


class _Chunks(io.RawIOBase):
    """Content that can only be iterated, such as a transfer's pieces, as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


class _Download(io.RawIOBase):
    """An object as a seekable file. It is requested at the first read, from that position on."""

    def __init__(self, address: dict[str, str], description: Any) -> None:
        self._request = address | {"IfMatch": description["ETag"]}
        self._size: int = description["ContentLength"]
        self._position = 0
        self._body: Any = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        block = self._next(len(buffer))
        buffer[: len(block)] = block
        return len(block)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._next(_BLOCK), b""))

    def _next(self, count: int) -> bytes:
        if self._position >= self._size:
            return b""
        with _plain_errors(self._request["Key"]):
            try:
                return self._fetch(count)
            except _FAULTS:  # a store hangs up on a reader that pauses
                self._hang_up()
                return self._fetch(count)

    def _fetch(self, count: int) -> bytes:
        if self._body is None:
            self._body = _transfers().get_object(**self._request, Range=f"bytes={self._position}-")["Body"]
        block: bytes = self._body.read(count)
        self._position += len(block)
        return block

    def _hang_up(self) -> None:
        if self._body is not None:
            self._body.close()
            self._body = None

    def close(self) -> None:
        self._hang_up()
        super().close()
