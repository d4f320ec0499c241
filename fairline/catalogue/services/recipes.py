"""Previewing and running recipes on stored tables."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from fairline.catalogue import audit, jobs
from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.lookups import find_table, find_version
from fairline.catalogue.models import Job, Preview, StoredTable, Upload, User, Version, VersionFile
from fairline.catalogue.services.datasets import create_dataset
from fairline.catalogue.services.uploads import queue_upload
from fairline.errors import ConflictError
from fairline.plain import Json

_PREVIEWS_LAST = timedelta(days=7)


def _target(user: User, slug: str, number: str, file: str | None, table: str | None) -> tuple[VersionFile, StoredTable]:
    """The named table, or else the version's first."""
    for found in find_version(user, slug, number, Access.DATA).files.all():
        if found.name == file or (not file and found.reading.tables.exists()):
            return found, find_table(found.reading, table)
    raise Http404("This version has no such table.")


def _checked(recipe: Any, table: StoredTable) -> Json:
    from fairline.toolkit.recipes import Recipe

    parsed = Recipe.parse(recipe)
    parsed.check([name for name, _ in table.columns])
    return parsed.to_json()


@transaction.atomic
def start_preview(
    user: User, slug: str, number: str, recipe: Any, file: str | None = None, table: str | None = None
) -> Preview:
    _, stored = _target(user, slug, number, file, table)
    Preview.objects.filter(created__lt=timezone.now() - _PREVIEWS_LAST).delete()
    preview = stored.previews.create(user=user, recipe=_checked(recipe, stored))
    jobs.enqueue(Job.Kind.PREVIEW, preview.pk, lane=f"previews of {user.pk}")
    return preview


def find_preview(user: Visitor, slug: str, uuid: UUID) -> Preview:
    """It shows a table's content, so it goes when that is withdrawn."""
    dataset = find_dataset(user, slug, Access.DATA)
    served = VersionFile.objects.filter(version__dataset=dataset, version__state=Version.State.RELEASED)
    return get_object_or_404(Preview, uuid=uuid, user__pk=user.pk, table__reading__in=served.values("reading"))


@transaction.atomic
def start_run(
    user: User, slug: str, number: str, recipe: Any, file: str | None = None, table: str | None = None, title: str = ""
) -> Upload:
    source, stored = _target(user, slug, number, file, table)
    # One table of several cannot replace its file, so its result stands beside that.
    beside = source.reading.tables.count() > 1
    details = {"recipe": _checked(recipe, stored), "source_table": stored.name, "append": beside}
    return queue_run(user, source, title, "ran a recipe", **details)


def queue_run(user: User, source: VersionFile, title: str, action: str, **details: Any) -> Upload:
    """The result is the dataset's next version or, given a title, a new private dataset that derives from it."""
    version = source.version
    if title:
        dataset = create_dataset(user, title=title, license=version.license, creators=version.creators)
    else:
        dataset = find_dataset(user, version.dataset.slug, Access.MAINTAIN)
        if dataset.latest != version:
            raise ConflictError("Only the latest version can be changed in place. Give a title for a new dataset.")
    upload = dataset.uploads.create(user=user, source=source, confirm=True, **details)
    audit.note(user, action, dataset)
    queue_upload(upload)
    return upload
