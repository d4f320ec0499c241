"""Sending readings, cutting them into versions, and who sees what."""

import json
from datetime import UTC, datetime, timedelta
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from fairline.catalogue.access import ANYONE
from fairline.catalogue.models import Change, Dataset, Job, Stream, StreamPart, VersionFile
from fairline.catalogue.services.erasure import preview_person
from fairline.catalogue.streams import find_stream, readings_between
from fairline.phrases import quoted
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS
from tests.support.stored import stored_under

START = datetime(2026, 3, 1, tzinfo=UTC)
ADA, BOB = "ada.quill@example.org", "bob.finch@example.org"


def at(minute):
    return START + timedelta(minutes=minute)


def rows(minutes, **cells):
    return [{"time": at(m).isoformat(), "sensor": "a", "level": m % 7} | cells for m in minutes]


class Sender:
    def __init__(self, owner):
        self.owner, self.slug = owner, owner.create()
        self.api = f"{DATASETS}{self.slug}/"

    def post(self, body, media_type="application/x-ndjson", key=""):
        body = "\n".join(map(json.dumps, body)) if isinstance(body, list) else body
        return self.owner.api.post(self.api + "readings/", body, media_type, headers={"Idempotency-Key": key})

    def send(self, *batch, **how):
        response = self.post(*batch, **how)
        assert response.status_code == 202, response.content
        return tuple(response.json().values())

    def put(self, **settings):
        return self.owner.api.put(self.api + "stream/", settings, "application/json")

    def cut(self, batch=None):
        if batch:
            self.send(batch)
        response = self.owner.post(self.api + "readings/cut/")
        assert response.status_code == 202, response.content
        return self.owner.outcome(response.json()["url"])

    def erase(self, **what):
        assert self.owner.post(self.api + "erasures/", **what).status_code == 202
        work()

    def own(self, **query):
        return readings_between(self.owner.user, self.slug, **query).collect()

    def public(self, **query):
        return readings_between(ANYONE, self.slug, **query).collect()

    def reasons(self):
        return [one["reason"] for one in self.owner.api.get(self.api + "readings/set-aside/").json()["results"]][::-1]

    def versions(self):
        return self.owner.api.get(self.api + "versions/").json()["results"][::-1]


@pytest.fixture
def stream(owner):
    yield Sender(owner)
    assert not Job.objects.filter(attempts__gt=1).exists()


def test_the_first_batch_starts_the_stream_and_late_readings_land_in_place(stream):
    assert stream.send(rows(range(10, 20)) + rows(range(10, 20), sensor="b")) == (20, 0, 0)
    assert stream.public().is_empty()
    assert stream.send(rows([3], level=1.5, wind=2) + rows([12])) == (1, 1, 0)
    work()
    settings = stream.owner.api.get(stream.api + "stream/").json()
    assert (settings["time_column"], settings["sensor_column"], settings["interval_seconds"]) == ("time", "sensor", 60)
    assert dict(settings["columns"]) == {"time": "datetime", "sensor": "text", "level": "number", "wind": "integer"}
    assert settings["metrics"]["readings"] == 21
    seen = stream.public(sensor="a", end=at(12))
    assert seen.select("time", "level", "outlier").rows() == [
        (at(3), 1.5, False),
        (at(10), 3, False),
        (at(11), 4, False),
    ]
    assert stream.public(newest=3)["time"].to_list() == [at(18), at(19), at(19)]


def test_a_retry_adds_nothing_and_a_key_serves_one_batch(stream):
    assert stream.send(rows(range(5)), key="k") == stream.send(rows(range(5)), key="k") == (5, 0, 0)
    assert stream.post(rows([9]), key="k").status_code == 409
    assert stream.own().height == 5


def test_what_does_not_fit_is_set_aside_with_its_reason(stream):
    batch = rows(range(6)) + rows([6], level="high") + rows([7], time="noon") + rows([8], time=None)
    body = "\n".join(
        [*map(json.dumps, batch + rows([1], level=99) + rows([9], level="NaN")), '{"time":', '{"a": "\\u0000"}']
    )
    assert stream.send(body) == (7, 0, 6)
    expected = ["line 12", "NUL", "is not a number", "is not a date and time", "has no", "other values"]
    assert all(part in reason for part, reason in zip(expected, stream.reasons(), strict=True))
    assert stream.own()["level"].to_list() == [0, 1, 2, 3, 4, 5, None]


