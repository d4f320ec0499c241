"""How a table's columns bear on each other: correlation, collinearity and class overlap."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.quality.structure import Structure, autoscaled, correlations, numeric_matrix, varying
from fairline.tables.table import Floats

MOST_CLASSES = 20
MAX_VIF = 1e6
_DRAWN_COLUMNS = 40


@dataclass
class StructureSummary:
    components: int
    cumulative_variance: list[float]
    columns: list[str]


@dataclass
class Correlation:
    mean_absolute: float
    columns: list[str]  # the first of them, for the matrix
    matrix: Floats
    strongest: list[tuple[str, str, float]]
    vif: dict[str, float]


@dataclass
class ClassOverlap:
    column: str
    overlap: float  # 1 / (1 + Fisher's discriminant ratio): near 0, some one column separates the classes
    best_separated_by: str


@dataclass
class Relations:
    structure: StructureSummary | None = None
    correlation: Correlation | None = None
    class_overlap: list[ClassOverlap] | None = None


def measure_relations(numbers: pl.DataFrame, classes: pl.DataFrame) -> Relations:
    matrix = numeric_matrix(numbers)
    if not (usable := varying(matrix)):
        return Relations(class_overlap=[])
    names, scaled = [numbers.columns[i] for i in usable], autoscaled(matrix[:, usable])
    present = ~np.isnan(scaled)
    summands = np.hstack([present, filled := np.where(present, scaled, 0), filled**2])
    found = Relations(class_overlap=[overlap for labels in classes if (overlap := _overlap(labels, names, summands))])
    if len(names) > 1:
        pairwise = correlations(scaled)
        structure = Structure.of(names, pairwise)
        found.structure = StructureSummary(structure.components, structure.variances.cumsum().tolist(), names)
        found.correlation = _correlation(pairwise, structure)
    return found


def _correlation(matrix: Floats, structure: Structure) -> Correlation:
    names = structure.columns
    first, second = np.triu_indices(len(names), 1)
    sizes = np.abs(matrix[first, second])
    strongest = [
        (names[first[i]], names[second[i]], float(matrix[first[i], second[i]])) for i in np.argsort(-sizes)[:10]
    ]
    # The diagonal of the inverse, which a perfectly predictable column makes infinite.
    inflation = (structure.loadings**2 / np.maximum(structure.variances * len(names), 1e-12)).sum(axis=1)
    vif = dict(zip(names, np.minimum(inflation, MAX_VIF).tolist(), strict=True))
    drawn = matrix[:_DRAWN_COLUMNS, :_DRAWN_COLUMNS].round(4)
    return Correlation(float(sizes.mean()), names[:_DRAWN_COLUMNS], drawn, strongest, vif)


def _overlap(labels: pl.Series, names: list[str], summands: Floats) -> ClassOverlap | None:
    members = np.array([labels.eq_missing(label).to_numpy() for label in labels.drop_nulls().unique()], float)
    if len(members) < 2:
        return None
    counts, sums, squares = np.split(members @ summands, 3, axis=1)
    explained = (sums**2 / np.maximum(counts, 1)).sum(axis=0)
    between = explained - sums.sum(axis=0) ** 2 / np.maximum(counts.sum(axis=0), 1)
    ratios = between / np.maximum(squares.sum(axis=0) - explained, 1e-9)
    others = [i for i, name in enumerate(names) if name != labels.name]
    best = max(others, key=lambda i: ratios[i], default=None)
    return None if best is None else ClassOverlap(labels.name, float(1 / (1 + max(ratios[best], 0))), names[best])
