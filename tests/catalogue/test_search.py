"""Finding datasets, and finding out nothing about those that one may not read."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from fairline.catalogue.changelog import Follower
from fairline.catalogue.search import index
from fairline.catalogue.services.datasets import edit_dataset
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, Person

pytestmark = pytest.mark.django_db


def table(column="salinity", holes=False):
    rows = "".join(f"{i},{'' if holes and i % 4 else i * 7 % 11}\n" for i in range(20))
    return f"plot,{column}\n{rows}".encode()


def answer(client=None, **asked):
    response = (client or Client()).get(DATASETS, asked)
    assert response.status_code == 200, response.content
    return response.json()


def found(client=None, **asked):
    return [dataset["slug"] for dataset in answer(client, **asked)["results"]]


def counts(client=None, **asked):
    facets = answer(client, **asked)["facets"]
    return {name: {one["value"]: one["count"] for one in values} for name, values in facets.items() if values}


def with_table(person, title, content=None, name="data.csv", **metadata):
    slug = person.create(title, **metadata)
    assert person.upload(slug, content or table(), name)["state"] == "ready"
    return slug


def test_words_are_found_by_stem_start_and_without_accents(owner):
    rivers = owner.create("Flooding rivers", description="Daily measurements.", keywords=["Straße"])
    zurich, tokyo = owner.create("Zürich cafés", creators=[{"name": "Tromsø office"}]), owner.create("東京の気温")
    expected = {
        rivers: ["flood", "RIVER floods", "measured", "measurem", "riv", "strasse", "ｒｉｖｅｒ"],
        zurich: ["zurich", "ZÜRICH", "Zu\u0308rich", "cafe", "zür", "tromso"],
        tokyo: ["東京", "気温"],
    }
    for slug, queries in expected.items():
        assert {query: found(q=query) for query in queries} == {query: [slug] for query in queries}
    assert [found(q=query) for query in ("ri", "river zurich", "京都", "ivers")] == [[]] * 4


def test_a_title_outranks_a_keyword_a_description_and_a_longer_word(owner):
    title, longer = owner.create("Rain"), owner.create("Rainbows")
    described, keyword = owner.create("One", description="Rain"), owner.create("Two", keywords=["rain"])
    owner.create("Three", keywords=["snow"], description="Snow")
    assert found(q="rain") == [title, keyword, described, longer]


def test_columns_are_found_by_name_part_and_note(owner):
    slug = with_table(owner, "Farm", table("soilMoisture_pct"))
    owner.edit(slug, column_notes={"plot": "A numbered parcel", "gone": "Obsolete"})
    for query in ("soilMoisture_pct", "soilmoisture", "moisture", "pct", "parcels"):
        assert found(q=query) == [slug], query
    assert found(q="obsolete") == []


def test_every_facet_counts_and_filters(owner, outsider):
    spans = [{"starts": "1995-01-01", "ends": "2003-01-01"}, {"starts": "2008-05-01"}]
    sea = with_table(owner, "Sea", themes=["ENVI", "AGRI"], keywords=["Water", "salt"], **spans[0])
    lake = owner.create("Lake", themes=["ENVI"], keywords=["water"], license="CC0-1.0", **spans[1])
    notes = with_table(outsider, "Notes", b"Nothing much.", "notes.txt")
    expected = {
        "organisation": {"owner": [sea, lake], "outsider": [notes]},
        "theme": {"ENVI": [sea, lake], "AGRI": [sea]},
        "keyword": {"water": [sea, lake], "salt": [sea]},
        "license": {"CC-BY-4.0": [sea, notes], "CC0-1.0": [lake]},
        "format": {"CSV": [sea], "TXT": [notes]},
        "decade": {"1990s": [sea], "2000s": [sea, lake]},
        "quality": {"90% or more": [sea]},
    }
    assert counts() == {name: {value: len(of) for value, of in values.items()} for name, values in expected.items()}
    for name, values in expected.items():
        for value, slugs in values.items():
            assert set(found(**{name: value})) == set(slugs)
    assert found(theme=["ENVI", "AGRI"]) == [sea]
    assert counts(q="lake")["keyword"] == {"water": 1}
    assert answer()["facets"]["theme"][0]["label"] == "Environment"


def test_years_match_whatever_overlaps_them(owner):
    old, new = owner.create("Old", starts="1990-01-01", ends="1999-12-31"), owner.create("New", ends="2010-06-01")
    owner.create("Undated")
    cases = {(1999, ""): [new, old], (2000, ""): [new], ("", 1990): [old], (1993, 1994): [old], (2000, 2009): []}
    assert {(since, until): found(**{"from": since, "until": until}) for since, until in cases} == cases


def test_every_sort(owner):
    # By their stems, "run" would come before "runner".
    running, eclair = with_table(owner, "Running", table(holes=True)), with_table(owner, "Éclairs")
    runner, zebra = owner.create("runner"), owner.create("Zebra")
    owner.edit(eclair, description="Changed.")
    assert found(sort="title") == [eclair, runner, running, zebra]
    assert found(sort="created") == [zebra, runner, eclair, running]
    assert found(sort="modified") == found() == [eclair, zebra, runner, running]
    assert found(sort="quality") == [eclair, running, zebra, runner]


@pytest.mark.parametrize("sort", ["relevance", "title", "quality"])
def test_pages_hold_each_dataset_once(owner, sort):
    slugs = [owner.create("Same") for _ in range(5)]
    pages = [answer(q="same", sort=sort, page_size=2, page=page) for page in (1, 2, 3)]
    assert sorted(one["slug"] for page in pages for one in page["results"]) == sorted(slugs)
    assert [(page["count"], bool(page["next"])) for page in pages] == [(5, True), (5, True), (5, False)]
    assert Client().get(DATASETS, {"page": 2}).status_code == 404


def test_related_datasets_share_words_and_are_listed(owner):
    slug = owner.create("Glacier melt in the Alps", keywords=["ice"])
    close, far = owner.create("Melting glaciers", keywords=["ice"]), owner.create("Alps by rail", "restricted")
    owner.create("Glacier melt", "private")
    owner.create("Prices in the shops")
    assert [one["slug"] for one in owner.api.get(f"{DATASETS}{slug}/related/").json()] == [close, far]
    assert Client().get(f"{DATASETS}{owner.create('A b')}/related/").json() == []


def test_odd_queries_are_only_words(owner):
    slug = owner.create("Rain")
    for query in ('"rain', "rain*", "(rain)", "-rain", "rain " * 500, "  "):
        assert found(q=query) == [slug], query
    for query in ("*", "title:rain", "rain OR snow", "\\", "😀", "x" * 3000, "<script>"):
        assert found(q=query) == [], query
        assert Client().get("/", {"q": query}).status_code == 200
    assert found(theme="") == [slug]
    assert found(keyword="x" * 3000) == []
    for asked in (
        {"q": "rain\x00"},
        {"sort": "size"},
        {"from": "soon"},
        {"until": "-1"},
        {"from": "9" * 30},
        {"from": "²"},
    ):
        assert Client().get(DATASETS, asked).status_code == Client().get("/", asked).status_code == 400


def test_each_change_shows_in_the_next_search(owner):
    slug = with_table(owner, "Before")
    assert found(q="before salinity") == [slug]
    owner.edit(slug, title="After")
    assert (found(q="before"), found(q="after"), answer()["count"]) == ([], [slug], 1)
    number = owner.upload(slug, table("turbidity"), confirm=True)["version"]
    assert (found(q="salinity"), found(q="turbidity")) == ([], [slug])
    assert owner.post(f"{DATASETS}{slug}/versions/{number}/withdrawal/", reason="Wrong.").status_code == 200
    assert (found(q="salinity"), found(q="turbidity")) == ([slug], [])
    assert owner.post(f"{DATASETS}{slug}/erasures/", version="1.0.0").status_code == 202
    work()
    assert (found(owner.api, q="salinity"), found(q="after")) == ([], [slug])
    owner.api.patch("/api/v1/organisations/owner/", {"name": "Harbour office"}, content_type="application/json")
    assert found(q="harbour") == [slug]
    owner.edit(slug, visibility="private")
    assert (answer()["count"], counts()) == (0, {})


def test_an_embargo_hides_columns_until_its_day(owner, monkeypatch):
    slug, tomorrow = with_table(owner, "Sea"), timezone.localdate() + timedelta(1)
    assert found(q="salinity") == [slug]
    owner.edit(slug, embargo_until=str(tomorrow))
    assert (found(q="salinity"), found(q="sea"), found(owner.api, q="salinity")) == ([], [slug], [slug])
    monkeypatch.setattr(timezone, "localdate", lambda: tomorrow)
    assert found(q="salinity") == [slug]


def knows(client):
    """How many datasets a caller learns of: at all, by column, by a column's start, and by quality."""
    in_facets = [sum(counts(client).get(name, {}).values()) for name in ("keyword", "quality")]
    totals = [answer(client, **asked)["count"] for asked in ({}, {"q": "salinity"}, {"q": "salin"})]
    assert in_facets == [totals[0], answer(client, quality="90% or more")["count"]]
    return (*totals, in_facets[1])


