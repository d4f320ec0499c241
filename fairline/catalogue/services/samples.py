"""Synthetic samples: a maintainer makes one, reads its report, and only then offers it."""

import secrets
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from fairline.catalogue import audit, changelog
from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import Change, Dataset, Job, SyntheticSample, User
from fairline.catalogue.services import learning
from fairline.errors import ConflictError
from fairline.plain import Json

OPERATION = "synthesise"


@transaction.atomic
def start_sample(
    user: User,
    slug: str,
    parameters: Json | None = None,
    file: str | None = None,
    table: str | None = None,
    seed: int | None = None,
) -> SyntheticSample:
    from fairline.toolkit.operations import make_operation

    version = find_version(user, slug, "latest", Access.MAINTAIN)
    source, operation = learning.find_input(version, file, table), make_operation(OPERATION, parameters or {})
    source.require([name for names in operation.named_columns().values() for name in names])
    learning.admit(user, version)
    seed = secrets.randbits(31) if seed is None else seed  # so that trying again gives other rows
    sample = SyntheticSample.objects.create(
        user=user, parameters=operation.model_dump(mode="json"), seed=seed, **source.as_fields()
    )
    audit.note(user, f"made a synthetic sample of version {version.number}", version.dataset)
    learning.enqueue(Job.Kind.SAMPLE, sample.pk)
    return sample


def samples_of(dataset: Dataset) -> QuerySet[SyntheticSample]:
    """Until it is offered, a sample is for maintainers only. The dataset must come from the access policy."""
    return (
        dataset.samples.select_related("version") if dataset.access >= Access.MAINTAIN else dataset.samples.on_offer()
    )


def find_sample(user: Visitor, slug: str, uuid: UUID) -> SyntheticSample:
    return get_object_or_404(samples_of(find_dataset(user, slug)), uuid=uuid)


def _to_change(user: User, slug: str, uuid: UUID) -> SyntheticSample:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    Dataset.lock(dataset.pk)
    return get_object_or_404(samples_of(dataset), uuid=uuid)


@transaction.atomic
def offer_sample(user: User, slug: str, uuid: UUID) -> SyntheticSample:
    """It takes the place of the one that was on offer."""
    sample = _to_change(user, slug, uuid)
    if sample.state != "ready":
        raise ConflictError("Only a finished sample can be offered.")
    if sample.objections:
        raise ConflictError(" ".join(["This sample cannot be offered.", *sample.objections]))
    if not sample.offered:
        sample.dataset.samples.update(offered=None)
        sample.offered = timezone.now()
        sample.save(update_fields=["offered"])
        audit.note(user, f"offered a synthetic sample of version {sample.version.number}", sample.dataset)
        changelog.record(Change.Kind.EDITED, sample.dataset)
    return sample


@transaction.atomic
def delete_sample(user: User, slug: str, uuid: UUID) -> None:
    sample = _to_change(user, slug, uuid)
    sample.delete()
    verb = "took back" if sample.offered else "deleted"
    audit.note(user, f"{verb} a synthetic sample of version {sample.version.number}", sample.dataset)
    if sample.offered:
        changelog.record(Change.Kind.EDITED, sample.dataset)
