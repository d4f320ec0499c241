"""Logging who gains and loses access. It compares the policy's answers, so it knows none of the policy's rules."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, Min, QuerySet
from django.db.models.signals import post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver

from fairline.catalogue import changelog
from fairline.catalogue.access import ANYONE, datasets_for, privileged_datasets_for, reads_everything
from fairline.catalogue.models import AgreementGrant, Change, Dataset, Grant, Marketplace, Membership, Outlook, User

_AROUND = (pre_save, post_save, pre_delete, post_delete)


def refresh(user_id: int | None) -> None:
    """Log how this user's own access differs from the last time, for them alone."""
    user = User.objects.filter(pk=user_id or 0).first()
    if user is None or reads_everything(user):
        return
    before, now = Outlook.objects.filter(user=user).first(), _outlook_of(user)
    if before and (before.levels, before.newest) == (now.levels, now.newest):
        return
    with transaction.atomic():
        changelog.locked_counter()
        before, now = Outlook.objects.filter(user=user).first(), _outlook_of(user)
        now.save()
        if before and (entries := _differences(before, now)):
            changelog.append(*entries)


def _outlook_of(user: User) -> Outlook:
    newest = Dataset.objects.aggregate(newest=Max("pk"))["newest"] or 0
    rows = privileged_datasets_for(user).values_list("uuid", "pk", "slug", "access")  # type: ignore[misc]
    return Outlook(user=user, newest=newest, levels={str(uuid): list(rest) for uuid, *rest in rows})


def _differences(before: Outlook, now: Outlook) -> list[Change]:
    entries = []
    for uuid, (pk, slug, _) in (before.levels | now.levels).items():
        old, new = (one.levels[uuid][-1] if uuid in one.levels else 0 for one in (before, now))
        if new < old or (new > old and pk <= before.newest):  # a new dataset has an entry of its own
            kind = Change.Kind.GAINED if new > old else Change.Kind.LOST
            entries.append(Change(kind=kind, dataset=uuid, slug=slug, user=now.user_id))
    return entries


def next_expiry(users: QuerySet[User]) -> datetime | None:
    """When one of these users next loses access by the clock alone, which no signal announces."""
    granted = Grant.objects.valid().filter(user__in=users)
    agreed = AgreementGrant.objects.valid().filter(agreement__user__in=users)
    return min(filter(None, (one.aggregate(at=Min("expires"))["at"] for one in (granted, agreed))), default=None)


@receiver(_AROUND, sender=AgreementGrant)
@receiver(_AROUND, sender=Grant)
@receiver(_AROUND, sender=Marketplace)
@receiver(_AROUND, sender=Membership)
def _around_a_change_of_rights(instance: Any, raw: bool = False, origin: Any = None, **_: Any) -> None:
    """Before as well as after, so that access which comes and goes between two readings of the feed is logged."""
    if not raw and getattr(origin, "model", type(origin)) is not User:
        refresh(getattr(instance, "agreement", instance).user_id)


@receiver(pre_save, sender=Dataset)
def _before_saving(instance: Dataset, raw: bool, update_fields: frozenset[str] | None, **_: Any) -> None:
    saves_visibility = instance.pk and not raw and (update_fields is None or "visibility" in update_fields)
    if saves_visibility and instance.visibility == Dataset.Visibility.PRIVATE:
        _log_hiding(instance)


@receiver(pre_delete, sender=Dataset)
def _log_hiding(instance: Dataset, **_: Any) -> None:
    if datasets_for(ANYONE).filter(pk=instance.pk).exists():
        changelog.append(Change(kind=Change.Kind.HIDDEN, dataset=instance.uuid, slug=instance.slug))
