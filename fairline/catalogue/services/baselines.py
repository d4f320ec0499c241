"""Baseline models: starting one, who sees it, and how its score moves from version to version."""

from importlib.util import find_spec
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from pydantic import ValidationError

from fairline.catalogue import audit, changelog
from fairline.catalogue.access import Access, Visitor, find_dataset
from fairline.catalogue.lookups import find_version
from fairline.catalogue.models import Baseline, BaselineCheck, Change, Comparison, Dataset, Job, User, Version
from fairline.catalogue.services import learning
from fairline.errors import InputError
from fairline.learning.baselines import Search
from fairline.learning.extra import from_extra
from fairline.phrases import figure, quoted
from fairline.plain import Json

_READERS_SECONDS, _MAINTAINERS_SECONDS = 120, 900
_OWN_KEPT = 10
_LIBRARIES = ("optuna", "lightgbm", "safetensors")


def most_seconds(dataset: Dataset) -> int:
    """The largest budget of the user who asked."""
    return _MAINTAINERS_SECONDS if dataset.access >= Access.MAINTAIN else _READERS_SECONDS


@transaction.atomic
def start_baseline(
    user: User, slug: str, search: Json, version: str = "latest", file: str | None = None, table: str | None = None
) -> Baseline:
    found = find_version(user, slug, version, Access.DATA)
    dataset, source = found.dataset, learning.find_input(found, file, table)
    _require_libraries()
    checked = _checked(search, most_seconds(dataset))
    source.require([checked.target, *(checked.features or [])])
    learning.admit(user, found)
    shared = dataset.access >= Access.MAINTAIN
    parameters = checked.model_dump(mode="json")
    baseline = Baseline.objects.create(user=user, shared=shared, parameters=parameters, **source.as_fields())
    if shared:
        audit.note(user, f"started a baseline on version {found.number}", dataset)
    own = dataset.baselines.filter(user=user, shared=False)
    own.filter(pk__in=list(own.values_list("pk", flat=True)[_OWN_KEPT:])).delete()
    learning.enqueue(Job.Kind.BASELINE, baseline.pk)
    return baseline


def _require_libraries() -> None:
    """Only a missing one is imported, for its message: the web process has no use for them."""
    for module in _LIBRARIES:
        if find_spec(module) is None:
            from_extra(module)


def _checked(given: Json, most: int) -> Search:
    from fairline.toolkit.operations import explain

    try:
        search = Search.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error)) from error
    if search.seconds and search.seconds > most:
        raise InputError(f"seconds: Your budget here is at most {most} seconds.")
    return search.model_copy(update={"seconds": float(min(search.budget, most))})


def baselines_of(user: Visitor, dataset: Dataset) -> QuerySet[Baseline]:
    """The dataset's, and the user's own. The dataset must have been found with access to its data."""
    visible = dataset.baselines.filter(Q(shared=True) | Q(user__pk=user.pk or 0))
    return visible.select_related("version").prefetch_related("checks__version")


def find_baseline(user: Visitor, slug: str, uuid: UUID) -> Baseline:
    return get_object_or_404(baselines_of(user, find_dataset(user, slug, Access.DATA)), uuid=uuid)


def may_delete(baseline: Baseline) -> bool:
    """Of one that was found for the user who asked."""
    return not baseline.shared or baseline.dataset.access >= Access.MAINTAIN


@transaction.atomic
def delete_baseline(user: User, slug: str, uuid: UUID) -> None:
    baseline = find_baseline(user, slug, uuid)
    if not may_delete(baseline):
        raise PermissionDenied("Only the dataset's maintainers can do this.")
    dataset = Dataset.lock(baseline.dataset_id)
    dataset.baselines.filter(pk=baseline.pk).delete()
    if baseline.shared:
        audit.note(user, f"deleted a baseline of version {baseline.version.number}", dataset)
        announce(dataset)


def announce(dataset: Dataset) -> None:
    """The dataset's baselines have changed, and with them its provenance. Call it under the dataset's lock."""
    if dataset.latest:
        request_check(dataset.latest)
    changelog.record(Change.Kind.EDITED, dataset)


def request_check(version: Version) -> None:
    """Queue the check of the dataset's baseline on a later version. Call it under the dataset's lock."""
    baseline = Baseline.objects.filter(dataset=version.dataset_id).published().first()
    if baseline and baseline.version_id < version.pk:
        check, created = baseline.checks.get_or_create(version=version)
        if created:
            learning.enqueue(Job.Kind.BASELINE_CHECK, check.pk)


def score_movement(comparison: Comparison) -> Json | None:
    """How the baseline's score moved, if it was checked on the new version. For those who may see the comparison."""
    checks = BaselineCheck.objects.select_related("version", "baseline__version", "baseline__dataset")
    if (check := checks.filter(version=comparison.new_id or 0).order_by("-baseline").first()) is None:
        return None
    baseline = check.baseline
    # Where the old version has no score, the one that the baseline was trained on stands in, and is named.
    earlier = checks.filter(baseline=baseline, version=comparison.old_id, report__isnull=False).first() or baseline
    assert baseline.report is not None
    assert earlier.report is not None
    movement = {
        "id": str(baseline.uuid),
        "state": check.state,
        "error": check.error,
        "warnings": check.report["warnings"] if check.report else [],
        "target": baseline.parameters["target"],
        "metric": baseline.report["metric"],
        "higher_is_better": baseline.report["higher_is_better"],
        "old_version": earlier.version.number,
        "old_score": earlier.report["score"],
        "new_score": check.report and check.report["score"],
        "old_trivial": earlier.report["trivial"],
        "new_trivial": check.report and check.report["trivial"],
        "change": check.report and check.report["score"] - earlier.report["score"],
    }
    return movement | {"summary": _in_words(movement)}


def _in_words(movement: Json) -> str:
    subject = f"The baseline for {quoted(movement['target'])}"
    if movement["state"] == "processing":
        return f"{subject} is being checked on this version."
    if movement["error"]:
        return f"{subject} could not be checked on this version. {movement['error']}"
    old, new = figure(movement["old_score"]), figure(movement["new_score"])
    if old == new:
        return f"{subject} scores as it did on {movement['old_version']}: {movement['metric']} {new}."
    verdict = "better" if (movement["change"] > 0) == movement["higher_is_better"] else "worse"
    return f"{subject} does {verdict} than on {movement['old_version']}: {movement['metric']} went from {old} to {new}."
