"""Creating and describing datasets."""

from datetime import UTC, datetime, time
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from fairline.catalogue import audit, changelog, jobs
from fairline.catalogue.access import Access, find_dataset, organisations_maintained_by
from fairline.catalogue.licences import spelt_as_spdx
from fairline.catalogue.models import Change, Dataset, Job, Organisation, User
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.catalogue.services.harvests import refuse_harvested_edit
from fairline.catalogue.services.mentions import without_erased
from fairline.catalogue.services.review import resume_drafted
from fairline.catalogue.slugs import with_free_slug
from fairline.errors import InputError
from fairline.plain import Json
from fairline.quality.schema import checked_schema
from fairline.tables.options import ReadOptions

# These name columns and values, so they are for those who may read the data, and stay out of the audit log.
DATA_FIELDS = ("units", "column_notes", "reading_options", "rules", "standing_recipe")
ACCESS_FIELDS = ("visibility", "embargo_until", "lists_columns")
EDITABLE = (*DESCRIPTIVE, *ACCESS_FIELDS, *DATA_FIELDS, "draft", "hold_on_broken_rules", "hold_major_changes")


@transaction.atomic
def create_dataset(user: User, *, organisation: Organisation | None = None, **metadata: Any) -> Dataset:
    organisation = organisation or user.own_organisation
    if not organisations_maintained_by(user).filter(pk=organisation.pk).exists():
        raise PermissionDenied("Only an organisation's editors can add datasets to it.")
    dataset = Dataset(organisation=organisation)
    _describe(dataset, metadata)

    def save(slug: str) -> None:
        dataset.slug = slug
        dataset.save()

    with_free_slug(dataset.title, "dataset", save)
    _await_embargo(dataset)
    audit.note(user, "created the dataset", dataset)
    changelog.record(Change.Kind.CREATED, dataset)
    dataset.access = Access.MAINTAIN
    return dataset


@transaction.atomic
def edit_dataset(user: User, slug: str, **metadata: Any) -> Dataset:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    dataset.refresh_from_db(fields=list(EDITABLE), from_queryset=Dataset.objects.select_for_update())
    if metadata.get("draft") and not dataset.draft:
        raise InputError("A dataset that has been described cannot become a draft again.")
    before, was_open = {name: getattr(dataset, name) for name in metadata}, _is_open(dataset)
    _describe(dataset, metadata)
    if not (changed := [name for name, old in before.items() if getattr(dataset, name) != old]):
        return dataset
    refuse_harvested_edit(dataset, changed)
    children = changelog.locked_children(dataset) if _is_open(dataset) != was_open else []
    dataset.save(update_fields=changed)
    if "draft" in changed:
        resume_drafted(dataset)
    if {"embargo_until", "visibility"} & set(changed):
        _await_embargo(dataset)
    changes = [_change(dataset, name, before[name]) for name in changed]
    audit.note(user, "edited the metadata", dataset, without_erased(dataset, changes))
    _record_edit(dataset, children)
    return dataset


def _is_open(dataset: Dataset) -> bool:
    return dataset.openness == Dataset.Visibility.PUBLIC


def _record_edit(dataset: Dataset, children: list[Dataset]) -> None:
    changelog.record(Change.Kind.EDITED, dataset)
    for child in children:
        changelog.record(Change.Kind.LINKED, child)


def _change(dataset: Dataset, name: str, old: Any) -> Json:
    return {"field": name} | ({} if name in DATA_FIELDS else {"old": old, "new": getattr(dataset, name)})


def _describe(dataset: Dataset, metadata: dict[str, Any]) -> None:
    for name, value in metadata.items():
        setattr(dataset, name, value)
    dataset.license = spelt_as_spdx(dataset.license)
    dataset.doi = dataset.doi.rpartition("doi.org/")[2].removeprefix("doi:")
    dataset.creators = [_person(creator) for creator in dataset.creators]
    dataset.reading_options = ReadOptions.parse(dataset.reading_options).to_json()
    dataset.rules = checked_schema(dataset.rules)
    if metadata.get("standing_recipe"):
        from fairline.toolkit.recipes import Recipe

        dataset.standing_recipe = Recipe.parse(metadata["standing_recipe"]).to_json()
    dataset.standing_recipe = dataset.standing_recipe or {}
    dataset.clean_fields(exclude=["slug", "organisation", "latest"])
    dataset.clean()


def _person(given: Json) -> Json:
    orcid = given.get("orcid", "").rpartition("orcid.org/")[2].upper()
    return {part: value for part, value in (given | {"orcid": orcid}).items() if value}


def _await_embargo(dataset: Dataset) -> None:
    if dataset.embargo_until and dataset.embargoed:
        end = datetime.combine(dataset.embargo_until, time(), UTC)
        jobs.enqueue(Job.Kind.EMBARGO, dataset.pk, f"embargo {dataset.pk} {end.date()}", not_before=end)


@transaction.atomic
def announce_embargo_end(dataset_id: int) -> None:
    """The policy goes by the calendar. This tells whatever follows the change log."""
    dataset = Dataset.lock(dataset_id)
    _record_edit(dataset, changelog.locked_children(dataset) if _is_open(dataset) else [])