def test_csv_keeps_its_conventions_from_batch_to_batch(stream):
    assert stream.send("when;level\n13/03/2026 10:00;1,5\n13/03/2026 11:00;2\nshort\n", "text/csv") == (2, 0, 1)
    assert stream.send("level;when\n1,250;01/04/2026 10:00\n", "text/csv") == (1, 0, 0)
    assert stream.own().select("when", "level").row(-1) == (datetime(2026, 4, 1, 10, tzinfo=UTC), 1.25)


def test_zones_and_unix_times_name_the_same_moment(stream):
    times = [START.timestamp(), int(START.timestamp() * 1000), "2026-03-01T01:00:00+01:00", "2026-03-01 00:00:00"]
    assert [stream.send([{"ts": time, "level": 1}]) for time in times] == [(1, 0, 0), *[(0, 1, 0)] * 3]


def test_an_ngsi_ld_notification_is_a_batch(stream):
    level = {"type": "Property", "value": 4.5, "observedAt": "2026-03-01T00:00:00Z"}
    data = [{"id": f"urn:ngsi-ld:Gauge:{n}", "type": "Gauge", "level": level} for n in (1, 2)]
    stream.send(json.dumps({"id": "urn:n:1", "type": "Notification", "data": data}, indent=1), "application/ld+json")
    assert stream.own(sensor="urn:ngsi-ld:Gauge:2").select("observedAt", "level").rows() == [(START, 4.5)]


@pytest.mark.parametrize(
    ("body", "media_type", "why"),
    [
        ("a,b", "text/csv", "no readings"),
        ("{}", "application/json", "no readings"),
        ("[1]", "application/json", "not a JSON object"),
        ('{"level": 1}', "application/json", "No column holds times"),
        ("a", "image/png", "Content-Type"),
        ('a,b\n"1', "text/csv", "broken"),
        ("t\n" + "1\n" * 50_001, "text/csv", "50,000"),
    ],
    ids=range(7),
)
def test_a_bad_batch_is_refused_and_starts_nothing(stream, body, media_type, why):
    response = stream.post(body, media_type)
    assert response.status_code == 400
    assert why in response.content.decode()
    assert not Stream.objects.exists()


def test_a_harvested_dataset_has_no_stream(stream):
    Dataset.objects.update(remote={"page": "https://example.org/"})
    assert stream.post(rows([1])).status_code == stream.put(cut_count=5).status_code == 409


def test_settings_overrule_inference_until_there_are_readings(stream):
    assert (
        stream.put(
            time_column="time", sensor_column="", columns={"level": "text"}, checks={"fill": "previous"}
        ).status_code
        == 200
    )
    assert stream.send(rows([1]) + rows([1], sensor="b")) == (1, 0, 1)
    assert stream.own()["level"].to_list() == ["1"]
    assert stream.put(sensor_column="sensor").status_code == 409
    for wrong in ({"checks": {"fill": "x"}}, {"interval_seconds": 0}, {"cut_cout": 1}, {"columns": [["a", "b"]]}):
        assert stream.put(**wrong).status_code == 400


def test_a_cut_holds_its_own_period_and_stands_for_all_before_it(stream):
    assert stream.cut(rows(range(200)))["state"] == "ready"
    small = stream.cut(rows([500], level=0.5))
    assert stream.cut()["url"] == small["url"]
    stream.send(rows([600]))
    assert [(one["number"], one["relation"]) for one in stream.versions()] == [
        ("1.0.0", None),
        ("1.1.0", "continuation"),
    ]
    assert stream.versions()[1]["stream"]["period_files"] == ["readings-2.parquet"]
    assert [file.reading.tables.get().rows for file in VersionFile.objects.all()] == [200, 1]
    assert [stream.public(version=number).height for number in ("1.0.0", "1.1.0")] == [200, 201]
    assert b"continues" in stream.owner.browser.get(f"/datasets/{stream.slug}/versions/1.1.0").content
    assert stream.send(rows([5, 6]) + rows([7], level=3)) == (0, 2, 1)


def test_cuts_come_by_count_and_by_time(stream):
    stream.put(cut_count=10, cut_seconds=3600)
    for batch, versions in ((range(6), 0), (range(6, 12), 1), ([12], 1)):
        stream.send(rows(batch))
        work()
        assert len(stream.versions()) == versions
    StreamPart.objects.update(received=timezone.now() - timedelta(hours=2))
    Job.objects.filter(kind=Job.Kind.CUT_TIMER).update(not_before=timezone.now())
    work()
    assert len(stream.versions()) == 2


