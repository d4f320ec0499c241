"""The steps of a release, each a prov:Activity with what it takes to repeat it and what it cost."""

import json
from collections.abc import Iterator

from pyoxigraph import NamedNode, Triple

from fairline.catalogue.models import Version
from fairline.plain import Json
from fairline.provenance.rdf import describe
from fairline.provenance.vocabulary import metric_name


def cost_properties(cost: Json) -> Json:
    return {f"fl:{metric_name(part)}": value for part, value in cost.items()}


def step_triples(version: Version, release: NamedNode) -> Iterator[Triple]:
    before = None
    for position, step in enumerate(version.steps, start=1):
        subject = NamedNode(f"{release.value}/{position}")
        properties = {
            "rdfs:label": step.get("operation") or step["stage"],
            "dct:isPartOf": release,
            "fl:position": position,
            "prov:wasInformedBy": before,
        } | cost_properties(step["cost"])
        if "operation" in step:
            properties |= {f"fl:{part}": step[part] for part in ("operation", "effort", "seed")}
            properties |= {
                "fl:parameters": json.dumps(step["parameters"], ensure_ascii=False),
                "rdfs:comment": step["summary"],
            }
        yield from describe(subject, "prov:Activity", properties)
        before = subject
    if any("operation" in step for step in version.steps):
        yield from describe(
            release, "", {"fl:software": [f"{name} {number}" for name, number in version.software.items()]}
        )
