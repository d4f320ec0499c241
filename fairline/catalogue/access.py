"""The access policy. Every interface reaches datasets through `datasets_for`, and nothing else decides."""

from enum import IntEnum

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Q, QuerySet, Value, When
from django.http import Http404

from fairline.catalogue.models import Dataset, Grant, Membership, Organisation, User

Visitor = User | AnonymousUser
ANYONE = AnonymousUser()


class Access(IntEnum):
    NONE = 0
    METADATA = 1  # the description, and each version's number, relation, bump, file names, sizes and formats
    DATA = 2  # the files, and whatever is computed from them
    MAINTAIN = 3  # uploads, and every change


def datasets_for(user: Visitor, needed: Access = Access.METADATA) -> QuerySet[Dataset]:
    """The datasets that a user has at least this access to, each with its `access` set."""
    rules = [
        (Q(visibility=Dataset.Visibility.PUBLIC), Access.DATA),
        (Q(visibility=Dataset.Visibility.RESTRICTED), Access.METADATA),
    ]
    if isinstance(user, User) and user.is_active:
        member = Membership.objects.filter(user=user).values("organisation")
        rules[:0] = [
            (Q(organisation__in=organisations_maintained_by(user)), Access.MAINTAIN),
            (
                Q(organisation__in=member) | Q(pk__in=Grant.objects.filter(user=user).values("dataset")),
                Access.DATA,
            ),
        ]
    access = Case(*(When(rule, then=Value(int(level))) for rule, level in rules), default=Value(0))
    return Dataset.objects.annotate(access=access).filter(Q(access__gte=needed))  # type: ignore[no-redef]


def organisations_maintained_by(user: User) -> QuerySet[Organisation]:
    if user.is_superuser:
        return Organisation.objects.all()
    return Organisation.objects.filter(memberships__user=user, memberships__role__in=Membership.MAINTAINERS)


def find_dataset(user: Visitor, slug: str, needed: Access = Access.METADATA) -> Dataset:
    """A dataset that the user may not know of is missing in exactly the way that one that never existed is."""
    try:
        dataset = datasets_for(user).select_related("organisation", "latest").get(slug=slug)
    except Dataset.DoesNotExist:
        raise Http404("There is no such dataset.") from None
    if dataset.access < needed:
        raise PermissionDenied(
            "Only the dataset's maintainers can do this."
            if needed == Access.MAINTAIN
            else "The data is restricted to those who have been granted access."
        )
    return dataset
