"""Metadata, its history, the FAIR score, citations and the SQL console."""

import json
import re
import subprocess
from datetime import date, timedelta

import bibtexparser
import feedparser
import polars as pl
import pytest
import rispy
from django.test import Client
from lxml import html

from fairline.provenance.citations import name_parts
from tests.support.catalogue import DATASETS, body_of
from tests.support.routes import address_of, named_routes
from tests.support.samples import readings

ORCID = "0000-0002-1825-0097"  # ORCID's own example
MARKUP = "</script><i id=planted>\"'{{7*7}} }{ \\ & %"


def test_a_draft_is_described_from_its_files_and_released_under_the_terms_given_later(owner):
    slug = owner.create(draft=True, license="")
    frame = pl.DataFrame(
        {
            "day": [date(2021, 3, 1) + timedelta(days=i) for i in range(10)],
            "Latitude": [45 + i / 10 for i in range(10)],
            "lon": [-1 - i / 10 for i in range(10)],
            "waterLevel (cm)": range(10),
        }
    )
    held = owner.upload(slug, {"river_levels-2021.csv": frame, "README.md": b"By Dr. Maria Schmidt.\n"})
    assert (held["state"], held["holds"][0]["kind"]) == ("held", "draft")
    assert owner.post(held["url"] + "release/", reason="Now.").status_code == 409
    assert owner.api.get(f"{DATASETS}{slug}/suggestions/").json() == {
        "title": "River levels 2021",
        "keywords": ["water", "level"],
        "units": {"waterLevel (cm)": "cm"},
        "area": [-1.9, 45.0, -1.0, 45.9],
        "starts": "2021-03-01",
        "ends": "2021-03-10",
        "columns": frame.columns,
    }
    owner.edit(slug, draft=False, license="cc0-1.0", creators=[{"name": "Schmidt, Maria"}])
    assert owner.outcome(held["url"])["version"] == "1.0.0"
    assert owner.api.get(f"{DATASETS}{slug}/versions/1.0.0/").json()["license"] == "CC0-1.0"


def test_dates_of_birth_are_not_suggested_as_the_time_span(owner):
    slug = owner.create(draft=True)
    owner.upload(slug, b"date of birth,score\n1950-02-03,1\n1991-04-05,2\n")
    assert "starts" not in owner.api.get(f"{DATASETS}{slug}/suggestions/").json()


@pytest.mark.parametrize(
    "wrong",
    [
        {"themes": ["WEATHER"]},
        {"languages": ["english"]},
        {"frequency": "OFTEN"},
        {"area": [0, 50, 1, 40]},
        {"creators": [{"name": "A", "orcid": "0000-0002-1825-0098"}]},
        {"documentation": ["javascript:alert(1)"]},
        {"starts": "2020-01-02", "ends": "2020-01-01"},
        {"doi": "none"},
        {"temporal_resolution": "hourly"},
        {"draft": True},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_wrong_metadata_is_refused(owner, wrong):
    assert owner.api.patch(f"{DATASETS}{owner.create()}/", wrong, "application/json").status_code == 400


def test_edits_have_a_history_that_quotes_no_data(owner):
    slug = owner.create()
    edited = owner.edit(
        slug, title="Better", creators=[{"name": "A", "orcid": f"https://orcid.org/{ORCID}"}], units={"x": "m"}
    )
    owner.edit(slug, title="Better")
    assert edited["creators"] == [{"name": "A", "orcid": ORCID}]
    edit, creation = owner.api.get(f"{DATASETS}{slug}/audit/").json()["results"]
    assert (edit["user"], creation["action"]) == ("owner", "created the dataset")
    assert {"field": "title", "old": "Readings", "new": "Better"} in edit["changes"]
    assert {"field": "units"} in edit["changes"]


def form_values(page):
    form = html.fromstring(page.content).xpath("//main//form")[0]
    values = {}
    for name, value in form.form_values():
        values.setdefault(name, []).append(value)
    return values


def test_saving_the_form_as_it_stands_changes_nothing(owner):
    described = {"description": "One\n\nTwo", "themes": ["ENVI"], "languages": ["FRA"], "area": [1.5, 2, 3, 4]}
    described |= {
        "creators": [{"name": "A, B", "orcid": ORCID}],
        "contacts": [{"name": "Desk", "email": "d@example.org"}],
    }
    described |= {"documentation": ["https://example.org/a,b"], "keywords": ["a", "b c"], "starts": "2020-01-01"}
    slug = owner.create(**described, units={"sensor_0": "m", "gone": "s"})
    owner.upload(slug, readings(40))
    before, values = (
        owner.api.get(f"{DATASETS}{slug}/").json(),
        form_values(owner.browser.get(f"/datasets/{slug}/edit")),
    )
    assert owner.browser.post(f"/datasets/{slug}/edit", values).status_code == 302
    assert owner.api.get(f"{DATASETS}{slug}/").json() == before
    refused = owner.browser.post(f"/datasets/{slug}/edit", values | {"creators-orcid": ["1", ""]})
    assert "is no ORCID iD" in refused.text


def test_following_the_next_fix_raises_the_fair_score(owner):
    slug = owner.create()
    owner.upload(slug, readings(40))
    before = owner.api.get(f"{DATASETS}{slug}/fair/").json()
    owner.edit(slug, description="Hourly readings of six generated sensors, for trying things out.")
    after = owner.api.get(f"{DATASETS}{slug}/fair/").json()
    assert (before["next_fix"], after["next_fix"][:17]) == ("Describe it in a few sentences.", "Name its creators")
    assert before["score"] < after["score"] < 1


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("García Márquez, Ana", {"family": "García Márquez", "given": "Ana"}),
        ("Jan van der Berg", {"family": "van der Berg", "given": "Jan"}),
        ("Office for Rivers", {"literal": "Office for Rivers"}),
    ],
)
def test_names_are_split_for_citations(name, parts):
    assert name_parts(name) == parts


