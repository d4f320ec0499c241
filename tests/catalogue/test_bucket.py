"""The store in a real S3 server."""

import io
import os
import random
import signal
import time
import tracemalloc
from pathlib import Path

import pytest
from django.core.files import File
from django.core.files.storage import default_storage

from fairline import environment
from fairline.catalogue import bucket, local_copies
from fairline.catalogue.models import Dataset, Job
from fairline.catalogue.services import erasure_log
from fairline.catalogue.storage import local_path
from fairline.errors import InputError
from fairline.worker.runner import work
from tests.support import backends
from tests.support.catalogue import DATASETS, body_of
from tests.support.stored import stored_under


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with backends.s3(tmp_path_factory.mktemp("bucket")) as running:
        yield running


@pytest.fixture
def store(server, settings, monkeypatch, tmp_path):
    for name, value in (server.variables | {"FAIRLINE_STORAGE_URL": f"s3://fairline/{tmp_path.name}"}).items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": environment.store(tmp_path)}
    settings.IN_BUCKET, settings.FILE_UPLOAD_TEMP_DIR, settings.ERASURE_LOG = True, tmp_path, tmp_path / "log"
    bucket._connections.cache_clear()
    yield default_storage
    bucket._connections.cache_clear()


def reach_at(monkeypatch, port):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{backends.HOST}:{port}")
    bucket._connections.cache_clear()


def on_disk(folder):
    return {path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_large_file_is_saved_and_read_in_little_memory(store, tmp_path):
    block = random.Random(0).randbytes(1 << 20)

    class Pieces(File):
        def chunks(self, chunk_size=None):
            return (block for _ in range(100))

    store.save("warm", io.BytesIO(b""))
    tracemalloc.start()
    try:
        store.save("large", Pieces(None, "large"))
        with store.open("large") as file:
            assert sum(chunk == block for chunk in file.chunks(1 << 20)) == 100
            file.seek(-10, os.SEEK_END)
            assert (file.read(), on_disk(tmp_path)) == (block[-10:], set())
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_copy_is_never_read_once_another_host_has_replaced_or_erased_it(store, server, tmp_path):
    address = {"Bucket": server.bucket, "Key": f"{tmp_path.name}/a"}
    store.save("a", io.BytesIO(b"old"))
    assert local_path("a").read_bytes() == b"old"
    server.client().put_object(**address, Body=b"new")
    assert local_path("a").read_bytes() == b"new"
    server.client().delete_object(**address)
    with pytest.raises(FileNotFoundError):
        local_path("a")

    local_copies.give_back()
    for copy in (tmp_path / "copies").iterdir():
        os.utime(copy, (0, time.time() - local_copies.UNUSED_SECONDS - 1))
    local_copies.tidy()
    assert on_disk(tmp_path) == set()


def test_the_copies_keep_to_their_limit_but_none_is_taken_from_its_reader(store, settings, tmp_path):
    settings.CACHE_MEGABYTES, contents = 0.0025, [bytes([number]) * 1000 for number in range(5)]
    paths = [local_path(store.save(f"{number}", io.BytesIO(one))) for number, one in enumerate(contents)]
    assert list(map(Path.read_bytes, paths)) == contents
    local_copies.give_back()
    assert len(on_disk(tmp_path)) == 2
    for number in range(5):
        store.delete(f"{number}")
    assert on_disk(tmp_path) == set()


@pytest.mark.django_db(transaction=True)
def test_a_store_that_is_away_gives_503_and_loses_nothing(store, server, owner, monkeypatch):
    owner.api.raise_request_exception, slug = False, owner.create()
    url, download = owner.send(slug, b"Plots.\n", "a.txt"), f"{DATASETS}{slug}/versions/latest/files/a.txt"
    reach_at(monkeypatch, *backends.free_ports(1))
    refusal = owner.api.post(f"{DATASETS}{slug}/uploads/", {"file": File(io.BytesIO(b"More.\n"), "b.txt")})
    assert (refusal.status_code, "file store" in refusal.json()["detail"]) == (503, True)
    assert owner.outcome(url)["state"] == "processing"

    reach_at(monkeypatch, server.port)
    Job.objects.update(not_before="2000-01-01T00:00Z")
    assert owner.outcome(url)["version"] == "1.0.0"
    assert body_of(owner.api.get(download, headers={"Range": "bytes=1-3"})) == b"lot"

    assert owner.post(f"{DATASETS}{slug}/erasures/", file="a.txt").status_code == 202
    work()
    assert (stored_under(Dataset.objects.get().uuid), len(erasure_log.lines())) == ({}, 1)
    assert len(stored_under(erasure_log.FOLDER)) == 1


def test_a_store_that_hangs_is_given_up(store, server, monkeypatch):
    monkeypatch.setattr(bucket, "_QUICK_SECONDS", 0.1)
    server.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(OSError, match="unavailable"):
            store.save("a", io.BytesIO(b"a"))
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://", "s3://bucket/prefix"),
        ("gs://bucket", "s3://bucket/prefix"),
        ("s3://key:secret@bucket", "s3://bucket/prefix"),
        ("s3://bucket/../other", "s3://bucket/prefix"),
        ("s3://bucket/prefix/", "FAIRLINE_SECRET_KEY"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, tmp_path, url, cause):
    monkeypatch.setenv("FAIRLINE_STORAGE_URL", url)
    monkeypatch.delenv("FAIRLINE_SECRET_KEY", raising=False)
    with pytest.raises(InputError, match=cause):
        environment.store(tmp_path)


def test_a_missing_library_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRLINE_STORAGE_URL", "s3://bucket")
    monkeypatch.setattr(environment, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"fairline\[production\]"):
        environment.store(tmp_path)
