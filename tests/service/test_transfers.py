"""Uploads that resume: the tus client against the real server, and the protocol's edges in process."""

import hashlib
import io
import socket
from base64 import b64encode

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from tusclient.client import TusClient

from fairline.catalogue.models import Transfer
from fairline.catalogue.purging import drop_expired
from fairline.catalogue.services import transfers
from fairline.tables.limits import MAX_FILE_BYTES
from tests.support.catalogue import DATASETS
from tests.support.service import wait_for

TRANSFERS, TUS, PIECE = "/api/v1/transfers/", {"Tus-Resumable": "1.0.0"}, "application/offset+octet-stream"


def test_a_cut_upload_resumes_and_arrives_whole(service, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    content = b"step,level\n" + b"".join(b"%d,%d\n" % (n, n * n % 977) for n in range(20_000))
    signed = {"Authorization": f"Bearer {service.token}"}
    client = TusClient(service.url + TRANSFERS, headers=signed)
    first = client.uploader(file_stream=io.BytesIO(content), chunk_size=50_000, metadata={"filename": "Höhe.csv"})
    first.upload_chunk()

    headers = signed | TUS | {"Host": "127.0.0.1", "Content-Type": PIECE, "Upload-Offset": 50_000}
    lines = [f"{name}: {value}\r\n" for name, value in (headers | {"Content-Length": 100_000}).items()]
    with socket.create_connection(("127.0.0.1", int(service.port))) as connection:
        head = f"PATCH {first.url.removeprefix(service.url)} HTTP/1.1\r\n{''.join(lines)}\r\n"
        connection.sendall(head.encode() + content[50_000:80_001])
    wait_for(lambda: service.api.head(first.url, headers=TUS).headers["Upload-Offset"] == "80001", 20)

    slug = service.create("Resumed levels", "private")
    uploads = f"{DATASETS}{slug}/uploads/"
    assert service.api.post(uploads, data={"transfer": first.url}).status_code == 409
    client.uploader(file_stream=io.BytesIO(content), chunk_size=50_000, url=first.url).upload()
    service.outcome(service.api.post(uploads, data={"transfer": first.url}).raise_for_status().json()["url"])
    [file] = service.api.get(f"{DATASETS}{slug}/versions/latest/").json()["files"]
    assert (file["name"], file["sha256"]) == ("Höhe.csv", hashlib.sha256(content).hexdigest())
    assert service.api.get(f"{DATASETS}{slug}/versions/latest/files/Höhe.csv").content == content
    assert service.api.head(first.url, headers=TUS).status_code == 404
    assert content[:50_000] not in service.stored("transfers")


def start(person, length=4, name="data.csv"):
    about = {"Upload-Length": str(length), "Upload-Metadata": f"filename {b64encode(name.encode()).decode()}"}
    return person.api.post(TRANSFERS, headers=TUS | about)


def send(person, url, content, offset=0, kind=PIECE, **headers):
    return person.api.patch(url, content, kind, headers=TUS | {"Upload-Offset": str(offset)} | headers).status_code


def test_another_user_cannot_see_or_use_a_transfer(owner, outsider):
    url = start(owner)["Location"]
    assert (send(outsider, url, b"a\n1\n"), send(owner, url, b"a\n1\n")) == (404, 204)
    assert [ask(url, headers=TUS).status_code for ask in (outsider.api.head, outsider.api.delete)] == [404, 404]
    assert outsider.api.post(f"{DATASETS}{outsider.create()}/uploads/", {"transfer": url}).status_code == 404


@pytest.mark.parametrize("expired", [True, False])
def test_expiry_and_termination_delete_the_pieces(owner, django_capture_on_commit_callbacks, expired):
    send(owner, url := start(owner)["Location"], b"a\n")
    [key] = Transfer.objects.get().parts
    assert default_storage.exists(key)
    with django_capture_on_commit_callbacks(execute=True):
        if expired:
            Transfer.objects.update(expires=timezone.now())
            drop_expired()
        else:
            owner.api.delete(url, headers=TUS)
    assert (default_storage.exists(key), owner.api.head(url, headers=TUS).status_code) == (False, 404)


def test_what_breaks_the_protocol_or_a_limit_is_refused(owner, client, monkeypatch):
    assert client.options(TRANSFERS)["Tus-Max-Size"] == str(MAX_FILE_BYTES)
    assert (client.post(TRANSFERS, headers=TUS).status_code, owner.api.post(TRANSFERS).status_code) == (401, 412)
    assert [start(owner, length).status_code for length in (MAX_FILE_BYTES + 1, -1, "many")] == [413, 400, 400]
    assert {start(owner, name=name).status_code for name in ("", "..", "a/", "a\nb")} == {400}
    url = start(owner, name="../../data.csv")["Location"]
    assert Transfer.objects.get().name == "data.csv"
    assert [send(owner, url, b"12345"), send(owner, url, b"1", 2), send(owner, url, b"1", kind="text/csv")] == [
        400,
        409,
        415,
    ]
    assert send(owner, url, b"1", **{"Transfer-Encoding": "chunked"}) == 411
    monkeypatch.setattr(transfers, "_MOST_OPEN", 1)
    monkeypatch.setattr(transfers, "_MOST_PIECES", 1)
    assert [start(owner).status_code, send(owner, url, b"1"), send(owner, url, b"2", 1)] == [400, 204, 400]
