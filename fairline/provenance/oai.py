"""OAI-PMH 2.0. Like the feeds, it holds exactly what anyone may see."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parseaddr
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core import signing
from django.db.models import Min, QuerySet
from django.utils import timezone

from fairline.catalogue.access import ANYONE, organisations_for
from fairline.catalogue.links import link
from fairline.catalogue.listing import delisted, listed
from fairline.catalogue.models import Dataset, Delisting
from fairline.catalogue.vocabularies import THEMES
from fairline.provenance.formats import datacite, dublin_core
from fairline.provenance.formats.markup import Element, add, root
from fairline.provenance.formats.subject import Subject
from fairline.provenance.records import records_of

PAGE_SIZE = 100
_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_TOKENS = "oai"  # the salt of their signatures
_WORD = r"[A-Za-z0-9\-_.!~*'()]+"
_STAMP = r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?"
# The reply repeats the arguments, so each must fit the protocol's schema.
_SYNTAX = {
    "identifier": r"(?:[A-Za-z][A-Za-z0-9+.-]*:(?=.)[\w\-.!~*'();?:@&=+$,]+)?[\w\-.!~*'();/?@&=+$,]*",
    "metadataPrefix": _WORD,
    "set": f"{_WORD}(:{_WORD})*",
    "from": _STAMP,
    "until": _STAMP,
    "resumptionToken": ".+",
}

Arguments = dict[str, str]


@dataclass(frozen=True)
class _Format:
    namespace: str
    schema: str
    write: Callable[[Subject], Element]


_FORMATS = {
    "oai_dc": _Format(dublin_core.NAMESPACE, dublin_core.SCHEMA, dublin_core.dublin_core),
    "datacite": _Format(datacite.NAMESPACE, datacite.SCHEMA, datacite.datacite),
}


class _ProtocolError(Exception):
    """Its arguments are the protocol's code, and a message."""


def answer(asked: Mapping[str, list[str]]) -> Element:
    reply = root(_NAMESPACE, "OAI-PMH", f"{_NAMESPACE}OAI-PMH.xsd")
    add(reply, "responseDate", _stamp(timezone.now()))
    arguments: Arguments = {}
    try:
        arguments = _checked(asked)
        _VERBS[arguments["verb"]][0](add(reply, arguments["verb"]), arguments)
    except _ProtocolError as error:
        del reply[1:]
        add(reply, "error", error.args[1], code=error.args[0])
    reply.insert(1, add(reply, "request", link("oai"), **arguments))
    return reply


def _checked(asked: Mapping[str, list[str]]) -> Arguments:
    if len(verbs := asked.get("verb", [])) != 1 or verbs[0] not in _VERBS:
        raise _ProtocolError("badVerb", f"Give one verb of {', '.join(_VERBS)}.")
    _, required, optional = _VERBS[verbs[0]]
    given = {name: values for name, values in asked.items() if name != "verb"}
    if "resumptionToken" in given.keys() & optional:
        required, optional = {"resumptionToken"}, set()
    if wrong := sorted((required - given.keys()) | (given.keys() - required - optional)):
        raise _ProtocolError("badArgument", f"Missing, or not allowed here: {', '.join(wrong)}.")
    for name, values in given.items():
        if len(values) > 1 or len(values[0]) > 500 or not (values[0] and re.fullmatch(_SYNTAX[name], values[0], re.A)):
            raise _ProtocolError("badArgument", f"{name} is repeated or malformed.")
    arguments = {name: values[0] for name, values in asked.items()}
    _period(arguments)
    return arguments


def _period(arguments: Arguments) -> dict[str, datetime]:
    """As lookups. `until` includes the whole of its day or second."""
    ends = [arguments[name] for name in ("from", "until") if name in arguments]
    if len(set(map(len, ends))) > 1 or ends != sorted(ends):
        raise _ProtocolError("badArgument", "from and until must be equally precise, and in that order.")
    sides = {"from": "gte", "until": "lte"}
    try:
        found = {sides[n]: datetime.fromisoformat(v).replace(tzinfo=UTC) for n, v in arguments.items() if n in sides}
    except ValueError:
        raise _ProtocolError("badArgument", "There is no such date.") from None
    if "lte" in found:
        found["lte"] += timedelta(seconds=1 if "T" in arguments["until"] else 86_400, microseconds=-1)
    return found


