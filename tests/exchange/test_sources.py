"""Following an address, against servers on loopback."""

import json
from base64 import b64encode
from datetime import timedelta
from hashlib import sha256

import pytest
from django.core import mail
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.models import AuditEntry, Dataset, Job, Membership, Source, Upload
from fairline.exchange import following
from fairline.exchange.error_pages import START_BYTES, doubt_about
from fairline.worker import runner
from tests.support.catalogue import DATASETS, Person, body_of
from tests.support.needs import DATA, public_data
from tests.support.samples import csv, readings, without_tenth
from tests.support.servers import scripted_server

HISTORIES = sorted(path.name for path in (DATA / "histories").glob("*/")) or ["none"]
OLD, NEW = csv(readings(30)), csv(readings(30).vstack(readings(36).tail(6)))
PAGE = b"<!DOCTYPE html><html><head><title>Back soon</title></head><body>Please wait</body></html>"
KEY = "canary-4f9a1c"


def work():
    """Without what follows a release, which has its own tests."""
    while job := jobs.claim():
        (jobs.finish if job.kind in (Job.Kind.CHECKS, Job.Kind.LINEAGE) else runner.run)(job)


def serve(server, body, status=200, **headers):
    server.answer = lambda _: (status, {name.replace("_", "-"): value for name, value in headers.items()}, body)


class Followed:
    def __init__(self, person, url, slug=None, **settings):
        self.person, self.slug = person, slug or person.create()
        response = person.post(f"{DATASETS}{self.slug}/sources/", url=url, **settings)
        assert response.status_code == 201, response.content
        self.api, self.pk = response["Location"], response.json()["id"]
        work()

    def shown(self):
        return self.person.api.get(self.api).json()

    def check(self):
        assert self.person.post(self.api + "check/").status_code == 202
        work()
        return self.shown()

    def edit(self, person=None, **changes):
        response = (person or self.person).api.patch(self.api, changes, content_type="application/json")
        work()
        return response

    def upload(self):
        return self.person.api.get(self.shown()["upload"]).json()

    def states(self):
        return list(Upload.objects.filter(dataset__slug=self.slug).order_by("pk").values_list("state", flat=True))


def labels(person, url):
    """A held upload is released, so that the next has something to be compared with."""
    work()
    upload = person.api.get(url).json()
    holds = [hold["kind"] for hold in upload["holds"]]
    if upload["state"] == "held":
        person.post(url + "release/", reason="Public data.")
        work()
        upload = person.api.get(url).json()
    return [holds, *(upload[name] for name in ("state", "version", "relation", "bump"))]


def assert_labelled_as_uploads(owner, server, old, new):
    slug = owner.create()
    uploaded = [labels(owner, owner.send(slug, body)) for body in (old, new)]
    serve(server, old)
    source = Followed(owner, server.url + "/data.csv")
    first = labels(owner, source.shown()["upload"])
    serve(server, new)
    assert [first, labels(owner, source.check()["upload"])] == uploaded
    assert uploaded[1][3]


@pytest.mark.parametrize("name", HISTORIES)
def test_a_real_history_gets_the_labels_that_uploading_it_gives(owner, receiver, name):
    pair = (public_data(f"histories/{name}/{side}.csv").read_bytes() for side in ("old", "new"))
    assert_labelled_as_uploads(owner, receiver, *pair)


def test_a_generated_history_gets_the_labels_that_uploading_it_gives(owner, receiver):
    assert_labelled_as_uploads(owner, receiver, csv(readings(60)), csv(without_tenth(readings(60))))


def test_requests_are_conditional_and_unchanged_content_makes_no_upload(owner, receiver):
    serve(receiver, OLD, ETag='"1"', Last_Modified="Mon, 01 Jan 2024 00:00:00 GMT")
    source = Followed(owner, receiver.url + "/data.csv")
    serve(receiver, b"", 304)
    assert source.check()["state"] == "working"
    sent = receiver.requests[-1].headers
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == ('"1"', "Mon, 01 Jan 2024 00:00:00 GMT")
    serve(receiver, OLD)
    source.check()
    source.check()
    assert "If-None-Match" not in receiver.requests[-1].headers
    assert source.states() == ["ready"]


def test_bytes_that_are_held_or_failed_are_not_uploaded_again(owner, receiver):
    serve(receiver, OLD)
    source = Followed(owner, receiver.url + "/data.csv")
    for body in [csv(readings(30).head(5)), b"PAR1\x15\x00cut short", OLD] * 2:
        serve(receiver, body)
        source.check()
        source.check()
    assert source.states() == ["ready", "held", "failed"]


