"""Rows whose key got another label, as when a country is renamed, and that are otherwise the same rows."""

import numpy as np
import polars as pl

from fairline.tables.table import sample_rows
from fairline.versioning.diff.pairs import Alignment, Pairing, match, unmatched
from fairline.versioning.diff.values import combined, hashes

_SAMPLE_ROWS = 2_000
_BY_CHANCE = 0.01


def with_relabelled(pairing: Pairing, rows: Alignment) -> Alignment:
    for name in rows.key if len(rows.key) < len(pairing.names) else ():
        # The two sides of `left` are not pairs, and may differ in length.
        left = Alignment(unmatched(rows.old, pairing.old.rows), unmatched(rows.new, pairing.new.rows))
        if not len(left.old) or not len(left.new):
            break
        if pairing.new.schema[name].is_temporal() or not len(twins := _twins(pairing, name, rows.key, left)):
            continue
        old, new = _rekeyed(pairing, name, rows.key, left, _renamings(pairing, name, rows.key, left, twins))
        rows = Alignment.of(np.append(rows.old, left.old[old]), np.append(rows.new, left.new[new]), "key", rows.key)
    return rows


def _twins(pairing: Pairing, name: str, key: tuple[str, ...], left: Alignment) -> Alignment:
    """Rows that differ only in this column. Usually there are none, which the first few columns show."""
    old, new = np.zeros(len(left.old), np.uint64), np.zeros(len(left.new), np.uint64)
    for other in sorted((other for other in pairing.names if other != name), key=lambda other: other not in key):
        before, after = pairing.aligned(other, left)
        old, new = combined([old, hashes(before)]), combined([new, hashes(after)])
        if not pl.Series(old).is_in(pl.Series(new).implode()).any():
            break
    found_old, found_new = match(old, new)
    return Alignment(left.old[found_old], left.new[found_new])


def _renamings(pairing: Pairing, name: str, key: tuple[str, ...], left: Alignment, twins: Alignment) -> pl.DataFrame:
    """A label that is gone and one that is new, which have most of their rows in common, beyond chance."""
    old, new = (pl.Series(side) for side in pairing.hashes(name))
    pairs = pl.DataFrame({"old": old.gather(twins.old), "new": new.gather(twins.new)}).group_by("old", "new").len()
    sizes = old.gather(left.old).rename("old").value_counts(name="size")
    rivals = sizes.height * new.gather(left.new).n_unique()
    return pairs.join(sizes, on="old").filter(
        ~pl.col("old").is_in(new.implode()),
        ~pl.col("new").is_in(old.implode()),
        2 * pl.col("len") > pl.col("size"),
        rivals * pl.lit(_coincidence(pairing, key)).pow(pl.col("len")) < _BY_CHANCE,
    )


def _coincidence(pairing: Pairing, key: tuple[str, ...]) -> float:
    """The chance that two rows are equal apart from their key. Where most have such a twin, it proves nothing."""
    rest = pairing.new.take(sample_rows(pairing.new.rows, _SAMPLE_ROWS), pairing.names).drop(key)
    counts = rest.hash_rows().unique_counts().to_numpy().astype(float)
    if 2 * len(counts) <= rest.height:
        return 1.0
    return float((counts @ (counts - 1) + 1) / (rest.height * (rest.height - 1) + 1))


def _rekeyed(
    pairing: Pairing, name: str, key: tuple[str, ...], left: Alignment, renamings: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """The places in `left` that match under the new labels, whether or not their other cells changed."""
    cells = {part: [hashes(side) for side in pairing.aligned(part, left)] for part in key}
    cells[name][0] = pl.Series(cells[name][0]).replace(renamings["old"], renamings["new"]).to_numpy()
    return match(*(combined(pair[side] for pair in cells.values()) for side in (0, 1)))
