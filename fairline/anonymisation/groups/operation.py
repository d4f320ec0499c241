"""The k-anonymise operation."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Annotated, ClassVar

import numpy as np
import polars as pl
from pydantic import Field

from fairline.anonymisation.groups.diversity import Secret
from fairline.anonymisation.groups.measures import measured
from fairline.anonymisation.groups.mondrian import partition
from fairline.anonymisation.groups.roles import SMALLEST_SAFE_GROUP, roles_of
from fairline.anonymisation.groups.scales import Hierarchy, Scale
from fairline.errors import InputError
from fairline.phrases import counted, listed, quoted
from fairline.plain import Json
from fairline.tables.operation import Context, Names, Operation, Outcome
from fairline.tables.table import Mask, Rows, Table

_ROUNDING = 1e-9


class KAnonymise(Operation):
    """Make values less exact until every row looks like at least k - 1 others."""

    name: ClassVar[str] = "k-anonymise"

    k: int = Field(default=SMALLEST_SAFE_GROUP, ge=2, description="The fewest rows that may look alike.")
    quasi_identifiers: Names | None = Field(
        default=None, description="What an outsider could know, such as age and postcode. By default, those recognised."
    )
    hierarchies: dict[str, list[Annotated[list[str], Field(min_length=1)]]] | None = Field(
        default=None,
        description='By column, each value followed by ever wider terms: {"town": [["Lyon", "France", "Europe"]]}.',
    )
    sensitive: Names | None = Field(
        default=None,
        description="The columns that l and t protect; they stay as they are. By default, those recognised.",
    )
    l: int | None = Field(  # noqa: E741 - the name that l-diversity gives it
        default=None, ge=2, description="The fewest different values of each sensitive column in a group."
    )
    t: float | None = Field(
        default=None, gt=0, le=1, description="How far a group's sensitive values may be from the whole table's."
    )

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {
            "quasi_identifiers": self.quasi_identifiers or [],
            "hierarchies": list(self.hierarchies or {}),
            "sensitive": self.sensitive or [],
        }

    def apply(self, table: Table, context: Context) -> Outcome:
        if table.rows < self.k:
            raise InputError(f"k: the table has only {counted(table.rows, 'row')}, too few for a group of {self.k}.")
        names = self._identifying(table)
        secrets = self._secrets(table, names)
        scales = [self._scale(table[name]) for name in names]
        test = partial(self._hides, list(secrets.values())) if self.l or self.t else None
        groups = partition(scales, self.k, test, context.progress)
        columns, losses = zip(*(scale.generalised(groups) for scale in scales), strict=True)
        before = measured(table.select(names), self.k, 0.0)
        after = measured(pl.DataFrame(list(columns)), self.k, fmean(losses))
        report = {
            "quasi_identifiers": names,
            "sensitive": {name: _protection(secret, groups) for name, secret in secrets.items()},
            "before": before,
            "after": after,
            "detail_lost": dict(zip(names, losses, strict=True)),
        }
        summary = (
            f"Generalised {listed(names)} into {counted(after['groups'], 'group')} of at least "
            f"{after['smallest_group']} rows. Before, smaller groups than {self.k} held "
            f"{counted(before['rows_at_risk'], 'row')}."
        )
        return Outcome(table.to_polars().with_columns(columns), summary, report)

    def _identifying(self, table: Table) -> list[str]:
        with_hierarchy, sensitive = list(self.hierarchies or {}), self.sensitive or []
        names = self.quasi_identifiers or [
            name for name in [*roles_of(table).quasi_identifiers, *with_hierarchy] if name not in sensitive
        ]
        if not names:
            raise InputError("quasi_identifiers: none was recognised. Name the columns that an outsider could know.")
        if both := [name for name in sensitive if name in names]:
            raise InputError(f"sensitive: {listed(map(quoted, both))} cannot also be among the quasi_identifiers.")
        if unused := [name for name in with_hierarchy if name not in names]:
            raise InputError(f"hierarchies: {listed(map(quoted, unused))} must be among the quasi_identifiers.")
        return list(dict.fromkeys(names))

    def _secrets(self, table: Table, identifying: list[str]) -> dict[str, Secret]:
        names = self.sensitive or [name for name in roles_of(table).sensitive if name not in identifying]
        if not names and (self.l or self.t):
            raise InputError("sensitive: none was recognised. Name the columns that l and t should protect.")
        secrets = {name: Secret(table[name]) for name in names}
        for name, secret in secrets.items():
            if self.l and len(secret.shares) < self.l:
                raise InputError(f"l: {quoted(name)} has only {counted(len(secret.shares), 'different value')}.")
        return secrets

    def _scale(self, values: pl.Series) -> Scale:
        paths = (self.hierarchies or {}).get(values.name)
        return Scale(values) if paths is None else Hierarchy(values, paths)

    def _hides(self, secrets: list[Secret], rows: Rows, groups: Rows) -> Mask:
        diverse = [secret.diversity(rows, groups) >= self.l for secret in secrets if self.l]
        close = [secret.distance(rows, groups) <= self.t + _ROUNDING for secret in secrets if self.t]
        passing: Mask = np.logical_and.reduce(diverse + close)
        return passing


def _protection(secret: Secret, groups: Rows) -> Json:
    rows = np.arange(len(groups))
    return {"l": int(secret.diversity(rows, groups).min()), "t": float(secret.distance(rows, groups).max())}
