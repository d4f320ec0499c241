"""Links between datasets, and a maintainer's say over relations."""

from django.db import transaction
from django.shortcuts import get_object_or_404

from fairline.catalogue import audit, changelog
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.lookups import find_version, links_for
from fairline.catalogue.models import Change, Dataset, Link, User, Version
from fairline.errors import ConflictError, InputError
from fairline.phrases import listed
from fairline.versioning.labels import Relation

LINK_RELATIONS = (Relation.ALTERNATE, Relation.REVISION, Relation.CONTINUATION, Relation.DERIVATION)
VERSION_RELATIONS = (*LINK_RELATIONS, Relation.UNRELATED)


def _check(relation: str, allowed: tuple[Relation, ...]) -> None:
    if relation not in allowed:
        raise InputError(f"The relation must be one of {listed(allowed)}.")


@transaction.atomic
def overrule_relation(user: User, slug: str, number: str, relation: str, reason: str) -> Version:
    version = find_version(user, slug, number, Access.MAINTAIN)
    _check(relation, VERSION_RELATIONS)
    if version.previous is None:
        raise InputError(f"{version.why_unlabelled} It has no relation to overrule.")
    version.relation, version.overruled_by, version.overruled_because = relation, user, reason
    version.save(update_fields=["relation", "overruled_by", "overruled_because"])
    audit.note(user, f"set the relation of version {version.number} to {relation}", version.dataset)
    changelog.record(Change.Kind.LINKED, version.dataset, version.number)
    return version


@transaction.atomic
def record_discoveries(version: Version, links: list[Link]) -> None:
    """For the pipeline. A link that a maintainer has already made stands as it is."""
    released = _still_released([version, *(link.parent for link in links)]) if links else set()
    if links := [link for link in links if {link.child_id, link.parent_id} <= released]:
        Link.objects.bulk_create(links, ignore_conflicts=True)
        changelog.record(Change.Kind.LINKED, version.dataset, version.number)


def _still_released(versions: list[Version]) -> set[int]:
    """They stay so until the commit. Taking a version down deletes its links, and none may arrive after that."""
    datasets = Dataset.objects.filter(pk__in=[version.dataset_id for version in versions])
    list(datasets.order_by("pk").select_for_update(no_key=True).values_list("pk"))
    released = Version.objects.filter(pk__in=[version.pk for version in versions], state=Version.State.RELEASED)
    return set(released.values_list("pk", flat=True))


@transaction.atomic
def add_link(user: User, slug: str, version: str, parent: str, parent_version: str, relation: str) -> Link:
    child = find_version(user, slug, version, Access.MAINTAIN)
    source = find_version(user, parent, parent_version, Access.DATA)
    if source.dataset == child.dataset:
        raise InputError("A dataset's own versions are already linked by its history.")
    if _still_released([child, source]) != {child.pk, source.pk}:
        raise ConflictError("One of these versions has just been taken down.")
    if _descends_from(source, child):
        raise InputError("That version itself comes from this one.")
    link = Link.objects.filter(child=child, parent=source).first() or Link(child=child, parent=source)
    return _decide(link, user, relation)


def _descends_from(version: Version, ancestor: Version) -> bool:
    seen, generation = set(), {version.pk}
    while generation and ancestor.pk not in generation:
        seen |= generation
        parents = set(Link.objects.filter(child__in=generation).values_list("parent", flat=True))
        previous = Version.objects.filter(pk__in=generation).exclude(previous=None).values_list("previous", flat=True)
        generation = (parents | set(previous)) - seen
    return bool(generation)


@transaction.atomic
def confirm_link(user: User, slug: str, pk: int, relation: str | None = None) -> Link:
    link = _own_link(user, slug, pk)
    return _decide(link, user, relation or link.relation)


@transaction.atomic
def remove_link(user: User, slug: str, pk: int) -> None:
    link = _own_link(user, slug, pk)
    link.delete()
    audit.note(user, f"removed a source of version {link.child.number}", link.child.dataset)
    changelog.record(Change.Kind.LINKED, link.child.dataset, link.child.number)


def _own_link(user: User, slug: str, pk: int) -> Link:
    return get_object_or_404(links_for(user), pk=pk, child__dataset=find_dataset(user, slug, Access.MAINTAIN))


def _decide(link: Link, user: User, relation: str) -> Link:
    _check(relation, LINK_RELATIONS)
    link.relation, link.state, link.decided_by = relation, Link.State.CONFIRMED, user
    link.save()
    audit.note(user, f"confirmed a source of version {link.child.number}", link.child.dataset)
    changelog.record(Change.Kind.LINKED, link.child.dataset, link.child.number)
    return link
