"""Many files and many versions. benchmarks/breadth.py has the times."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.breadth import ADDRESSES, lengthen, widen
from fairline.catalogue.models import Dataset
from fairline.provenance.records import FILES_IN_DETAIL
from tests.support.samples import readings, without_tenth


@pytest.fixture
def dataset(owner):
    slug = owner.create()
    owner.upload(slug, readings())
    owner.upload(slug, without_tenth(readings()), confirm=True)
    return Dataset.objects.get(slug=slug)


def queries_of_pages(owner, dataset):
    counts, upload = {}, dataset.uploads.latest("pk").uuid
    for what, address in ADDRESSES.items():
        client = owner.api if address.startswith("/api") else owner.browser
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address.format(slug=dataset.slug, upload=upload)).status_code == 200, what
        counts[what] = len(queries)
    return counts


def test_no_page_has_a_query_for_each_file(owner, dataset):
    before = queries_of_pages(owner, dataset)
    widen(dataset, FILES_IN_DETAIL + 20)
    after = queries_of_pages(owner, dataset)
    assert [what for what in before if after[what] > before[what] + 5] == []
    assert owner.browser.get(dataset.get_absolute_url()).context["file_count"] == FILES_IN_DETAIL + 20
    triples = owner.browser.get(dataset.latest.get_absolute_url(), {"format": "nt"}).text
    assert triples.count("dcat#Distribution>") == 2 * (FILES_IN_DETAIL + 20)
    assert triples.count("csvw#Table>") == 2 * FILES_IN_DETAIL


def test_the_history_has_no_query_for_each_version(owner, dataset):
    before = queries_of_pages(owner, dataset)
    lengthen(dataset, 30)
    after = queries_of_pages(owner, dataset)
    assert [what for what in before if after[what] > before[what] + 5] == []


def test_the_list_of_versions_leaves_out_many_files(owner, dataset):
    widen(dataset, FILES_IN_DETAIL)
    owner.upload(dataset.slug, b"Notes.", name="notes.txt")
    newest, *earlier = owner.api.get(f"/api/v1/datasets/{dataset.slug}/versions/").json()["results"]
    assert newest["files"] is None
    assert [len(version["files"]) for version in earlier] == [FILES_IN_DETAIL] * 2
    assert len(owner.api.get(newest["url"]).json()["files"]) == FILES_IN_DETAIL + 1


def test_one_of_many_files_is_removed_by_typing_its_name(owner, dataset):
    widen(dataset, 60)
    page = f"/datasets/{dataset.slug}/uploads"
    assert "part-7.csv" not in owner.browser.get(page).text
    owner.browser.post(page, {"remove": "part-7.csv\r\npart-8.csv\r\n"})
    assert dataset.uploads.latest("pk").remove == ["part-7.csv", "part-8.csv"]
