import io
import json
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from django.urls import reverse
from django.utils import timezone
from polars.testing import assert_frame_equal
from pyshacl import validate
from rdflib import DCAT, DCTERMS, Graph, URIRef

import fairline
from fairline.catalogue import changelog
from fairline.catalogue.models import Rendering, Stream
from fairline.catalogue.streams import append_batch, configure_stream, queries, request_cut
from fairline.catalogue.streams.alerts import announce, look_for_silence
from fairline.provenance.renderings import render_missing
from fairline.toolkit.report.live import live_chart
from fairline.worker.runner import work
from fairline.worker.streaming import check_received
from tests.support.catalogue import DATASETS, Person, body_of
from tests.support.needs import public_data

START = datetime(2024, 1, 1, tzinfo=UTC)
HTMX = {"HX-Request": "true"}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


def at(minute):
    return START + timedelta(minutes=minute)


def iso(minute):
    return at(minute).isoformat().replace("+00:00", "Z")


def batch(minutes, sensors=("north", "south <b>")):
    rows = [(at(minute), sensor) for minute in minutes for sensor in sensors]
    noise = np.random.default_rng(minutes[0]).normal(size=(2, len(rows))).round(3)
    frame = pl.DataFrame(rows, ["time", "sensor"], orient="row")
    return frame.with_columns(flow=noise[0] + 10, level=noise[1])


def send(owner, slug, frame):
    append_batch(owner.user, slug, frame.write_csv(datetime_format="%FT%TZ").encode(), "text/csv")
    work()


def started(owner, visibility="public", **metadata):
    slug = owner.create("Gauges", visibility, **metadata)
    configure_stream(owner.user, slug, time_column="time", sensor_column="sensor", interval_seconds=60)
    return slug


@pytest.fixture
def slug(owner):
    slug = started(owner, units={"flow": "m³/s"})
    send(owner, slug, batch(range(10)))
    send(owner, slug, batch(range(10, 20)))
    return slug


def fetch(client, slug, **query):
    return client.get(f"{DATASETS}{slug}/readings/", query)


def keys(rows):
    return [(datetime.fromisoformat(row["time"]), row["sensor"]) for row in rows]


def kinds(person):
    found = [event["kind"] for event in person.api.get("/api/v1/changes/").json()["results"]]
    return [kind for kind in found if kind in ("drift", "silence")]


@pytest.mark.parametrize("size", [1, 5, 20])
def test_paging_repeats_and_skips_nothing_while_readings_arrive(client, owner, slug, size):
    page = fetch(client, slug, page_size=size).json()
    rows = page["results"]
    send(owner, slug, pl.concat([batch([0], ["east"]), batch([20])]))
    while page["next"]:
        rows += (page := client.get(page["next"]).json())["results"]

    assert keys(rows) == batch(range(21))["time", "sensor"].rows()


def test_a_range_is_the_same_in_every_format(client, slug):
    query = {"from": iso(8), "until": iso(12), "sensor": "north", "column": "flow"}
    rows = fetch(client, slug, **query).json()["results"]

    assert keys(rows) == [(at(minute), "north") for minute in range(8, 12)]
    assert list(rows[0]) == ["time", "sensor", "flow", "outlier_score", "outlier"]
    for name, read in {"csv": pl.read_csv, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}.items():
        found = read(io.BytesIO(body_of(fetch(client, slug, format=name, page_size=1, **query))))
        assert found["flow"].to_list() == [row["flow"] for row in rows]


def test_a_version_has_only_what_was_cut(client, owner, slug):
    request_cut(owner.user, slug)
    work()
    send(owner, slug, batch([20]))

    assert len(fetch(client, slug, version="1.0.0").json()["results"]) == 40
    assert len(fetch(client, slug).json()["results"]) == 42
    assert "Live readings" in client.get(f"/datasets/{slug}").text
    assert "Live readings" not in client.get(f"/datasets/{slug}/versions/1.0.0").text


def test_bad_queries_are_refused(client, slug):
    bad = [{"from": "soon"}, {"column": "none"}, {"format": "xls"}, {"timerel": "after"}, {"lastN": 0}]
    bad += [{"from": iso(2), "until": iso(1)}, {"timerel": "between", "timeAt": iso(1)}, {"timeAt": iso(1)}]
    assert [fetch(client, slug, **query).status_code for query in bad] == [400] * len(bad)


def test_a_stream_without_readings_has_empty_answers(client, owner):
    slug = owner.create()
    configure_stream(owner.user, slug)

    assert fetch(client, slug).json() == {"next": None, "results": []}
    assert fetch(client, slug, lastN=1).json() == []
    assert fetch(client, slug, format="csv").status_code == 200
    assert "no values to draw" in client.get(f"/datasets/{slug}").text


