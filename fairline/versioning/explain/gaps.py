"""Formulas for cells that were filled in or blanked, in a column that is otherwise as it was."""

from collections.abc import Iterator

import polars as pl

from fairline.tables.sql import identifier, literal
from fairline.versioning.explain.groups import window
from fairline.versioning.explain.problem import Formula, Source


def fillings(name: str, filled: pl.Series, source: Source) -> Iterator[Formula]:
    """`filled` is what the missing cells of the old column `name` have become."""
    x, numeric = identifier(name), filled.dtype.is_numeric()
    fills = {}
    if filled.n_unique() == 1:
        statistics = {"avg": "its mean", "median": "its median"} if numeric else {}
        fills = {
            f"{how}({x}) OVER ()": words for how, words in (statistics | {"mode": "its most frequent value"}).items()
        }
        fills = ({literal(0): "0"} if numeric and filled[0] == 0 else fills) | {literal(filled[0]): str(filled[0])}
    else:
        fills[f"last_value({x} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)"] = "the previous value"
        fills[f"first_value({x} IGNORE NULLS) OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)"] = (
            "the next value"
        )
    if numeric and filled.n_unique() > 1:
        for axis in source.table.names_of("datetime", "date", "integer")[:2]:
            fills[f"fill(CAST({x} AS DOUBLE)) OVER (ORDER BY {identifier(axis)})"] = f"interpolation along {axis}"
        for group in source.groups[:4]:
            fills |= {
                f"{how}({x}) {window([group])}": f"the {words} of its {group}"
                for how, words in (("avg", "mean"), ("median", "median"))
            }
    return (Formula(f"coalesce({x}, {sql})", "filled gaps", words) for sql, words in fills.items())


def blankings(name: str, blanked: pl.Series) -> Iterator[Formula]:
    """`blanked` is what the cells that are now missing used to hold."""
    if blanked.n_unique() == 1:
        yield Formula(f"nullif({identifier(name)}, {literal(blanked[0])})", "missing marker", str(blanked[0]))
