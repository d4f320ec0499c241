"""How much each organisation may store. Originals count, once in each dataset. What is derived from them does not."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length
from django.template.defaultfilters import filesizeformat

from fairline.catalogue import audit
from fairline.catalogue.access import Visitor, find_organisation
from fairline.catalogue.keys import in_use
from fairline.catalogue.models import Dataset, File, Membership, Organisation, StreamPart, User
from fairline.errors import QuotaError

GIGABYTE = 1 << 30
MOST_BYTES = 1 << 60
_AROUND_FILES = 1 << 20  # more than the rest of a form takes


@dataclass(frozen=True)
class Usage:
    used: int
    quota: int | None
    own_quota: int | None


def usage_of(user: Visitor, slug: str) -> Usage:
    organisation = find_organisation(user, slug, Membership.Role.VIEWER)
    return Usage(_used(organisation), _quota(organisation), organisation.quota)


def find_for_site_admin(user: Visitor, slug: str) -> Organisation:
    organisation = find_organisation(user, slug, Membership.Role.VIEWER)
    if not user.is_superuser:
        raise PermissionDenied("Only the site's administrators can set a quota.")
    return organisation


@transaction.atomic
def set_quota(user: User, slug: str, own_quota: int | None) -> None:
    organisation = find_for_site_admin(user, slug)
    organisation.quota = own_quota
    organisation.save(update_fields=["quota"])
    audit.note(user, f"set the quota to {'the default' if own_quota is None else _size(own_quota)}", organisation)


def check_room(organisation: Organisation, size: int) -> None:
    if size > 0 and (quota := _quota(organisation)) is not None and (used := _used(organisation)) + size > quota:
        raise QuotaError(
            f"{organisation.name} has used {_size(used)} of its quota of {_size(quota)}, so {_size(size)} more will "
            "not fit. Erase what is no longer needed, or ask the site's administrator for more."
        )


def check_declared(dataset: Dataset, length: str) -> None:
    """Refuse a large request by its declared length, before it is read."""
    if length.isdecimal():
        check_room(dataset.organisation, int(length) - _AROUND_FILES)


def check_files(dataset: Dataset, sizes: Mapping[str, int], *, lock: bool = False) -> None:
    """`sizes` is by checksum. With the lock, of two uploads that fit only alone, the second is refused."""
    organisation = dataset.organisation
    if _quota(organisation) is None:
        return
    if lock:
        Organisation.objects.select_for_update(no_key=True).get(pk=organisation.pk)
    stored = set(dataset.files.filter(in_use(), sha256__in=sizes).values_list("sha256", flat=True))
    check_room(organisation, sum(size for sha256, size in sizes.items() if sha256 not in stored))


def check_transfer(user: User, length: int) -> None:
    """A transfer does not yet say where it is going, so one of the user's organisations must have room for it."""
    own = Organisation.objects.filter(memberships__user=user, memberships__role__in=Membership.MAINTAINERS)
    size = length + (user.transfers.aggregate(total=Sum("offset"))["total"] or 0)
    refusals = []
    for organisation in [] if user.is_superuser else own:
        try:
            return check_room(organisation, size)
        except QuotaError as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[-1]
    return None


def _quota(organisation: Organisation) -> int | None:
    if organisation.quota is not None:
        return organisation.quota
    return None if settings.QUOTA_GB is None else round(settings.QUOTA_GB * GIGABYTE)


def _used(organisation: Organisation) -> int:
    files = File.objects.filter(in_use(), dataset__organisation=organisation).aggregate(total=Sum("size"))
    uncut = StreamPart.objects.filter(stream__dataset__organisation=organisation, cut=None, key="")
    return int(files["total"] or 0) + int(uncut.aggregate(total=Sum(Length("content")))["total"] or 0)


def _size(count: int) -> str:
    return filesizeformat(count).replace("\xa0", " ")
