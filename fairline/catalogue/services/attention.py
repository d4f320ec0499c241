"""What waits for a user."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from fairline.catalogue.access import Access, reaches
from fairline.catalogue.models import AccessRequest, Dataset, Erasure, Source, Upload, User
from fairline.catalogue.notices import holders_of

_MOST_OF_A_KIND = 20
_ERASURE_NOTICES_LAST = timedelta(days=90)


@dataclass
class Waiting:
    kind: str
    dataset: Dataset
    message: str
    path: str


def waiting_for(user: User) -> list[Waiting]:
    maintained = reaches(user, Access.MAINTAIN, "dataset")
    uploads = Upload.objects.filter(maintained).select_related("dataset")
    # A failure is dealt with once something else has been sent.
    later = Upload.objects.filter(dataset=OuterRef("dataset"), pk__gt=OuterRef("pk"))
    failed = uploads.filter(~Exists(later), state=Upload.State.FAILED)
    requests = AccessRequest.objects.filter(maintained, state=AccessRequest.State.WAITING)
    failing = Source.objects.filter(maintained, failures__gt=0).select_related("dataset")
    return [
        *(_held(one) for one in uploads.filter(state=Upload.State.HELD)[:_MOST_OF_A_KIND]),
        *(Waiting("failed", one.dataset, one.error, one.get_absolute_url()) for one in failed[:_MOST_OF_A_KIND]),
        *(Waiting(one.state, one.dataset, one.error, one.get_absolute_url()) for one in failing[:_MOST_OF_A_KIND]),
        *(_request(one) for one in requests.select_related("dataset", "user")[:_MOST_OF_A_KIND]),
        *_erasures(user),
    ]


def _held(upload: Upload) -> Waiting:
    return Waiting(
        "held", upload.dataset, upload.holds[0]["message"] if upload.holds else "", upload.get_absolute_url()
    )


def _request(request: AccessRequest) -> Waiting:
    path = reverse("sharing", args=[request.dataset.slug])
    return Waiting("request", request.dataset, f"{request.user.username} asks for access.", path)


def _erasures(user: User) -> list[Waiting]:
    """Those who were granted the data may still hold copies of what was erased."""
    held = holders_of(OuterRef("dataset")).filter(pk=user.pk)
    recent = Erasure.objects.filter(Exists(held), created__gt=timezone.now() - _ERASURE_NOTICES_LAST)
    return [
        Waiting("erased", one.dataset, f"Delete any copies of {', '.join(one.erased)}.", one.dataset.get_absolute_url())
        for one in recent.select_related("dataset")
        if one.erased
    ]
