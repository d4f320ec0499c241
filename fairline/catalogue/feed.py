"""The change log as one caller may see it. The changes feed and webhooks both read it here."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from fairline.catalogue import changelog, outlooks
from fairline.catalogue.access import Access, Visitor, datasets_for, reaches
from fairline.catalogue.models import Change
from fairline.catalogue.sealing import seal, unseal
from fairline.errors import ConflictError

ACCESS, DELETED = "access", "deleted"
# Any other kind is for whoever may know of the dataset.
NEEDS: dict[str, Access] = {Change.Kind.HELD: Access.MAINTAIN, Change.Kind.FAILED: Access.MAINTAIN}
NEEDS |= {Change.Kind.DRIFT: Access.DATA, Change.Kind.SILENCE: Access.DATA}
_LOSSES = (Change.Kind.HIDDEN, Change.Kind.LOST)
_PERSONAL = (Change.Kind.GAINED, Change.Kind.LOST)
KINDS = list(
    dict.fromkeys([*(kind for kind in Change.Kind.values if kind not in _LOSSES + _PERSONAL), ACCESS, DELETED])
)
NOW = "now"


@dataclass(frozen=True)
class Event:
    kind: str
    at: datetime
    dataset: str
    dataset_id: UUID
    version: str | None
    subject: str | None


@dataclass(frozen=True)
class Stretch:
    events: list[Event]
    end: int  # everything up to this entry has been looked at
    more: bool


def read(user: Visitor, after: int, most: int, only: UUID | None = None) -> Stretch:
    outlooks.refresh(user.pk)
    # The end is fixed first: whatever changes the caller's access from here on gets a later number.
    end = changelog.last_number()
    entries = _entries_for(user).filter(number__gt=after, number__lte=end)
    found = list((entries.filter(dataset=only) if only else entries).order_by("number")[: most + 1])
    more, found = len(found) > most, found[:most]
    slugs = dict(datasets_for(user).filter(uuid__in={one.dataset for one in found}).values_list("uuid", "slug"))
    events = [event for one in found if (event := _event(one, slugs.get(one.dataset)))]
    return Stretch(events, found[-1].number if more else end, more)


def _entries_for(user: Visitor) -> QuerySet[Change]:
    def readable(level: Access) -> Q:
        return Q(reaches(user, level, "dataset", by="uuid"))

    known = readable(Access.METADATA)
    shown = (known & ~Q(kind__in=[*NEEDS, Change.Kind.HIDDEN])) | (~known & Q(kind=Change.Kind.HIDDEN))
    for level in set(NEEDS.values()):
        shown |= readable(level) & Q(kind__in=[kind for kind, needed in NEEDS.items() if needed == level])
    return Change.everything.filter(Q(user=None) | Q(user=user.pk or 0), shown | Q(kind=Change.Kind.LOST))


def _event(entry: Change, slug: str | None) -> Event | None:
    """`slug` is None if the caller may not know of the dataset now."""
    if slug is None:
        return Event(DELETED, entry.at, entry.slug, entry.dataset, None, None) if entry.kind in _LOSSES else None
    kind = ACCESS if entry.kind in _LOSSES + _PERSONAL else entry.kind
    return Event(kind, entry.at, slug, entry.dataset, entry.version or None, entry.subject or None)


def still_holds(user: Visitor, kind: str, dataset_id: UUID | str) -> bool:
    """Whether an event that was read earlier may be passed on now."""
    readable = datasets_for(user, NEEDS.get(kind, Access.METADATA)).filter(uuid=dataset_id).exists()
    return not readable if kind == DELETED else readable


def cursor_at(number: int) -> str:
    """Sealed, because the gaps between numbers would tell how much happens out of the caller's sight."""
    return seal(f"{number} {_stamp(number)}", "cursor").rstrip("=")


def place_of(cursor: str) -> int:
    if cursor in ("", NOW):
        return changelog.last_number() if cursor else 0
    number, _, stamp = unseal(cursor + "=" * (-len(cursor) % 4), "cursor").partition(" ")
    if stamp != _stamp(int(number)):
        raise ConflictError("The catalogue has been restored from a backup. Start again without a cursor.")
    return int(number)


def _stamp(number: int) -> str:
    at = Change.everything.filter(number=number).values_list("at", flat=True).first()
    return at.isoformat(timespec="milliseconds") if at else ""