def test_temporal_entities_read_back_to_the_same_values(client, slug, tmp_path):
    response = fetch(client, slug, format="ngsi-ld")
    (path := tmp_path / "entities.jsonld").write_bytes(response.content)
    found = fairline.read(path).to_polars().sort("observedAt", "id")
    sent = pl.concat([batch(range(10)), batch(range(10, 20))])

    assert response["Content-Type"] == "application/ld+json"
    assert_frame_equal(found["flow", "level"], sent["flow", "level"])
    assert found["observedAt"].dt.epoch().to_list() == sent["time"].dt.epoch().to_list()
    assert found["flow.unitText", "flow.outlier", "completeness", "timeliness"].unique().rows() == [
        ("m³/s", False, 1, 0)
    ]
    precision = response.json()[0]["precision"]["value"]["flow"]
    assert precision == pytest.approx(sent.filter(sensor="north")["flow"].std(ddof=0))


def test_temporal_queries(client, slug):
    def times(**query):
        entities = fetch(client, slug, attrs="flow", **query).json()
        assert ["level" in entity for entity in entities] == [False, False]
        return [instance["observedAt"] for instance in entities[0]["flow"]]

    assert times(timerel="before", timeAt=iso(2)) == [iso(0), iso(1)]
    assert times(timerel="after", timeAt=iso(18)) == times(lastN=2) == [iso(18), iso(19)]
    assert times(timerel="between", timeAt=iso(3), endTimeAt=iso(9), lastN=1) == [iso(8)]


def test_entities_that_were_sent_come_back(client, owner):
    reading = {"type": "Property", "value": 3.5, "observedAt": iso(0), "unitCode": "CEL"}
    entity = {"id": "urn:ngsi-ld:Gauge:1", "type": "Gauge", "heat": reading}
    slug = owner.create()
    append_batch(owner.user, slug, json.dumps({"type": "Notification", "data": [entity]}).encode(), "application/json")
    work()

    [found] = client.get(f"{DATASETS}{slug}/readings/", headers={"Accept": "application/ld+json"}).json()

    assert (found["id"], found["type"]) == (entity["id"], "Gauge")
    assert found["heat"][0].items() >= reading.items()


def test_the_chart_marks_outliers_drifts_and_gaps_within_a_bounded_size():
    minutes = [*range(4000), *range(5000, 10_000)]
    values = np.random.default_rng(0).normal(size=len(minutes)).tolist()
    values[100], values[7000] = 50.0, None
    frame = pl.DataFrame({"time": map(at, minutes), "value": values}).with_columns(outlier=pl.col("value") > 9)

    chart = live_chart("<flow>", frame, [at(-5), at(7500)], 60)

    assert (chart.outliers, chart.gaps, chart.drifts, chart.high) == (1, 2, 1, 50)
    assert '<rect class="gap" x="239" width="61.0"' in chart.drawing
    assert 'class="drift" d="M450 0' in chart.drawing
    assert 'class="outlier" d="M6 6.0' in chart.drawing
    assert "<flow>" not in chart.drawing
    assert len(chart.drawing) < 30_000
    assert live_chart("flow", frame.head(1), [], None).gaps == 0


def test_the_overview_shows_a_stream_without_a_version(client, slug):
    page = client.get(f"/datasets/{slug}").text
    part = client.get(f"/datasets/{slug}/live", {"column": "level", "sensor": "south <b>"}, headers=HTMX).text

    assert "flow over time" in page
    assert "Completeness" in page
    assert "No files yet" not in page
    assert "south <b>" not in page + part
    assert "level over time" in part
    assert "<html" not in part


def test_the_chart_opens_only_the_newest_parts(client, owner, monkeypatch):
    slug, opened, open_part = started(owner), [], queries.open_part
    for day in range(3):
        send(owner, slug, batch(range(day * 300, day * 300 + 300)))
        request_cut(owner.user, slug)
        work()
    monkeypatch.setattr(queries, "open_part", lambda part: opened.append(part) or open_part(part))

    assert "200 readings" in client.get(f"/datasets/{slug}/live?window=200").text
    assert len(opened) == 1


def test_a_restricted_stream_shows_nothing_of_its_data(client, owner):
    send(owner, slug := started(owner, "restricted"), batch(range(5)))
    page = client.get(f"/datasets/{slug}").text

    assert "Request access" in page
    assert not re.search("north|Completeness|over time", page)
    assert fetch(client, slug).status_code in (401, 403)


