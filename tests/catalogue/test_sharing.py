"""Requests, grants, embargoes, review links, withdrawal and following."""

import re
from datetime import timedelta
from html import unescape

import feedparser
import pytest
from django.core import mail
from django.test import Client
from django.utils import timezone

from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import Change, Comparison, Dataset, Job, ReviewLink, User
from fairline.catalogue.services import comparisons
from fairline.catalogue.services.withdrawal import withdraw_version
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, body_of
from tests.support.samples import readings, without_tenth


@pytest.fixture
def slug(owner, outsider):
    for user in User.objects.all():
        User.objects.filter(pk=user.pk).update(email=f"{user.username}@example.org")
    slug = owner.create(visibility="restricted")
    owner.upload(slug, readings(40))
    return slug


def download(client, slug, number="latest"):
    return client.get(f"{DATASETS}{slug}/versions/{number}/files/data.csv").status_code


def letters():
    work()
    sent, mail.outbox = [(one.to[0].partition("@")[0], one.subject) for one in mail.outbox], []
    return sent


def test_a_request_is_declined_then_granted_for_a_time(owner, outsider, slug):
    requests = f"{DATASETS}{slug}/requests/"
    for granted, status in ((False, 403), (True, 200)):
        asked = outsider.post(requests, purpose="A thesis.").json()
        assert outsider.post(requests, purpose="My thesis.").json()["id"] == asked["id"]
        assert letters() == [("owner", "[Fairline] outsider asks for access to Readings")]
        assert [one["kind"] for one in owner.api.get("/api/v1/me/").json()["waiting"]] == ["request"]
        owner.api.put(f"{requests}{asked['id']}/", {"granted": granted, "days": 7}, "application/json")
        assert ([to for to, _ in letters()], download(outsider.api, slug)) == (["outsider"], status)
    assert owner.api.get(f"{DATASETS}{slug}/grants/").json()["results"][0]["expires"]
    assert (Client().get(requests).json()["count"], outsider.api.get(requests).json()["count"]) == (0, 2)


def test_a_review_link_ends_when_it_expires_or_is_revoked(owner, slug):
    owner.edit(slug, visibility="private")
    for end in (lambda links: links.update(expires=timezone.now()), lambda links: links.delete()):
        made, reviewer = owner.post(f"{DATASETS}{slug}/review-links/", days=3).json(), Client()
        assert reviewer.get(made["url"], follow=True).status_code == download(reviewer, slug) == 200
        end(ReviewLink.objects.all())
        assert reviewer.get(made["url"]).status_code == download(reviewer, slug) == 404


def test_an_embargo_ends_by_itself_and_is_announced(owner, client, slug):
    owner.edit(slug, visibility="public", embargo_until=str(timezone.localdate() + timedelta(days=1)))
    work()
    changes = Change.objects.count()
    assert (download(client, slug), "downloadURL" in client.get("/catalog.ttl").text) == (401, False)
    Dataset.objects.update(embargo_until=timezone.localdate())
    Job.objects.update(not_before=timezone.now())
    work()
    assert (download(client, slug), "downloadURL" in client.get("/catalog.ttl").text) == (200, True)
    assert Change.objects.count() == changes + 1


def test_a_restricted_dataset_may_list_its_columns_but_never_its_values(owner, client, slug):
    assert client.get(f"{DATASETS}{slug}/columns/").json()["columns"] == []
    owner.edit(slug, lists_columns=True)
    assert client.get(f"{DATASETS}{slug}/columns/").json()["rows"] == 40
    page = client.get(f"/datasets/{slug}").text
    assert ("sensor_0" in page, "histogram" in page, download(client, slug)) == (True, False, 401)


