"""DOIs for datasets and their versions, through DataCite's REST API."""

import hashlib
import json
import logging
from base64 import b64encode
from contextlib import suppress
from datetime import timedelta
from urllib.parse import quote

from django.conf import settings
from django.db import transaction

from fairline.catalogue import changelog, dois
from fairline.catalogue.access import ANYONE, datasets_for
from fairline.catalogue.models import Change, Dataset, Registration, Version
from fairline.exchange.http import FetchError, Reply, fetch
from fairline.plain import Json
from fairline.provenance.formats.datacite import datacite
from fairline.provenance.formats.markup import written
from fairline.provenance.formats.subject import Subject
from fairline.provenance.records import records_of

PAUSES = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 720, 1440, 1440)]

logger = logging.getLogger(__name__)


def update_dois(dataset_id: int) -> None:
    """Send whatever differs from what DataCite last accepted."""
    if not settings.DATACITE:
        return
    registrations = Registration.objects.filter(dataset=dataset_id)
    if listed := records_of(datasets_for(ANYONE).filter(pk=dataset_id)):
        record = listed[0]
        for exact in [] if record.dataset.remote else [None, *reversed(record.versions)]:
            _register(Subject(record, exact))
    else:
        # What is written about a private dataset stays here. A DOI cannot be deleted, only taken out of the index.
        for registration in registrations.all():
            _send(registration, {"event": "hide"}, unknown_is_fine=True)
    if retried := [count for count in registrations.values_list("failures", flat=True) if 0 < count <= len(PAUSES)]:
        with transaction.atomic():
            dois.request_update(dataset_id, PAUSES[min(retried) - 1])


def _register(subject: Subject) -> None:
    dataset, number = subject.dataset, subject.number if subject.exact else ""
    served = bool(subject.shown and subject.shown.version.state == Version.State.RELEASED)
    registration = dataset.registrations.filter(number=number).first()
    if registration is None:
        if subject.doi or not served:
            return
        # Made of what never changes, so a request that is repeated names the same DOI.
        doi = f"{settings.DATACITE['prefix']}/{dataset.uuid}{number and '.v' + number}"
        registration = dataset.registrations.get_or_create(number=number, defaults={"doi": doi})[0]
    metadata = b64encode(written(datacite(subject, registration.doi))).decode()
    # A withdrawn version's DOI leaves the index, and goes on leading to its tombstone.
    attributes = {"url": subject.url, "xml": metadata, "event": "publish" if served or not number else "hide"}
    if _send(registration, attributes) and not subject.doi and served:
        _adopt(subject, registration)


@transaction.atomic
def _adopt(subject: Subject, registration: Registration) -> None:
    """Only now, so that no page shows a DOI that does not resolve."""
    dataset = Dataset.lock(subject.dataset.pk)
    holder = subject.exact.version if subject.exact else subject.dataset
    if type(holder).objects.filter(pk=holder.pk, doi="").update(doi=registration.doi):
        holder.doi = registration.doi
        changelog.record(Change.Kind.EDITED, dataset, registration.number)


def _send(registration: Registration, attributes: Json, *, unknown_is_fine: bool = False) -> bool:
    body = json.dumps({"data": {"type": "dois", "attributes": {"doi": registration.doi} | attributes}}).encode()
    if (digest := hashlib.sha256(body).hexdigest()) == registration.digest:
        return True
    try:
        reply = _put(registration.doi, body)
        if not (200 <= reply.status < 300 or (unknown_is_fine and reply.status == 404)):
            raise FetchError(f"DataCite answered with status {reply.status}. {_reasons(reply)}".strip())
        registration.digest, registration.failures, registration.error = digest, 0, ""
    except FetchError as error:
        logger.warning("%s was not registered: %s", registration.doi, error)
        # The request may have arrived all the same, so what DataCite holds is no longer known.
        registration.digest, registration.error = "", str(error)
        registration.failures = registration.failures % (len(PAUSES) + 1) + 1
    registration.save()
    return not registration.error


def _put(doi: str, body: bytes) -> Reply:
    """This makes the DOI, or replaces its metadata."""
    account = settings.DATACITE
    secret = b64encode(f"{account['user']}:{account['password']}".encode()).decode()
    headers = {"Content-Type": "application/vnd.api+json", "Authorization": f"Basic {secret}"}
    address = f"{account['url']}/dois/{quote(doi)}"
    return fetch(address, method="PUT", headers=headers, body=body, seconds=30, most_bytes=10**7)


def _reasons(reply: Reply) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return " ".join(error["title"] for error in json.loads(reply.body)["errors"])[:500].replace("\0", "")
    return ""
