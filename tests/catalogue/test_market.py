"""Offers, agreements, marketplaces and the dataspace catalogue."""

import json
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from jsonschema import Draft201909Validator
from pyshacl import validate
from rdflib import RDF, BNode, Graph, Namespace, URIRef
from rdflib.compare import isomorphic
from referencing import Registry, Resource

from fairline.api import dataspace
from fairline.catalogue import changelog
from fairline.catalogue.models import Agreement, Dataset, Offer
from fairline.catalogue.services.market_policies import DUTIES, OPERANDS, OPERATORS, USES
from fairline.errors import ConflictError
from fairline.provenance.odrl import CONTEXT
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, Person, body_of
from tests.support.needs import public_data

pytestmark = pytest.mark.django_db

ODRL = Namespace("http://www.w3.org/ns/odrl/2/")
API, PAGE = f"{DATASETS}readings/", "/datasets/readings"
CATALOG = "/dsp/2025-1/catalog/"
REQUEST = {"@context": CONTEXT, "@type": "CatalogRequestMessage"}
PRICED = {"price": "250", "currency": "eur"}
CONSTRAINTS = [
    *({"leftOperand": name, "operator": "eq", "rightOperand": 'http://a b/<"é>'} for name in OPERANDS),
    *({"leftOperand": "spatial", "operator": name, "rightOperand": ["https://a.example/b", "c"]} for name in OPERATORS),
]
EVERY_TERM = {
    "permission": [{"action": action} for action in USES],
    "prohibition": [{"action": "use", "constraint": [one]} for one in CONSTRAINTS],
    "obligation": [{"action": action} for action in DUTIES],
}


def table(rows=20):
    return ("plot,height\n" + "".join(f"{i},{i * 7 % 11}\n" for i in range(rows))).encode()


def after(**time):
    return (timezone.now() + timedelta(**time)).isoformat()


@pytest.fixture
def wait(monkeypatch):
    def move_the_clock(**time):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**time))

    return move_the_clock


@pytest.fixture
def provider(owner):
    owner.upload(owner.create("Readings", "restricted"), table())
    return owner


@pytest.fixture
def shop(provider):
    return authorised(provider, "shop")


def authorised(provider, name):
    person = Person(name)
    assert provider.api.put(f"{API}marketplaces/{name}/").status_code == 204
    return person


def made(response):
    assert response.status_code in (200, 201), response.content
    return response.json()


def offer(provider, api=API, **terms):
    return f"{api}offers/{made(provider.post(f'{api}offers/', **({'title': 'Research'} | terms)))['id']}/"


def accept(buyer, url):
    return f"{API}agreements/{made(buyer.post(url + 'acceptance/'))['id']}/"


def edit(provider, url, **terms):
    return made(provider.api.patch(url, terms, content_type="application/json"))


def reads(person):
    response = person.api.get(f"{API}versions/latest/files/data.csv")
    return body_of(response) == table()


def grant(shop, **details):
    body = {"buyer": "customer-7", "versions": "1.x", "expires": after(days=1)} | details
    return f"{API}buyer-grants/{made(shop.post(f'{API}buyer-grants/', **body))['id']}/"


def url_of(shop, granted, **details):
    return made(shop.post(granted + "urls/", **details))["files"][0]["url"]


def fetch(url):
    response = Client().get(url)
    return response.status_code, body_of(response)


def test_a_free_offer_grants_at_once_and_for_its_days(provider, outsider, wait):
    url = offer(provider, days=3)
    assert not reads(outsider)
    agreement = accept(outsider, url)
    assert reads(outsider)
    assert outsider.post(url + "acceptance/").status_code == 409
    wait(days=3)
    assert not reads(outsider)
    assert outsider.api.get(agreement).json()["state"] == "expired"
    accept(outsider, url)
    assert reads(outsider)


def test_a_priced_offer_grants_nothing_until_it_is_confirmed(provider, outsider, wait):
    agreement = accept(outsider, offer(provider, days=3, **PRICED))
    assert outsider.post(agreement + "confirmation/").status_code == 403
    assert not reads(outsider)
    wait(days=5)
    confirmed = made(provider.post(agreement + "confirmation/"))
    assert (confirmed["state"], confirmed["confirmed_by"], reads(outsider)) == ("active", "owner", True)
    assert made(provider.post(agreement + "confirmation/")) == confirmed
    made(provider.post(agreement + "revocation/"))
    assert provider.post(agreement + "confirmation/").status_code == 409
    assert not reads(outsider)


