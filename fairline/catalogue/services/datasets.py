"""Creating and describing datasets, and granting access to them."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from fairline.catalogue import changelog
from fairline.catalogue.access import Access, Visitor, find_dataset, organisations_maintained_by
from fairline.catalogue.licences import spelt_as_spdx
from fairline.catalogue.models import Change, Dataset, Organisation, User
from fairline.catalogue.slugs import with_free_slug
from fairline.errors import InputError
from fairline.phrases import quoted
from fairline.quality.schema import checked_schema
from fairline.tables.options import ReadOptions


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
    changelog.record(Change.Kind.CREATED, dataset)
    dataset.access = Access.MAINTAIN
    return dataset


@transaction.atomic
def edit_dataset(user: Visitor, slug: str, **metadata: Any) -> Dataset:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    _describe(dataset, metadata)
    dataset.save(update_fields=list(metadata))
    changelog.record(Change.Kind.EDITED, dataset)
    return dataset


def _describe(dataset: Dataset, metadata: dict[str, Any]) -> None:
    for name, value in metadata.items():
        setattr(dataset, name, value)
    dataset.license = spelt_as_spdx(dataset.license)
    dataset.reading_options = ReadOptions.parse(dataset.reading_options).to_json()
    dataset.rules = checked_schema(dataset.rules)
    if metadata.get("standing_recipe"):
        from fairline.toolkit.recipes import Recipe

        dataset.standing_recipe = Recipe.parse(metadata["standing_recipe"]).to_json()
    dataset.standing_recipe = dataset.standing_recipe or {}
    dataset.clean_fields(exclude=["slug"])


def set_grant(user: Visitor, slug: str, grantee: str, *, granted: bool) -> None:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    if (found := User.objects.filter(username=grantee).first()) is None:
        raise InputError(f"There is no user {quoted(grantee)}.")
    if granted:
        dataset.grants.get_or_create(user=found)
    else:
        dataset.grants.filter(user=found).delete()
