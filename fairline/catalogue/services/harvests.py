"""An organisation's harvest sources, and when they run."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from fairline.catalogue import audit, jobs
from fairline.catalogue.access import Visitor, find_organisation
from fairline.catalogue.models import Dataset, HarvestRun, HarvestSource, Job, Membership, User
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.errors import ConflictError
from fairline.phrases import listed

_RUNS_KEPT = 50


def sources_of(user: Visitor, organisation: str) -> QuerySet[HarvestSource]:
    return find_organisation(user, organisation, Membership.Role.ADMIN).harvest_sources.filter(removed=False)


def find_source(user: Visitor, organisation: str, pk: int) -> HarvestSource:
    return get_object_or_404(sources_of(user, organisation), pk=pk)


def find_run(user: Visitor, organisation: str, pk: int, run: int) -> HarvestRun:
    return get_object_or_404(find_source(user, organisation, pk).runs, pk=run)


def _locked(user: User, organisation: str, pk: int) -> HarvestSource:
    """Against its timer, which would else queue a second run, or schedule a source that has been removed."""
    return get_object_or_404(sources_of(user, organisation).select_for_update(), pk=pk)


@transaction.atomic
def add_source(user: User, organisation: str, url: str, **settings: Any) -> HarvestSource:
    """Its first run starts at once."""
    owner = find_organisation(user, organisation, Membership.Role.ADMIN)
    source = HarvestSource(organisation=owner, url=url, **settings)
    source.clean_fields()
    if earlier := owner.harvest_sources.select_for_update().filter(url=url).first():
        if not earlier.removed:
            raise ConflictError("The organisation already harvests this address.")
        source.pk = earlier.pk
    source.save()
    audit.note(user, f"added the harvest source {url}", owner)
    _queue_run(source)
    _set_timer(source)
    return source


@transaction.atomic
def run_source(user: User, organisation: str, pk: int) -> HarvestRun:
    source = _locked(user, organisation, pk)
    audit.note(user, f"ran the harvest of {source.url}", source.organisation)
    return _queue_run(source)


@transaction.atomic
def remove_source(user: User, organisation: str, pk: int) -> None:
    """A last run makes its datasets private."""
    source = _locked(user, organisation, pk)
    source.removed, source.next_run = True, None
    source.save()
    audit.note(user, f"removed the harvest source {source.url}", source.organisation)
    _queue_run(source)


@transaction.atomic
def run_if_due(source_id: int) -> None:
    """The timer is a job of its own, so that a run that crashes does not end the schedule."""
    if source := HarvestSource.objects.select_for_update().filter(pk=source_id, next_run__lte=timezone.now()).first():
        _queue_run(source)
        _set_timer(source)


def _queue_run(source: HarvestSource) -> HarvestRun:
    if waiting := source.runs.filter(started=None, error="").first():
        return waiting
    run = source.runs.create()
    source.runs.filter(pk__in=list(source.runs.values_list("pk", flat=True)[_RUNS_KEPT:])).delete()
    jobs.enqueue(Job.Kind.HARVEST, run.pk, f"harvest {source.pk}")
    return run


def _set_timer(source: HarvestSource) -> None:
    if source.every_hours:
        due = source.next_run = timezone.now() + timedelta(hours=source.every_hours)
        source.save(update_fields=["next_run"])
        jobs.enqueue(Job.Kind.HARVEST_TIMER, source.pk, f"harvest timer {source.pk} {due.timestamp():.0f}", due)


def refuse_harvested_edit(dataset: Dataset, changed: Iterable[str]) -> None:
    if dataset.remote and (overwritten := [name for name in changed if name in (*DESCRIPTIVE, "visibility")]):
        raise ConflictError(f"{_origin(dataset)}, which sets its {listed(overwritten)}. Make the change there.")


def refuse_harvested_upload(dataset: Dataset) -> None:
    if dataset.remote:
        raise ConflictError(f"{_origin(dataset)}, and its files stay there. Upload to a dataset of your own.")


def _origin(dataset: Dataset) -> str:
    return f"This dataset is harvested from {dataset.remote.get('source', 'another catalogue')}"
