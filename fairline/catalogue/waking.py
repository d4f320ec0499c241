"""Starting the job that sends webhooks, whenever there may be something to send."""

from datetime import datetime
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from fairline.catalogue import jobs
from fairline.catalogue.models import AgreementGrant, Grant, Job, Webhook


@receiver(post_save, sender=AgreementGrant)
@receiver(post_save, sender=Grant)  # its end may have moved
def wake_sender(_timer: int = 0, **_: Any) -> None:
    """There is one lane for all webhooks, so they never take more than one worker."""
    queued = Job.objects.filter(kind=Job.Kind.WEBHOOKS, state=Job.State.QUEUED)
    if Webhook.objects.filter(active=True).exists() and not queued.exists():
        jobs.enqueue(Job.Kind.WEBHOOKS, 0)


def wake_sender_at(when: datetime) -> None:
    """The timer has a lane of its own, because a job that waits holds up those behind it."""
    timers = Job.objects.filter(kind=Job.Kind.WEBHOOK_TIMER, state=Job.State.QUEUED)
    if not timers.filter(not_before__lte=when).exists():
        jobs.enqueue(Job.Kind.WEBHOOK_TIMER, 0, f"webhooks at {when.timestamp()}", not_before=when)
