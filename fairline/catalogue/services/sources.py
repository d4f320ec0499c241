"""The addresses that a dataset follows."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from fairline.catalogue import audit
from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.links import absolute
from fairline.catalogue.models import Dataset, Source, User
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.catalogue.sealing import SealError
from fairline.catalogue.services.datasets import create_dataset, edit_dataset
from fairline.catalogue.services.harvests import refuse_harvested_upload
from fairline.catalogue.services.source_checks import queue_check, set_address, set_timer
from fairline.catalogue.source_addresses import CREDENTIALS, Address
from fairline.errors import ConflictError, InputError

MOST_SOURCES = 50
_DAY = 24 * 60
# The longest pause, in minutes, that each of the EU's frequencies stands for.
_FREQUENCIES = {
    "CONT": 30,
    "HOURLY": 6 * 60,
    "DAILY_2": 12 * 60,
    "DAILY": 2 * _DAY,
    "WEEKLY_2": 4 * _DAY,
    "WEEKLY": 10 * _DAY,
    "BIWEEKLY": 20 * _DAY,
    "MONTHLY": 45 * _DAY,
    "QUARTERLY": 135 * _DAY,
    "ANNUAL_2": 270 * _DAY,
    "ANNUAL": 366 * _DAY,
}


def sources_of(user: Visitor, slug: str) -> QuerySet[Source]:
    return find_dataset(user, slug, Access.MAINTAIN).sources.select_related("user", "upload", "record")


def find_source(user: Visitor, slug: str, pk: int) -> Source:
    return get_object_or_404(sources_of(user, slug), pk=pk)


def _locked(user: User, slug: str, pk: int) -> Source:
    """The dataset is locked before its source, as everywhere."""
    dataset = Dataset.lock(find_source(user, slug, pk).dataset_id)
    return get_object_or_404(dataset.sources.select_for_update(), pk=pk)


@transaction.atomic
def add_source(user: User, slug: str, url: str, *, record: Dataset | None = None, **settings: Any) -> Source:
    """Its first check starts at once."""
    dataset = Dataset.lock(find_dataset(user, slug, Access.MAINTAIN).pk)
    refuse_harvested_upload(dataset)
    if dataset.sources.count() >= MOST_SOURCES:
        raise ConflictError(f"A dataset can follow {MOST_SOURCES} addresses at most.")
    source = Source(dataset=dataset, record=record)
    _set(source, user, Address().moved_to(url), settings)
    audit.note(user, f"began to follow {source.url}", dataset)
    return source


@transaction.atomic
def edit_source(
    user: User, slug: str, pk: int, url: str = "", *, forget_credentials: bool = False, **settings: Any
) -> Source:
    """Whoever edits a source answers for it from then on, so this also starts a stopped one again."""
    source = _locked(user, slug, pk)
    before = _stored_address(source)
    address = before.moved_to(url or source.url)
    if address.url != before.url:
        source.validators = {}
    if settings.get("name", "") not in ("", source.name):
        source.validators, source.sha256 = {}, ""
    _set(source, user, address.anonymous() if forget_credentials else address, settings)
    audit.note(user, f"changed the source {source.url}", source.dataset)
    return source


def _stored_address(source: Source) -> Address:
    try:
        return Address.unsealed(source.sealed)
    except SealError:  # entering it again is the cure
        return Address()


def _set(source: Source, user: User, address: Address, settings: dict[str, Any]) -> None:
    set_address(source, address.with_credentials({one: settings[one] for one in CREDENTIALS if one in settings}))
    source.name = settings.get("name") or source.name
    source.every_minutes = settings.get("every_minutes", source.every_minutes)
    source.clean_fields(exclude=[one.name for one in Source._meta.fields if one.name not in ("name", "every_minutes")])
    others = source.dataset.sources.exclude(pk=source.pk)
    if source.name and others.filter(name=source.name).exists():
        raise ConflictError("Another source of this dataset has that file name.")
    if any(_stored_address(other).url == address.url for other in others.filter(url=source.url)):
        raise ConflictError("The dataset already follows this address.")
    if source.stopped:
        source.stopped, source.failures, source.error = False, 0, ""
    source.user, source.revision = user, source.revision + 1
    source.save()
    set_timer(source)
    queue_check(source)
    if source.every_minutes and not source.dataset.frequency:
        frequency = next(code for code, longest in _FREQUENCIES.items() if source.every_minutes <= longest)
        edit_dataset(user, source.dataset.slug, frequency=frequency)


@transaction.atomic
def check_now(user: User, slug: str, pk: int) -> Source:
    source = _locked(user, slug, pk)
    if source.stopped:
        raise ConflictError("This source has stopped. Save its settings to start it again, in your name.")
    queue_check(source)
    return source


@transaction.atomic
def remove_source(user: User, slug: str, pk: int) -> None:
    source = _locked(user, slug, pk)
    audit.note(user, f"stopped following {source.url}", source.dataset)
    source.delete()


@transaction.atomic
def follow_record(user: User, slug: str, files: Sequence[str] = (), **settings: Any) -> Dataset:
    """A private dataset of the user's own, described as the harvested one is, that follows its files."""
    record = find_dataset(user, slug)
    offered = [file["download_url"] for file in record.remote.get("files", []) if file.get("download_url")]
    if not offered:
        raise ConflictError("Only a harvested dataset with files to download can be followed in this way.")
    if not set(files) <= set(offered):
        raise InputError("files: each must be the download address of one of the dataset's files.")
    if len(chosen := dict.fromkeys(files or offered)) > MOST_SOURCES:
        raise InputError(f"A dataset can follow {MOST_SOURCES} addresses at most. Choose among the files.")
    # The DOI names the original, and not this copy.
    described = {name: getattr(record, name) for name in DESCRIPTIVE if name != "doi"}
    described["provenance"] = _with_origin(record)
    dataset = create_dataset(user, **described)
    for url in chosen:
        add_source(user, dataset.slug, url, record=record, **settings)
    return find_dataset(user, dataset.slug)


def _with_origin(record: Dataset) -> str:
    page = record.remote.get("landing_page") or record.remote.get("iri") or absolute(record.get_absolute_url())
    publisher = f", published by {record.remote['publisher']}" if record.remote.get("publisher") else ""
    doi = f" (doi:{record.doi})" if record.doi else ""
    origin = f"Follows the files of <{page}>{doi}{publisher}."
    return f"{origin}\n\n{record.provenance}".strip()[: Dataset._meta.get_field("provenance").max_length]
