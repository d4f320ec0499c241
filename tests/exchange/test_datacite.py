"""Registering DOIs, against a server on loopback that stands in for DataCite."""

import json
from base64 import b64decode

import pytest
from django.core.management import call_command
from django.utils import timezone

from fairline.catalogue import dois
from fairline.catalogue.models import Dataset, Job
from fairline.exchange.datacite import PAUSES
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS
from tests.support.schemas import texts, valid_xml
from tests.support.servers import scripted_server


@pytest.fixture
def agency(settings):
    def answer(request):
        if server.down:
            return 503, {}, b'{"errors": [{"title": "Back soon."}]}'
        assert b64decode(request.headers["Authorization"].split()[1]) == b"REPO.ONE:secret"
        attributes = json.loads(request.body)["data"]["attributes"]
        assert (request.command, request.path) == ("PUT", f"/dois/{attributes['doi']}")
        server.dois.setdefault(attributes["doi"], {}).update(attributes)
        return 200, {}, b"{}"

    with scripted_server(answer) as server:
        server.dois, server.down = {}, False
        settings.ALLOWED_NETWORKS = ["127.0.0.1"]
        settings.DATACITE = {"url": server.url, "prefix": "10.5072", "user": "REPO.ONE", "password": "secret"}
        yield server


def released(owner, **metadata):
    owner.upload(slug := owner.create("Notes <&> Δ", **metadata), b"One.", "notes.txt")
    return Dataset.objects.get(slug=slug)


def held(agency, doi, name):
    return texts(valid_xml(b64decode(agency.dois[doi]["xml"])), name)


def retry():
    Job.objects.filter(state="queued", kind="doi").update(not_before=timezone.now())
    work()


def test_each_dataset_and_version_gets_a_doi_that_follows_it(owner, agency, client):
    dataset = released(owner)
    owner.upload(dataset.slug, b"Two.", "notes.txt")
    second, first = dataset.versions.all()
    assert {doi: one["event"] for doi, one in agency.dois.items()} == dict.fromkeys(
        [dataset.doi, first.doi, second.doi], "publish"
    )
    assert held(agency, dataset.doi, "relatedIdentifier") == [second.doi, first.doi]
    assert held(agency, second.doi, "relatedIdentifier") == [dataset.doi, first.doi]
    assert f'<https://doi.org/{first.doi}>; rel="cite-as"' in client.get(agency.dois[first.doi]["url"])["Link"]

    sent = len(agency.requests)
    call_command("register_dois")
    work()
    assert len(agency.requests) == sent

    owner.edit(dataset.slug, title="Renamed")
    owner.post(f"{DATASETS}{dataset.slug}/versions/{second.number}/withdrawal/", reason="Wrong year.")
    work()
    assert held(agency, first.doi, "title") == ["Renamed"]
    assert held(agency, second.doi, "description") == ["This version has been withdrawn. Wrong year."]
    assert agency.dois[second.doi]["event"] == "hide"
    assert client.get(agency.dois[second.doi]["url"]).status_code == 410


def test_nothing_private_or_harvested_is_sent(owner, agency):
    dataset = released(owner, visibility="private")
    other = released(owner, visibility="private")
    Dataset.objects.filter(pk=other.pk).update(remote={"publisher": "Elsewhere"}, visibility="public")
    dois.request_update(other.pk)
    work()
    assert agency.requests == []
    owner.edit(dataset.slug, visibility="restricted")
    work()
    owner.edit(dataset.slug, visibility="private", title="Secret")
    work()
    assert [(one["event"], held(agency, doi, "title")) for doi, one in agency.dois.items()] == [
        ("hide", ["Notes <&> Δ"])
    ] * 2


def test_a_doi_from_elsewhere_is_kept(owner, agency):
    dataset = released(owner, doi="10.1234/own")
    assert (dataset.doi, list(agency.dois)) == ("10.1234/own", [dataset.latest.doi])


def test_failures_are_shown_and_tried_again(owner, agency):
    agency.down = True
    dataset = released(owner)
    assert dataset.doi == dataset.latest.doi == ""
    assert "Back soon." in owner.browser.get(f"/datasets/{dataset.slug}/metadata").text
    agency.down = False
    retry()
    dataset.refresh_from_db()
    assert set(agency.dois) == {dataset.doi, dataset.latest.doi}
    assert "Back soon." not in owner.browser.get(f"/datasets/{dataset.slug}/metadata").text


def test_retries_end(owner, agency):
    agency.down = True
    released(owner)
    for _ in PAUSES:
        retry()
    assert not Job.objects.filter(kind="doi", state="queued").exists()
