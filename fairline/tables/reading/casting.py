"""Carrying out the plans on a batch, and finding the values that contradict them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from fairline.tables.reading.markers import MARKERS, is_marker
from fairline.tables.reading.plans import Plan
from fairline.tables.reading.spelling import Spelling

MISFITS_KEPT = 8
_READ_AT_ONCE = 5_000


@dataclass
class Cast:
    frame: pl.DataFrame
    misfits: dict[str, list[str]] = field(default_factory=dict)
    markers: dict[str, set[str]] = field(default_factory=dict)
    trimmed: set[str] = field(default_factory=set)


def tidy(text: pl.Expr) -> pl.Expr:
    stripped = text.str.strip_chars()
    return pl.when(stripped.str.len_bytes() > 0).then(stripped)


def cast_batch(batch: pl.DataFrame, plans: Mapping[str, Plan]) -> Cast:
    quick = [(plan.spelling.quick if plan.spelling else tidy)(pl.col(name)) for name, plan in plans.items()]
    cast = Cast(batch.select([values.alias(name) for name, values in zip(plans, quick, strict=True)]))
    columns = []
    for (name, plan), values in zip(plans.items(), cast.frame, strict=True):
        texts = batch.get_column(name)
        if plan.spelling is None and (texts.str.len_bytes() != values.str.len_bytes()).any():
            cast.trimmed.add(name)
        if plan.spelling and values.null_count() > texts.null_count():
            values = _finish(cast, plan.spelling, texts, values)
        if (plan.rivals or plan.awaits_values) and (misfits := _news(plan, texts)):
            cast.misfits[name] = misfits
        columns.append(values)
    cast.frame = pl.DataFrame(columns)
    return cast


def _finish(cast: Cast, spelling: Spelling, texts: pl.Series, values: pl.Series) -> pl.Series:
    """Fill the cells that the quick reading left: padded ones, markers and unusual spellings."""
    places = (values.is_null() & texts.is_not_null()).arg_true()
    left = texts.gather(places).str.strip_chars()
    found = left.to_frame().select(spelling.quick(pl.first())).to_series()
    hard = left.filter(found.is_null()).unique(maintain_order=True).to_list()
    cast.markers[texts.name] = {text for text in hard if text and is_marker(text)}
    hard = [text for text in hard if not is_marker(text)]
    read = []
    for start in range(0, len(hard), _READ_AT_ONCE):
        read += spelling.read(hard[start : start + _READ_AT_ONCE])
        if None in read[start:]:
            misfits = [text for text, value in zip(hard, read, strict=False) if value is None]
            cast.misfits[texts.name] = misfits[:MISFITS_KEPT]
            return values
    if hard:
        exact = pl.Series(read, dtype=spelling.dtype)
        found = found.fill_null(left.replace_strict(pl.Series(hard), exact, default=None))
    if found.null_count() == len(found):
        return values
    slots = pl.repeat(None, len(values), dtype=pl.UInt32, eager=True).scatter(places, range(len(places)))
    return values.fill_null(found.gather(slots))


def _news(plan: Plan, texts: pl.Series) -> list[str]:
    """The values that end a wait: a first real value, or one that tells two rival readings apart."""
    stripped = texts.drop_nulls().unique(maintain_order=True).str.strip_chars()
    real = stripped.filter(~stripped.str.to_lowercase().is_in(MARKERS))
    if plan.awaits_values:
        return real.head(MISFITS_KEPT).to_list()
    distinct = real.to_list()
    first, second = (rival.read(distinct) for rival in plan.rivals)
    telling = [
        text
        for text, one, other in zip(distinct, first, second, strict=True)
        if one is None or other is None or (plan.spelling and one != other)
    ]
    return telling[:MISFITS_KEPT]
