"""The access policy. Every interface reaches datasets and organisations through it, and nothing else decides."""

from enum import IntEnum
from functools import reduce
from operator import or_

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Q, QuerySet, Value, When
from django.http import Http404
from django.utils import timezone

from fairline.catalogue.models import Dataset, Grant, Membership, Organisation, ReviewLink, User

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
    return [*_privileges(user), (_open_to_all(), Access.DATA), (listed, Access.METADATA)]


def _privileges(user: Visitor) -> list[tuple[Q, Access]]:
    if reads_everything(user):
        return [(Q(pk__gt=0), Access.MAINTAIN)]
    rules = []
    if isinstance(user, User) and user.is_active:
        member = Membership.objects.filter(user=user).values("organisation")
        granted = Grant.objects.valid().filter(user=user).values("dataset")
        rules.append((Q(organisation__in=member.filter(role__in=Membership.MAINTAINERS)), Access.MAINTAIN))
        rules.append((Q(organisation__in=member) | Q(pk__in=granted), Access.DATA))
    if links := getattr(user, REVIEW_LINKS, None):
        rules.append((Q(pk__in=ReviewLink.objects.valid().filter(digest__in=links).values("dataset")), Access.DATA))
    return rules


def reads_everything(user: Visitor) -> bool:
    return user.is_active and user.is_superuser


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
    enough = (rule for rule, level in rules if level >= needed)
    return _annotated(rules).filter(reduce(or_, enough, Q(pk__in=[])))


def closed_datasets_for(user: Visitor) -> list[int]:
    """The keys of the datasets whose data this user may read, and the public may not."""
    if not (rules := [rule for rule, level in _privileges(user) if level >= Access.DATA]):
        return []
    return list(Dataset.objects.filter(reduce(or_, rules)).exclude(_open_to_all()).values_list("pk", flat=True))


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
    return Organisation.objects.filter(Q(pk__in=own) | Q(pk__in=datasets_for(user).values("organisation")))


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
