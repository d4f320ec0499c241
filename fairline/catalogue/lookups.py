"""Finding things by the names that they have in addresses, within what the user may see."""

from uuid import UUID

from django.db.models import Prefetch, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from fairline.catalogue.access import Access, Visitor, find_dataset, reaches
from fairline.catalogue.models import (
    Comparison,
    Dataset,
    Link,
    Reading,
    StoredTable,
    Upload,
    User,
    Version,
    VersionFile,
)
from fairline.errors import GoneError, InputError
from fairline.phrases import quoted

READINGS_AT_ONCE = 10_000  # SQLite limits the variables of a query


def find_user(username: str) -> User:
    if (found := User.objects.filter(username=username).first()) is None:
        raise InputError(f"There is no user {quoted(username)}.")
    return found


def served_files(**conditions: object) -> "Prefetch[str]":
    served = VersionFile.objects.filter(version__state=Version.State.RELEASED, **conditions)
    return Prefetch("files", served.select_related("file", "reading").defer("reading__scan", "reading__options"))


def with_details(versions: QuerySet[Version], **file_conditions: object) -> QuerySet[Version]:
    return versions.select_related("previous", "comparison").prefetch_related(served_files(**file_conditions))


def find_version(user: Visitor, slug: str, number: str, needed: Access = Access.METADATA) -> Version:
    """`latest` stands for the newest released version. Its files, which may be thousands, are not loaded."""
    dataset = find_dataset(user, slug, needed)
    wanted = Q(pk=dataset.latest_id) if number == "latest" else Q(number=number)
    if (version := dataset.versions.select_related("previous", "comparison").filter(wanted).first()) is None:
        raise Http404("The dataset has no such version." if dataset.latest_id else "The dataset has no version yet.")
    return still_served(version)


def still_served(version: Version) -> Version:
    if version.state != Version.State.RELEASED:
        dataset, reason = version.dataset, version.withdrawn_because
        message = (
            f"Version {version.number} of {dataset.title} has been {version.state}{': ' + reason if reason else '.'}"
        )
        raise GoneError(message, (dataset.latest or dataset).get_absolute_url())
    return version


def lock_while_served(*versions: Version) -> Dataset:
    """Lock their dataset, as withdrawal and erasure do, and refuse a version that has gone since it was read."""
    dataset = Dataset.lock(versions[0].dataset_id)
    for version in dataset.versions.filter(pk__in=[one.pk for one in versions]):
        still_served(version)
    return dataset


def find_file(user: Visitor, slug: str, number: str, name: str) -> VersionFile:
    files = find_version(user, slug, number, Access.DATA).files.select_related("file", "reading")
    if (file := files.defer("reading__scan").filter(name=name).first()) is None:
        raise Http404("This version has no such file.")
    return file


def find_table(reading: Reading | None, name: str | None) -> StoredTable:
    """The table of that name, or the file's first."""
    tables = StoredTable.objects.filter(reading=reading).defer("fingerprint")
    table = (tables if name is None else tables.filter(name=name)).first()
    if table is None:
        raise Http404("The file has no such table.")
    return table


def find_upload(user: Visitor, slug: str, uuid: UUID) -> Upload:
    dataset = find_dataset(user, slug)
    # Whether an upload exists is itself for maintainers only.
    uploads = dataset.uploads.all() if dataset.access >= Access.MAINTAIN else dataset.uploads.none()
    return get_object_or_404(uploads, uuid=uuid)


def visible_comparison(version: Version) -> Comparison | None:
    """A comparison is computed from data, so it is for those who may read the data."""
    return version.comparison if version.dataset.access >= Access.DATA else None


def links_for(user: Visitor) -> QuerySet[Link]:
    """A link tells of the data at both ends. A mere suggestion is for those who can decide on it."""
    readable = reaches(user, Access.DATA, "child__dataset") & reaches(user, Access.DATA, "parent__dataset")
    settled = ~Q(state=Link.State.SUGGESTED) | reaches(user, Access.MAINTAIN, "child__dataset")
    links = Link.objects.filter(readable, settled)
    return links.select_related("child__dataset", "parent__dataset")
