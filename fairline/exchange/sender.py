"""The job that sends webhooks: to all receivers side by side, and to each one message at a time."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from datetime import timedelta
from time import monotonic

from django.db import transaction
from django.db.models import Min, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from fairline.catalogue import changelog, feed, outlooks
from fairline.catalogue.models import Delivery, User, Webhook
from fairline.catalogue.waking import wake_sender_at
from fairline.exchange.deliveries import PING, Outcome, post, settle

LOG_DAYS = 30
_AT_ONCE = 32
_BATCH = 500
_TURN_SECONDS = 20  # then the jobs that are waiting get the worker
_LEASE = timedelta(minutes=1)


def send_webhooks(_subject: int = 0) -> None:
    with transaction.atomic():
        changelog.locked_counter()  # a change that saw this job queued, and so queued no other, has now committed
    read_up_to, turn_ends = _collect_all(), monotonic() + _TURN_SECONDS
    flying: dict[Future[Outcome], Delivery] = {}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while True:
            if monotonic() < turn_ends:
                read_up_to = _collect_all() if changelog.last_number() != read_up_to else read_up_to
                for delivery in _next_deliveries([one.webhook_id for one in flying.values()]):
                    flying[pool.submit(post, delivery.webhook, delivery)] = delivery
            if not flying:
                break
            for done in wait(flying, timeout=0.1, return_when=FIRST_COMPLETED).done:
                settle(flying.pop(done), done.result())
    old = Delivery.objects.filter(due__lt=timezone.now() - timedelta(days=LOG_DAYS))
    old.exclude(state=Delivery.State.WAITING).delete()
    _set_timer()


def _live() -> QuerySet[Webhook]:
    return Webhook.objects.filter(active=True, user__is_active=True)


def _waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.WAITING, webhook__in=_live())


def _collect_all() -> int:
    read_up_to = changelog.last_number()
    for webhook in _live().select_related("user"):
        while _collect(webhook):
            continue
    return read_up_to


def _collect(webhook: Webhook) -> bool:
    """Turn the next stretch of its owner's feed into deliveries. True if there is more."""
    stretch = feed.read(webhook.user, webhook.position, _BATCH, webhook.dataset_uuid)
    if stretch.end == webhook.position:
        return False
    with transaction.atomic():
        if not Webhook.objects.filter(pk=webhook.pk, position=webhook.position).update(position=stretch.end):
            return False  # another run of the job got here first
        wanted = [asdict(event) for event in stretch.events if event.kind in (webhook.kinds or feed.KINDS)]
        Delivery.objects.bulk_create(
            Delivery(webhook=webhook, kind=data.pop("kind"), at=data.pop("at"), data=data) for data in wanted
        )
    webhook.position = stretch.end
    return stretch.more


def _next_deliveries(busy: list[int]) -> list[Delivery]:
    due = _waiting().filter(due__lte=timezone.now())
    ready = _live().filter(paused_until__lte=timezone.now(), pk__in=due.values("webhook")).exclude(pk__in=busy)
    taken: list[Delivery] = []
    for webhook in ready.select_related("user").order_by("failures", "pk"):
        if len(busy) + len(taken) < _AT_ONCE and (delivery := _take(webhook)):
            taken.append(delivery)
    return taken


def _take(webhook: Webhook) -> Delivery | None:
    """Its next message that the policy still allows. If this worker dies, the lease runs out and it is sent again."""
    due = webhook.deliveries.filter(state=Delivery.State.WAITING, due__lte=timezone.now())
    while delivery := due.filter(kind=PING).first() or due.order_by("due", "pk").first():
        unclaimed = due.filter(pk=delivery.pk)
        if delivery.kind != PING and not feed.still_holds(webhook.user, delivery.kind, delivery.data["dataset_id"]):
            unclaimed.update(state=Delivery.State.WITHHELD, error="Your access changed before it was sent.")
        elif unclaimed.update(due=timezone.now() + _LEASE):
            return delivery
    return None


def _set_timer() -> None:
    """For the next retry, or the next end of a grant."""
    retry = _waiting().aggregate(at=Min(Greatest("due", "webhook__paused_until")))["at"]
    expiry = outlooks.next_expiry(User.objects.filter(webhooks__in=_live()))
    if times := list(filter(None, [retry, expiry])):
        wake_sender_at(min(times))
