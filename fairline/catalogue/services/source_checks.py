"""When a source is checked, and what is kept of each check."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from fairline.catalogue import jobs, notices
from fairline.catalogue.models import Job, Source
from fairline.catalogue.source_addresses import Address

_LONGEST_BACK_OFF = timedelta(days=7)
_MOST_DOUBLINGS = 14  # these take a minute past the longest back-off


def set_address(source: Source, address: Address) -> None:
    source.url, source.sealed, source.credentials = address.shown, address.sealed(), address.kinds


def queue_check(source: Source) -> None:
    """In a lane of its own, so that a slow download delays none of the dataset's uploads."""
    if not Job.objects.filter(kind=Job.Kind.SOURCE, subject=source.pk, state=Job.State.QUEUED).exists():
        jobs.enqueue(Job.Kind.SOURCE, source.pk)


def is_being_checked(source: Source) -> bool:
    unfinished = (Job.State.QUEUED, Job.State.RUNNING)
    return Job.objects.filter(state__in=unfinished, kind=Job.Kind.SOURCE, subject=source.pk).exists()


def set_timer(source: Source) -> None:
    """It takes the place of the earlier timer."""
    Job.objects.filter(state=Job.State.QUEUED, kind=Job.Kind.SOURCE_TIMER, subject=source.pk).delete()
    source.next_check = timezone.now() + _pause(source) if source.every_minutes and not source.stopped else None
    source.save(update_fields=["next_check"])
    if source.next_check:
        jobs.enqueue(Job.Kind.SOURCE_TIMER, source.pk, not_before=source.next_check)


def _pause(source: Source) -> timedelta:
    usual, doublings = timedelta(minutes=source.every_minutes), min(source.failures, _MOST_DOUBLINGS)
    return max(usual, min(usual * (1 << doublings), _LONGEST_BACK_OFF))


@transaction.atomic
def check_if_due(source_id: int) -> None:
    """The timer is a job of its own, so that a check that crashes does not end the schedule."""
    if source := Source.objects.select_for_update().filter(pk=source_id, next_check__lte=timezone.now()).first():
        queue_check(source)
        set_timer(source)


@transaction.atomic
def note_check(checked: Source, error: str = "", **learnt: Any) -> None:
    """Nothing is kept if the source was edited or removed meanwhile."""
    source = Source.objects.select_for_update().filter(pk=checked.pk, revision=checked.revision).first()
    if source is None:
        return
    for name, value in learnt.items():
        setattr(source, name, value)
    earlier_failures = source.failures
    source.checked, source.error, source.failures = timezone.now(), error, source.failures + 1 if error else 0
    source.save()
    if error or earlier_failures:
        set_timer(source)
    if source.stopped or source.failures == 1:
        dataset = source.dataset
        subject = f"A source of {dataset.title} {'has stopped' if source.stopped else 'is failing'}"
        notices.tell(notices.maintainers_of(dataset), dataset, subject, source.get_absolute_url())


def stop(source: Source, address: Address) -> None:
    """The credentials were those of the user who has left, so nobody inherits them."""
    set_address(source, address.anonymous())
    kept = {"url": source.url, "sealed": source.sealed, "credentials": source.credentials}
    note_check(source, f"{source.user.username}, who set it, is no longer a maintainer.", stopped=True, **kept)
