"""The access policy. Every interface reaches datasets and organisations through it, and nothing else decides."""

from enum import IntEnum
from functools import reduce
from operator import or_
from uuid import UUID

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.http import Http404
from django.utils import timezone

from fairline.catalogue.models import (
    AgreementGrant,
    BuyerGrant,
    Dataset,
    Grant,
    Marketplace,
    Membership,
    Organisation,
    ReviewLink,
    User,
    Version,
)

Visitor = User | AnonymousUser
ANYONE = AnonymousUser()
# The session's key, and the visitor's attribute, for the review links that they have opened.
REVIEW_LINKS = "review_links"


class Access(IntEnum):
    NONE = 0
    METADATA = 1  # the description, and each version's number, relation, bump, file names, sizes and formats
    DATA = 2  # the files, and whatever is computed from them
    MAINTAIN = 3  # uploads, and every change


def _rules(user: Visitor) -> list[tuple[Q, Access]]:
    """The first that fits decides."""
    listed = ~Q(visibility=Dataset.Visibility.PRIVATE)
    if user.is_active and not user.is_superuser:  # a marketplace knows of what it sells, but does not read it
        listed |= Q(pk__in=Marketplace.objects.filter(user__pk=user.pk).values("dataset"))
    return [*_privileges(user), (_open_to_all(), Access.DATA), (listed, Access.METADATA)]


def _privileges(user: Visitor) -> list[tuple[Q, Access]]:
    if reads_everything(user):
        return [(Q(pk__gt=0), Access.MAINTAIN)]
    rules = []
    if isinstance(user, User) and user.is_active:
        member = Membership.objects.filter(user=user).values("organisation")
        granted = Grant.objects.valid().filter(user=user).values("dataset")
        started = AgreementGrant.objects.valid().filter(agreement__user=user, started__isnull=False)
        agreed = started.values("agreement__offer__dataset")
        rules.append((Q(organisation__in=member.filter(role__in=Membership.MAINTAINERS)), Access.MAINTAIN))
        rules.append((Q(organisation__in=member) | Q(pk__in=granted) | Q(pk__in=agreed), Access.DATA))
    if links := getattr(user, REVIEW_LINKS, None):
        rules.append((Q(pk__in=ReviewLink.objects.valid().filter(digest__in=links).values("dataset")), Access.DATA))
    return rules


def reads_everything(user: Visitor) -> bool:
    return user.is_active and user.is_superuser


def has_no_rights(user: Visitor) -> bool:
    """Whether they see exactly what anyone does."""
    return not _privileges(user)


def _open_to_all() -> Q:
    past_embargo = Q(embargo_until=None) | Q(embargo_until__lte=timezone.localdate())
    return Q(visibility=Dataset.Visibility.PUBLIC) & past_embargo


def with_access(user: Visitor) -> QuerySet[Dataset]:
    """Every dataset, with `access` set. The caller must look at that."""
    return _annotated(_rules(user))


def _annotated(rules: list[tuple[Q, Access]]) -> QuerySet[Dataset]:
    access = Case(*(When(rule, then=Value(int(level))) for rule, level in rules), default=Value(0))
    return Dataset.objects.annotate(access=access)  # type: ignore[no-redef]


def datasets_for(user: Visitor, needed: Access = Access.METADATA) -> QuerySet[Dataset]:
    """The datasets that a user has at least this access to, each with its `access` set."""
    rules = _rules(user)
    # What is open to all is listed too. Without that rule, an index alone can count the listed datasets.
    enough = (rule for rule, level in rules if level >= needed and (needed > Access.METADATA or rule != _open_to_all()))
    return _annotated(rules).filter(reduce(or_, enough, Q(pk__in=[])))


def reaches(user: Visitor, needed: Access, dataset: str, *, by: str = "pk") -> Exists:
    """A condition on other rows: that the user has this access to the dataset which their field names.

    It looks up one dataset for each row. With `dataset__in`, the database would first list every one.
    """
    return Exists(datasets_for(user, needed).filter(**{by: OuterRef(dataset)}))