def test_held_readings_leave_no_trace_for_readers(client, owner, slug):
    reader = Person("reader")
    query = {"sensor": "someone@example.org"}

    def look():
        pages = [client.get(f"/datasets/{slug}"), client.get(f"/datasets/{slug}/live", query)]
        return [*pages, fetch(client, slug), fetch(client, slug, format="ngsi-ld")]

    personal = batch(range(20, 40), [query["sensor"]]).with_columns(flow=987654.0)
    append_batch(owner.user, slug, personal.write_csv().encode(), "text/csv")
    check_received((stream := Stream.objects.get()).dataset_id)
    announce(stream, "drift")
    seen = look()  # checked, but not yet scanned
    work()
    seen += look()

    assert "987,654" in owner.browser.get(f"/datasets/{slug}/live", query).text
    way_back = reverse("account_login", query={"next": seen[1].wsgi_request.get_full_path()})  # has their own query
    shown = "".join(one.text.replace(way_back, "") for one in seen)
    assert not re.search("someone|987,?654|00:39|[Cc]ompleteness", shown)
    assert "flow over time" in seen[0].text
    assert (kinds(owner), kinds(reader)) == (["drift"], [])


def test_a_drift_reaches_readers_and_the_chart(client, owner):
    slug, reader = started(owner), Person("reader")
    send(owner, slug, batch(range(900), ["north"]).with_columns(pl.col("flow") + 20 * (pl.col("time") > at(700))))

    assert kinds(reader) == ["drift"]
    assert '<path class="drift"' in client.get(f"/datasets/{slug}").text


def test_a_stream_is_managed_on_its_page(owner, slug):
    address = f"/datasets/{slug}/stream"
    append_batch(owner.user, slug, b"time,sensor,flow\n<never>,north,1\n", "text/csv")
    settings = {"settings": "", "time_column": "time", "sensor_column": "sensor", "cut_count": 500}

    assert "&lt;never&gt;" in owner.browser.get(address).text
    assert owner.browser.post(address, settings).status_code == 302
    assert owner.browser.post(address, {"checks": "", "method": "gaussian", "fill": "mean"}).status_code == 302
    assert "less than 1" in owner.browser.post(address, {"checks": "", "quantile": 2}).text
    assert "cannot change" in owner.browser.post(address, settings | {"time_column": "flow"}).text
    assert Stream.objects.values_list("cut_count", "cut_seconds", "checks").get() == (500, None, {"fill": "mean"})
    assert "/uploads/" in owner.browser.post(address, {"cut": ""}).url


def test_the_page_starts_a_stream(owner):
    address = f"/datasets/{owner.create()}/stream"

    assert "curl" in owner.browser.get(address).text
    assert owner.browser.post(address, {"settings": "", "interval_seconds": 5}).status_code == 302
    assert "time_column" not in Stream.objects.get().given


@pytest.fixture
def wait(monkeypatch):
    def minutes_pass(minutes):
        later = timezone.now() + timedelta(minutes=minutes)
        monkeypatch.setattr(timezone, "now", lambda: later)
        work()

    return minutes_pass


def test_each_silence_is_announced_once_to_readers_of_the_data(owner, wait):
    slug, reader, outsider = started(owner, "restricted"), Person("reader"), Person("outsider")
    owner.api.put(f"{DATASETS}{slug}/grants/reader/")
    send(owner, slug, batch(range(5)))
    wait(4)
    assert kinds(reader) == []
    wait(2)
    wait(60)
    look_for_silence(Stream.objects.get().pk)
    assert kinds(reader) == ["silence"]
    send(owner, slug, batch([70]))
    wait(6)
    assert (kinds(reader), kinds(outsider)) == (["silence"] * 2, [])


@pytest.mark.parametrize(("sensors", "expected"), [(["north"], ["silence"]), (["north", "south <b>"], [])])
def test_one_silent_sensor_is_noticed(owner, slug, wait, sensors, expected):
    for minute in range(20, 44, 3):
        wait(3)
        send(owner, slug, batch([minute], sensors))

    assert kinds(owner) == expected


def test_dcat_tells_of_the_stream_and_a_reading_changes_nothing(client, owner, slug):
    render_missing()
    before = changelog.last_number()
    send(owner, slug, batch([20]))
    graph = Graph().parse(data=body_of(client.get("/catalog.ttl")), format="turtle")
    dataset = URIRef(f"http://testserver/datasets/{slug}")

    assert (changelog.last_number(), Rendering.objects.count()) == (before, 1)
    assert graph.value(dataset, DCTERMS.accrualPeriodicity).endswith("/CONT")
    assert graph.value(dataset, DCAT.temporalResolution).toPython() == timedelta(minutes=1)
    service = graph.value(None, DCAT.servesDataset, dataset)
    assert client.get(graph.value(service, DCAT.endpointURL)).json()["results"]
    shapes = Graph()
    for name in ("shapes.ttl", "range.ttl"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}"))
    conforms, _, report = validate(graph, shacl_graph=shapes)
    assert conforms, report