def test_an_agreement_keeps_its_terms(provider, outsider):
    url = offer(provider, days=3, **PRICED)
    agreement = accept(outsider, url)
    before = outsider.api.get(agreement).json()
    assert edit(provider, url, price=None, days=9)["revision"] == 2
    assert Person("late").post(url + "acceptance/", revision=1).status_code == 409
    provider.api.delete(url)
    provider.edit("readings", title="Other", license="CC0-1.0", visibility="private")
    assert outsider.api.get("/api/v1/agreements/").json()["results"] == [before]
    assert (before["terms"]["price"], before["terms"]["currency"], before["state"]) == ("250.00", "EUR", "pending")
    assert [provider.api.generic(method, agreement).status_code for method in ("PUT", "PATCH", "DELETE")] == [405] * 3
    with pytest.raises(ConflictError):
        Agreement.objects.get().save()


def test_grants_for_different_reasons_leave_each_other_alone(provider, outsider, wait):
    provider.api.put(f"{API}grants/outsider/")
    short, revoked = accept(outsider, offer(provider, days=1)), accept(outsider, offer(provider))
    made(provider.post(revoked + "revocation/"))
    wait(days=2)
    assert (outsider.api.get(short).json()["state"], reads(outsider)) == ("expired", True)
    last = accept(outsider, offer(provider))
    provider.api.delete(f"{API}grants/outsider/")
    assert reads(outsider)
    made(outsider.post(last + "revocation/"))
    assert not reads(outsider)


def test_an_offers_start_end_and_edits_are_changes(provider, outsider, wait, client):
    def seen():
        work()
        in_feed = "Research" in body_of(client.get("/catalog.ttl")).decode()
        assert in_feed == bool(client.get(f"{API}offers/").json()["count"])
        return in_feed, changelog.last_number()

    url = offer(provider, starts=after(days=1), ends=after(days=9))
    _, first = seen()
    edit(provider, url, title="Research")
    assert (seen(), outsider.post(url + "acceptance/").status_code) == ((False, first), 404)
    wait(days=1)
    assert seen() == (True, first + 1)
    edit(provider, url, ends=after(days=1))
    assert seen() == (True, first + 2)
    wait(days=1)
    assert (seen(), outsider.post(url + "acceptance/").status_code) == ((False, first + 3), 404)


def test_bad_terms_are_refused_by_name(provider):
    use = [{"action": "use"}]
    for field, terms in [
        ("currency", {"price": "5"}),
        ("currency", {"price": "5", "currency": "ABC"}),
        ("price", {"price": "-1", "currency": "EUR"}),
        ("days", {"days": 0}),
        ("ends", {"starts": after(days=2), "ends": after(days=1)}),
        ("policy", {"policy": []}),
        ("policy", {"policy": {"permission": [{"action": "juggle"}]}}),
        ("policy", {"policy": {"permission": [{"action": "use", "duty": []}]}}),
        ("policy", {"policy": {"permission": use, "prohibition": use}}),
    ]:
        response = provider.post(f"{API}offers/", title="Bad", **terms)
        assert (response.status_code, list(response.json()["errors"])) == (400, [field]), terms
    assert not Offer.objects.exists()


def test_a_marketplace_confirms_and_sees_only_its_own(provider, shop, outsider):
    rival, url = authorised(provider, "rival"), offer(provider, **PRICED)
    agreement, granted = accept(outsider, url), grant(shop)
    assert Person("stranger").api.get(agreement).status_code == 404
    assert shop.api.get(f"{API}agreements/").json()["count"] == 0
    assert shop.post(agreement + "revocation/").status_code == 404
    made(shop.post(agreement + "confirmation/"))
    assert (reads(outsider), reads(shop)) == (True, False)
    for listed in ("agreements/", "buyer-grants/"):
        assert [one.api.get(API + listed).json()["count"] for one in (shop, rival, provider)] == [1, 0, 1]
    tries = [rival.api.get(agreement), rival.post(agreement + "revocation/"), rival.api.get(granted)]
    tries += [rival.post(granted + "urls/"), rival.api.delete(granted)]
    assert {response.status_code for response in tries} == {404}
    assert shop.post(accept(shop, url) + "confirmation/").status_code == 403
    made(shop.post(agreement + "revocation/"))
    assert not reads(outsider)
    assert "customer-7" not in provider.api.get(f"{API}audit/").content.decode()