def closed_datasets_for(user: Visitor) -> list[int]:
    """The keys of the datasets whose data this user may read, and the public may not."""
    if not (rules := [rule for rule, level in _privileges(user) if level >= Access.DATA]):
        return []
    return list(Dataset.objects.filter(reduce(or_, rules)).exclude(_open_to_all()).values_list("pk", flat=True))


def privileged_datasets_for(user: User) -> QuerySet[Dataset]:
    """The datasets that a user has rights of their own to. `access` is what they would keep of a private one."""
    sold = Q(pk__in=Marketplace.objects.filter(user=user).values("dataset"))
    rules = [*_privileges(user), (sold, Access.METADATA)]
    return _annotated(rules).filter(reduce(or_, (rule for rule, _ in rules)))


def find_dataset(user: Visitor, slug: str, needed: Access = Access.METADATA) -> Dataset:
    """A dataset that the user may not know of is missing in exactly the way that one that never existed is."""
    found = list(with_access(user).select_related("organisation", "latest").filter(slug=slug))
    if not found or (dataset := found[0]).access == Access.NONE:
        raise Http404("There is no such dataset.")
    if dataset.access < needed:
        raise PermissionDenied(
            "Only the dataset's maintainers can do this."
            if needed == Access.MAINTAIN
            else "The data is restricted to those who have been granted access."
        )
    return dataset


def is_marketplace(user: Visitor, dataset: Dataset) -> bool:
    return user.is_active and dataset.marketplaces.filter(user__pk=user.pk).exists()


def find_dataset_to_sell(user: Visitor, slug: str, *, or_maintain: bool = False) -> Dataset:
    dataset = find_dataset(user, slug)
    if not ((or_maintain and dataset.access >= Access.MAINTAIN) or is_marketplace(user, dataset)):
        who = "the dataset's maintainers and marketplaces" if or_maintain else "the dataset's marketplaces"
        raise PermissionDenied(f"Only {who} can do this.")
    return dataset


def find_buyers_version(grant: UUID, number: str) -> Version:
    """A version that the holder of this marketplace's grant may read now."""
    found = BuyerGrant.objects.valid().select_related("marketplace", "dataset").filter(uuid=grant).first()
    if found is None or not is_marketplace(found.marketplace, found.dataset):
        raise Http404("The grant has expired or been revoked.")
    if not found.covers(number) or (version := found.dataset.versions.filter(number=number).first()) is None:
        raise Http404("The grant covers no such version.")
    version.dataset.access = Access.DATA
    return version


def shows_outline(dataset: Dataset) -> bool:
    """Whether the user who asked may see its columns, row count and quality score."""
    return dataset.access >= Access.DATA or (dataset.lists_columns and dataset.access == Access.METADATA)


def organisations_maintained_by(user: User) -> QuerySet[Organisation]:
    if user.is_superuser:
        return Organisation.objects.all()
    return Organisation.objects.filter(memberships__user=user, memberships__role__in=Membership.MAINTAINERS)


def organisations_for(user: Visitor) -> QuerySet[Organisation]:
    """An organisation is known by its datasets, and to its members."""
    if user.is_superuser:
        return Organisation.objects.all()
    own = Membership.objects.filter(user__pk=user.pk or 0).values("organisation")
    return Organisation.objects.filter(Q(pk__in=own) | reaches(user, Access.METADATA, "pk", by="organisation"))


def find_organisation(user: Visitor, slug: str, needed: Membership.Role | None = None) -> Organisation:
    if (organisation := organisations_for(user).filter(slug=slug).first()) is None:
        raise Http404("There is no such organisation.")
    member = organisation.memberships.filter(user__pk=user.pk or 0).first()
    organisation.role = Membership.Role.ADMIN if user.is_superuser else member.role if member else ""
    ranks = ["", *Membership.Role.values]
    if ranks.index(organisation.role) < ranks.index(needed or ""):
        who = "members" if needed == Membership.Role.VIEWER else f"{needed}s"
        raise PermissionDenied(f"Only the organisation's {who} can do this.")
    return organisation