@pytest.mark.parametrize(
    ("visibility", "lists_columns", "public"),
    [("private", True, (0, 0, 0, 0)), ("restricted", False, (1, 0, 0, 0)), ("restricted", True, (1, 1, 1, 1))],
)
def test_only_readers_learn_of_columns_and_quality(owner, outsider, visibility, lists_columns, public):
    slug = with_table(owner, "Sea", visibility=visibility, lists_columns=lists_columns, keywords=["water"])
    everything, grant, reviewer = (1, 1, 1, 1), f"{DATASETS}{slug}/grants/outsider/", Client()
    assert (knows(None), knows(outsider.api), knows(owner.api)) == (public, public, everything)
    assert knows(Person("root", admin=True).api) == everything
    assert outsider.api.get("/", {"q": "salinity"}).context["page"].paginator.count == public[1]

    assert owner.api.put(grant, {}, content_type="application/json").status_code == 204
    link = owner.post(f"{DATASETS}{slug}/review-links/").json()
    reviewer.get(link["url"])
    assert (knows(outsider.api), knows(reviewer), knows(None)) == (everything, everything, public)

    owner.api.delete(grant)
    owner.api.delete(f"{DATASETS}{slug}/review-links/{link['id']}/")
    assert knows(outsider.api) == knows(reviewer) == public


