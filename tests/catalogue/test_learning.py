"""Baselines and synthetic samples, from the API and the pages down to the stored files."""

import io
import sys

import numpy as np
import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pyshacl import validate
from rdflib import PROV, RDF, Graph, Namespace, URIRef

from fairline.catalogue import jobs
from fairline.catalogue.models import Baseline, BaselineCheck, Dataset, Job, SyntheticSample
from fairline.learning.synthetic.operation import Synthesise
from fairline.provenance.rdf import PREFIXES
from fairline.provenance.vocabulary import TERMS
from fairline.tables.operation import Outcome
from fairline.worker import runner
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, body_of
from tests.support.needs import public_data

API, PAGE = f"{DATASETS}plots/", "/datasets/plots"
FL = Namespace("http://testserver/vocabulary#")
ADMS, DCAT, DQV = (Namespace(PREFIXES[prefix]) for prefix in ("adms", "dcat", "dqv"))
LINEAR = {"target": "crop", "mode": "manual", "families": ["linear"]}


def plots(noise=0.5, rows=200):
    rng = np.random.default_rng(0)
    rain, sun, slope, error = rng.normal(10, 2, (4, rows))
    crop = 3 * rain + sun + noise * (error - 10)
    return pl.DataFrame({"rain": rain, "sun": sun, "slope": slope, "crop": crop}).select(pl.all().round(3))


@pytest.fixture(autouse=True)
def dataset(owner, monkeypatch):
    for kind in (Job.Kind.CHECKS, Job.Kind.LINEAGE):  # they take most of an upload's time, and play no part here
        monkeypatch.setitem(runner.HANDLERS, kind, lambda _: None)
    owner.upload(owner.create("Plots", "restricted"), plots())


@pytest.fixture
def reader(owner, outsider):
    owner.api.put(f"{API}grants/outsider/")
    return outsider


def start(person, what, **body):
    response = person.post(f"{API}{what}/", **body)
    assert response.status_code == 202, response.content
    return response.json()["url"]


def train(person):
    return person.outcome(start(person, "baselines", search=LINEAR))


def synthesise(person):
    return person.outcome(start(person, "samples", parameters={"method": "copula", "rows": 50}, seed=1))


def offer(person):
    response = person.post(synthesise(person)["url"] + "offer/")
    assert response.status_code == 200, response.content
    return response.json()


def graph_of(client, address=PAGE):
    return Graph().parse(data=client.get(address, headers={"Accept": "text/turtle"}).content, format="turtle")


def movement(person, number="latest"):
    return person.api.get(f"{API}versions/{number}/comparison/").json()["baseline"]


def test_a_maintainers_baseline_is_for_all_readers_and_a_readers_is_their_own(owner, reader, client):
    from safetensors.numpy import load

    shared, own = train(owner), train(reader)
    assert (shared["state"], shared["report"]["importances"][0]["column"]) == ("ready", "rain")
    assert load(body_of(reader.api.get(shared["download"]["url"])))
    page = reader.browser.get(f"{PAGE}/learning").text
    assert all(words in page for words in ("Predicting crop", "trivial predictor", "SHAP", "Download the model"))

    def listed(person):
        return [one["id"] for one in person.api.get(f"{API}baselines/").json()["results"]]

    assert (listed(owner), listed(reader)) == ([shared["id"]], [own["id"], shared["id"]])
    assert owner.api.get(own["download"]["url"]).status_code == 404
    assert client.get(shared["download"]["url"]).status_code in (401, 403)
    assert [reader.api.delete(one["url"]).status_code for one in (shared, own)] == [403, 204]


def test_the_page_starts_a_baseline_and_warns_of_a_leak(owner):
    owner.upload("plots", plots().with_columns(tonnes=pl.col("crop") / 1000))
    assert "at most 900" in owner.browser.post(f"{PAGE}/learning", LINEAR | {"seconds": 901}).text
    address = owner.browser.post(f"{PAGE}/learning", LINEAR).url
    assert "Waiting for its turn" in owner.browser.get(address).text
    work()
    assert "tonnes" in owner.browser.get(address).text.partition('class="notice warn">')[2].partition("</p>")[0]