def test_a_withdrawn_version_is_a_tombstone_and_leaves_every_comparison(owner, client, slug):
    owner.edit(slug, visibility="public")
    owner.upload(slug, readings(40).with_columns(wrongcolumn=1))
    owner.upload(slug, without_tenth(readings(40)))
    assert "wrongcolumn" in client.get(f"/datasets/{slug}/versions").text
    owner.post(f"{DATASETS}{slug}/versions/1.1.0/withdrawal/", reason="A column was wrong.")

    tombstone = client.get(f"/datasets/{slug}/versions/1.1.0")
    assert (tombstone.status_code, "A column was wrong." in tombstone.text) == (410, True)
    pages = ["versions", "versions.atom", "versions/2.0.0", "versions/2.0.0/comparison", "versions/2.0.0?format=ttl"]
    pages += ["versions/2.0.0/comparison?with=1.1.0", "versions/2.0.0/comparison/rows"]
    for _ in range(2):  # the second time, whatever the first one queued is done
        seen = [client.get(f"/datasets/{slug}/{page}") for page in pages]
        seen += [client.get(f"{DATASETS}{slug}/versions/{end}") for end in ("", "2.0.0/comparison/")]
        assert not any(b"wrongcolumn" in body_of(response) for response in seen)
        work()

    owner.post(f"{DATASETS}{slug}/versions/2.0.0/withdrawal/", reason="Rows were lost.")
    assert client.get(f"{DATASETS}{slug}/").json()["latest"] == "1.0.0"
    again = owner.upload(slug, readings(40).head(39))
    assert (again["comparison"]["old_version"], again["version"] > "2.0.0") == ("1.0.0", True)


def test_a_version_after_only_withdrawn_ones_is_not_called_the_first(owner, slug):
    assert "This is the first version." in owner.browser.get(f"/datasets/{slug}").text
    owner.post(f"{DATASETS}{slug}/versions/1.0.0/withdrawal/", reason="The wrong file.")
    assert owner.upload(slug, readings(50))["version"] == "2.0.0"
    for page in ("", "/versions", "/versions/2.0.0/comparison"):
        text = owner.browser.get(f"/datasets/{slug}{page}").text
        assert ("first version" in text, "nothing to compare it with" in text) == (False, True)


def test_a_comparison_asked_for_just_as_a_version_is_withdrawn_is_not_made(owner, slug, monkeypatch):
    owner.upload(slug, readings(41))
    owner.upload(slug, readings(42))
    request = comparisons._request

    def after_a_withdrawal(old, new):
        withdraw_version(owner.user, slug, old.number, "The wrong file.")
        return request(old, new)

    monkeypatch.setattr(comparisons, "_request", after_a_withdrawal)
    assert owner.api.get(f"{DATASETS}{slug}/versions/1.2.0/comparison/?with=1.0.0").status_code == 410
    assert not Comparison.objects.filter(old__number="1.0.0").exists()


def test_a_version_erased_just_before_its_withdrawal_stays_erased(owner, slug, monkeypatch):
    found = find_version(owner.user, slug, "1.0.0")
    owner.post(f"{DATASETS}{slug}/erasures/", version="1.0.0")
    work()
    monkeypatch.setattr("fairline.catalogue.services.withdrawal.find_version", lambda *_: found)
    assert owner.post(f"{DATASETS}{slug}/versions/1.0.0/withdrawal/", reason="Wrong.").status_code == 410
    found.refresh_from_db()
    assert (found.state, found.withdrawn_because) == ("erased", "")


def test_signing_in_leads_back_to_the_same_search(outsider, client):
    link = unescape(re.search(r'href="([^"]+)">Sign in', client.get("/?q=river+levels&sort=title").text)[1])
    assert link in unescape(client.get(link).text)
    back = client.post(link, {"login": "outsider", "password": outsider.password})
    assert back.url == "/?q=river+levels&sort=title"


def test_followers_hear_of_versions_while_they_may(owner, outsider, slug):
    outsider.api.put(f"{DATASETS}{slug}/following/")
    owner.upload(slug, without_tenth(readings(40)))
    assert letters() == [("outsider", "[Fairline] Readings has a new version, 1.1.0")]
    feed = feedparser.parse(Client().get(f"/datasets/{slug}/versions.atom").content)
    assert (feed.entries[0].title, feed.entries[0].summary) == ("Readings 1.1.0", "Revision, minor.")
    owner.edit(slug, visibility="private")
    owner.upload(slug, readings(40))
    assert letters() == []


def test_a_failure_waits_for_its_maintainers_until_something_else_is_sent(owner, slug):
    owner.upload(slug, b"")
    assert [one["kind"] for one in owner.api.get("/api/v1/me/").json()["waiting"]] == ["failed"]
    owner.upload(slug, readings(40))
    assert owner.api.get("/api/v1/me/").json()["waiting"] == []
