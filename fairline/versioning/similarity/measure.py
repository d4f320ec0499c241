"""All the similarity measures for one pair of tables, either of which may be only a fingerprint."""

from dataclasses import dataclass, field

import numpy as np

from fairline.quality.structure import Structure
from fairline.versioning.similarity import autoencoder, pca
from fairline.versioning.similarity.autoencoder import AutoencoderSimilarity
from fairline.versioning.similarity.drift import Drift, drift
from fairline.versioning.similarity.fingerprint import LEAST_COLUMNS, LEAST_ROWS, Fingerprint, Sample, one_blas_thread
from fairline.versioning.similarity.pca import PcaSimilarity

Side = Sample | Fingerprint


@dataclass
class Similarity:
    pca: PcaSimilarity | None = None
    autoencoder: AutoencoderSimilarity | None = None
    reason: str | None = None  # why either is null
    columns: list[str] = field(default_factory=list)
    rows: tuple[int, int] = (0, 0)  # how many of each table were used
    drift: list[Drift] = field(default_factory=list)

    @property
    def substantial(self) -> bool:
        return any(measure and measure.substantial for measure in (self.pca, self.autoencoder))


@one_blas_thread
def measure_similarity(old: Side, new: Side, stored: Fingerprint | None = None) -> Similarity:
    """`stored` is the old table's fingerprint, if it has one: its weights then need no fitting."""
    found = Similarity(rows=(_rows(old), _rows(new)))
    if min(found.rows) < LEAST_ROWS:
        found.reason = f"A similarity needs {LEAST_ROWS} rows with numbers in each table."
        return found
    found.columns = [name for name in old.quantiles if name in new.quantiles]
    found.drift = [drift(name, old.quantiles[name], new.quantiles[name], found.rows) for name in found.columns]
    if len(found.columns) < LEAST_COLUMNS:
        found.reason = f"A similarity needs {LEAST_COLUMNS} shared numeric columns that vary."
        return found
    old, new = (side.only(found.columns) if isinstance(side, Sample) else side for side in (old, new))
    found.pca = _pca(old, new, found.columns)
    found.autoencoder = _autoencoder(old, new, stored)
    if found.autoencoder is None:
        found.reason = "The autoencoder needs the rows of one table, with all the columns of the other's model."
    return found


def _rows(side: Side) -> int:
    return len(side.values) if isinstance(side, Sample) else side.sampled_rows


def _structure(side: Side, columns: list[str]) -> Structure:
    assert side.structure is not None  # it has the columns, so it was fitted
    if side.structure.columns == columns:
        return side.structure
    places = [side.structure.columns.index(name) for name in columns]
    return Structure.of(columns, side.structure.correlation[np.ix_(places, places)])


def _pca(old: Side, new: Side, columns: list[str]) -> PcaSimilarity:
    before, after = _structure(old, columns), _structure(new, columns)
    size = pca.latent_size(before)
    noise = sum(side.noise(size) if isinstance(side, Sample) else side.noise for side in (old, new))
    both = isinstance(old, Sample) and isinstance(new, Sample)
    resamples = list(zip(old.resamples, new.resamples, strict=True)) if both else []  # type: ignore[union-attr]
    return pca.pca_similarity(before, after, noise, resamples)


def _autoencoder(old: Side, new: Side, stored: Fingerprint | None) -> AutoencoderSimilarity | None:
    if isinstance(new, Fingerprint):
        return _autoencoder(new, old, None) if isinstance(old, Sample) else None
    fitted = old if isinstance(old, Fingerprint) else stored
    if fitted and fitted.structure and fitted.structure.columns == new.columns:
        return autoencoder.autoencoder_similarity(fitted.weights, new.scaled)
    if isinstance(old, Fingerprint):
        return None
    return autoencoder.autoencoder_similarity(autoencoder.fit(old.scaled, pca.latent_size(old.structure)), new.scaled)