def test_a_sequence_also_shows_where_in_its_window_the_model_looks(owner):
    url = start(owner, "baselines", search=LINEAR | {"ordered": True, "window": 4})
    page = owner.browser.get(f"{PAGE}/baselines/{owner.outcome(url)['id']}").text
    assert '"clip">-1' in page.partition("Where in the window")[2]


def test_bad_settings_and_a_missing_extra_are_refused_at_once(reader, monkeypatch):
    def refusal(**search):
        response = reader.post(f"{API}baselines/", search=LINEAR | search)
        assert response.status_code == 400
        return response.json()["detail"]

    assert "no column “yield”" in refusal(target="yield")
    assert "at most 120 seconds" in refusal(seconds=121)
    assert "no such parameter" in refusal(speed=1)
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert "fairline[learn]" in refusal()
    assert not Baseline.objects.exists()


def test_learning_is_rationed_and_takes_one_worker_after_uploads(owner, reader, settings):
    urls = [start(reader, "baselines", search=LINEAR) for _ in range(3)]
    assert reader.api.get(urls[0]).json()["search"]["seconds"] == 120
    assert reader.api.get(urls[0] + "model/").status_code == 409
    assert reader.post(f"{API}baselines/", search=LINEAR).status_code == 409
    owner.send("plots", plots(rows=210))
    claimed = [job.kind for job in iter(jobs.claim, None)]
    assert (claimed[0], claimed.count(Job.Kind.BASELINE)) == (Job.Kind.UPLOAD, 1)
    settings.RATE_FACTOR = 0.2
    assert 429 in [reader.post(f"{API}baselines/").status_code for _ in range(3)]


def test_the_comparison_says_how_the_score_moved_or_why_it_is_unknown(owner):
    trained = train(owner)
    url = owner.send("plots", plots(noise=3), confirm=True)
    runner.run(jobs.claim())
    assert (owner.api.get(url).json()["state"], movement(owner)["state"]) == ("ready", "processing")
    work()
    noisy = movement(owner)
    assert (noisy["old_version"], noisy["old_score"]) == ("1.0.0", trained["report"]["score"])
    assert "does worse" in noisy["summary"]
    assert "does worse" in owner.browser.get(f"{PAGE}/versions/latest/comparison").text

    owner.upload("plots", plots(noise=1), confirm=True)
    assert (movement(owner)["old_score"], "does better" in movement(owner)["summary"]) == (noisy["new_score"], True)
    owner.upload("plots", plots().drop("crop"), confirm=True)
    assert "could not be checked on this version. The column “crop”" in movement(owner)["summary"]


def test_a_version_released_during_training_is_checked_too(owner):
    url = start(owner, "baselines", search=LINEAR)
    released = owner.upload("plots", plots(rows=220))
    assert [(one["version"], one["state"]) for one in owner.outcome(url)["checks"]] == [(released["version"], "ready")]


def test_a_sample_is_public_only_from_its_offer_until_it_is_taken_back(owner, client):
    sample = synthesise(owner)
    assert (sample["objections"], sample["report"]["privacy"]["copies"]) == ([], 0)
    assert client.get(sample["download"]["url"]).status_code == 404
    assert (client.get(f"{API}samples/").json()["results"], "ynthetic" in client.get(PAGE).text) == ([], False)

    page = f"{PAGE}/samples/{sample['id']}"
    assert "Offer this sample" in owner.browser.get(page).text
    owner.browser.post(page, {"offer": ""})
    [public] = client.get(f"{API}samples/").json()["results"]
    assert (public["synthetic"], {"report", "seed", "parameters"} & set(public)) == (True, set())
    download = client.get(public["download"]["url"])
    assert "plots-1.0.0-synthetic.csv" in download["Content-Disposition"]
    rows = pl.read_csv(io.BytesIO(body_of(download)))
    assert (rows.shape, rows.join(plots(), on=rows.columns).height) == ((50, 4), 0)
    assert "50 made-up rows" in client.get(PAGE).text

    assert "/samples/" in owner.browser.post(f"{PAGE}/samples", {"method": "copula", "rows": 30}).url
    newer = offer(owner)
    assert [one["id"] for one in client.get(f"{API}samples/").json()["results"]] == [newer["id"]]
    assert owner.api.delete(newer["url"]).status_code == 204
    assert client.get(newer["download"]["url"]).status_code == 404
    assert (None, ADMS.sample, None) not in graph_of(client, "/catalog.ttl")


