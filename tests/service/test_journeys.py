"""What people do in a browser, and what every page owes them. The `visitor` fixture refuses other hosts."""

import re
from uuid import uuid4

import polars as pl
import pytest
from django.urls import URLResolver, get_resolver, reverse
from playwright.sync_api import expect

from tests.support.browser import flaws_of, tab_to
from tests.support.samples import csv, readings, with_cell

AIR = "/datasets/roadside-air-quality"
DROP = """(form, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  form.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module", autouse=True)
def demo(service):
    service.wait_for_demo()


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(control):
    with control.page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def invitation_from(page):
    """The link that lets someone into a new organisation, which has no datasets."""
    page.goto("/accounts/")
    form = page.locator("form", has=button(page, "Create"))
    form.get_by_label("Name").fill(f"Institute {uuid4().hex[:6]}")
    button(page, "Create").click()
    link(page, "Members").click()
    page.get_by_label("E-mail address").fill("guest@example.org")
    button(page, "Invite").click()
    return page.locator("#secret").inner_text()


def test_a_steward_publishes_an_export_without_its_personal_data(service, page, saved):
    gauges = readings(60).select(
        "time",
        pl.col("sensor_0").alias("water level (cm)"),
        latitude=50 + pl.int_range(60) % 3 / 2,
        longitude=7 + pl.int_range(60) % 2 / 4,
        contact=pl.format("warden{}@example.org", pl.int_range(60)),
    )
    methods = []
    page.on("request", lambda request: "/transfers/" in request.url and methods.append(request.method))
    link(page, "New dataset").click()
    page.wait_for_load_state()
    page.locator("form[data-transfers]").evaluate(DROP, ["river_gauges.csv", gauges.write_csv()])
    button(page, "Continue").click()

    button(page, "Save and review").wait_for()
    assert methods == ["POST", "PATCH"]
    expect(page.get_by_text("Saving does not release them.")).to_be_visible()
    filled = {
        "Title": "River gauges",
        "Data from": "2024-01-01",
        "Data until": "2024-01-03",
        "Area": "7.0, 50.0, 7.25, 51.0",
        "Keywords": "water, level",
        "Unit of water level (cm)": "cm",
    }
    assert {label: page.get_by_label(label, exact=True).input_value() for label in filled} == filled
    assert flaws_of(page) == []
    page.get_by_label("Description of water level (cm)").fill("Above the gauge's zero")
    page.get_by_label("Licence", exact=True).fill("CC-BY-4.0")
    page.get_by_role("radio", name="Public").check()
    button(page, "Save and review").click()

    button(page, "Release the anonymised copy").wait_for()
    assert service.anonymous.get("/datasets/river-gauges/versions/1.0.0").status_code == 404
    button(page, "Release the anonymised copy").click()
    link(page, "version 1.0.0").click()
    page.get_by_text("Above the gauge's zero").wait_for()
    released = downloaded(link(page, "Download river_gauges.csv"))
    assert b"warden" not in released

    corrected = with_cell(gauges, 5, "water level (cm)", 1.5)
    link(page, "Upload").click()
    page.get_by_label("Files", exact=True).set_input_files(saved(corrected, "river_gauges.csv"))
    button(page, "Upload").click()
    link(page, "version 1.0.1").click()
    assert b"warden" not in downloaded(link(page, "Download river_gauges.csv"))  # the decision carried over


def test_an_upload_goes_on_from_where_its_connection_broke(service, page, saved):
    content, offsets = csv(readings(300, seed=41)), []

    def break_once(route):
        if route.request.method != "PATCH":
            return route.continue_()
        offsets.append(int(route.request.headers["upload-offset"]))
        if len(offsets) > 1:
            return route.continue_()
        route.fetch(post_data=content[:5000]).dispose()  # this much arrives
        return route.abort("connectionreset")

    page.route("**/transfers/*/", break_once)
    page.goto(f"/datasets/{service.create('Broken line')}/uploads")
    page.get_by_label("Files", exact=True).set_input_files(saved(content))
    button(page, "Upload").click()
    link(page, "version 1.0.0").click()

    assert offsets == [0, 5000]
    assert downloaded(link(page, "Download table.csv")) == content


def test_a_researcher_finds_queries_cites_and_compares_by_keyboard_alone(visitor):
    page = visitor()

    def press(control):
        with page.expect_navigation():
            tab_to(control).press("Enter")

    page.goto("/")
    tab_to(page.get_by_role("searchbox")).type("reading")
    press(button(page, "Search"))
    press(page.get_by_role("complementary", name="Filters").get_by_role("link", name="Transport"))
    expect(page.get_by_role("status")).to_have_text("1 dataset")
    press(link(page, "Roadside air quality"))

    press(link(page, "Versions"))
    press(link(page, "1.0.0"))
    assert "1.0.0" in page.locator("pre.apa").inner_text()
    tab_to(page.locator("summary", has_text="BibTeX")).press("Enter")
    with page.expect_download() as download:
        tab_to(page.get_by_role("link", name=re.compile("Save as a file.*BibTeX"))).press("Enter")
    assert f"{AIR}/versions/1.0.0" in download.value.path().read_text()

    press(link(page, "Data"))
    press(link(page, "SQL console"))
    keyboard = tab_to(page.get_by_label("SQL", exact=True))
    keyboard.press("Control+A")
    keyboard.type("SELECT count(*) FROM data WHERE no2 = 999")
    keyboard.press("Control+Enter")
    assert page.get_by_role("region", name="Result").get_by_role("cell").inner_text() == "4"

    page.get_by_text("Version 1.0.0 has been superseded").wait_for()
    press(link(page, "See what has changed since"))
    page.get_by_role("heading", name="1.0.0 →").wait_for()
    page.get_by_text("Rows added").first.wait_for()


def test_an_access_request_from_asking_to_download(service, page, visitor):
    slug, content = service.create("Guarded readings", "restricted"), csv(readings(50, seed=42))
    address = service.upload(slug, content)["files"][0]["download_url"]
    guest = visitor()
    guest.goto(invitation_from(page))
    link(guest, "Make an account").click()
    guest.get_by_label("Username").fill("guest")
    guest.get_by_label(re.compile("E-?mail")).fill("guest@example.org")
    guest.get_by_label("Password").fill("a long walk by the river")
    guest.get_by_role("button", name="Sign up").click()
    button(guest, "Sign out").wait_for()

    guest.goto(f"/datasets/{slug}")
    link(guest, "Request access").click()
    guest.get_by_label("What will you use it for?").fill("To calibrate a model.")
    assert flaws_of(guest) == []
    button(guest, "Send the request").click()
    guest.get_by_text("Your request is waiting").wait_for()
    assert guest.request.get(address).status == 403

    page.goto("/")
    page.get_by_role("region", name="Waiting for you").get_by_role("link", name="Guarded readings").click()
    page.get_by_text("To calibrate a model.").wait_for()
    assert flaws_of(page) == []
    button(page, "Approve").click()
    page.get_by_text("Nobody is waiting.").wait_for()

    guest.reload()
    link(guest, "Open it").click()
    assert downloaded(link(guest, "Download data.csv")) == content


def test_a_review_link_opens_restricted_data_until_it_is_revoked(page, visitor):
    reviewer = visitor()
    reviewer.goto("/datasets/cell-nuclei")
    link(reviewer, "Request access").wait_for()
    assert flaws_of(reviewer) == []
    page.goto("/datasets/cell-nuclei/access")
    button(page, "Make a link").click()

    reviewer.goto(page.locator("#secret").inner_text())
    assert downloaded(link(reviewer, "Download nuclei.csv")).startswith(b"mean radius,")

    button(page, "Revoke").click()
    expect(button(page, "Revoke")).to_have_count(0)
    reviewer.reload()
    link(reviewer, "Request access").wait_for()


def named_routes(patterns, inherited=()):
    for one in patterns:
        arguments = [*inherited, *one.pattern.regex.groupindex]
        if isinstance(one, URLResolver):
            yield from named_routes(one.url_patterns, arguments)
        elif one.name:
            yield one.name, arguments


def page_addresses(service, page):
    """One address for each route. A route with a new kind of argument fails here until it has a value."""
    held = service.api.get("/api/v1/datasets/workshop-sign-ups/uploads/").json()["results"][0]["url"]
    page.goto(f"{AIR}/versions/1.0.0/clean")
    page.get_by_role("checkbox", name="deduplicate").check()
    with page.expect_request("**/previews/*") as preview:
        button(page, "Preview").click()
    usual = {"slug": "roadside-air-quality", "number": "1.0.1", "organisation": "fairline-demo", "suffix": "ttl"}
    usual |= dict.fromkeys(["secret", "key", "uidb36", "provider_id"], "unknown")
    # Both name the service itself, which it refuses to call: that gives a failure to show.
    hook = (
        service.api.post("/api/v1/webhooks/", json={"url": service.url, "kinds": ["erased"]}).raise_for_status().json()
    )
    sources = "/api/v1/organisations/fairline-demo/harvests/"
    source = service.api.post(sources, json={"url": service.url}).raise_for_status().json()

    def made(what, **body):
        return service.api.post(f"/api/v1{AIR}/{what}/", json=body).raise_for_status().json()["id"]

    special = {
        "source": {"pk": made("sources", url=service.url, every_minutes=0)},
        "baseline": {"uuid": made("baselines", search={"target": "no2", "seconds": 1, "families": ["linear"]})},
        "sample": {"uuid": made("samples")},
        "webhook": {"pk": hook["id"]},
        "harvest-source": {"pk": source["id"]},
        "harvest-run": {"pk": source["id"], "run": source["last_run"]["id"]},
        "upload": {"slug": "workshop-sign-ups", "uuid": held.split("/")[-2]},
        "preview": {"uuid": preview.value.url.split("/")[-1]},
        "invitation": {"secret": invitation_from(page).split("/")[-1]},
    }
    return [
        reverse(name, kwargs={argument: (usual | special.get(name, {}))[argument] for argument in arguments})
        for name, arguments in named_routes(get_resolver("fairline.frontend.urls").url_patterns)
    ]


def flaws_by_page(person, addresses):
    """Redirects lead many routes to one page, as do refusals, and each such page is checked once."""
    flaws = {}
    for address in addresses:
        answer = person.request.get(address)
        may_refuse = address.startswith(("/accounts/", "/review/"))
        assert answer.status < 500 if may_refuse else answer.status in (200, 405), address
        shown = answer.url.split("?next=")[0] if answer.ok else answer.status
        if "text/html" in answer.headers.get("content-type", "") and answer.body() and shown not in flaws:
            person.goto(address)
            expect(person.locator("[hx-trigger]")).to_have_count(0, timeout=60_000)
            flaws[shown] = flaws_of(person)
    return flaws


@pytest.mark.slow
def test_every_page_is_accessible_in_light_and_dark_and_fits_a_phone(service, page, visitor):
    addresses = [*page_addresses(service, page), f"{AIR}/versions/1.0.1/sql?query=FROM data LIMIT 3", "/?theme=ENVI"]
    ways_in = [address for address in addresses if address.startswith(("/accounts/", "/invitations/"))]

    signed_in = flaws_by_page(page, addresses)
    signed_out = flaws_by_page(visitor(), ways_in)

    assert f"{service.url}{AIR}/lineage" in signed_in
    assert f"{service.url}/accounts/signup/" in signed_out
    assert [(where, found) for where, found in [*signed_in.items(), *signed_out.items()] if found] == []


def test_the_api_reference_is_accessible(visitor):
    page = visitor()
    page.goto("/api/v1/docs/")
    page.locator(".opblock").first.wait_for()

    assert flaws_of(page) == []
