"""The shape of a version's tables, without any of their values."""

from dataclasses import dataclass

from fairline.catalogue.access import shows_outline
from fairline.catalogue.models import Dataset, StoredTable, Version
from fairline.plain import Json


@dataclass
class Outline:
    rows: int
    score: float | None
    columns: list[Json]


def outline_of(dataset: Dataset, version: Version | None) -> Outline | None:
    """All its tables taken together. None if it has none, or the user may not know."""
    if version is None or not shows_outline(dataset):
        return None
    tables = StoredTable.objects.filter(reading__in=version.files.values("reading"))
    if not (found := list(tables.values_list("rows", "quality", "columns"))):
        return None
    scores = [quality["score"] for _, quality, _ in found if quality["score"] is not None]
    types = {name: kind for _, _, columns in found for name, kind in columns}
    columns = [describe_column(dataset, version, name, kind) for name, kind in types.items()]
    return Outline(sum(rows for rows, _, _ in found), sum(scores) / len(scores) if scores else None, columns)


def describe_column(dataset: Dataset, version: Version, name: str, kind: str) -> Json:
    # A unit that was given later also holds for the latest version, unless that was released with another.
    units = dataset.units | version.units if version.pk == dataset.latest_id else version.units
    return {"name": name, "type": kind, "unit": units.get(name, ""), "description": dataset.column_notes.get(name, "")}