@pytest.mark.parametrize("step", ["submit_upload", "note_check"])
def test_a_crash_neither_loses_nor_repeats_a_change(owner, receiver, monkeypatch, step):
    real = getattr(following, step)

    def crash_once(*_, **__):
        monkeypatch.setattr(following, step, real)
        raise RuntimeError

    monkeypatch.setattr(following, step, crash_once)
    receiver.answer = lambda one: (304, {}, b"") if one.headers["If-None-Match"] else (200, {"ETag": '"1"'}, OLD)
    assert Followed(owner, receiver.url + "/data.csv").states() == ["ready"]


@pytest.mark.parametrize(
    ("path", "headers", "name"),
    [
        ("/a.csv", {"Content_Disposition": 'attachment; filename="../b.csv"'}, "b.csv"),
        ("/a", {"Content_Disposition": "attachment; filename*=UTF-8''caf%C3%A9.csv"}, "café.csv"),
        (f"/a.csv?key={KEY}", {"Content_Disposition": f"attachment; filename={KEY}.csv"}, "a.csv"),
        ("/export.php?id=1", {"Content_Type": "text/csv; charset=utf-8"}, "export.csv"),
        ("/", {"Content_Type": "text/csv"}, "data.csv"),
    ],
)
def test_the_first_answer_names_the_file_for_good(owner, receiver, path, headers, name):
    serve(receiver, b"a,b\n1,2\n", **headers)
    source = Followed(owner, receiver.url + path)
    serve(receiver, b"a,b\n1,2\n3,4\n", Content_Disposition="attachment; filename=later.csv")
    source.check()
    assert (source.states(), owner.file_names(source.slug)) == (["ready", "ready"], [name])


def test_several_sources_keep_a_file_each(owner, receiver):
    bodies = {"/1/data.csv": OLD, "/2/data.csv": NEW, "/towns.csv": b"code,size\nx,1\ny,5\n"}
    receiver.answer = lambda request: (200, {}, bodies[request.path])
    slug = owner.create()
    for path in bodies:
        assert owner.post(f"{DATASETS}{slug}/sources/", url=receiver.url + path).status_code == 201
    work()
    assert sorted(owner.file_names(slug)) == ["data-2.csv", "data.csv", "towns.csv"]


def test_a_failing_source_backs_off_and_tells_once_for_each_outage(owner, receiver):
    owner.user.email = "owner@example.org"
    owner.user.save()
    serve(receiver, b"", 503)
    source = Followed(owner, receiver.url + "/data.csv", every_minutes=60)

    def hours_to_next_check():
        """And then that time comes."""
        pause = Source.objects.get().next_check - timezone.now()
        Source.objects.update(next_check=timezone.now())
        assert Job.objects.filter(kind=Job.Kind.SOURCE_TIMER, state="queued").update(not_before=timezone.now()) == 1
        work()
        return round(pause / timedelta(hours=1))

    assert [hours_to_next_check() for _ in range(9)] == [2, 4, 8, 16, 32, 64, 128, 168, 168]
    assert len(mail.outbox) == 1
    assert "status 503" in owner.browser.get("/").text
    serve(receiver, OLD)
    assert [hours_to_next_check() for _ in range(2)] == [168, 1]
    assert "status 503" not in owner.browser.get("/").text
    serve(receiver, b"", 404)
    assert (source.check()["state"], len(mail.outbox)) == ("failing", 2)
    assert Dataset.objects.get().frequency == "HOURLY"


@pytest.mark.parametrize("body", [PAGE, b'{"error": "No quota"}', b"<Error><Code>No</Code></Error>", b"Back soon", b""])
def test_an_error_page_is_held_as_a_first_version_and_as_a_later_one(owner, receiver, body):
    serve(receiver, body, Content_Type="text/csv")
    source = Followed(owner, receiver.url + "/data.csv")
    assert source.upload()["holds"][0]["kind"] == "error_page"
    assert owner.browser.get(source.upload()["page_url"]).status_code == 200
    owner.post(source.upload()["url"] + "discard/")
    for answer in (body, OLD, body + b" ", body + b"  "):
        serve(receiver, answer)
        source.check()
    assert (source.shown()["state"], source.upload()["holds"][0]["kind"]) == ("failing", "error_page")
    serve(receiver, OLD)
    assert (source.check()["state"], source.states()) == ("working", ["discarded", "ready", "held"])


