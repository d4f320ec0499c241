"""Webhooks, against receivers that the tests start."""

import json
import re
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from fairline.catalogue.models import Delivery, Grant, Job, Webhook
from fairline.exchange.deliveries import GIVE_UP_AFTER, PAUSES
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS
from tests.support.samples import readings
from tests.support.servers import scripted_server

WEBHOOKS = "/api/v1/webhooks/"


def add(person, url, **choices):
    response = person.post(WEBHOOKS, url=url, **choices)
    assert response.status_code == 201, response.content
    return f"{WEBHOOKS}{response.json()['id']}/", response.json()["secret"]


def heard(receiver):
    work()
    return [(one["type"], one["data"].get("dataset")) for one in (json.loads(sent.body) for sent in receiver.requests)]


def log_of(person, hook):
    return person.api.get(hook + "deliveries/").json()["results"]


@pytest.fixture
def later(monkeypatch):
    """Moves the catalogue's clock on, and runs what has fallen due."""

    def move(by):
        monkeypatch.setattr(timezone, "now", lambda before=timezone.now: before() + by)
        work()

    return move


def test_messages_verify_with_the_standard_library_and_the_secret_is_shown_once(owner, receiver):
    hook, secret = add(owner, receiver.url)
    slug = owner.create()
    owner.upload(slug, readings(40))
    messages = [Verifier(secret).verify(one.body, dict(one.headers)) for one in receiver.requests]
    assert [(one["type"], one["data"]["version"]) for one in messages] == [("created", None), ("released", "1.0.0")]
    with pytest.raises(WebhookVerificationError):
        Verifier(secret).verify(receiver.requests[0].body, dict(receiver.requests[1].headers))
    assert secret[6:] not in owner.api.get(hook).text + owner.api.get(WEBHOOKS).text + str(Webhook.objects.values()[0])


def test_it_sends_only_the_chosen_dataset_and_kinds(owner, receiver):
    slugs = [owner.create(title) for title in ("One", "Other")]
    add(owner, receiver.url, dataset="one", kinds=["failed"])
    for slug in slugs:
        owner.edit(slug, description="Changed")
        owner.upload(slug, b"")
    assert heard(receiver) == [("failed", "one")]


def test_bad_input_is_refused(owner, outsider, receiver):
    slug = owner.create(visibility="private")
    for body in ({"url": "nonsense"}, {"url": receiver.url, "kinds": ["odd"]}, {"url": receiver.url, "dataset": slug}):
        assert outsider.post(WEBHOOKS, **body).status_code == 400


def test_a_private_address_is_not_posted_to_unless_allowed(owner, receiver, settings):
    settings.ALLOWED_NETWORKS = []
    hook, _ = add(owner, receiver.url)
    owner.post(hook + "ping/")
    assert (heard(receiver), "private address" in log_of(owner, hook)[0]["error"]) == ([], True)


def test_a_failure_is_tried_again_later_with_the_same_identifier(owner, receiver, later):
    hook, _ = add(owner, receiver.url)
    receiver.answer = lambda _: (503, {}, b"bodycanary")
    owner.create()
    assert len(heard(receiver)) == 1
    later(PAUSES[0])
    later(PAUSES[0])
    assert [(one["state"], one["attempts"], one["status"]) for one in log_of(owner, hook)] == [("waiting", 2, 503)]
    assert "bodycanary" not in str(list(Delivery.objects.values()))
    receiver.answer = lambda _: (204, {}, b"")
    later(PAUSES[1])
    (entry,) = log_of(owner, hook)
    assert owner.post(f"{hook}deliveries/{entry['id']}/redelivery/").status_code == 202
    work()
    assert (entry["state"], [one.headers["webhook-id"] for one in receiver.requests]) == (
        "delivered",
        [entry["id"]] * 4,
    )


def test_long_failure_switches_it_off_with_a_mail_and_nothing_is_lost(owner, receiver, later, mailoutbox):
    owner.user.email = "owner@example.org"
    owner.user.save()
    hook, _ = add(owner, receiver.url)
    receiver.answer = lambda _: (500, {}, b"")
    owner.create("One")
    work()
    later(GIVE_UP_AFTER)
    assert (owner.api.get(hook).json()["active"], ["switched off" in one.subject for one in mailoutbox]) == (
        False,
        [True],
    )
    owner.create("Other")
    assert (len(heard(receiver)), owner.post(hook + "ping/").status_code) == (2, 409)
    receiver.answer = lambda _: (200, {}, b"")
    owner.api.patch(hook, {"active": True}, "application/json")
    later(PAUSES[1])
    assert sorted(heard(receiver)[2:]) == [("created", "one"), ("created", "other")]


def test_the_policy_is_asked_when_a_message_is_sent(owner, outsider, receiver, later):
    slug = owner.create()
    hook, _ = add(outsider, receiver.url)
    receiver.answer = lambda _: (500, {}, b"")
    owner.edit(slug, description="Changed")
    work()
    receiver.answer = lambda _: (200, {}, b"")
    owner.edit(slug, visibility="private")
    later(PAUSES[0])
    assert heard(receiver)[1:] == [("deleted", slug)]
    assert [one["state"] for one in log_of(outsider, hook)] == ["delivered", "withheld"]


def test_a_grant_that_runs_out_is_announced_unasked(owner, outsider, receiver, later):
    slug = owner.create(visibility="private")
    add(outsider, receiver.url)
    owner.api.put(f"{DATASETS}{slug}/grants/outsider/", {"days": 1}, "application/json")
    assert heard(receiver) == [("access", slug)]
    later(timedelta(days=1))
    assert (heard(receiver)[1:], Grant.objects.count()) == ([("deleted", slug)], 1)


def test_a_receiver_that_hangs_holds_up_no_other_and_takes_one_lane(owner, receiver):
    others_served, waits = threading.Event(), []

    def hang(_):
        waits.append(others_served.wait(8))
        return 500, {}, b""

    def accept(_):
        if len(receiver.requests) == 5:
            others_served.set()
        return 200, {}, b""

    receiver.answer = accept
    with scripted_server(hang) as dead:
        add(owner, dead.url), add(owner, receiver.url)
        slugs = [owner.create(f"Set {number}") for number in range(5)]
        assert (heard(receiver), waits) == ([("created", slug) for slug in slugs], [True])
    assert len({job.lane for job in Job.objects.filter(kind=Job.Kind.WEBHOOKS)}) == 1


def test_the_account_page_adds_tests_and_removes_one(owner, receiver):
    page = owner.browser.post("/accounts/", {"webhook": "", "url": receiver.url, "kinds": ["released"]}).text
    secret, address = re.search(r"whsec_[^<]+", page)[0], re.search(r"/webhooks/\d+", page)[0]
    owner.browser.post(address, {"ping": ""})
    work()
    assert Verifier(secret).verify(receiver.requests[0].body, dict(receiver.requests[0].headers))["type"] == "ping"
    assert ("delivered" in owner.browser.get(address).text, secret in owner.browser.get("/accounts/").text) == (
        True,
        False,
    )
    owner.browser.post(address, {"remove": ""})
    assert owner.api.get(WEBHOOKS).json()["count"] == 0
