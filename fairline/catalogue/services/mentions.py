"""An erased person in what people wrote. Records of the past are blanked; what is still in use is only reported."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Model

from fairline.catalogue.models import Dataset, Preview
from fairline.catalogue.models.description import DESCRIPTIVE
from fairline.plain import Json

BLANK = "[erased]"
# A standing recipe may be what keeps the person out, and a description needs an editor.
_IN_USE = (*DESCRIPTIVE, "column_notes", "standing_recipe")
# Of each entry in these lists, the parts that can quote someone. The rest is structure, which must stay.
_QUOTING = {"steps": ("parameters", "summary", "report"), "changes": ("old", "new")}


def left_to_edit(dataset: Dataset, traces: list[Json]) -> list[str]:
    """The places that mention the person, and that an erasure does not change."""
    if not traces:
        return []
    places = {name: getattr(dataset, name) for name in _IN_USE}
    for number, creators in dataset.versions.exclude(creators=[]).values_list("number", "creators"):
        places[f"creators of version {number}"] = creators
    theirs = _mentioning(list(places.values()), dataset, traces)
    return [place for place, value in places.items() if not theirs.isdisjoint(_texts(value))]


def in_history(dataset: Dataset, traces: list[Json]) -> int:
    """How many of its records of runs, reasons and edits mention the person."""
    return len(_blanked_history(dataset, traces)) + len(_previews(dataset, traces))


def blank_history(dataset: Dataset, traces: list[Json]) -> bool:
    """Call it under the dataset's lock. True if anything changed."""
    Preview.objects.filter(pk__in=_previews(dataset, traces)).delete()
    blanked = _blanked_history(dataset, traces)
    for row, field, value in blanked:
        type(row)._default_manager.filter(pk=row.pk).update(**{field: value})
    return bool(blanked)


def without_erased(dataset: Dataset, changes: list[Json]) -> list[Json]:
    """Editing someone out of the description must not write them into its history."""
    theirs = _mentioning(_quoted("changes", changes), dataset, erased_traces(dataset))
    return list(_blanked_field("changes", changes, theirs))


def erased_traces(dataset: Dataset) -> list[Json]:
    return [trace for traces in dataset.erasures.values_list("traces", flat=True) for trace in traces]


def _previews(dataset: Dataset, traces: list[Json]) -> list[int]:
    recipes = dict(Preview.objects.filter(table__reading__file__dataset=dataset).values_list("pk", "recipe"))
    theirs = _mentioning(list(recipes.values()), dataset, traces)
    return [pk for pk, recipe in recipes.items() if not theirs.isdisjoint(_texts(recipe))]


def _blanked_history(dataset: Dataset, traces: list[Json]) -> list[tuple[Model, str, Any]]:
    """Each row and field that mentions the person, with what it should hold instead."""
    history: list[tuple[Any, list[str]]] = [
        (dataset.uploads, ["recipe", "steps", "reason", "error"]),
        (dataset.versions, ["steps", "overruled_because", "withdrawn_because"]),
        (dataset.audit.exclude(changes=[]), ["changes"]),
    ]
    found = [
        (row, field, getattr(row, field))
        for rows, fields in history
        for row in rows.only("dataset", *fields)
        for field in fields
    ]
    theirs = _mentioning([_quoted(field, value) for _, field, value in found], dataset, traces)
    return [(row, field, new) for row, field, old in found if (new := _blanked_field(field, old, theirs)) != old]


def _quoted(field: str, value: Any) -> Any:
    return [entry.get(part) for entry in value for part in _QUOTING[field]] if field in _QUOTING else value


def _blanked_field(field: str, value: Any, theirs: set[str]) -> Any:
    if field not in _QUOTING:
        return _blanked(value, theirs)
    return [one | {part: _blanked(one[part], theirs) for part in _QUOTING[field] if part in one} for one in value]


def _blanked(value: Any, theirs: set[str]) -> Any:
    if isinstance(value, dict):
        return {_blanked(key, theirs): _blanked(item, theirs) for key, item in value.items()}
    if isinstance(value, list):
        return [_blanked(item, theirs) for item in value]
    return value if theirs.isdisjoint(_texts(value)) else BLANK


def _texts(value: Any) -> Iterator[str]:
    """A whole number may identify someone too."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


def _mentioning(value: Any, dataset: Dataset, traces: list[Json]) -> set[str]:
    if not traces or not (texts := set(_texts(value))):
        return set()
    from fairline.anonymisation.traces import named_after

    return named_after(texts, traces, dataset.key)
