"""Every route, tried by every kind of user. A new route is tried without any change here."""

import json
import re

import pytest
from django.test import Client

from fairline.catalogue.models import Membership, Token
from tests.support.catalogue import DATASETS, Person, body_of, routes
from tests.support.samples import readings, without_tenth

TITLE, COLUMN, HELD = "Titlecanary", "columncanary", "heldcanary"
ACCEPTS = ["text/html", "text/turtle", "application/json"]


class Scene:
    def __init__(self, owner, visibility):
        self.slug = owner.create(TITLE, visibility)
        frame = readings(40).rename({"sensor_0": COLUMN})
        owner.upload(self.slug, frame.drop(COLUMN))
        self.checksum = owner.upload(self.slug, without_tenth(frame))["files"][0]["sha256"]
        self.held = owner.upload(self.slug, f"{HELD},mail\n1,a@example.org\n".encode(), f"{HELD}.csv")
        assert self.held["state"] == "held"

    def addresses(self):
        values = {
            "slug": self.slug,
            "number": "1.1.0",
            "uuid": self.held["url"].split("/")[-2],
            "username": "outsider",
            "pk": "1",
        }
        for route in routes():
            name = f"{HELD}.csv" if "<uuid" in route else "data.csv"
            yield re.sub(r"<\w+:(\w+)>", lambda part, name=name: (values | {"name": name})[part[1]], route)
        yield from (f"/catalog.{suffix}" for suffix in ("ttl", "jsonld", "rdf", "nt"))
        yield from (f"{start}?q=canary" for start in ("/", DATASETS))

    def seen_by(self, client):
        responses = [
            client.get(address, headers={"Accept": accept}) for address in self.addresses() for accept in ACCEPTS
        ]
        assert all(response.status_code < 500 for response in responses)
        text = b"".join(body_of(response) for response in responses if response.status_code != 404).decode(
            errors="replace"
        )
        secrets = {"title": TITLE, "column": COLUMN, "checksum": self.checksum, "held": HELD}
        return {name for name, secret in secrets.items() if secret in text}


NOTHING, METADATA, DATA = set(), {"title"}, {"title", "column", "checksum"}
EVERYTHING = DATA | {"held"}


def member(owner, role):
    person = Person(role)
    Membership.objects.create(user=person.user, organisation=owner.user.own_organisation, role=role)
    return person


@pytest.mark.parametrize(
    ("visibility", "public_view"), [("private", NOTHING), ("restricted", METADATA), ("public", DATA)]
)
def test_each_user_sees_exactly_what_the_policy_allows(owner, outsider, visibility, public_view):
    scene = Scene(owner, visibility)
    grantee = Person("grantee")
    assert owner.api.put(f"{DATASETS}{scene.slug}/grants/grantee/").status_code == 204

    assert scene.seen_by(Client()) == public_view
    assert scene.seen_by(outsider.browser) == scene.seen_by(outsider.api) == public_view
    assert scene.seen_by(grantee.api) == scene.seen_by(member(owner, "viewer").browser) == DATA
    assert scene.seen_by(member(owner, "editor").browser) == scene.seen_by(Person("root", admin=True).api) == EVERYTHING
    owner.api.delete(f"{DATASETS}{scene.slug}/grants/grantee/")
    assert scene.seen_by(grantee.browser) == public_view


def test_only_maintainers_change_anything(owner, outsider):
    scene = Scene(owner, "public")
    body = json.dumps(
        {"title": "Taken", "reason": "x", "relation": "derivation", "parent": scene.slug, "recipe": ["impute"]}
    )
    # Any reader may preview a recipe, or derive a dataset of their own: test_runs.py covers those.
    own = [
        one for one in scene.addresses() if scene.slug in one and not one.endswith(("/clean", "/previews/", "/runs/"))
    ]
    for client in (Client(), outsider.browser, member(owner, "viewer").api):
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            for address in own:
                response = client.generic(method, address, body, "application/json")
                assert response.status_code in (401, 403, 404, 405) or response.url.startswith("/sign-in"), address
    assert outsider.post(DATASETS, title="Planted", organisation="owner").status_code == 403


def test_a_private_dataset_is_missing_like_one_that_never_existed(owner, client):
    slug = owner.create(visibility="private")
    assert client.get(f"{DATASETS}{slug}/").json() == client.get(f"{DATASETS}never/").json()


def test_a_dataset_is_private_unless_its_maker_says_otherwise(owner):
    assert owner.post(DATASETS, title="Quiet").json()["visibility"] == "private"


def test_tokens_are_stored_hashed_and_end_with_their_user(owner):
    token = owner.api.defaults["HTTP_AUTHORIZATION"].split()[1]
    assert token not in str(list(Token.objects.values()))
    owner.user.is_active = False
    owner.user.save()
    assert owner.api.get(DATASETS).status_code == 401
