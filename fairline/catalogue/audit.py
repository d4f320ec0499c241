"""The audit log, which is also the history of each dataset's metadata."""

from collections.abc import Sequence

from django.db.models import QuerySet

from fairline.catalogue.access import Access, Visitor, find_dataset, find_organisation
from fairline.catalogue.models import AuditEntry, Dataset, Membership, Organisation, User
from fairline.plain import Json


def note(user: User, action: str, about: Dataset | Organisation, changes: Sequence[Json] = ()) -> None:
    """`action` continues a sentence that starts with the user's name."""
    dataset = about if isinstance(about, Dataset) else None
    organisation = dataset.organisation_id if dataset else about.pk
    AuditEntry.objects.create(user=user, action=action, dataset=dataset, organisation_id=organisation, changes=changes)


def of_dataset(user: Visitor, slug: str) -> QuerySet[AuditEntry]:
    """For maintainers only: an old description may date from when the dataset was private."""
    return find_dataset(user, slug, Access.MAINTAIN).audit.select_related("user", "dataset")


def of_organisation(user: Visitor, slug: str) -> QuerySet[AuditEntry]:
    return find_organisation(user, slug, Membership.Role.ADMIN).audit.select_related("user", "dataset")
