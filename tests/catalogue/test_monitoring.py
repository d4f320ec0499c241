import json
import logging

from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from fairline.frontend.views import sharing
from fairline.logs import JsonLines, log_celery_notices
from tests.support.catalogue import Person
from tests.support.samples import readings


def test_metrics_count_requests_by_route_and_the_work_that_waits(owner):
    slug = owner.create("Namecanary")
    owner.send(slug, readings(20))
    text = Person("root", admin=True).api.get("/metrics").text
    samples = [one for family in text_string_to_metric_families(text) for one in family.samples]
    found = {(one.name, *one.labels.values()): one.value for one in samples}
    assert found["fairline_jobs", "upload", "queued"] == found["fairline_uploads", "processing"] == 1
    assert found["fairline_request_seconds_count", "POST", "/api/v1/datasets/<slug:slug>/uploads/", "202"] >= 1
    assert slug not in text


def test_readiness_says_which_service_is_missing(db, client, monkeypatch):
    assert client.get("/readyz").status_code == 200
    monkeypatch.setattr("django.core.files.storage.default_storage.exists", lambda _: 1 / 0)
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()["store"], client.get("/healthz").status_code) == (503, False, 200)


def test_logs_quote_no_address_and_no_error_message(db, caplog, monkeypatch):
    monkeypatch.setattr(sharing.service, "find_review_link", int)  # its error quotes what it was given
    Client(raise_request_exception=False).get("/review/secretcanary")
    logging.getLogger("library").error("Error %d handling %s", 7, "/review/secretcanary")
    logging.getLogger("fairline.test").warning("It failed: %s", KeyError("secretcanary"))
    lines = [json.loads(JsonLines().format(record)) for record in caplog.records]
    assert [line["message"] for line in lines] == [
        "GET /review/<str:secret> gave 500",
        "Error 7 handling …",
        "It failed: KeyError",
    ]
    assert (lines[0]["error"], "secretcanary" in str(lines)) == ("ValueError", False)


def test_what_celery_would_print_is_logged(caplog, monkeypatch):
    from celery.apps import worker

    monkeypatch.setattr(worker, "safe_say", worker.safe_say)  # to be put back
    log_celery_notices()
    worker.safe_say("worker: Warm shutdown (MainProcess)", None)
    assert json.loads(JsonLines().format(caplog.records[0]))["message"] == "worker: Warm shutdown (MainProcess)"
