"""A table's fitted parameters: enough to compare it with another, and none of its rows."""

import os
from collections.abc import Sequence
from contextlib import ContextDecorator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from fairline.errors import InputError
from fairline.plain import Json, plain
from fairline.quality.structure import Structure, autoscaled, correlations, numeric_matrix, varying
from fairline.tables.table import NUMERIC_TYPES, Floats, Table
from fairline.versioning.similarity import autoencoder, drift, pca

FORMAT = "fairline-fingerprint-1"
SAMPLE_ROWS = 5_000
MOST_COLUMNS = 64
LEAST_ROWS = 10
LEAST_COLUMNS = 2
LEAST_SHARED_ROWS = 50

# On matrices this small more threads only wait for each other, and on a busy machine they wait for a second.
one_blas_thread: ContextDecorator = threadpool_limits.wrap(limits=1, user_api="blas")


@dataclass
class Sample:
    """A table's measurements, in at most `SAMPLE_ROWS` rows."""

    columns: list[str]
    values: Floats

    @classmethod
    def of(cls, table: Table, names: Sequence[str] | None = None) -> "Sample":
        names = table.names_of(*NUMERIC_TYPES) if names is None else names
        names = names[: 2 * MOST_COLUMNS]
        matrix = numeric_matrix(table.sample(SAMPLE_ROWS, names))
        usable = [i for i in varying(matrix) if not _is_index(matrix[:, i])][:MOST_COLUMNS]
        return cls([names[i] for i in usable], matrix[:, usable])

    def only(self, columns: Sequence[str]) -> "Sample":
        return Sample(list(columns), self.values[:, [self.columns.index(name) for name in columns]])

    @property
    def fittable(self) -> bool:
        return len(self.columns) >= LEAST_COLUMNS and len(self.values) >= LEAST_ROWS

    @cached_property
    def scaled(self) -> Floats:
        return autoscaled(self.values)

    @cached_property
    def structure(self) -> Structure:
        return Structure.of(self.columns, correlations(self.scaled))

    @cached_property
    def resamples(self) -> list[Structure]:
        return pca.resampled(self.structure, self.scaled, seed=len(self.values) + int(self.values[0].argsort()[0]))

    @cached_property
    def quantiles(self) -> dict[str, Floats]:
        return {name: drift.quantiles(values) for name, values in zip(self.columns, self.values.T, strict=True)}

    def noise(self, size: int) -> float:
        return pca.sampling_noise(self.structure, self.resamples, size)


def _is_index(values: Floats) -> bool:
    """Whole numbers that only ever rise are identifiers or times, and no part of what was measured."""
    return len(values) >= LEAST_ROWS and bool((np.diff(values) > 0).all() and (values == values.round()).all())


@dataclass
class Fingerprint:
    rows: int
    types: dict[str, str]
    sampled_rows: int
    quantiles: dict[str, Floats] = field(default_factory=dict)
    structure: Structure | None = None
    noise: float = 0.0
    weights: autoencoder.Weights = field(default_factory=list)
    format: str = FORMAT

    @classmethod
    @one_blas_thread
    def of(cls, table: Table) -> "Fingerprint":
        sample = Sample.of(table)
        found = cls(table.rows, table.types, len(sample.values))
        if len(sample.values) >= LEAST_ROWS:
            found.quantiles = sample.quantiles
        if sample.fittable:
            size = pca.latent_size(sample.structure)
            found.structure, found.noise = sample.structure, sample.noise(size)
            found.weights = autoencoder.fit(sample.scaled, size)
        return found

    def to_json(self) -> Json:
        stored: Json = plain(self)
        return {"format": FORMAT} | stored

    @classmethod
    def from_json(cls, stored: Json) -> "Fingerprint":
        try:
            found = cls(int(stored["rows"]), dict(stored["types"]), int(stored["sampled_rows"]))
            found.quantiles = {name: _array(v, len(drift.LEVELS)) for name, v in stored["quantiles"].items()}
            if fitted := stored["structure"]:
                width = len(fitted["columns"])
                variances, loadings = (
                    _array(fitted["variances"], width),
                    _array(fitted["loadings"], width, width),
                )
                found.structure, found.noise = (
                    Structure(fitted["columns"], variances, loadings),
                    float(stored["noise"]),
                )
                found.weights = autoencoder.checked_weights(stored["weights"], width)
                if set(found.quantiles) != set(fitted["columns"]):
                    raise ValueError("its columns disagree")
            elif len(found.quantiles) >= LEAST_COLUMNS:
                raise ValueError("it has no model")
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"The fingerprint is damaged: {error}.") from error
        return found


def is_fingerprint_file(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b'{"format":"' + FORMAT.encode() in b"".join(file.read(100).split())


def _array(values: object, *shape: int) -> Floats:
    return np.array(values, float).reshape(shape)
