"""Finding the columns that identify a row in both tables."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import polars as pl

from fairline.tables.table import Rows
from fairline.versioning.diff.pairs import Alignment, Pairing, match, repeats
from fairline.versioning.diff.values import Hashes, combined, hashes

_SAMPLE_ROWS = 20_000
_COLUMNS_SEARCHED = 60
_COLUMNS_COMBINED = 12
_WIDEST_KEY = 5
_TOLERATED_REPEATS = 0.02
_FREE_TEXT_LENGTH = 60
_NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])(id|uuid|key|code|no|nr|index|year|\w*_id)($|[\W_]))|[a-z]I[dD]$")


@dataclass(frozen=True)
class _Candidate:
    name: str
    sample: tuple[Hashes, Hashes]
    distinct: float  # in the whole of the larger table, roughly
    named: bool


@dataclass(frozen=True)
class Key:
    rows: Alignment
    # Enough columns are always unique together, and so is almost any one in a small table. A real key comes
    # first or is named as one, and nearly fills its grid of values.
    may_be_chance: bool
    repeated: int  # blanks and repeats, which pair up whether or not they are the same rows


def find_keys(pairing: Pairing) -> Iterator[list[Key]]:
    """The valid keys of one column, then those of two, and so on."""
    found = (_candidate(pairing, name) for name in _searched(pairing))
    candidates = sorted(filter(None, found), key=lambda candidate: not candidate.named)
    for width in range(1, _WIDEST_KEY + 1):
        pool = candidates if width == 1 else candidates[:_COLUMNS_COMBINED]
        likely = [key for key in combinations(pool, width) if _looks_unique(pairing, key)]
        likely.sort(key=_grid if width > 1 else lambda _: 0)
        yield list(_until_perfect(pairing, islice(likely, max(4, 2_000_000 // pairing.more_rows))))
        # A wider key around a valid one can only match fewer rows.
        candidates = [candidate for candidate in candidates if width > 1 or not _looks_unique(pairing, (candidate,))]


def _until_perfect(pairing: Pairing, likely: Iterator[tuple[_Candidate, ...]]) -> Iterator[Key]:
    for candidates in likely:
        names = tuple(name for name in pairing.names if name in {candidate.name for candidate in candidates})
        if aligned := align_by_key(pairing, names):
            rows, repeated = aligned
            sparse = len(names) > 1 and _grid(candidates) > 20 * pairing.more_rows
            obscure = pairing.names[0] not in names and not any(candidate.named for candidate in candidates)
            yield Key(rows, sparse or obscure, repeated)
            if len(rows) == pairing.fewer_rows and not repeated and not is_counter(pairing, names):
                return


def _searched(pairing: Pairing) -> list[str]:
    return sorted(pairing.names, key=lambda name: not _NAMED_AS_KEY.search(name))[:_COLUMNS_SEARCHED]


def _candidate(pairing: Pairing, name: str) -> _Candidate | None:
    old, new = pairing.samples(name, _SAMPLE_ROWS)
    named = bool(_NAMED_AS_KEY.search(name))
    if not named and not (_may_identify(old, pairing.old.rows) and _may_identify(new, pairing.new.rows)):
        return None
    larger = new if pairing.new.rows > pairing.old.rows else old
    distinct = larger.n_unique()
    if distinct == 1 and len(larger) > 1:
        return None
    # Values that seldom repeat in the sample go on being new in the rest of the table.
    scaled = distinct * pairing.more_rows / len(larger) if distinct > 0.9 * len(larger) else distinct
    return _Candidate(name, (hashes(old), hashes(new)), scaled, named)


def _may_identify(values: pl.Series, rows: int) -> bool:
    """Measurements are often unique too, but a corrected one must not turn its row into another row."""
    present = values.drop_nulls()
    if present.is_empty():
        return False
    if values.dtype == pl.String:
        return bool(present.str.len_bytes().to_numpy().mean() < _FREE_TEXT_LENGTH)
    if not values.dtype.is_numeric():
        return True
    numbers = present.cast(pl.Float64).to_numpy()
    if not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    ordered = bool((steps >= 0).all() or (steps <= 0).all())
    if not (numbers == numbers.round()).all():
        return ordered and len(steps) > 2 and np.ptp(steps) <= 0.25 * abs(steps.mean())
    span = np.ptp(numbers) + 1
    dense = span <= 3 * (rows if rows > len(values) and present.is_unique().all() else present.n_unique())
    return bool(dense or (ordered and len(steps) > 5) or (numbers.min() >= 10**4 and _one_length(numbers)))


def _one_length(numbers: np.ndarray) -> bool:
    return len(numbers) > 20 and len(str(int(numbers.min()))) == len(str(int(numbers.max())))


def _grid(key: tuple[_Candidate, ...]) -> float:
    return math.prod(candidate.distinct for candidate in key)


def _tolerated(rows: int) -> float:
    return max(_TOLERATED_REPEATS * rows, 2 if rows >= 20 else 0)


def _looks_unique(pairing: Pairing, key: tuple[_Candidate, ...]) -> bool:
    for side, rows in enumerate((pairing.old.rows, pairing.new.rows)):
        sample = combined(candidate.sample[side] for candidate in key)
        if repeats(sample) > _tolerated(len(sample)) * (1 if len(sample) == rows else 0.5):
            return False
    return True


def align_by_key(pairing: Pairing, names: tuple[str, ...]) -> tuple[Alignment, int] | None:
    """The rows, and how many repeat a key; or None if too many do."""
    columns = [pairing.hashes(name, keep=True) for name in names]
    old, new = (combined(pair[side] for pair in columns) for side in (0, 1))
    repeated = repeats(old), repeats(new)
    if repeated[0] > _tolerated(len(old)) or repeated[1] > _tolerated(len(new)):
        return None
    if any(repeated):
        old, new = _told_apart(pairing, old, new)
    return Alignment(*match(old, new), "key", names), sum(repeated)


def _told_apart(pairing: Pairing, old: Hashes, new: Hashes) -> tuple[Hashes, Hashes]:
    """Among rows that share a key, those that did not change get a key of their own, in any order."""
    both = [pl.Series(old), pl.Series(new)]
    shared = pl.concat([keys.filter(keys.is_duplicated()) for keys in both]).unique().implode()
    rows = Alignment(_places(both[0].is_in(shared)), _places(both[1].is_in(shared)))
    cells = [pairing.aligned(name, rows) for name in pairing.names]
    old_rows, new_rows = (combined(hashes(pair[side]) for pair in cells) for side in (0, 1))
    unchanged_old, unchanged_new = match(old_rows, new_rows)
    old, new = old.copy(), new.copy()
    old[rows.old[unchanged_old]] = new[rows.new[unchanged_new]] = ~old_rows[unchanged_old]
    return old, new


def _places(mask: pl.Series) -> Rows:
    return np.flatnonzero(mask.to_numpy())


def is_counter(pairing: Pairing, key: tuple[str, ...]) -> bool:
    """Whether a key merely numbers the rows of both tables, and so says nothing about which is which."""
    if len(key) != 1 or "integer" not in (pairing.new.types[key[0]], pairing.old.types[pairing.old_names[key[0]]]):
        return False
    return all(
        values.dtype == pl.Int64 and values[0] in (0, 1) and (np.diff(values.to_numpy()) == 1).all()
        for values in pairing.columns(key[0])
    )
