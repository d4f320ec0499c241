"""A dataset's baseline models and its synthetic sample, each with the activity that made it."""

import json
from collections.abc import Iterator

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import absolute, link
from fairline.catalogue.models import Baseline, SyntheticSample
from fairline.catalogue.models.files import format_of, media_type_of
from fairline.catalogue.services.samples import OPERATION
from fairline.provenance.distributions import file_triples
from fairline.provenance.prov import measurement, service_iri
from fairline.provenance.rdf import describe
from fairline.provenance.records import FileRecord, Record
from fairline.provenance.steps import cost_properties


def learning_triples(record: Record) -> Iterator[Triple]:
    for baseline in record.baselines:
        yield from _baseline_triples(baseline, record)
    for sample in record.samples:
        yield from _sample_triples(sample, record)


def _baseline_triples(baseline: Baseline, record: Record) -> Iterator[Triple]:
    report, target = baseline.report or {}, baseline.parameters["target"]
    model = NamedNode(f"{link('baseline', record.dataset.slug, baseline.uuid)}#model")
    properties = {
        "rdfs:label": f"Baseline model for {target}",
        "fl:target": target,
        "fl:task": report["task"],
        "prov:atLocation": NamedNode(absolute(baseline.download_path)),
    }
    yield from describe(NamedNode(record.url), "", {"fl:baseline": model})
    yield from describe(model, "fl:Model prov:Entity", properties)
    search = {"fl:parameters": json.dumps(baseline.parameters, ensure_ascii=False)} | cost_properties(baseline.cost)
    yield from _generation_triples(model, baseline, record, {"rdfs:label": "Training of a baseline"} | search)
    scoring = {"fl:scoring": report["metric"], "fl:higherIsBetter": report["higher_is_better"]}
    yield from measurement(model, "score", "heldOutScore", report["score"], scoring)
    yield from measurement(model, "trivial", "trivialScore", report["trivial"], scoring)


def _sample_triples(sample: SyntheticSample, record: Record) -> Iterator[Triple]:
    """Its parameters and report tell of the real table, so they are left out."""
    subject, version = NamedNode(f"{record.url}#sample-{sample.uuid}"), record.version(sample.version.number)
    download = absolute(sample.download_path)
    file = FileRecord(
        sample.name,
        record.url,
        media_type_of(sample.name),
        format_of(sample.name),
        sample.size,
        download,
        sample.sha256,
    )
    properties = {
        "dct:description": f"Synthetic data, modelled on version {sample.version.number}. None of its rows is real.",
        "dct:issued": sample.offered,
        "fl:synthetic": True,
        "fl:rows": sample.rows,
    }
    for holder in (record.url, version.url):
        yield from describe(NamedNode(holder), "", {"adms:sample": subject})
    yield from file_triples(subject, file, version)
    yield from describe(subject, "prov:Entity", properties)
    yield from _generation_triples(subject, sample, record, {"rdfs:label": OPERATION, "fl:operation": OPERATION})


def _generation_triples(
    entity: NamedNode, result: Baseline | SyntheticSample, record: Record, about: dict[str, object]
) -> Iterator[Triple]:
    activity, version = NamedNode(f"{entity.value}/generation"), NamedNode(record.version(result.version.number).url)
    origin = {"prov:wasGeneratedBy": activity, "prov:wasDerivedFrom": version, "prov:generatedAtTime": result.ended}
    properties = {
        "prov:used": version,
        "prov:startedAtTime": result.started,
        "prov:endedAtTime": result.ended,
        "prov:wasAssociatedWith": service_iri(),
    }
    yield from describe(entity, "", origin)
    yield from describe(activity, "prov:Activity", properties | about)
