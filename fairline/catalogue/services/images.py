"""Browsing and augmenting a version's image collections."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import StoredCollection, StoredPicture, Upload, User, Version, VersionFile
from fairline.catalogue.services.recipes import queue_run
from fairline.errors import InputError
from fairline.plain import Json


def collection_files(version: Version) -> QuerySet[VersionFile]:
    """The caller has found the version with access to its data."""
    return VersionFile.objects.filter(version=version, reading__collection__isnull=False)


def find_collection_file(version: Version, name: str | None) -> VersionFile | None:
    """The named one, or else the first, if there is any."""
    files = collection_files(version).select_related("reading__collection").defer("reading__scan")
    found = (files.filter(name=name) if name else files).first()
    if name and found is None:
        raise Http404("This version has no such image collection.")
    return found


def pictures_of(collection: StoredCollection, asked: Mapping[str, Any]) -> QuerySet[StoredPicture]:
    """Those of the `class`, `split` and kind of `finding` that are asked for."""
    pictures, names = collection.pictures.all(), [name for name, _ in collection.classes]
    if label := asked.get("class"):
        pictures = pictures.filter(tags__contains=f"|{names.index(label)}|") if label in names else pictures.none()
    if kind := asked.get("finding"):
        known = any(finding["kind"] == kind for finding in collection.profile["findings"])
        pictures = pictures.filter(tags__contains=f"|{kind}|") if known else pictures.none()
    if split := asked.get("split"):
        pictures = pictures.filter(split=split) if split in collection.profile["splits"] else pictures.none()
    return pictures


def describe_pictures(collection: StoredCollection, pictures: Iterable[StoredPicture]) -> list[Json]:
    """Thumbnails come inline, so that a page of them takes one request and one check of access."""

    @cache
    def part(number: int) -> bytes:
        with default_storage.open(collection.parts[number]) as file:
            return bytes(file.read())

    def address(number: int, start: int, end: int) -> str | None:
        return f"data:image/jpeg;base64,{b64encode(part(number)[start:end]).decode()}" if end > start else None

    return [
        {key: value for key, value in picture.details.items() if key != "look"}
        | {"findings": picture.findings, "thumbnail": address(*picture.thumbnail)}
        for picture in pictures
    ]


@transaction.atomic
def start_augment(user: User, slug: str, number: str, parameters: Any, file: str = "", title: str = "") -> Upload:
    from fairline.toolkit.images import augment_settings

    version = find_version(user, slug, number, Access.DATA)
    if (source := find_collection_file(version, file)) is None:
        raise InputError("This version has no image collection.")
    settings = augment_settings(parameters)
    return queue_run(user, source, title, "augmented images", recipe={settings.name: settings.model_dump()})
