"""Sending files by tus, so that a second try goes on from where the first one stopped."""

import hashlib
import os
import time
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from fairline.client.files import Progress, sha256_of
from fairline.client.server import RefusalError, RemoteDataset, Server
from fairline.errors import InputError
from fairline.plain import Json

PIECE = 32 * 2**20
_TUS = {"Tus-Resumable": "1.0.0"}


class Transfer:
    def __init__(self, server: Server, path: Path) -> None:
        self.server, self.path, self.size, self.sha256 = server, path, path.stat().st_size, sha256_of(path)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "fairline/transfers"
        self.note = cache / hashlib.sha256(f"{server.base} {path.name} {self.sha256}".encode()).hexdigest()
        self.url = self.note.read_text() if self.note.exists() else ""

    def send(self, progress: Progress) -> None:
        offset = self.server.patiently(self._offset)
        while offset < self.size:
            progress(offset)
            offset = self.server.patiently(self._send_piece)
        progress(offset)

    def _offset(self) -> int:
        with suppress(RefusalError):  # it has expired, or was someone else's
            if self.url:
                return int(self.server.send("HEAD", self.url, headers=_TUS).headers["Upload-Offset"])
        name = b64encode(self.path.name.encode()).decode()
        headers = _TUS | {"Upload-Length": str(self.size), "Upload-Metadata": f"filename {name}"}
        self.url = self.server.send("POST", "transfers/", headers=headers).headers["Location"]
        with suppress(OSError):  # without the note, only a later command cannot resume
            self.note.parent.mkdir(parents=True, exist_ok=True)
            self.note.write_text(self.url)
        return 0

    def _send_piece(self) -> int:
        offset = self._offset()
        with self.path.open("rb") as file:
            file.seek(offset)
            piece = file.read(min(PIECE, self.size - offset))
        if not piece and offset < self.size:
            raise InputError(f"{self.path} changed while it was being sent.")
        headers = _TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
        try:
            return int(self.server.send("PATCH", self.url, data=piece, headers=headers).headers["Upload-Offset"])
        except RefusalError as refusal:
            if refusal.status != 409:  # the server has meanwhile kept part of a piece that broke off
                raise
            return offset


def submit(dataset: RemoteDataset, transfers: list[Transfer], choices: Json) -> Json:
    """The server refuses the upload if a checksum differs. The key makes it safe to ask twice."""
    sent = {"transfer": [one.url for one in transfers], "sha256": [one.sha256 for one in transfers]}
    details = {"json": choices | sent, "headers": {"Idempotency-Key": uuid4().hex}}
    try:
        upload = dataset.server.patiently(lambda: dataset.server.send("POST", f"{dataset.path}uploads/", **details))
    except RefusalError as refusal:
        if refusal.status == 409:
            _forget(transfers)
        raise
    _forget(transfers)
    return dict(upload.json())


def _forget(transfers: list[Transfer]) -> None:
    for transfer in transfers:
        transfer.note.unlink(missing_ok=True)


def outcome(server: Server, upload: Json) -> Json:
    pause = 0.05
    while upload["state"] == "processing":
        time.sleep(pause)
        upload, pause = server.get(upload["url"]), min(2, pause * 1.3)
    return upload
