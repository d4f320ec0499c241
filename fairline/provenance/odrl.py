"""Offers and agreements as ODRL. It is mapped once, to the Dataspace Protocol's JSON-LD; the triples come from that."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pyoxigraph import Literal, NamedNode, Triple

from fairline.catalogue.links import dataset_link, link
from fairline.catalogue.models import Agreement, Dataset, Offer
from fairline.catalogue.services.market_offers import current_offers
from fairline.catalogue.services.market_policies import KINDS
from fairline.plain import Json
from fairline.provenance.rdf import EU, fit_for_xml, term, typed

CONTEXT = ["https://w3id.org/dspace/2025/1/context.jsonld"]

# The protocol's context gives ODRL's short names only inside its own messages, so a lone policy needs them named.
_POLICY_CONTEXT = [*CONTEXT, "https://w3id.org/dspace/2025/1/odrl-profile.jsonld"]
_CLASSES = {"permission": "Permission", "prohibition": "Prohibition", "obligation": "Duty", "constraint": "Constraint"}
_TERMS = ("action", "leftOperand", "operator")


def offer_policy(offer: Offer) -> Json:
    """Without a target, as the protocol demands: that is the dataset that has the policy."""
    dataset = offer.dataset
    head = {"@id": _offer_iri(offer), "@type": "Offer", "assigner": link("organisation", dataset.organisation.slug)}
    period = {"dct:valid": f"{_moment(offer.starts)}/{_moment(offer.ends)}"} if offer.starts or offer.ends else {}
    return head | period | _rules(offer.terms)


def agreement_policy(agreement: Agreement) -> Json:
    offer = agreement.offer
    return {
        "@context": _POLICY_CONTEXT,
        "@id": f"urn:uuid:{agreement.uuid}",
        "@type": "Agreement",
        "target": dataset_link("dataset", offer.dataset.slug),
        "assigner": link("organisation", agreement.terms["provider"]),
        "assignee": f"{link('home')}#user-{agreement.user.username}",
        "dct:issued": _typed(_moment(agreement.created), "dateTime"),
        "dct:source": {"@id": _offer_iri(offer)},
    } | _rules(agreement.terms)


def _offer_iri(offer: Offer) -> str:
    return f"{dataset_link('offers', offer.dataset.slug)}#{offer.uuid}"


def _moment(moment: datetime | None) -> str:
    """An open end is two dots, as in ISO 8601-2."""
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else ".."


def _rules(terms: Json) -> Json:
    """The provider's own rules, with the length of access as a constraint and the price as a duty."""
    rules = {kind: list(map(_rule, terms["policy"].get(kind, []))) for kind in KINDS}
    if terms["days"]:
        lasting = _constraint("elapsedTime", "lteq", _typed(f"P{terms['days']}D", "duration"))
        for permission in rules["permission"]:
            permission.setdefault("constraint", []).append(lasting)
    if terms["price"]:
        amount = _constraint("payAmount", "eq", _typed(terms["price"], "decimal"))
        unit = {"odrl:unit": {"@id": f"{EU}currency/{terms['currency']}"}}
        rules["obligation"].append({"action": "odrl:compensate", "constraint": [amount | unit]})
    return {"dct:title": terms["title"]} | {kind: found for kind, found in rules.items() if found}


def _rule(rule: Json) -> Json:
    constraints = [
        _constraint(one["leftOperand"], one["operator"], _operand(one["rightOperand"]))
        for one in rule.get("constraint", [])
    ]
    return {"action": f"odrl:{rule['action']}"} | ({"constraint": constraints} if constraints else {})


def _constraint(left: str, operator: str, right: Any) -> Json:
    return {"leftOperand": f"odrl:{left}", "operator": operator, "rightOperand": right}


def _operand(value: str | list[str]) -> Any:
    if isinstance(value, list):
        return list(map(_operand, value))
    try:
        return {"@id": NamedNode(value).value} if value.startswith(("http://", "https://")) else value
    except ValueError:
        return value


def _typed(value: str, datatype: str) -> Json:
    return {"@value": value, "@type": f"xsd:{datatype}"}


def offer_triples(dataset: Dataset) -> Iterator[Triple]:
    """The offers that can be accepted now. The dataset of a record has them loaded already."""
    for offer in current_offers(dataset):
        policy, target = offer_policy(offer), NamedNode(dataset_link("dataset", dataset.slug))
        subject = NamedNode(policy["@id"])
        yield Triple(target, _term("hasPolicy"), subject)
        yield Triple(subject, _term("uid"), subject)
        yield Triple(subject, _term("target"), target)
        yield Triple(subject, term("rdf:type"), _term("Policy"))  # DCAT-AP's shapes do not infer it
        yield from _node_triples(subject, policy["@type"], policy)


def _node_triples(subject: NamedNode, kind: str, node: Json) -> Iterator[Triple]:
    yield Triple(subject, term("rdf:type"), _term(kind))
    for name, values in node.items():
        if name.startswith("@"):
            continue
        for number, value in enumerate(values if isinstance(values, list) else [values], start=1):
            if name in _CLASSES:
                part = NamedNode(f"{subject.value}/{name}-{number}")
                yield Triple(subject, _term(name), part)
                yield from _node_triples(part, _CLASSES[name], value)
            else:
                yield Triple(subject, _term(name), _object(name, value))


def _object(name: str, value: Any) -> NamedNode | Literal:
    if isinstance(value, dict):
        return NamedNode(value["@id"]) if "@id" in value else typed(value["@value"], value["@type"])
    if name in _TERMS:
        return _term(value)
    return NamedNode(value) if name == "assigner" else Literal(fit_for_xml(value))


def _term(name: str) -> NamedNode:
    return term(name if ":" in name else f"odrl:{name}")
