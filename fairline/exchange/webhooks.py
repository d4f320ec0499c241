"""Making and managing webhooks."""

from base64 import b64encode
from collections.abc import Sequence
from secrets import token_bytes
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from fairline.catalogue import audit, changelog, feed, outlooks
from fairline.catalogue.access import datasets_for
from fairline.catalogue.models import Delivery, User, Webhook
from fairline.catalogue.sealing import seal
from fairline.catalogue.waking import wake_sender
from fairline.errors import ConflictError, InputError
from fairline.exchange.deliveries import PING, SECRET, SECRET_PREFIX
from fairline.exchange.http import checked_url

MOST_EACH = 20


@transaction.atomic
def add_webhook(user: User, url: str, dataset: str = "", kinds: Sequence[str] = ()) -> tuple[Webhook, str]:
    """The webhook, and its secret, which cannot be shown again."""
    host = checked_url(url).host
    if user.webhooks.count() >= MOST_EACH:
        raise ConflictError(f"The limit on one user's webhooks is {MOST_EACH}.")
    watched = datasets_for(user).filter(slug=dataset).values_list("uuid", flat=True).first()
    if dataset and not watched:
        raise InputError("There is no such dataset.")
    outlooks.refresh(user.pk)
    secret = SECRET_PREFIX + b64encode(token_bytes(32)).decode()
    webhook = user.webhooks.create(
        url=url,
        dataset=dataset,
        dataset_uuid=watched,
        kinds=[kind for kind in feed.KINDS if kind in kinds],
        sealed_secret=seal(secret, SECRET),
        position=changelog.locked_counter().last,
    )
    audit.note(user, f"added a webhook to {host}", user.own_organisation)
    wake_sender()  # it sets the timer for grants that expire
    return webhook, secret


def find_webhook(user: User, pk: int) -> Webhook:
    return get_object_or_404(user.webhooks, pk=pk)


@transaction.atomic
def remove_webhook(user: User, pk: int) -> None:
    webhook = find_webhook(user, pk)
    webhook.delete()
    audit.note(user, f"removed a webhook to {checked_url(webhook.url).host}", user.own_organisation)


@transaction.atomic
def switch_webhook(user: User, pk: int, *, active: bool) -> Webhook:
    """Switched on again, it carries on from where it stopped."""
    webhook = find_webhook(user, pk)
    webhook.active, webhook.failures, webhook.failing_since = active, 0, None
    webhook.save(update_fields=["active", "failures", "failing_since"])
    _resume(webhook)
    return webhook


@transaction.atomic
def ping(user: User, pk: int) -> Delivery:
    webhook = _active_webhook(user, pk)
    _resume(webhook)
    return webhook.deliveries.create(kind=PING)


@transaction.atomic
def redeliver(user: User, pk: int, uuid: UUID) -> Delivery:
    webhook = _active_webhook(user, pk)
    delivery = get_object_or_404(webhook.deliveries, uuid=uuid)
    delivery.state, delivery.due, delivery.attempts = Delivery.State.WAITING, timezone.now(), 0
    delivery.save()
    _resume(webhook)
    return delivery


def _active_webhook(user: User, pk: int) -> Webhook:
    if not (webhook := find_webhook(user, pk)).active:
        raise ConflictError("This webhook is switched off. Switch it on first.")
    return webhook


def _resume(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(paused_until=timezone.now())
    wake_sender()
