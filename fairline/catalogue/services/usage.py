"""Download counts, for a dataset's provider."""

from datetime import timedelta

from django.db.models import F, Sum
from django.utils import timezone

from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.models import DownloadCount, VersionFile
from fairline.plain import Json

_RECENT = timedelta(days=90)


def count_download(file: VersionFile) -> None:
    today, _ = DownloadCount.objects.get_or_create(file=file, day=timezone.localdate())
    DownloadCount.objects.filter(pk=today.pk).update(count=F("count") + 1)


def downloads_of(user: Visitor, slug: str) -> Json:
    counts = DownloadCount.objects.filter(file__version__dataset=find_dataset(user, slug, Access.MAINTAIN))
    versions = counts.values_list("file__version__number").annotate(Sum("count")).order_by("-file__version")
    days = counts.filter(day__gt=timezone.localdate() - _RECENT).values_list("day").annotate(Sum("count"))
    by_version = dict(versions)
    by_day = {day.isoformat(): count for day, count in days.order_by("day")}
    return {"total": sum(by_version.values()), "versions": by_version, "days": by_day}
