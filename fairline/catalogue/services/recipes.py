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
from fairline.catalogue.models import Job, Preview, StoredTable, Upload, User, VersionFile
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
    dataset = find_dataset(user, slug, Access.DATA)
    return get_object_or_404(Preview, uuid=uuid, user__pk=user.pk, table__reading__file__dataset=dataset)


@transaction.atomic
def start_run(
    user: User, slug: str, number: str, recipe: Any, file: str | None = None, table: str | None = None, title: str = ""
) -> Upload:
    """The result is the dataset's next version or, given a title, a new private dataset that derives from it."""
    source, stored = _target(user, slug, number, file, table)
    checked, version = _checked(recipe, stored), source.version
    if title:
        dataset = create_dataset(user, title=title, license=version.license, creators=version.creators)
    else:
        dataset = find_dataset(user, slug, Access.MAINTAIN)
        if dataset.latest != version:
            raise ConflictError(
                "Only the latest version can be cleaned in place. Give a title for a new dataset instead."
            )
    # One table of several cannot replace its file, so its result stands beside that.
    beside = source.reading.tables.count() > 1
    upload = dataset.uploads.create(
        user=user, recipe=checked, source=source, source_table=stored.name, confirm=True, append=beside
    )
    audit.note(user, "ran a recipe", dataset)
    queue_upload(upload)
    return upload
