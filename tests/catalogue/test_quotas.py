from base64 import b64encode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from fairline.catalogue.models import File, Source
from fairline.catalogue.quotas import GIGABYTE
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, Person

STORAGE, PAGE = "/api/v1/organisations/owner/storage/", "/organisations/owner/storage"


@pytest.fixture
def slug(owner, settings):
    """60 of 100 bytes are used."""
    settings.QUOTA_GB = 100 / GIGABYTE
    owner.upload(slug := owner.create(), b"a" * 60, "a.txt")
    return slug


def send(owner, slug, content):
    return owner.api.post(f"{DATASETS}{slug}/uploads/", {"file": SimpleUploadedFile("b.txt", content)})


def test_only_new_bytes_count_and_erasing_frees_them(owner, slug):
    for size in (41, 2_000_000):
        refused = send(owner, slug, b"b" * size)
        assert (refused.status_code, "60 bytes of its quota of 100 bytes" in refused.json()["detail"]) == (413, True)
    assert File.objects.count() == 1
    page = owner.browser.post(f"/datasets/{slug}/uploads", {"file": SimpleUploadedFile("b.txt", b"b" * 41)})
    assert "will not fit" in page.text
    owner.post(f"{DATASETS}{slug}/erasures/", version="1.0.0")
    work()
    assert [send(owner, slug, b"b" * 100).status_code for _ in range(2)] == [202, 202]
    assert owner.api.get(STORAGE).json() == {"used": 100, "quota": 100, "own_quota": None}


def test_transfers_batches_and_sources_are_refused_too(owner, slug, receiver):
    tus = {"Tus-Resumable": "1.0.0", "Upload-Metadata": f"filename {b64encode(b'b.txt').decode()}"}
    started = [owner.api.post("/api/v1/transfers/", headers=tus | {"Upload-Length": size}) for size in ("41", "40")]
    assert [one.status_code for one in started] == [413, 201]
    batch = "time,level\n" + "".join(f"2024-01-0{day}T00:00:00Z,1\n" for day in (1, 2, 3))
    assert owner.api.post(f"{DATASETS}{owner.create('Gauge')}/readings/", batch, "text/csv").status_code == 413
    receiver.answer = lambda _: (200, {}, batch.encode())
    owner.post(f"{DATASETS}{slug}/sources/", url=f"{receiver.url}/levels.csv")
    work()
    assert "will not fit" in Source.objects.get().error


def test_only_a_site_admin_sets_a_quota(owner, slug, settings):
    root = Person("root", admin=True)
    answers = [one.api.put(STORAGE, {"own_quota": 500}, "application/json").status_code for one in (owner, root)]
    assert answers == [403, 200]
    assert send(owner, slug, b"b" * 400).status_code == 202
    assert "of 500\xa0bytes" in owner.browser.get(PAGE).text
    answers = [one.browser.post(PAGE, {"quota": "", "gigabytes": ""}).status_code for one in (owner, root)]
    assert answers == [403, 302]
    settings.QUOTA_GB = None
    assert owner.api.get(STORAGE).json() == {"used": 460, "quota": None, "own_quota": None}
