"""Telling next year's figures from a new estimate of this year's."""

import re

import polars as pl

from fairline.quality.timeline import YEAR_HEADING
from fairline.versioning.diff.pairs import Alignment, Pairing, same

_NAMED_AS_PERIOD = re.compile(r"(?i)(^|[\W_])(year|yr|quarter|month|week|day|date|period|season|wave)($|[\W_])")
_SAMPLE_ROWS = 2_000


def is_another_period(pairing: Pairing, rows: Alignment) -> bool:
    """Each table states one period, these differ, and so do the figures. With the same figures it is only a stamp."""
    periods = [name for name in pairing.names if _states_two_periods(pairing, name)]
    if not periods or not len(rows) or _are_stamps(pairing, periods, rows.key):
        return False
    some, others = rows.sample(_SAMPLE_ROWS), set(pairing.names) - {*periods, *rows.key}
    figures = [name for name in others if pairing.new[name].dtype.is_numeric()]
    return any(same(*pairing.aligned(name, some)).mean() < 0.5 for name in figures)


def _are_stamps(pairing: Pairing, periods: list[str], key: tuple[str, ...]) -> bool:
    """Where the key gives each row a date or a year of its own, one date for them all is that of the export."""
    dated = pairing.new.names_of("date", "datetime")
    return set(periods) <= set(dated) and any(name in dated or YEAR_HEADING.fullmatch(name) for name in key)


def _states_two_periods(pairing: Pairing, name: str) -> bool:
    if not (_NAMED_AS_PERIOD.search(name) or pairing.new.types[name] in ("date", "datetime")):
        return False
    old, new = pairing.columns(name)
    return _is_constant(old) and _is_constant(new) and old[0] != new[0]


def _is_constant(values: pl.Series) -> bool:
    return len(values) > 1 and not values.null_count() and values.min() == values.max()
