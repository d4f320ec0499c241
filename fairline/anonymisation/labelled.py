"""Forms and long tables, in which the cell to the left says what a value is, as in "Date of birth | 1975-08-07"."""

import polars as pl

from fairline.anonymisation.columns import Identifier, Spared
from fairline.anonymisation.headings import is_bare_name, is_telling
from fairline.anonymisation.text.finding import find_personal
from fairline.tables.table import Table

_ROWS = 2_000
_MOST_LABELS = 300
_LONGEST = 120
_MOST_VALUES = 200


def labelled_identifier(table: Table, name: str, spared: Spared) -> Identifier | None:
    """The value must bear its label out, as a data dictionary has the same labels beside descriptions."""
    pairs = _telling_pairs(table, name)
    texts = [f"{label}: {value}" for label, value in pairs]
    for (label, _), text, found in zip(pairs, texts, find_personal(texts, model=False) if texts else [], strict=True):
        for one in found:
            if one.start > len(label) and not spared(value := text[one.start : one.end]):
                return one.kind, value, True
    return None


def _telling_pairs(table: Table, name: str) -> list[tuple[str, str]]:
    place = table.names.index(name)
    both = table.names[max(0, place - 1) : place + 1]
    if [table.types[one] for one in both] != ["text", "text"]:
        return []
    rows = table.data.lazy().select(pl.nth(place - 1, place)).head(_ROWS).drop_nulls().collect()
    labels = rows.to_series().unique()
    if len(labels) > _MOST_LABELS:
        return []
    telling = [label for label in labels if len(label) <= _LONGEST and (is_telling(label) or is_bare_name(label))]
    chosen = rows.filter(pl.nth(0).is_in(telling)).head(_MOST_VALUES) if telling else rows.clear()
    return [(label, value[:_LONGEST]) for label, value in chosen.rows()]