def test_drift_is_announced_and_cuts(stream):
    stream.put(cut_on_drift=True)
    levels = np.random.default_rng(0).normal(size=1200) + np.repeat([0, 5], 600)
    for start, versions in ((0, 0), (600, 1)):
        stream.send([rows([m], level=levels[m])[0] for m in range(start, start + 600)])
        work()
        assert len(stream.versions()) == Change._base_manager.filter(kind="drift").count() == versions
    assert find_stream(ANYONE, stream.slug).drifts[0]["column"] == "level"


def test_unreadable_state_is_rebuilt(stream):
    stream.cut(rows(range(150), level=1))
    Stream.objects.update(monitor=b"damaged")
    stream.send(rows([150]))
    work()
    assert Stream.objects.get().metrics["readings"] == 151


def test_a_finding_holds_readings_until_their_cut_is_reviewed_and_the_treatment_carries_over(stream):
    for batch in (rows([0, 1]), rows([2], reporter=ADA), rows([3])):
        stream.send(batch)
        work()
    assert (stream.public().height, stream.own().height) == (2, 4)
    assert "reporter" not in stream.owner.api.__class__().get(stream.api + "stream/").content.decode()
    held = stream.cut()
    assert held["state"] == "held"
    assert stream.public().height <= 2
    assert stream.owner.release(held, anonymised=True)["state"] == "ready"
    pseudonym = stream.public()["reporter"][2]
    assert pseudonym not in (None, ADA)

    assert stream.send(rows([2, 4], reporter=ADA)) == (1, 1, 0)
    work()
    assert stream.public()["reporter"].to_list() == [None, None, pseudonym, None, None]
    assert stream.cut()["version"] == "1.1.0"
    assert stream.public()["reporter"][4] == stream.own()["reporter"][4] == pseudonym


def test_a_treated_column_is_treated_even_where_the_scan_would_miss_it(stream):
    stream.owner.release(stream.cut(rows([0], reporter=ADA)), anonymised=True)
    assert [stream.cut(batch)["version"] for batch in (rows([1], reporter="bobby"), rows([2]))] == ["1.1.0", "1.2.0"]
    assert stream.public()["reporter"][1] not in (None, "bobby")


def test_one_bad_value_does_not_spoil_its_column(stream):
    stream.send(rows([0], ok=True, day="2026-01-01", hour="10:00:00"))
    assert stream.send(
        rows([1], ok="x", day="x", hour="x") + rows([2], ok=False, day="2026-01-02", hour="11:00:00")
    ) == (1, 0, 1)


def test_a_treated_sensor_column_never_shows_raw(stream):
    stream.owner.release(stream.cut(rows([0, 1], sensor=ADA)), anonymised=True)
    assert stream.send(rows([1, 2], sensor=ADA)) == (1, 1, 0)
    work()
    assert stream.public().height == 2
    assert stream.public(sensor=ADA).is_empty()
    assert not find_stream(ANYONE, stream.slug).metrics


def test_a_reason_releases_a_finding_for_good_and_discarding_drops_the_readings(stream):
    held = stream.cut(rows([0], reporter=ADA))
    stream.owner.post(held["url"] + "discard/")
    work()
    assert stream.own().is_empty()
    stream.owner.release(stream.cut(rows([1], reporter=BOB)), reason="They agreed.")
    stream.send(rows([2], reporter=BOB))
    work()
    assert stream.public()["reporter"].to_list() == [BOB, BOB]


@pytest.mark.parametrize("how", ["withdraw", "erase"])
def test_taking_down_a_cut_takes_only_its_readings(stream, how):
    for start in (0, 10, 20):
        stream.cut(rows(range(start, start + 10)))
    stream.send(rows([15], level=99))
    if how == "erase":
        stream.erase(version="1.1.0")
    else:
        stream.owner.post(stream.api + "versions/1.1.0/withdrawal/", reason="A faulty gauge.")
        work()
    kept = [at(m) for m in [*range(10), *range(20, 30)]]
    assert stream.own()["time"].to_list() == stream.public(version="1.2.0")["time"].to_list() == kept
    assert Stream.objects.get().metrics["readings"] == 20
    assert len(stream.reasons()) == (how == "withdraw")


