"""One attempt at one message: signing it after Standard Webhooks, posting it, and what follows from the answer."""

import hmac
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import timedelta
from time import time

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from fairline.catalogue import notices
from fairline.catalogue.models import Delivery, Webhook
from fairline.catalogue.sealing import unseal
from fairline.errors import InputError
from fairline.exchange.http import checked_url, fetch

PING = "ping"
SECRET, SECRET_PREFIX = "webhook's secret", "whsec_"
ANSWER_SECONDS = 10
PAUSES = [timedelta(seconds=5), *(timedelta(minutes=n) for n in (5, 30, 120, 300, 600, 840, 1200, 1440))]
GIVE_UP_AFTER = timedelta(days=3)
_LONGEST_REST = timedelta(minutes=30)
_GONE = 410


@dataclass(frozen=True)
class Outcome:
    status: int | None
    error: str = ""


def post(webhook: Webhook, delivery: Delivery) -> Outcome:
    """It runs in a thread, and does not use the database."""
    body = json.dumps({"type": delivery.kind, "timestamp": delivery.at.isoformat(), "data": delivery.data}).encode()
    try:
        headers = _signed(unseal(webhook.sealed_secret, SECRET), str(delivery.uuid), body)
        reply = fetch(webhook.url, method="POST", headers=headers, body=body, seconds=ANSWER_SECONDS, most_bytes=10**6)
    except InputError as error:
        return Outcome(None, str(error))
    return Outcome(reply.status, "" if 200 <= reply.status < 300 else f"The answer had status {reply.status}.")


def _signed(secret: str, identifier: str, body: bytes) -> dict[str, str]:
    now, key = str(int(time())), b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = b64encode(hmac.digest(key, f"{identifier}.{now}.".encode() + body, "sha256")).decode()
    return {
        "Content-Type": "application/json",
        "webhook-id": identifier,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature}",
    }


@transaction.atomic
def settle(delivery: Delivery, outcome: Outcome) -> None:
    if (webhook := Webhook.objects.select_for_update().filter(pk=delivery.webhook_id).first()) is None:
        return
    now, attempts = timezone.now(), delivery.attempts + 1
    if not outcome.error:
        state, due = Delivery.State.DELIVERED, now
        webhook.failures, webhook.failing_since = 0, None
    else:
        again = attempts <= len(PAUSES) and delivery.kind != PING
        state, due = (Delivery.State.WAITING, now + PAUSES[attempts - 1]) if again else (Delivery.State.FAILED, now)
        _note_failure(webhook, outcome)
    webhook.save()
    Delivery.objects.filter(pk=delivery.pk).update(
        state=state, due=due, attempts=attempts, attempted=now, status=outcome.status, error=outcome.error
    )


def _note_failure(webhook: Webhook, outcome: Outcome) -> None:
    """The whole webhook rests, so a dead receiver costs one attempt at a time however many messages wait."""
    now = timezone.now()
    webhook.paused_until = now + min(PAUSES[min(webhook.failures, len(PAUSES) - 1)], _LONGEST_REST)
    webhook.failures, webhook.failing_since = webhook.failures + 1, webhook.failing_since or now
    if webhook.active and (outcome.status == _GONE or now - webhook.failing_since >= GIVE_UP_AFTER):
        webhook.active = False
        if webhook.user.email:
            subject = f"Your webhook to {checked_url(webhook.url).host} has been switched off, because it fails"
            notices.write_to(webhook.user.email, subject, reverse("webhook", args=[webhook.pk]))
