"""Comparing without rows. From fingerprints the labels can only be estimated, and the result says so."""

from fairline.phrases import listed
from fairline.tables.table import NUMERIC_TYPES, Table
from fairline.versioning.compare import CellChanges, ColumnChanges, Comparison, RowChanges
from fairline.versioning.labels import Bump, Relation
from fairline.versioning.rules import SAME_COLUMNS
from fairline.versioning.similarity.fingerprint import Fingerprint, Sample
from fairline.versioning.similarity.measure import Similarity, measure_similarity

_ANOTHER_SCALE = 0.9


def estimate_comparison(old: Table | Fingerprint, new: Table | Fingerprint) -> Comparison:
    before, after = (Sample.of(side) if isinstance(side, Table) else side for side in (old, new))
    similarity = measure_similarity(before, after)
    shared = [name for name in new.types if name in old.types]
    kinds = {name: {old.types[name], new.types[name]} for name in shared}
    columns = ColumnChanges(
        added=[name for name in new.types if name not in old.types],
        removed=[name for name in old.types if name not in new.types],
        retyped={
            name: {"from": old.types[name], "to": new.types[name]}
            for name in shared
            if len(kinds[name]) > 1 and kinds[name] != set(NUMERIC_TYPES)
        },
    )
    related = len(shared) >= SAME_COLUMNS * min(len(old.types), len(new.types))
    relation, bump, words = (
        _labels(columns, similarity) if related else (Relation.UNRELATED, Bump.MAJOR, "few columns are shared")
    )
    summary = f"Estimated from fitted parameters, without rows: {words}."
    return Comparison(
        relation, bump, summary, [], columns, RowChanges(old.rows, new.rows), CellChanges(), similarity, estimated=True
    )


def _labels(columns: ColumnChanges, similarity: Similarity) -> tuple[Relation, Bump, str]:
    if similarity.substantial:
        return Relation.DERIVATION, Bump.MAJOR, "the structure differs by more than sampling noise"
    structure = "the structure is the same" if similarity.pca else "the structure could not be compared"
    if moved := [found.column for found in similarity.drift if found.distance > _ANOTHER_SCALE]:
        return Relation.REVISION, Bump.MAJOR, f"{structure}, with another scale in {listed(moved)}"
    if lost := [*columns.removed, *columns.retyped]:
        return Relation.REVISION, Bump.MAJOR, f"{structure}, but {listed(lost)} went or changed type"
    return Relation.REVISION, Bump.MINOR, structure
