"""Replacing many columns by a few."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from fairline.errors import InputError
from fairline.learning.extra import from_extra
from fairline.learning.features.additions import check_free, check_size
from fairline.learning.features.encoding import Encoder, Matrix, codes_of
from fairline.phrases import counted, percent
from fairline.plain import Json
from fairline.tables.operation import Context, Names, Operation, Outcome, columns_field
from fairline.tables.table import Floats, Table, as_floats

MOST_ROWS = {"tsne": 10_000, "umap": 50_000}
_MOST_COMPONENTS = {"tsne": 3, "umap": 50}
_LEAST_ROWS_MAPPED = 10
_BATCH_CELLS = 2_000_000


class Reduce(Operation):
    """Replace many columns by a few components."""

    name: ClassVar[str] = "reduce"

    method: Literal["pca", "incremental-pca", "random-projection", "hashing", "tsne", "umap"] = Field(
        default="pca", description=f"tsne takes up to {MOST_ROWS['tsne']:,} rows, and umap {MOST_ROWS['umap']:,}."
    )
    components: int = Field(default=2, ge=1, le=1_024, description="How many. They are named component_1 and so on.")
    columns: Names | None = columns_field("all. Free text and constant columns stay, except in hashing")
    keep: Names | None = Field(default=None, description="Columns to leave as they are, such as the target.")
    neighbours: int = Field(default=30, ge=2, le=200, description="For tsne and umap: the size of a neighbourhood.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.components > (most := _MOST_COMPONENTS.get(self.method, self.components)):
            raise ValueError(f"components: {self.method} gives at most {most}")
        return self

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"columns": self.columns or [], "keep": self.keep or []}

    def columns_after(self, names: list[str]) -> list[str]:
        candidates = self._candidates(names)
        return [name for name in names if name not in candidates] + self._new_names

    def _candidates(self, names: list[str]) -> list[str]:
        return [name for name in names if name in (self.columns or names) and name not in (self.keep or [])]

    @property
    def _new_names(self) -> list[str]:
        return [f"component_{number + 1}" for number in range(self.components)]

    def apply(self, table: Table, context: Context) -> Outcome:
        check_size(table.rows, self.components)
        if not (names := self._candidates(table.names)):
            raise InputError("keep: no column is left to reduce.")
        encoder = None if self.method == "hashing" else Encoder(table, names).required()
        names = encoder.names if encoder else names
        others = [name for name in table.names if name not in names]
        check_free(self._new_names, others)
        scores, report = self._scores(table, encoder, context) if encoder else (self._hashed(table, names), {})
        new = [pl.Series(name, values, pl.Float64) for name, values in zip(self._new_names, scores.T, strict=True)]
        summary = f"Reduced {counted(len(names), 'column')} to {self.components:,} by {self.method}."
        if "explained_variance" in report:
            summary += f" That keeps {percent(min(1, round(sum(report['explained_variance']), 5)))} of the variance."
        return Outcome(pl.DataFrame([*table.select(others), *new]), summary, report | {"columns": names})

    def _scores(self, table: Table, encoder: Encoder, context: Context) -> tuple[Matrix, Json]:
        width = len(encoder.owners)
        if self.components > (most := min(width, table.rows)):
            raise InputError(f"components: these rows and columns give at most {most:,}.")
        if self.method in MOST_ROWS:
            return self._mapped(table, encoder, context), {}
        model = self._projection(table, encoder, context)
        scores = np.vstack([model.transform(batch) for batch in self._batches(table, encoder, context)])
        if self.method == "random-projection":
            return scores, {}
        return scores, {"explained_variance": model.explained_variance_ratio_.tolist()}

    def _projection(self, table: Table, encoder: Encoder, context: Context) -> Any:
        from sklearn.decomposition import PCA, IncrementalPCA
        from sklearn.random_projection import GaussianRandomProjection

        if self.method == "pca":
            return PCA(self.components, random_state=context.seed).fit(encoder(table.select(encoder.names)))
        if self.method == "random-projection":
            return GaussianRandomProjection(self.components, random_state=context.seed).fit(encoder(table.sample(1)))
        model = IncrementalPCA(self.components)
        for batch in self._batches(table, encoder, context):
            model.partial_fit(batch)
        return model

    def _batches(self, table: Table, encoder: Encoder, context: Context) -> Iterator[Matrix]:
        """None has fewer rows than there are components."""
        count = max(1, table.rows // max(self.components, _BATCH_CELLS // len(encoder.owners)))
        for start, end in pairwise(table.rows * number // count for number in range(count + 1)):
            context.progress(start / table.rows)
            yield encoder(table.take(np.arange(start, end), encoder.names))

    def _mapped(self, table: Table, encoder: Encoder, context: Context) -> Matrix:
        least, most = max(_LEAST_ROWS_MAPPED, self.components + 2), MOST_ROWS[self.method]
        if not least <= table.rows <= most:
            advice = " Take a coreset first, or use pca." * (table.rows > most)
            raise InputError(f"{self.method} takes {least} to {most:,} rows, and there are {table.rows:,}.{advice}")
        neighbours = min(self.neighbours, (table.rows - 1) // 3)
        mapping = _tsne if self.method == "tsne" else _umap
        return mapping(encoder(table.select(encoder.names)), self.components, neighbours, context)

    def _hashed(self, table: Table, names: list[str]) -> Floats:
        """Nothing is fitted, so a row gives the same components in any table."""
        from sklearn.feature_extraction import FeatureHasher

        hasher, scores = FeatureHasher(self.components, input_type="string"), np.zeros((table.rows, self.components))
        for name in names:
            if (column := table[name]).dtype.is_numeric():
                values = np.nan_to_num(as_floats(column))
                # On a logarithmic scale, so that large units do not drown the labels.
                tokens, codes, weights = [name], np.zeros(table.rows, int), np.sign(values) * np.log1p(np.abs(values))
            else:
                column = column.cast(pl.String)
                tokens = [f"{name}={label}" for label in column.drop_nulls().unique().sort()] or [name]
                codes, weights = codes_of(column), column.is_not_null().to_numpy()
            places = hasher.transform([token] for token in tokens)
            scores[np.arange(table.rows), places.indices[codes]] += places.data[codes] * weights
        return scores


def _tsne(matrix: Matrix, components: int, neighbours: int, context: Context) -> Matrix:
    from sklearn.manifold import TSNE

    # A wider angle treats more distant rows as one, which is a third quicker and keeps neighbours as well.
    rounds, angle = context.by_effort((300, 0.8), (500, 0.8), (1_000, 0.5))
    model = TSNE(components, perplexity=neighbours, max_iter=rounds, angle=angle, random_state=context.seed)
    return np.asarray(model.fit_transform(matrix))


def _umap(matrix: Matrix, components: int, neighbours: int, context: Context) -> Matrix:
    from sklearn.neighbors import NearestNeighbors

    # An exact search is done long before UMAP's own has compiled.
    distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(matrix).kneighbors(matrix)
    with warnings.catch_warnings(action="ignore"):  # about TensorFlow, future defaults and `transform`: none is used
        model = from_extra("umap").UMAP(
            n_neighbors=neighbours,
            n_components=components,
            precomputed_knn=(nearest, distances.astype(np.float32)),
            force_approximation_algorithm=True,  # or small tables ignore the neighbours given
            n_epochs=context.by_effort(100, 200, 500),
            random_state=context.seed,
        )
        return np.asarray(model.fit_transform(matrix))