def test_a_buyers_grant_is_limited_by_version_and_time(provider, shop, wait):
    assert provider.upload("readings", table(25))["version"] == "1.1.0"
    provider.edit("readings", visibility="private")
    first, every = grant(shop, versions="1.0.x"), grant(shop, versions="x", expires=after(hours=1))
    assert fetch(url_of(shop, first)) == (200, table())
    assert shop.post(first + "urls/", version="1.1.0").status_code == 404
    assert shop.post(grant(shop, versions="2.x") + "urls/").status_code == 409
    for bad in ({"versions": "1."}, {"expires": after(days=-1)}, {"buyer": ""}):
        body = {"buyer": "a", "versions": "x", "expires": after(days=1)} | bad
        assert shop.post(f"{API}buyer-grants/", **body).status_code == 400
    brief, long = url_of(shop, every, seconds=60), url_of(shop, every, seconds=86_400)
    assert fetch(brief) == (200, table(25))
    part = Client().get(brief, headers={"Range": "bytes=0-3"})
    assert (part.status_code, body_of(part), part["Cache-Control"]) == (206, b"plot", "no-store")
    assert fetch(brief.replace("deliveries/", "deliveries/A"))[0] == 404
    wait(seconds=61)
    assert (fetch(brief)[0], fetch(long)[0]) == (404, 200)
    wait(hours=1)
    assert (fetch(long)[0], shop.post(every + "urls/").status_code) == (404, 409)


@pytest.mark.parametrize("cause", ["revocation", "authorisation", "account", "withdrawal", "erasure"])
def test_download_urls_stop_at_once(provider, shop, cause):
    url = url_of(shop, granted := grant(shop))
    assert fetch(url) == (200, table())
    if cause == "revocation":
        shop.api.delete(granted)
    elif cause == "authorisation":
        provider.api.delete(f"{API}marketplaces/shop/")
        assert shop.post(granted + "urls/").status_code == 403
        provider.api.put(f"{API}marketplaces/shop/")
    elif cause == "account":
        shop.user.is_active = False
        shop.user.save()
    elif cause == "withdrawal":
        provider.post(f"{API}versions/1.0.0/withdrawal/", reason="Wrong.")
    else:
        provider.post(f"{API}erasures/", version="1.0.0")
        work()
    assert fetch(url)[0] == (410 if cause in ("withdrawal", "erasure") else 404)


def test_the_whole_sale_by_page(provider, outsider, client):
    def press(person, page, button, **fields):
        response = person.browser.post(PAGE + page, {button: ""} | fields)
        assert response.status_code == 302, response.content.decode()

    shop, ticks = Person("shop"), {"permission": ["use"], "prohibition": ["sell"]}
    press(provider, "/market", "offer", title="<b>Pro</b>", **PRICED, **ticks)
    press(provider, "/market", "authorise", username="shop")
    uuid = Offer.objects.get().uuid
    assert 'value="sell" id="offer-prohibition_10" checked' in provider.browser.get(f"{PAGE}/market?edit={uuid}").text
    press(provider, f"/market?edit={uuid}", "offer", title="<b>Pro</b>", days=30, **PRICED, **ticks)
    assert all(text in client.get(PAGE).text for text in ("&lt;b&gt;Pro", "250.00 EUR, for 30 days"))
    assert "You may not sell it." in client.get(f"{PAGE}/offers").text
    stale = outsider.browser.post(f"{PAGE}/offers", {"accept": "", "uuid": uuid, "revision": 1})
    assert "has changed since you read it" in stale.text
    press(outsider, "/offers", "accept", uuid=uuid, revision=2)
    agreement = str(Agreement.objects.get().uuid)
    assert (agreement in outsider.browser.get(f"{PAGE}/offers").text, reads(outsider)) == (True, False)
    press(shop, "/marketplace", "confirm", uuid=agreement)
    assert reads(outsider)
    press(shop, "/marketplace", "grant", buyer="customer-7", versions="x", expires=after(days=1))
    assert all(text in provider.browser.get(f"{PAGE}/market").text for text in (agreement, "customer-7"))
    granted = shop.user.buyer_grants.get().uuid
    shown = shop.browser.post(f"{PAGE}/marketplace", {"deliver": "", "uuid": granted}).text
    assert fetch(url := re.search(r"http[^<>]+/deliveries/[^<]+", shown)[0]) == (200, table())
    press(provider, "/market", "ungrant", uuid=granted)
    press(provider, "/market", "revoke", uuid=agreement)
    press(provider, "/market", "withdraw", uuid=uuid)
    assert (fetch(url)[0], reads(outsider), "Pro&lt;" in client.get(PAGE).text) == (404, False, False)


@pytest.fixture(scope="module")
def conforming():
    folder = public_data("standards/dsp-2025-1")
    schemas = {path.stem: json.loads(path.read_text()) for path in folder.glob("*/*-schema.json")}
    registry = Registry().with_resources((one["$id"], Resource.from_contents(one)) for one in schemas.values())

    def check(document, name):
        Draft201909Validator(schemas[f"{name}-schema"], registry=registry).validate(document)
        return document

    return check


def ask(client, body=REQUEST, url=CATALOG + "request"):
    return client.post(url, body, content_type="application/json")