def test_erasing_an_attachment_keeps_the_readings(stream):
    stream.owner.upload(stream.slug, b"Levels are in metres.", "notes.txt")
    stream.cut(rows(range(5)))
    assert stream.owner.file_names(stream.slug) == ["notes.txt", "readings-1.parquet"]
    stream.erase(version="latest", file="notes.txt")
    assert stream.public(version="latest").height == 5


@pytest.mark.parametrize("last", [ADA, BOB])
def test_erasing_a_person_leaves_no_trace_and_everyone_else(stream, last, django_capture_on_commit_callbacks):
    def both(minutes):
        return rows(minutes, sensor=ADA) + rows(minutes, sensor=BOB)

    with django_capture_on_commit_callbacks(execute=True):
        stream.owner.release(stream.cut(both([0, 1])), reason="They agreed.")
        stream.cut(rows([2], sensor=last))
        stream.owner.edit(stream.slug, hold_major_changes=True)
        assert stream.cut(both([3]) + rows([3], sensor="c", phone="+44 20 7946 0958"))["state"] == "held"
        stream.send(both([4]) + rows([9], sensor=ADA, level="x") + rows([9], sensor=BOB, level="x"))
        work()
        matches = preview_person(stream.owner.user, stream.slug, ADA)
        assert matches[-1] == {"dataset": stream.slug, "version": "", "file": "Readings in no version yet", "rows": 2}
        assert stream.owner.post(stream.api + "erasures/", value=ADA).status_code == 202
        stream.send(both([5]))
        work()
    bobs = [at(m) for m in range(6) if m != 2 or last == BOB]
    assert stream.own(sensor=BOB)["time"].to_list() == bobs
    assert stream.public(version="latest")["time"].to_list() == bobs[:-3]
    assert len(stream.reasons()) == 1
    state = Stream.objects.get()
    assert set(state.metrics["sensors"]) == {BOB, "c"}
    contents = [
        *stored_under(state.dataset.uuid).values(),
        *filter(None, StreamPart.objects.values_list("content", flat=True)),
    ]
    assert not any(ADA in pl.read_parquet(BytesIO(content)).write_csv() for content in contents)
    assert all(default_storage.exists(part.key) for part in StreamPart.objects.exclude(key=""))


def test_a_reading_from_a_clock_gone_wrong_is_set_aside(owner):
    url = f"/api/v1/datasets/{owner.create()}/"
    body = "time,level\n2024-01-01T00:00:00Z,1\n2024-01-01T01:00:00Z,2\n2200-01-01T00:00:00Z,3\n"
    assert owner.api.post(f"{url}readings/", body, "text/csv").json()["set_aside"] == 1
    assert len(owner.api.get(f"{url}readings/").json()["results"]) == 2


def test_a_date_and_a_time_of_day_in_two_columns_give_the_time(stream):
    lines = [f"13/03/2026;{hour}.30.00;{place};{hour},5" for hour in (18, 19) for place in ("north", "south")]
    assert stream.send("\n".join(["Date;Time;place;level", *lines]), "text/csv") == (4, 0, 0)
    later = ["13/03/2026;19.30.00;north;19,5", "14/03/2026;00.30.00;north;1", "14/03/2026;;north;2"]
    assert stream.send("\n".join(["Date;Time;place;level", *later]), "text/csv") == (1, 1, 1)
    assert stream.send("Date;place;level\n15/03/2026;north;3", "text/csv") == (0, 0, 1)
    assert stream.reasons() == [f"It has no {quoted('Time')}."] * 2
    assert stream.cut()["version"] == "1.0.0"
    times = stream.own().filter(place="north")["Date"].to_list()
    assert times == [datetime(2026, 3, day, hour, 30, tzinfo=UTC) for day, hour in ((13, 18), (13, 19), (14, 0))]
    assert stream.put(columns={"Time": "text"}).status_code == 400


def test_readings_count_towards_the_fair_score_before_they_are_cut(stream):
    def failing():
        return {
            one["metric"] for one in stream.owner.api.get(stream.api + "fair/").json()["checks"] if not one["passed"]
        }

    before = failing()
    stream.send(rows(range(3)))
    assert before - failing() == {"FsF-F3-01M", "FsF-A1-03D", "FsF-R1.3-02D"}