def test_releasing_a_doubted_file_lets_its_like_through_but_no_error(owner, receiver):
    serve(receiver, b"level 12")
    source = Followed(owner, receiver.url + "/level.txt")
    owner.release(source.upload())
    for body in (b"level 12", b"level 13", b"Service unavailable"):
        serve(receiver, body)
        source.check()
    assert source.states() == ["ready", "ready", "held"]


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf <!-- a --> <html lang='en'>" + b"<p>Text</p>" * 9000,
        b"<br />\n<b>Warning</b>: no database",
        b'<?xml version="1.0"?><ows:ExceptionReport><a/></ows:ExceptionReport>',
        b"<response><status>error</status></response>",
        b"<s:Envelope><s:Body><s:Fault><faultstring>No</faultstring></s:Fault></s:Body></s:Envelope>",
        b'{"message": "Forbidden"}',
        b'{"success": false, "result": null}',
        b'{"errors": [{"message": "No"}], "data": null}',
        b'{"type": "about:blank", "title": "Gone", "status": 410}',
        b'{"cod": 401, "message": "Invalid API key"}',
        b'[{"message": [{"id": "120", "key": "Invalid value"}]}]',
        b"[]",
        b"Sorry, we are closed\n",
        b"Error 503\nPlease come back later",
        b" \r\n",
    ],
    ids=lambda body: ascii(body[:24]),
)
def test_error_pages_are_recognised(body):
    assert doubt_about(body[:START_BYTES], "data")


@pytest.mark.parametrize(
    "body",
    [
        b"a,b\n1,2",
        b"a,b\r1,2",
        b"2024-01-01,3.5",
        b"standard error\n0.1\n0.2",
        b"error,count\nnot found,3",
        b"<date>,<open>\n1,2",
        "a,b\n1,2".encode("utf-16"),
        b'{"value": 3, "error": 0.2}',
        b'{"x": [1, 2], "error": [0.1, 0.2]}',
        b'{"error": null, "message": "OK", "data": [{"a": 1}]}',
        b'[{"id": 1, "message": "Hello"}]',
        b'[{"status": 404, "error": "Not found"}, {"status": 500, "error": "Broken"}]',
        b'{"a": 1}\n{"a": 2}',
        b"<rows><row><value>1</value><error>0.1</error></row></rows>",
        b"PAR1\x15\x00",
    ],
    ids=ascii,
)
def test_small_data_is_no_error_page(body):
    assert not doubt_about(body, "data")


def test_credentials_are_sent_and_never_shown(owner, receiver, caplog):
    owner.user.email = "owner@example.org"
    owner.user.save()
    serve(receiver, f"Invalid key {KEY}q".encode(), **{"Garbled header": "x"})
    secrets = {"header_name": "X-Key", "header_value": KEY + "h", "username": "me", "password": KEY + "p"}
    source = Followed(owner, f"{receiver.url}/data.csv?api_key={KEY}q&{KEY}", **secrets)
    sent = receiver.requests[-1]
    assert (sent.path, sent.headers["X-Key"]) == (f"/data.csv?api_key={KEY}q&{KEY}", KEY + "h")
    assert sent.headers["Authorization"] == "Basic " + b64encode(f"me:{KEY}p".encode()).decode()
    page = f"/datasets/{source.slug}"
    seen = [owner.browser.get(path).text for path in ("/", f"{page}/sources", f"{page}/sources/{source.pk}")]
    seen += [owner.browser.post(f"{page}/sources", {"add": "", "url": f"ftp://a/?k={KEY}", **secrets}).text]
    seen += [source.edit(url=f"http://a:b/?k={KEY}").text, source.edit(header_value=f"{KEY}\n.").text, source.shown()]
    seen += [body_of(owner.api.get(source.upload()["files"][0]["download_url"])), caplog.text, mail.outbox[0].body]
    assert KEY not in str([seen, list(Source.objects.values()), list(AuditEntry.objects.values())])
    assert source.shown()["url"] == f"{receiver.url}/data.csv?api_key=…&…"
    assert receiver.url not in owner.api.get(page, headers={"Accept": "text/turtle"}).text + owner.api.get(page).text


def test_a_key_that_the_data_repeats_is_masked(owner, receiver):
    serve(receiver, f"request,value\n{KEY},1\n".encode())
    source = Followed(owner, f"{receiver.url}/data.csv?token={KEY}")
    assert owner.release(source.upload())["state"] == "ready"
    serve(receiver, f"request,value\n{KEY},1\n{KEY},2\n".encode())
    source.check()
    assert source.states() == ["ready", "ready"]
    assert KEY.encode() not in body_of(owner.api.get(source.upload()["files"][0]["download_url"]))


