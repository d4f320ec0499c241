"""Telling people things by e-mail. A message names a dataset and links to it, but never quotes its data."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import OuterRef, Q, QuerySet
from django.utils import timezone

from fairline.catalogue import jobs
from fairline.catalogue.access import datasets_for
from fairline.catalogue.links import absolute
from fairline.catalogue.models import Dataset, Job, Mail, Membership, User

_PAUSES = [timedelta(minutes=minutes) for minutes in (1, 10, 60, 360)]

logger = logging.getLogger(__name__)


def write_to(address: str, subject: str, path: str) -> None:
    line = " ".join(subject.split())  # a line break would start another header
    queue(address, line, f"{line}.\n\n{absolute(path)}\n")


def queue(address: str, subject: str, body: str) -> None:
    mail = Mail.objects.create(to=address, subject=subject, body=body)
    jobs.enqueue(Job.Kind.MAIL, mail.pk)


def tell(users: Iterable[User], dataset: Dataset, subject: str, path: str = "") -> None:
    """Those who may no longer know of the dataset hear nothing."""
    for user in users:
        if user.email and user.is_active and datasets_for(user).filter(pk=dataset.pk).exists():
            write_to(user.email, subject, path or dataset.get_absolute_url())


def maintainers_of(dataset: Dataset) -> QuerySet[User]:
    roles = Membership.objects.filter(organisation=dataset.organisation_id, role__in=Membership.MAINTAINERS)
    return User.objects.filter(pk__in=roles.values("user"))


def followers_of(dataset: Dataset) -> QuerySet[User]:
    return User.objects.filter(follows__dataset=dataset)


def readers_of(dataset: Dataset) -> QuerySet[User]:
    """Those who are known to have taken an interest, and so may hold copies."""
    return User.objects.filter(Q(pk__in=dataset.follows.values("user")) | Q(pk__in=holders_of(dataset).values("pk")))


def holders_of(dataset: Dataset | OuterRef) -> QuerySet[User]:
    """Those who were given the data: by a grant, by an agreement, or as a marketplace."""
    agreed = Q(agreements__offer__dataset=dataset, agreements__grant__started__isnull=False)
    return User.objects.filter(Q(grants__dataset=dataset) | agreed | Q(buyer_grants__dataset=dataset))


def send(mail_id: int) -> None:
    if mail := Mail.objects.filter(pk=mail_id).first():
        try:
            send_mail(f"[{settings.CATALOGUE_TITLE}] {mail.subject}", mail.body, None, [mail.to])
        except OSError as error:
            # A mail server is usually away for longer than the seconds in which a job is tried again.
            tries = Job.objects.filter(kind=Job.Kind.MAIL, subject=mail_id).count()
            logger.warning("Message %s could not be sent, at try %s: %s", mail_id, tries, error)
            if tries <= len(_PAUSES):
                jobs.enqueue(Job.Kind.MAIL, mail_id, not_before=timezone.now() + _PAUSES[tries - 1])
                return
        mail.delete()
