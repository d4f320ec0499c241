"""Asking for a dataset's DOIs to be brought up to date. A worker does that."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.models import Job


def request_update(dataset_id: int, pause: timedelta = timedelta()) -> None:
    """One waiting job is enough, and a change brings a retry forward."""
    if not settings.DATACITE:
        return
    waiting = Job.objects.filter(kind=Job.Kind.DOI, lane=f"dois {dataset_id}", state=Job.State.QUEUED)
    if not (waiting.exists() if pause else waiting.update(not_before=timezone.now())):
        jobs.enqueue(Job.Kind.DOI, dataset_id, f"dois {dataset_id}", timezone.now() + pause)
