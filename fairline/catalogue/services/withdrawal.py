"""Taking versions down. Each keeps its number, and a tombstone."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from fairline.catalogue import audit, changelog, notices
from fairline.catalogue.access import Access
from fairline.catalogue.lookups import find_version, lock_while_served
from fairline.catalogue.models import Change, Comparison, Dataset, Link, User, Version
from fairline.catalogue.services import learning
from fairline.catalogue.streams.cuts import drop_versions
from fairline.errors import InputError


@transaction.atomic
def withdraw_version(user: User, slug: str, number: str, reason: str) -> Version:
    """Its files are no longer served, but stay in the store until they are erased. The reason is public."""
    version = find_version(user, slug, number, Access.MAINTAIN)
    if not reason.strip():
        raise InputError("Give the reason for the withdrawal.")
    dataset = lock_while_served(version)
    dataset.versions.filter(pk=version.pk).update(withdrawn_because=reason.strip())
    audit.note(user, f"withdrew version {version.number}", dataset)
    take_down(dataset, [version], Version.State.WITHDRAWN)
    return version.dataset.versions.get(pk=version.pk)


def take_down(dataset: Dataset, versions: list[Version], state: Version.State) -> None:
    """Their content leaves every comparison and link. Call it under the dataset's lock."""
    Comparison.objects.filter(Q(old__in=versions) | Q(new__in=versions)).delete()
    links = Link.objects.filter(Q(child__in=versions) | Q(parent__in=versions))
    linked = Dataset.objects.filter(pk__in=links.values("child__dataset")).exclude(pk=dataset.pk)
    children = list(linked.order_by("pk").select_for_update(no_key=True))  # before the change log's lock
    links.delete()
    learning.forget(versions)
    drop_versions(dataset, versions, state)
    dataset.versions.filter(pk__in=[one.pk for one in versions]).update(state=state, steps=[], ended=timezone.now())
    if dataset.latest in versions:
        dataset.latest = dataset.versions.filter(state=Version.State.RELEASED).first()
    dataset.save(update_fields=["latest"])
    for version in versions:
        notices.tell(notices.readers_of(dataset), dataset, f"Version {version} of {dataset.title} was {state}")
        changelog.record(Change.Kind(state), dataset, version.number)
    for child in children:
        changelog.record(Change.Kind.LINKED, child)