def test_credentials_stay_with_their_origin(owner, receiver):
    with scripted_server(lambda _: (200, {}, OLD)) as elsewhere:
        serve(receiver, b"", 302, Location=f"{elsewhere.url}/moved.csv?key={KEY}")
        url = receiver.url.replace("//", f"//me:{KEY}@") + f"/data.csv?key={KEY}"
        source = Followed(owner, url, header_name="X-Key", header_value=KEY)
        assert source.edit(url=receiver.url + "/b.csv?key=…").json()["credentials"] == ["header", "basic", "query"]
        assert receiver.requests[-1].path == f"/b.csv?key={KEY}"
        assert source.edit(url=elsewhere.url + "/b.csv?key=…").status_code == 400
        assert source.edit(url=elsewhere.url + "/b.csv").json()["credentials"] == []
    assert len(elsewhere.requests) == 3
    assert not any(KEY in f"{one.path}{one.headers}" or one.headers["Authorization"] for one in elsewhere.requests)


def test_a_source_stops_with_its_user_until_a_maintainer_takes_it_over(owner, receiver):
    editor, slug = Person("editor"), owner.create()
    role = Membership.objects.create(user=editor.user, organisation=owner.user.own_organisation, role="editor")
    serve(receiver, OLD)
    source = Followed(editor, f"{receiver.url}/data.csv?year=2024&key={KEY}", slug, password=KEY)
    role.delete()
    source.person = owner
    stopped = source.check()
    assert (stopped["state"], stopped["next_check"], len(receiver.requests)) == ("stopped", None, 1)
    assert "no longer a maintainer" in owner.browser.get("/").text
    assert owner.post(source.api + "check/").status_code == 409
    assert source.edit().json()["user"] == "owner"
    sent = receiver.requests[-1]
    assert (source.shown()["state"], sent.path, sent.headers["Authorization"]) == (
        "working",
        "/data.csv?year=2024",
        None,
    )


def test_an_upload_does_not_wait_for_a_download(owner, receiver):
    slug = owner.create()
    owner.post(f"{DATASETS}{slug}/sources/", url=receiver.url)
    while jobs.claim().kind != Job.Kind.SOURCE:
        continue
    assert owner.upload(slug, b"a,b\n1,2\n")["state"] == "ready"


def test_a_download_has_the_limits_of_an_upload_and_of_the_network(owner, receiver, monkeypatch, settings):
    monkeypatch.setattr(following, "MAX_FILE_BYTES", 100)
    serve(receiver, OLD)
    source = Followed(owner, receiver.url)
    assert "limit of 100 bytes" in source.shown()["error"]
    settings.ALLOWED_NETWORKS = []
    assert "private address" in source.check()["error"]
    assert not source.states()


def test_a_harvested_record_is_followed_in_one_click(owner, outsider, receiver):
    record = {"identifier": "air", "title": "Air", "keyword": ["no2"], "landingPage": "https://example.org/air"}
    record["distribution"] = [{"downloadURL": receiver.url + "/air.csv"}]
    feed = json.dumps({"dataset": [record]}).encode()
    receiver.answer = lambda request: (200, {}, OLD if request.path == "/air.csv" else feed)
    owner.post("/api/v1/organisations/owner/harvests/", url=receiver.url + "/data.json")
    work()
    assert "Follow the files" in outsider.browser.get("/datasets/air").text
    assert owner.post(f"{DATASETS}air/sources/", url=receiver.url).status_code == 409
    assert outsider.post(f"{DATASETS}air/sources/copy/", files=[receiver.url]).status_code == 400
    assert outsider.browser.post("/datasets/air/sources/copy").status_code == 302
    work()
    copy = outsider.user.own_organisation.datasets.get()
    assert (copy.title, copy.keywords, copy.visibility, copy.remote) == ("Air", ["no2"], "private", {})
    assert "https://example.org/air" in copy.provenance
    assert copy.latest.files.get().file.sha256 == sha256(OLD).hexdigest()
    slug = owner.post(f"{DATASETS}air/sources/copy/").json()["slug"]
    assert owner.api.get(f"{DATASETS}{slug}/sources/").json()["results"][0]["record"] == "air"


def test_the_pages_add_check_change_and_remove(owner, receiver):
    serve(receiver, OLD)
    listing = f"/datasets/{owner.create()}/sources"
    sent = {"add": "", "url": receiver.url + "/a.csv", "every_minutes": 0, "password": KEY}
    page = owner.browser.post(listing, sent)["Location"]
    assert "already follows" in owner.browser.post(listing, sent).text
    for action in ({"check": ""}, {"edit": "", "name": "a.csv", "every_minutes": 1440}):
        assert owner.browser.post(page, action)["Location"] == page
        work()
    assert [bool(one.headers["Authorization"]) for one in receiver.requests] == [True, True]
    assert "working" in owner.browser.get(page).text
    assert owner.browser.post(page, {"remove": ""})["Location"] == listing
    assert not Source.objects.exists()
