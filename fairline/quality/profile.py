"""A table's profile."""

from dataclasses import dataclass, field

from fairline.quality.columns import ColumnProfile, profile_column
from fairline.quality.structure import Structure, autoscaled, correlations, numeric_matrix, varying
from fairline.tables.parallel import map_columns
from fairline.tables.table import NUMERIC_TYPES, Table

SAMPLE_ROWS = 50_000
STRUCTURE_COLUMNS = 200


@dataclass
class StructureSummary:
    components: int
    cumulative_variance: list[float]
    columns: list[str]


@dataclass
class Profile:
    rows: int
    columns: list[ColumnProfile]
    notes: list[str]
    structure: StructureSummary | None
    findings: list[str] = field(default_factory=list)


def profile_table(table: Table) -> Profile:
    columns = map_columns(lambda name: profile_column(table[name]), table.names, table.rows)
    names = table.names_of(*NUMERIC_TYPES)[:STRUCTURE_COLUMNS]
    matrix = numeric_matrix(table.sample(SAMPLE_ROWS, names))
    usable = varying(matrix)
    summary = None
    if len(usable) > 1:
        found = Structure.of([names[i] for i in usable], correlations(autoscaled(matrix[:, usable])))
        summary = StructureSummary(found.components, found.variances.cumsum().tolist(), found.columns)
    return Profile(table.rows, columns, table.notes, summary)
