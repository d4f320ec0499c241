"""The few terms that no standard has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.links import link
from fairline.provenance.rdf import describe, term
from fairline.quality.measures import DESCRIPTIONS


@dataclass(frozen=True)
class Term:
    kind: str
    label: str
    definition: str
    dimension: str = ""


def metric_name(measure: str) -> str:
    """cell_completeness is published as fl:cellCompleteness."""
    return re.sub(r"_(.)", lambda part: part[1].upper(), measure)


def _metric(label: str, definition: str, dimension: str = "similarity") -> Term:
    return Term("dqv:Metric", label, definition, dimension)


TERMS = {
    "Comparison": Term("rdfs:Class", "Comparison", "What was measured between a version and the one before it."),
    "oldVersion": Term("rdf:Property", "old version", "The earlier of the two compared versions."),
    "newVersion": Term("rdf:Property", "new version", "The later of the two compared versions."),
    "relation": Term("rdf:Property", "relation", "Whether the new version is the same information."),
    "measuredRelation": Term("rdf:Property", "measured relation", "The relation that a maintainer overruled."),
    "inferred": Term("rdf:Property", "inferred", "Whether a link was found from the data alone, and not confirmed."),
    "formula": Term("rdf:Property", "formula", "A DuckDB expression over the old table that gives this column."),
    "match": Term("rdf:Property", "match", "The share of the matched rows that the formula reproduces."),
    "position": Term("rdf:Property", "position", "A step's place in its release, or a column's in its table, from 1."),
    "operation": Term("rdf:Property", "operation", "The name of the operation that a step ran."),
    "parameters": Term("rdf:Property", "parameters", "All of the operation's parameters, as JSON."),
    "effort": Term("rdf:Property", "effort", "How much accuracy was traded for energy."),
    "seed": Term("rdf:Property", "seed", "The seed of the step's random choices."),
    "software": Term("rdf:Property", "software", "A library, and its version."),
    "seconds": Term("rdf:Property", "seconds", "The time that a step took."),
    "cpuSeconds": Term("rdf:Property", "CPU seconds", "The processor time that a step took."),
    "joules": Term("rdf:Property", "joules", "A step's energy, estimated from its processor time."),
    "gramsCo2": Term("rdf:Property", "grams of CO₂", "A step's emissions, estimated from its energy."),
    "bump": Term("rdf:Property", "bump", "Whether work built on the old version can break."),
    "component": Term("rdf:Property", "component", "The number, from 1, of the component that was measured."),
    "alternate": Term("skos:Concept", "alternate", "The same values under the same names, in other bytes."),
    "revision": Term("skos:Concept", "revision", "The same observations: corrected, extended, cut or re-expressed."),
    "continuation": Term("skos:Concept", "continuation", "The same columns, for the next period or another sample."),
    "derivation": Term("skos:Concept", "derivation", "Computed from the old version, its information reorganised."),
    "unrelated": Term("skos:Concept", "unrelated", "Nothing shows a link between the two versions."),
    "major": Term("skos:Concept", "major", "Work built on the old version can break."),
    "minor": Term("skos:Concept", "minor", "Work built on the old version still runs, but its results may move."),
    "patch": Term("skos:Concept", "patch", "Small corrections, or only another format."),
    "similarity": Term("dqv:Dimension", "similarity", "How alike two versions are."),
    "pcaSimilarity": _metric(
        "PCA similarity", "The share of one version's main variance that the other's components capture."
    ),
    "pcaComponentSimilarity": _metric("PCA component similarity", "The absolute correlation of two loading vectors."),
    "autoencoderSimilarity": _metric(
        "autoencoder similarity",
        "The variance that the old version's autoencoder explains, over the new one's own.",
    ),
    "autoencoderComponentSimilarity": _metric(
        "autoencoder component similarity",
        "The absolute correlation of the weights into one node of the code.",
    ),
    "hasTable": Term("rdf:Property", "has table", "A table that a distribution holds."),
    "rows": Term("rdf:Property", "rows", "The number of a table's rows."),
    "unit": Term("rdf:Property", "unit", "The unit of a column's values, as its maintainer wrote it."),
    "state": Term("rdf:Property", "state", "Why a version is no longer served."),
    "withdrawn": Term("skos:Concept", "withdrawn", "The version's files are no longer served."),
    "erased": Term("skos:Concept", "erased", "The version's files have been destroyed."),
    "table": Term("rdf:Property", "table", "The sheet or archive member that was measured."),
    "Model": Term("rdfs:Class", "Model", "A model that was trained on one of a version's tables."),
    "baseline": Term("rdf:Property", "baseline", "A model that shows what can be learnt from the dataset."),
    "target": Term("rdf:Property", "target", "The name of the column that a model predicts."),
    "task": Term("rdf:Property", "task", "The kind of problem that a model solves, such as classification."),
    "scoring": Term("rdf:Property", "scoring", "The name of the measure that a score is in."),
    "higherIsBetter": Term("rdf:Property", "higher is better", "Whether a larger score means a better model."),
    "synthetic": Term("rdf:Property", "synthetic", "Whether the rows were made up by a model of the real ones."),
    "predictability": Term("dqv:Dimension", "predictability", "How well one column follows from the others."),
    "heldOutScore": _metric("held-out score", "A model's score on rows that it was not trained on.", "predictability"),
    "trivialScore": _metric(
        "trivial score", "The score, on the same rows, of a predictor that ignores every column.", "predictability"
    ),
    "completeness": Term("dqv:Dimension", "completeness", "How much of the expected data is there."),
    "quality": Term("dqv:Dimension", "quality", "How far the data that is there can be relied on."),
} | {metric_name(name): _metric(**about) for name, about in DESCRIPTIONS.items()}


def define(name: str) -> Iterator[Triple]:
    found = TERMS[name]
    naming = ("rdfs:label", "rdfs:comment") if found.kind.startswith("rdf") else ("skos:prefLabel", "skos:definition")
    properties = dict(zip(naming, (found.label, found.definition), strict=True)) | {
        "rdfs:isDefinedBy": NamedNode(link("vocabulary")),
        "dqv:inDimension": term(f"fl:{found.dimension}") if found.dimension else None,
    }
    return describe(term(f"fl:{name}"), found.kind, properties)


def vocabulary_triples() -> Iterator[Triple]:
    yield from describe(NamedNode(link("vocabulary")), "owl:Ontology", {"dct:title": "The Fairline vocabulary"})
    for name in TERMS:
        yield from define(name)
