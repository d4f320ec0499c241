"""Every route, tried in every role, against every visibility and state. A route must be in the table."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.test import Client
from django.utils import timezone

from fairline.catalogue.models import Baseline, Dataset, Grant, Link, Membership, SyntheticSample, Token, Version
from fairline.catalogue.services import learning
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, Person, body_of
from tests.support.repeated_work import spare_repeated_work
from tests.support.routes import address_of, named_routes
from tests.support.samples import csv, readings, without_tenth
from tests.support.servers import scripted_server

# What reading a route needs, and what changing anything through it needs. A dash means that it cannot be done.
TABLE = {
    ("", "-"): """api-changes sitemap robots
        home feed dump vocabulary health readiness review api-schema api-docs api-operations dsp-versions""",
    ("site", "-"): """metrics""",
    ("", ""): """oai ckan sparql""",
    ("", "user"): """api-datasets api-organisations invitation""",
    ("user", "-"): """api-me api-own-agreements""",
    ("user", "user"): """api-webhooks account new-dataset api-tokens""",
    ("-", "user"): """api-acceptance api-transfers""",
    ("-", "own"): """api-ping api-redelivery api-token api-transfer""",
    ("own", "own"): """webhook api-webhook""",
    ("own", "-"): """api-webhook-log preview api-preview""",
    ("metadata", "-"): """dataset version history atom metadata comparison api-versions api-version api-citation
        export api-related api-fair api-columns api-agreements dsp-dataset api-sample-file""",
    ("metadata", "maintain"): """api-dataset api-offers api-offer api-samples api-sample""",
    ("metadata", "metadata user"): """api-requests offers""",
    ("metadata user", "metadata user"): """ask""",
    ("-", "metadata user"): """follow followed-copy api-followed-copy api-following api-offer-acceptance""",
    ("data", "-"): """api-collections api-images
        live data quality sql changed-rows api-comparison api-changed-rows api-version-file api-sole-table
        data-export api-version-profile api-version-rows api-sql api-changes-since api-baseline-model""",
    ("data", "maintain"): """api-readings api-stream lineage api-links baseline api-baseline""",
    ("data user", "data user"): """clean""",
    ("-", "data user"): """api-augment api-previews api-runs""",
    ("maintain", "-"): """api-set-aside
        activity api-activity api-suggestions api-grants api-upload api-upload-file api-upload-profile
        api-upload-original api-upload-copy api-downloads api-agreement api-marketplaces api-buyer-grants""",
    ("maintain", "maintain"): """stream edit-dataset rules erase uploads upload sharing api-uploads api-erasures
        api-review-links sources source api-sources api-source market marketplace api-buyer-grant samples sample""",
    ("-", "maintain"): """withdraw overrule api-withdrawal api-relation api-link api-grant api-request api-review-link
        api-release api-discard api-treatments api-kept-values api-erasure-matches
        api-cut api-source-check api-confirmation api-revocation api-marketplace api-sample-offer""",
    ("data", "data user"): """images learning api-baselines""",
    ("-", ""): """dsp-catalog""",
    ("-", "-"): """api-buyer-urls api-delivery""",
    ("listed", "-"): """organisation""",
    ("listed", "admin"): """api-organisation""",
    ("member", "-"): """api-members""",
    ("member", "site"): """storage api-storage""",
    ("member", "member"): """members""",
    ("admin", "-"): """harvest-run api-harvest-run audit api-audit""",
    ("admin", "admin"): """harvest-sources harvest-source api-harvest-sources api-harvest-source api-harvest-runs
        api-invitations""",
    ("-", "admin"): """api-member api-invitation""",
}
NEEDS = {name: needs for needs, names in TABLE.items() for name in names.split()}

READER = {"metadata", "data", "listed"}
ROLES = {
    "anonymous": set(),
    "outsider": {"user"},
    "lapsed": {"user"},
    "reviewer": READER,
    "grantee": READER | {"user"},
    "viewer": READER | {"user", "member"},
    "editor": READER | {"user", "member", "maintain"},
    "owner": READER | {"user", "member", "maintain", "admin", "own"},
    "root": READER | {"user", "member", "maintain", "admin", "site"},
}
ANYONE = {"private": set(), "restricted": {"metadata", "listed"}, "embargoed": {"metadata", "listed"}, "public": READER}
SLOW = dict.fromkeys(["embargoed", "public"], pytest.mark.slow)
SECRETS = {"metadata": "Titlecanary", "data": "columncanary", "maintain": "heldcanary"}
TUS = {"Tus-Resumable": "1.0.0", "Upload-Length": "1", "Upload-Metadata": "filename YQ=="}


def is_library_route(route):
    """django-allauth's pages show no dataset, and the API's last route only says that nothing matched."""
    return (route.startswith("/accounts/") and route != "/accounts/") or route == "/api/v1/"


def test_every_route_is_in_the_table():
    assert {name for name, route, _ in named_routes() if not is_library_route(route)} == set(NEEDS)


class Scene:
    """A dataset with two versions and a held upload, and one of everything that has an address."""

    def __init__(self, owner):
        self.owner, self.slug = owner, owner.create(SECRETS["metadata"], "private")
        self.api = f"{DATASETS}{self.slug}/"
        frame = readings(40).rename({"sensor_0": SECRETS["data"]})
        owner.upload(self.slug, frame)
        owner.upload(self.slug, without_tenth(frame))
        assert owner.api.post(f"{self.api}readings/", csv(frame), "text/csv").status_code == 202
        self.uploads = self._uploads()
        self.clients = self._clients()
        self.values = self._values()

    def _uploads(self):
        name = f"{SECRETS['maintain']}.csv"
        personal = f"{SECRETS['maintain']},mail\n1,a@example.org\n".encode()
        found = {state: self.owner.upload(self.slug, personal, name) for state in ("held", "discarded")}
        self.owner.post(found["discarded"]["url"] + "discard/")
        found["failed"] = self.owner.upload(self.slug, b"", name)
        assert {state: self.owner.outcome(one["url"])["state"] for state, one in found.items()} == {s: s for s in found}
        return {state: upload["url"].split("/")[-2] for state, upload in found.items()}

    def _clients(self):
        people = {role: Person(role, admin=role == "root") for role in ROLES if role not in ("anonymous", "owner")}
        for role in ("viewer", "editor"):
            Membership.objects.create(user=people[role].user, organisation=self.owner.user.own_organisation, role=role)
        for role in ("grantee", "lapsed"):
            self.owner.api.put(f"{self.api}grants/{role}/")
        Grant.objects.filter(user__username="lapsed").update(expires=timezone.now())
        self.link = self.owner.post(f"{self.api}review-links/").json()
        (reviewer := Client()).get(self.link["url"])
        clients = {role: (one.browser, one.api) for role, one in (people | {"owner": self.owner}).items()}
        return clients | {"anonymous": (Client(), Client()), "reviewer": (reviewer, reviewer)}

    def _values(self):
        dataset, owner = Dataset.objects.get(slug=self.slug), self.owner
        other = Version.objects.get(
            uploads__uuid=owner.upload(owner.create("Other", "private"), b"Text.", "a.md")["url"][-37:-1]
        )
        other.dataset.organisation = Person("elsewhere").user.own_organisation
        other.dataset.visibility = "public"
        other.dataset.save()
        invitation = owner.post("/api/v1/organisations/owner/invitations/", email="a@example.org").json()
        preview = owner.post(f"{self.api}versions/latest/previews/", recipe=["scale"]).json()["url"]
        transfer = owner.api.post("/api/v1/transfers/", headers=TUS).headers["Location"]
        work()
        own = {
            "api-link": {"pk": Link.objects.create(child=dataset.versions.last(), parent=other, state="inferred").pk},
            "api-request": {"pk": dataset.requests.create(user=owner.user, purpose="Study").pk},
            "api-review-link": {"pk": self.link["id"]},
            "review": {"secret": self.link["url"].rpartition("/")[2]},
            "api-invitation": {"pk": invitation["id"]},
            "ckan": {"action": "package_search"},
            "api-token": {"pk": owner.user.tokens.get().pk},
            "api-transfer": {"uuid": transfer[-37:-1]},
        }
        own |= self._market_values(dataset) | self._learning_values(dataset)
        followed = dataset.sources.create(user=owner.user, url="http://127.0.0.1/never-fetched")
        own |= {name: {"pk": followed.pk} for name in ("source", "api-source", "api-source-check")}
        source = dataset.organisation.harvest_sources.create(url="http://127.0.0.1/never-fetched")
        harvest = {"pk": source.pk, "run": source.runs.create().pk}
        own |= {name: harvest for name in NEEDS if "harvest-" in name}
        with scripted_server(None) as receiver:  # loopback is not allowed here, so nothing is sent
            hook = owner.post("/api/v1/webhooks/", url=receiver.url).json()["id"]
        pinged = {"pk": hook, "uuid": owner.post(f"/api/v1/webhooks/{hook}/ping/").json()["id"]}
        own |= dict.fromkeys(["webhook", "api-webhook", "api-webhook-log", "api-ping", "api-redelivery"], pinged)
        own |= {name: {"secret": invitation["url"].rpartition("/")[2]} for name in ("invitation", "api-acceptance")}
        return own | {name: {"uuid": preview[-37:-1]} for name in ("preview", "api-preview")}

    def _market_values(self, dataset):
        offer = self.owner.post(f"{self.api}offers/", title="Offer", price="1", currency="EUR").json()["id"]
        agreement = self.owner.post(f"{self.api}offers/{offer}/acceptance/").json()["id"]
        tomorrow = timezone.now() + timedelta(days=1)
        grant = dataset.buyer_grants.create(marketplace=self.owner.user, buyer="a", versions="x", expires=tomorrow).uuid
        uuids = dict.fromkeys(["api-offer", "api-offer-acceptance"], offer)
        uuids |= dict.fromkeys(["api-agreement", "api-confirmation", "api-revocation"], agreement)
        uuids |= dict.fromkeys(["api-buyer-grant", "api-buyer-urls"], grant)
        return {name: {"uuid": uuid} for name, uuid in uuids.items()} | {"dsp-dataset": {"identifier": dataset.uuid}}

    def _learning_values(self, dataset):
        """Made by hand, since training would take longer than all the rest."""
        made = {"user": self.owner.user} | learning.inputs_of(dataset.latest)[0].as_fields()
        model = Baseline.objects.create(shared=True, parameters={"target": SECRETS["data"]}, **made)
        sample = SyntheticSample.objects.create(parameters={}, seed=0, offered=timezone.now(), **made)
        scores = {"task": "regression", "metric": "mae", "higher_is_better": False, "score": 1.0, "trivial": 2.0}
        cost = dict.fromkeys(["seconds", "cpu_seconds", "joules", "grams_co2"], 1.0)
        learning.keep(model, b"weights", report=scores, cost=cost)
        learning.keep(sample, b"made,up\n", report={"left_out": [SECRETS["data"]]}, cost=cost)
        uuids = dict.fromkeys(["baseline", "api-baseline", "api-baseline-model"], model.uuid)
        uuids |= dict.fromkeys(["sample", "api-sample", "api-sample-offer", "api-sample-file"], sample.uuid)
        return {name: {"uuid": uuid} for name, uuid in uuids.items()}

    def show_as(self, visibility):
        embargo = str(timezone.localdate() + timedelta(days=2)) if visibility == "embargoed" else None
        self.owner.edit(self.slug, visibility="public" if embargo else visibility, embargo_until=embargo)

    def address(self, name, route, upload="held"):
        values = {"slug": self.slug, "number": "1.1.0", "organisation": "owner", "username": "grantee"}
        values |= {"uuid": self.uploads[upload], "name": "heldcanary.csv" if "/uploads/" in route else "data.csv"}
        return address_of(route, values | self.values.get(name, {}))


def changing_methods(view):
    kind = getattr(view, "cls", None)
    return [method for method in ("post", "put", "patch", "delete") if hasattr(kind, method)] if kind else ["post"]


def attempt(client, method, address, **headers):
    """Whatever it changes is undone."""
    with transaction.atomic():
        response = client.generic(method, address, "{}" * (method != "get"), "application/json", headers=TUS | headers)
        response.seen = body_of(response).decode(errors="replace")
        transaction.set_rollback(True)
    response.refused = response.status_code in (401, 403, 404, 405) or "/accounts/login" in response.get("Location", "")
    return response


def faults_of(scene, role, rights, routes, upload="held", gone=False):
    for name, route, view in routes:
        address, client = scene.address(name, route, upload), scene.clients[role][route.startswith("/api/")]
        if name == "review":
            client = Client()  # opening the link would change the visitor's role
        reads, writes = NEEDS[name]
        for method in ["get", *changing_methods(view)]:
            needs = set((reads if method == "get" else writes).split())
            response = attempt(client, method, address)
            # A held upload has no original that was replaced, and only it has a copy.
            lacks = ["api-upload-original", *["api-upload-copy", "api-upload-profile"] * (upload != "held")]
            allowed = needs <= rights
            # Whoever may know of the dataset may meet a tombstone before anything else is asked of them.
            absent = (allowed and name in lacks) or (gone and response.status_code == 410 and "metadata" in rights)
            if response.status_code >= 500 or (response.refused == allowed and not absent):
                yield f"{role}: {method} {name} gave {response.status_code}"
            if gone and allowed and response.status_code not in (400, 410):
                yield f"{role}: {name} is still served"
            for right, secret in SECRETS.items():
                if secret in response.seen and right not in rights and not response.refused:
                    yield f"{role}: {name} shows {secret}"


def own_routes(having=""):
    return [(name, route, view) for name, route, view in named_routes() if name in NEEDS and having in route]


@pytest.fixture(scope="class")
def shared_scene(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        yield Scene(Person("owner"))
        transaction.set_rollback(True)


@pytest.fixture
def scene(shared_scene, db):
    """Each test runs in a savepoint, and so finds it as it was made."""
    return shared_scene


class TestInTheScene:
    @pytest.mark.parametrize("visibility", [pytest.param(one, marks=SLOW.get(one, ())) for one in ANYONE])
    def test_each_role_can_do_exactly_what_the_table_says(self, scene, visibility, monkeypatch):
        spare_repeated_work(monkeypatch)
        scene.show_as(visibility)

        def faults(routes, **state):
            rights = {role: own | ANYONE[visibility] for role, own in ROLES.items()}
            return "; ".join(one for role in ROLES for one in faults_of(scene, role, rights[role], routes, **state))

        assert faults(own_routes()) == ""
        for state in ("failed", "discarded"):
            assert faults(own_routes("/uploads/<"), upload=state) == ""
        assert scene.owner.post(f"{scene.api}versions/1.1.0/withdrawal/", reason="Wrong.").status_code == 200
        assert faults(own_routes("<str:number>"), gone=True) == ""
        assert scene.owner.post(f"{scene.api}erasures/", version="1.1.0").status_code == 202
        work()
        assert faults(own_routes("<str:number>"), gone=True) == ""

    @pytest.mark.parametrize("visibility", ANYONE)
    def test_rdf_shows_each_role_what_it_may_see_and_no_less(self, scene, visibility):
        scene.show_as(visibility)
        checksum = Dataset.objects.get(slug=scene.slug).latest.files.get().file.sha256
        for role, rights in ROLES.items():
            for address, may in ((f"/datasets/{scene.slug}", rights), ("/catalog.ttl", set())):
                text = attempt(scene.clients[role][1], "get", address, Accept="text/turtle").seen
                shown = {right for right, secret in (SECRETS | {"data": checksum}).items() if secret in text}
                assert shown == (may | ANYONE[visibility]) & {"metadata", "data"}, (role, address)

    def test_a_token_that_only_reads_changes_nothing(self, scene):
        owner = scene.owner
        owner.user.tokens.update(scope="read")
        for name, route, view in own_routes("/api/v1/"):
            for method in changing_methods(view) if NEEDS[name][1] else ():
                assert attempt(owner.api, method, scene.address(name, route)).refused, name
        assert owner.api.get(scene.api + "uploads/").status_code == 200


def test_only_an_organisations_editors_add_datasets_to_it(owner, outsider):
    owner.create()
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
