"""The part of ODRL that an offer's policy may use. All of it can be said in the Dataspace Protocol too."""

from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError as FieldError
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from fairline.plain import Json

# ODRL's names, with the words that pages use for them.
USES = {
    "use": "use it",
    "read": "read it",
    "reproduce": "copy it",
    "modify": "change it",
    "derive": "derive new works from it",
    "aggregate": "combine it with other data",
    "index": "index it",
    "archive": "archive it",
    "display": "display it",
    "distribute": "pass it on",
    "sell": "sell it",
}
DUTIES = {
    "attribute": "credit the provider",
    "inform": "tell the provider of each use",
    "anonymize": "anonymise it",
    "obtainConsent": "obtain consent",
    "delete": "delete it afterwards",
}
OPERANDS = {
    "purpose": "the purpose",
    "spatial": "the place",
    "industry": "the industry",
    "recipient": "the recipient",
    "product": "the product",
    "media": "the medium",
    "event": "the occasion",
}
OPERATORS = {
    "eq": "is",
    "neq": "is not",
    "isA": "is a kind of",
    "isPartOf": "is part of",
    "isAnyOf": "is one of",
    "isNoneOf": "is none of",
}
_VERBS = {"permission": "You may", "prohibition": "You may not", "obligation": "You must"}
KINDS = tuple(_VERBS)

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00-\x1f]+$")]


class _Strict(BaseModel):
    # A term that was dropped in silence would change what people agree to.
    model_config = ConfigDict(extra="forbid")

    @field_validator("action", "leftOperand", "operator", mode="before", check_fields=False)
    @classmethod
    def _short(cls, name: Any) -> Any:
        return name.removeprefix("odrl:").removeprefix("http://www.w3.org/ns/odrl/2/") if type(name) is str else name


class PolicyConstraint(_Strict):
    leftOperand: Literal[*OPERANDS]  # type: ignore[valid-type]  # noqa: N815
    operator: Literal[*OPERATORS]  # type: ignore[valid-type]
    rightOperand: _Text | Annotated[list[_Text], Field(min_length=1, max_length=50)]  # noqa: N815


class PolicyUse(_Strict):
    action: Literal[*USES]  # type: ignore[valid-type]
    constraint: list[PolicyConstraint] = Field([], max_length=10)


class PolicyDuty(_Strict):
    action: Literal[*DUTIES]  # type: ignore[valid-type]
    constraint: list[PolicyConstraint] = Field([], max_length=10)


class Policy(_Strict):
    permission: list[PolicyUse] = Field(min_length=1, max_length=20)
    prohibition: list[PolicyUse] = Field([], max_length=20)
    obligation: list[PolicyDuty] = Field([], max_length=20)


def checked_policy(given: Any) -> Json:
    try:
        policy = Policy.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise FieldError({"policy": f"{'.'.join(map(str, first['loc'])) or 'The policy'}: {first['msg']}."}) from None
    for rule in policy.prohibition:
        if rule in policy.permission:
            raise FieldError({"policy": f"It both permits and prohibits the action {rule.action}."})
    return policy.model_dump(exclude_defaults=True)


def in_words(policy: Json) -> list[str]:
    return [f"{verb} {'; '.join(map(_rule, policy[kind]))}." for kind, verb in _VERBS.items() if kind in policy]


def _rule(rule: Json) -> str:
    conditions = " and ".join(map(_condition, rule.get("constraint", [])))
    return (USES | DUTIES)[rule["action"]] + (conditions and f" if {conditions}")


def _condition(constraint: Json) -> str:
    value = constraint["rightOperand"]
    shown = value if isinstance(value, str) else ", ".join(value)
    return f"{OPERANDS[constraint['leftOperand']]} {OPERATORS[constraint['operator']]} {shown}"