def _stamp(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _identifier(uuid: UUID | str) -> str:
    return f"oai:{(urlsplit(settings.BASE_URL).hostname or '').replace(':', '-')}:{uuid}"


def _listed(**period: datetime) -> QuerySet[Dataset]:
    return listed(**period).select_related("organisation").order_by("pk")


def _find(identifier: str) -> Dataset | Delisting:
    with suppress(ValueError):
        uuid = UUID(identifier.removeprefix(_identifier("")))
        found = _listed().filter(uuid=uuid).first() or delisted().filter(uuid=uuid).first()
        if found and identifier == _identifier(uuid):
            return found
    raise _ProtocolError("idDoesNotExist", "There is no such item.")


def _format(arguments: Arguments) -> _Format:
    if (found := _FORMATS.get(arguments["metadataPrefix"])) is None:
        raise _ProtocolError("cannotDisseminateFormat", f"The formats are {' and '.join(_FORMATS)}.")
    return found


def _identify(reply: Element, _: Arguments) -> None:
    firsts = [_listed().aggregate(first=Min("modified")), delisted().aggregate(first=Min("time"))]
    address = parseaddr(settings.CONTACT_EMAIL)[1]
    facts = {
        "repositoryName": settings.CATALOGUE_TITLE,
        "baseURL": link("oai"),
        "protocolVersion": "2.0",
        "adminEmail": address if re.fullmatch(r"\S+@\S+\.\S+", address) else "nobody@fairline.invalid",
        "earliestDatestamp": _stamp(min(one["first"] or timezone.now() for one in firsts)),
        "deletedRecord": "persistent",
        "granularity": "YYYY-MM-DDThh:mm:ssZ",
    }
    for name, value in facts.items():
        add(reply, name, value)


def _list_formats(reply: Element, arguments: Arguments) -> None:
    if "identifier" in arguments:
        _find(arguments["identifier"])
    for prefix, one in _FORMATS.items():
        entry = add(reply, "metadataFormat")
        for name, value in (("metadataPrefix", prefix), ("schema", one.schema), ("metadataNamespace", one.namespace)):
            add(entry, name, value)


def _list_sets(reply: Element, arguments: Arguments) -> None:
    if "resumptionToken" in arguments:
        raise _ProtocolError("badResumptionToken", "The sets come in one reply.")
    sets = {"organisation": "By organisation"}
    sets |= {f"organisation:{one.slug}": one.name for one in organisations_for(ANYONE).order_by("slug")}
    sets |= {"theme": "By theme"} | {f"theme:{code}": name for code, name in THEMES.items()}
    for spec, name in sets.items():
        entry = add(reply, "set")
        add(entry, "setSpec", spec)
        add(entry, "setName", name)


def _in_set(spec: str, datasets: QuerySet[Dataset]) -> QuerySet[Dataset] | None:
    kind, _, member = spec.partition(":")
    if kind == "organisation" and member:
        return datasets.filter(organisation__slug=member) if organisations_for(ANYONE).filter(slug=member) else None
    if kind == "theme" and member in ("", *THEMES):
        return datasets.filter(themes__icontains=f'"{member}')  # SQLite cannot look into a JSON list
    return datasets if spec in ("", "organisation") else None


def _header(parent: Element, item: Dataset | Delisting) -> None:
    header = add(parent, "header", status="deleted" * isinstance(item, Delisting))
    add(header, "identifier", _identifier(item.uuid))
    add(header, "datestamp", _stamp(item.time if isinstance(item, Delisting) else item.modified))
    if isinstance(item, Dataset):
        for spec in (f"organisation:{item.organisation.slug}", *(f"theme:{code}" for code in item.themes)):
            add(header, "setSpec", spec)


def _records(parent: Element, items: list[Dataset | Delisting], wanted: _Format) -> None:
    records = {one.dataset.pk: one for one in records_of(item for item in items if isinstance(item, Dataset))}
    for item in items:
        _header(entry := add(parent, "record"), item)
        if isinstance(item, Dataset):
            add(entry, "metadata").append(wanted.write(Subject(records[item.pk])))


def _get_record(reply: Element, arguments: Arguments) -> None:
    _records(reply, [_find(arguments["identifier"])], _format(arguments))


def _place(item: Dataset | Delisting) -> int:
    return item.key if isinstance(item, Delisting) else item.pk


def _resumed(arguments: Arguments) -> Any:
    """The first request's arguments, the last key sent, and how many have been."""
    if "resumptionToken" not in arguments:
        return arguments, 0, 0
    with suppress(signing.BadSignature):
        if (found := signing.loads(arguments["resumptionToken"], salt=_TOKENS))[0]["verb"] == arguments["verb"]:
            return found
    raise _ProtocolError("badResumptionToken", "This token was not issued for this verb.")


def _selected(arguments: Arguments) -> tuple[QuerySet[Dataset], QuerySet[Delisting]]:
    """Which sets a deleted item was in is not kept, so every set reports it."""
    period = _period(arguments)
    if (datasets := _in_set(arguments.get("set", ""), _listed(**period))) is None:
        raise _ProtocolError("noRecordsMatch", "There is no such set.")
    return datasets, delisted().filter(**{f"time__{side}": when for side, when in period.items()})


def _list(reply: Element, asked: Arguments) -> None:
    """Pages follow the keys, so a change during a harvest makes it skip nothing else."""
    arguments, after, sent = _resumed(asked)
    wanted, (datasets, gone) = _format(arguments), _selected(arguments)
    found: list[Dataset | Delisting] = [
        *datasets.filter(pk__gt=after)[: PAGE_SIZE + 1],
        *gone.filter(key__gt=after)[: PAGE_SIZE + 1],
    ]
    if not (items := sorted(found, key=_place)[:PAGE_SIZE]):
        raise _ProtocolError("noRecordsMatch", "No item matches.")
    if arguments["verb"] == "ListRecords":
        _records(reply, items, wanted)
    else:
        for item in items:
            _header(reply, item)
    if (more := len(found) > PAGE_SIZE) or sent:
        token = signing.dumps([arguments, _place(items[-1]), sent + len(items)], salt=_TOKENS) if more else None
        size = datasets.count() + gone.count()
        add(reply, "resumptionToken", token, cursor=str(sent), completeListSize=str(size))


_LISTING = (_list, {"metadataPrefix"}, {"from", "until", "set", "resumptionToken"})
# What answers each verb, and its required and optional arguments.
_VERBS: dict[str, tuple[Callable[[Element, Arguments], None], set[str], set[str]]] = {
    "Identify": (_identify, set(), set()),
    "ListMetadataFormats": (_list_formats, set(), {"identifier"}),
    "ListSets": (_list_sets, set(), {"resumptionToken"}),
    "GetRecord": (_get_record, {"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _LISTING,
    "ListRecords": _LISTING,
}