@pytest.mark.parametrize(
    ("frame", "copies", "objection"),
    [(plots(), 2, "2 copies of real rows"), (pl.DataFrame({"note": ["a@example.org"] * 5}), 0, "Personal data")],
)
def test_a_sample_with_copies_or_personal_data_is_refused(owner, monkeypatch, frame, copies, objection):
    # The real generator avoids both, so a faulty one stands in.
    monkeypatch.setattr(Synthesise, "apply", lambda *_: Outcome(frame, "", {"privacy": {"copies": copies}}))
    response = owner.post(synthesise(owner)["url"] + "offer/")
    assert (response.status_code, objection in response.json()["detail"]) == (409, True)


def test_provenance_has_the_model_for_readers_and_the_sample_for_all(owner, reader, client):
    trained, sample, _ = train(owner), offer(owner), train(reader)
    version, graph = URIRef(f"http://testserver{PAGE}/versions/1.0.0"), graph_of(reader.api)
    [model] = graph.subjects(RDF.type, FL.Model)
    training = graph.value(model, PROV.wasGeneratedBy)
    assert {(model, RDF.type, PROV.Entity), (training, RDF.type, PROV.Activity), (training, PROV.used, version)} <= {
        *graph
    }
    score = graph.value(graph.value(None, DQV.isMeasurementOf, FL.heldOutScore), DQV.value)
    assert score.toPython() == pytest.approx(trained["report"]["score"])
    assert {node.removeprefix(FL) for triple in graph for node in triple if node.startswith(FL)} <= set(TERMS)

    public = graph_of(client, "/catalog.ttl")
    offered = public.value(URIRef(f"http://testserver{PAGE}"), ADMS.sample)
    assert str(public.value(offered, DCAT.downloadURL)) == sample["download"]["url"]
    assert public.value(offered, FL.synthetic).toPython() is True
    assert str(public.value(public.value(offered, PROV.wasGeneratedBy), FL.operation)) == "synthesise"
    assert "crop" not in public.serialize()

    shapes = Graph()
    for name in ("shapes.ttl", "range.ttl"):
        shapes.parse(public_data(f"standards/dcat-ap-3.0.1/{name}"))
    conforms, _, report = validate(graph + public, shacl_graph=shapes)
    assert conforms, report


def test_more_baselines_take_no_more_queries(owner):
    def counts():
        train(owner), offer(owner)
        with CaptureQueriesContext(connection) as queries:
            for address in (f"{PAGE}?format=ttl", f"{PAGE}/learning", f"{API}baselines/", f"{API}samples/"):
                assert owner.browser.get(address).status_code == 200
        return len(queries)

    assert counts() == counts()


@pytest.mark.parametrize(
    ("address", "body"), [("versions/1.0.0/withdrawal/", {"reason": "Wrong."}), ("erasures/", {"version": "1.0.0"})]
)
def test_results_and_their_files_go_with_their_version(
    owner, client, django_capture_on_commit_callbacks, address, body
):
    train(owner), offer(owner)
    # The later version keeps the table, so it is not the table's deletion that takes the results.
    owner.upload("plots", b"About the plots.", "notes.md")
    start(owner, "baselines", search=LINEAR, version="1.0.0")
    folder = f"{Dataset.objects.get().uuid}/learnt"
    assert (len(default_storage.listdir(folder)[1]), BaselineCheck.objects.count()) == (2, 1)
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.post(API + address, **body).status_code in (200, 202)
        work()
    assert not any(model.objects.exists() for model in (Baseline, BaselineCheck, SyntheticSample))
    assert default_storage.listdir(folder)[1] == []
    assert (None, ADMS.sample, None) not in graph_of(client, "/catalog.ttl")