def test_citations_name_the_exact_version_and_other_tools_read_them(owner, client):
    title = "Rain & {snow\nER  - 100%"
    slug = owner.create(title, creators=[{"name": "Lee, Ann-Marie"}, {"name": "Rivers and Lakes Agency"}])
    owner.upload(slug, readings(40))
    cited = {
        s: client.get(f"{DATASETS}{slug}/versions/latest/citation/?style={s}").text
        for s in ("apa", "bibtex", "ris", "csl")
    }
    url, line = f"http://testserver/datasets/{slug}/versions/1.0.0", " ".join(title.split())
    assert cited["apa"] == (
        f"Lee, A.-M., & Rivers and Lakes Agency. ({date.today().year}). {line} (Version 1.0.0) [Data set]. owner. {url}"
    )
    (entry,) = bibtexparser.parse_string(cited["bibtex"]).entries
    assert (entry["author"], entry["url"]) == ("Lee, Ann-Marie and {Rivers and Lakes Agency}", url)
    (record,) = rispy.loads(cited["ris"])
    assert (record["title"], record["edition"], json.loads(cited["csl"])[0]["title"]) == (line, "1.0.0", line)


def test_users_text_stays_text_on_every_page(owner):
    people = [{"name": MARKUP, "affiliation": MARKUP}]
    links = f"{MARKUP}\n\n[a](javascript:alert(1)) ![b](https://example.org/b.png) **bold**"
    slug = owner.create(MARKUP, description=links, keywords=[MARKUP], creators=people, place=MARKUP, provenance=MARKUP)
    owner.api.patch("/api/v1/organisations/owner/", {"name": MARKUP, "description": links}, "application/json")
    owner.edit(slug, column_notes={MARKUP: MARKUP}, units={MARKUP: MARKUP})
    name, frame = "<i id=planted>$(x)'.csv", readings(40).with_columns(pl.lit(MARKUP).alias(MARKUP))
    owner.upload(slug, frame, name)
    upload = owner.upload(slug, frame.head(38), name)
    values = {"slug": slug, "number": "1.1.0", "organisation": "owner", "uuid": upload["url"].split("/")[-2]}
    showing = 0
    for _, route, _ in named_routes():
        response = owner.browser.get(address_of(route, values))
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            page = html.fromstring(response.content)
            showing += MARKUP in page.text_content()
            assert not page.xpath(
                "//*[@id='planted'] | //a[starts-with(@href, 'javascript')] | //img[contains(@src, '//')]"
            )
            assert response["Content-Security-Policy"].startswith("default-src 'self';")
    assert showing > 15
    page = html.fromstring(owner.browser.get(f"/datasets/{slug}").content)
    assert page.xpath("//strong[text()='bold']")
    command = re.sub("^curl", r"printf '%s\\n'", page.xpath("//pre[starts-with(text(), 'curl')]")[0].text)
    assert subprocess.check_output(["sh", "-c", command], text=True).splitlines()[2] == f"./{name}"
    assert feedparser.parse(Client().get(f"/datasets/{slug}/versions.atom").content).bozo == 0


@pytest.mark.parametrize("name", ["page.html", "picture.svg"])
def test_uploaded_markup_never_runs(owner, client, name):
    slug = owner.create()
    owner.release(owner.upload(slug, b"<svg onload='alert(1)'/>", name), reason="It is a drawing.")
    response = client.get(f"{DATASETS}{slug}/versions/latest/files/{name}")
    assert body_of(response).startswith(b"<svg")
    assert response["Content-Disposition"].startswith("attachment")
    assert (response["Content-Security-Policy"], response["X-Content-Type-Options"]) == ("sandbox", "nosniff")


def test_the_sql_console_answers_within_its_limits(owner, client):
    slug = owner.create()
    owner.upload(slug, readings(1500))

    def ask(query):
        return client.get(f"{DATASETS}{slug}/versions/1.0.0/files/data.csv/sql/", {"query": query})

    odd = ask("SELECT count(*) AS n, 1.5 AS n, INTERVAL 1 DAY AS i, [1] AS l, 'nan'::DOUBLE AS x FROM data").json()
    assert odd["rows"] == [[1500, 1.5, "1 day", "[1]", "NaN"]]
    every = ask("FROM data ORDER BY time DESC").json()
    assert (len(every["rows"]), every["truncated"], every["rows"][0][0] > every["rows"][1][0]) == (1000, True, True)
    assert "exactly one SELECT" in ask("DROP VIEW data").json()["detail"]
    page = client.get(f"/datasets/{slug}/versions/1.0.0/sql", {"query": "SELECT nothing FROM data"})
    assert (page.status_code, "The SQL cannot run" in page.text) == (400, True)
