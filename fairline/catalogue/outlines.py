"""The shape of a version's tables, without any of their values."""

import json
from dataclasses import dataclass

from django.db.models import Avg, FloatField, Sum, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, NullIf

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
    score = NullIf(KT("quality__score"), Value("null"), output_field=TextField())  # as SQLite spells a missing one
    totals = tables.aggregate(rows=Sum("rows"), score=Avg(Cast(score, FloatField())))
    if totals["rows"] is None:
        return None
    # Thousands of tables tend to have the same columns, which are then parsed only once.
    schemas = dict.fromkeys(tables.values_list(Cast("columns", TextField()), flat=True))
    types = {name: kind for schema in schemas for name, kind in json.loads(schema)}
    return Outline(**totals, columns=[describe_column(dataset, version, name, kind) for name, kind in types.items()])


def describe_column(dataset: Dataset, version: Version, name: str, kind: str) -> Json:
    # A unit that was given later also holds for the latest version, unless that was released with another.
    units = dataset.units | version.units if version.pk == dataset.latest_id else version.units
    return {"name": name, "type": kind, "unit": units.get(name, ""), "description": dataset.column_notes.get(name, "")}