def test_the_order_does_not_tell_a_hidden_quality(owner):
    hidden, poor = with_table(owner, "Good", visibility="restricted"), with_table(owner, "Poor", table(holes=True))
    assert (found(sort="quality"), found(owner.api, sort="quality")) == ([poor, hidden], [hidden, poor])


@pytest.mark.parametrize("later_changes", [0, 1, 3])
def test_a_restored_database_rebuilds_the_index(owner, later_changes):
    kept = owner.create("Kept")
    with transaction.atomic():
        owner.edit(kept, title="Lost")
        assert found(q="lost") == [kept]
        transaction.set_rollback(True)
    for _ in range(later_changes):
        owner.create("Later")
    assert (found(q="lost"), found(q="kept"), answer()["count"]) == ([], [kept], 1 + later_changes)


@pytest.mark.parametrize("built", [False, True])
def test_a_change_during_a_catch_up_is_not_missed(owner, monkeypatch, built):
    slug, read = owner.create("First"), index.entries_of
    if built:
        found()
        owner.edit(slug, title="Second")

    def overtaken(datasets):
        yield from read(datasets)
        edit_dataset(owner.user, slug, title="Third")

    with monkeypatch.context() as patched:
        patched.setattr(index, "entries_of", overtaken)
        assert found(q="third") == []
    assert (found(q="third"), answer()["count"]) == ([slug], 1)


def test_a_follower_starts_afresh_and_keeps_its_place_on_failure(owner):
    follower = Follower()
    with follower.changes() as changed:
        assert changed is None
    slug = owner.create()
    with follower.changes():
        owner.edit(slug, title="Again")
    with pytest.raises(OSError, match="full"), follower.changes():
        raise OSError("full")
    with follower.changes() as changed:
        assert changed.count() == 1


def test_an_anonymous_search_asks_only_for_the_log_the_results_and_the_labels(owner):
    owner.create()
    found()
    with CaptureQueriesContext(connection) as queries:
        found(q="readings")
    assert len(queries) == 3