def test_the_dataspace_catalogue_lists_offers_page_by_page(provider, client, conforming, monkeypatch):
    versions = conforming(client.get("/.well-known/dspace-version").json(), "protocol-version")
    assert CATALOG.startswith(versions["protocolVersions"][0]["path"])
    assert "dataset" not in conforming(ask(client).json(), "catalog")
    offer(provider, policy=EVERY_TERM, days=30, ends=after(days=1), **PRICED)
    with CaptureQueriesContext(connection) as few:
        ask(client)
    for title, visibility in [("Second", "public"), ("Third", "restricted"), ("Hidden", "private")]:
        provider.upload(slug := provider.create(title, visibility), b"Text.", "a.md")
        offer(provider, f"{DATASETS}{slug}/")
    with CaptureQueriesContext(connection) as many:
        ask(client)
    assert len(many) == len(few)
    monkeypatch.setattr(dataspace, "PAGE_SIZE", 2)
    first = ask(client)
    second = ask(client, url=re.fullmatch(r'<(.+)>; rel="next"', first["Link"])[1])
    assert second["Link"].endswith('?page=1>; rel="previous"')
    listed = [one for page in (first, second) for one in conforming(page.json(), "catalog")["dataset"]]
    assert [one["dct:title"] for one in listed] == ["Readings", "Second", "Third"]
    alone = conforming(client.get(f"{CATALOG}datasets/{listed[0]['@id']}").json(), "dataset")
    assert alone == {"@context": CONTEXT} | listed[0]
    hidden = f"{CATALOG}datasets/urn:uuid:{Dataset.objects.get(slug='hidden').uuid}"
    provider.user.tokens.update(scope="read")
    assert [one.get(hidden).status_code for one in (client, provider.api)] == [404, 200]
    assert ask(provider.api).status_code == 200


def test_dataspace_errors_are_catalog_errors(client, conforming):
    for status, response in [
        *((400, ask(client, body)) for body in ("{", [], REQUEST | {"@context": 1}, REQUEST | {"filter": ["a"]})),
        (400, ask(client, url=CATALOG + "request?page=x")),
        (401, ask(Client(headers={"Authorization": "Bearer wrong"}))),
        (404, client.get(CATALOG + "datasets/nothing")),
        (405, client.get(CATALOG + "request")),
    ]:
        assert response.status_code == status
        assert conforming(response.json(), "catalog-error")["reason"]


def as_graph(document):
    """With the protocol's two contexts read from their local copies."""
    folder = public_data("standards/dsp-2025-1/context")
    contexts = [json.loads((folder / f"{name}.jsonld").read_text())["@context"] for name in ("dspace", "odrl")]
    prefixes = {name: value for name, value in contexts[0].items() if isinstance(value, str)}
    return Graph().parse(data=json.dumps(document | {"@context": prefixes | contexts[1]}), format="json-ld")


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph")
def test_odrl_uses_only_its_vocabulary_and_says_the_same_in_each_form(provider, outsider, client, conforming):
    url = offer(provider, title='A "<title>" \ufffd', policy=EVERY_TERM, days=30, ends=after(days=1), **PRICED)
    agreement = conforming(outsider.api.get(accept(outsider, url)).json()["odrl"], "contract")
    published = Graph().parse(data=body_of(client.get("/catalog.rdf")), format="xml")
    listed = as_graph(ask(client).json()["dataset"][0]["hasPolicy"][0])
    vocabulary = set(Graph().parse(public_data("standards/vocab/odrl22.ttl")).subjects())
    for graph in (published, listed, as_graph(agreement)):
        used = {node for triple in graph for node in triple if isinstance(node, URIRef) and node in ODRL}
        assert {ODRL[name] for name in (*USES, *DUTIES, *OPERANDS, *OPERATORS, "payAmount")} <= used <= vocabulary
    policy = published.value(predicate=RDF.type, object=ODRL.Offer)
    assert published.value(published.value(policy, ODRL.target), ODRL.hasPolicy) == policy
    assert isomorphic(rules_of(published, policy), rules_of(listed, policy))
    shapes = Graph()
    for name in ("shapes", "range"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}.ttl"))
    conforms, _, report = validate(published, shacl_graph=shapes)
    assert conforms, report


def rules_of(graph, policy):
    """A policy's rules, without the names and classes that only the triples give them."""
    found = Graph()
    for subject, predicate, node in graph:
        in_policy = isinstance(subject, BNode) or subject.startswith(policy)
        if in_policy and predicate not in (RDF.type, ODRL.uid, ODRL.target):
            ends = (BNode(one) if one.startswith(f"{policy}/") else one for one in (subject, node))
            found.add((next(ends), predicate, next(ends)))
    return found


def test_a_buyer_is_told_to_delete_what_was_erased(provider, outsider):
    accept(outsider, offer(provider))
    provider.post(f"{API}erasures/", version="1.0.0")
    work()
    assert [one["kind"] for one in outsider.api.get("/api/v1/me/").json()["waiting"]] == ["erased"]
