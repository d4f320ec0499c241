"""The columns that no generator may see."""

import re

import polars as pl

from fairline.anonymisation.columns import identifiers_in, is_free_text
from fairline.anonymisation.scan import Scan
from fairline.learning.synthetic.columns import is_common
from fairline.tables.table import Table

_FEW_LABELS = 20
_KEY_HEADING = re.compile(r"(?i:(^|[\W_])(id|key|uuid|guid))$|[a-z]I[dD]$")


def is_personal(values: pl.Series) -> bool:
    """Whether it holds a direct identifier anywhere, or is prose."""
    may_identify = values.dtype == pl.String or values.dtype.is_integer() or values.dtype.is_temporal()
    if may_identify and identifiers_in(values):
        return True
    if not is_free_text(values):
        return False
    if values.n_unique() > _FEW_LABELS:
        return True
    scan = Scan()  # a survey's long answers are labels, unless they name somebody
    scan.add_table(Table(values.to_frame()))
    return scan.personal or bool(scan.unchecked)


def is_key(values: pl.Series) -> bool:
    """Whether its values stand for single rows or subjects, and so have no distribution worth learning."""
    present = values.drop_nulls()
    distinct = present.n_unique()
    if distinct > _FEW_LABELS and _KEY_HEADING.search(values.name):
        return True
    if values.dtype == pl.String:
        return 2 * int(is_common(present).sum()) < len(present)
    counts_rows = values.dtype.is_integer() and distinct == len(values)
    return counts_rows and bool((present.sort().diff().drop_nulls() == 1).all())
