"""Spellings of 'no value'."""

from dataclasses import replace

import polars as pl

from fairline.phrases import listed, quoted
from fairline.tables.reading.numbers import plain_number
from fairline.tables.table import NUMERIC_TYPES, Table

# These count only among numbers, dates and booleans: in text, NA is Namibia.
MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "missing"}
    | {"-", "--", "–", "—", "?", ".", "..", "...", "…", ":"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)


def is_marker(text: str) -> bool:
    return text.lower() in MARKERS


def blank_declared(table: Table) -> Table:
    """Make the declared markers missing. Numbers match by value, so -200 also covers -200,0."""
    declared = table.read_as.missing
    if not declared:
        return table
    plains = [plain_number(text, ".") or plain_number(text, ",") for text in declared]
    numbers = [float(plain) for plain in plains if plain]
    columns = []
    for name, kind in table.types.items():
        values = pl.col(name)
        marked = (
            values.cast(pl.Float64).is_in(numbers) if kind in NUMERIC_TYPES else values.cast(pl.String).is_in(declared)
        )
        columns.append(pl.when(~marked).then(values).alias(name))
    note = f"Read {listed(map(quoted, declared))} as missing, as declared."
    return replace(table, data=table.data.select(columns), notes=[*table.notes, note])
