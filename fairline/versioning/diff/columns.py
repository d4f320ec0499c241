"""Pairing columns: by name, and where names do not settle it, by their values."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

import numpy as np
import polars as pl

from fairline.tables.table import Floats, Table, as_floats
from fairline.versioning.diff.pairs import Alignment, Pairing, same
from fairline.versioning.diff.shapes import is_ordered, rank_correlation
from fairline.versioning.diff.values import comparable, free_hashes, is_empty

_SKETCH_VALUES = 256
_COMPARISONS = 200_000_000
_MOST_TRANSFORMED = 400


def first_pairing(old: Table, new: Table) -> Pairing:
    """Good enough to align rows by: columns of one name, then those with much the same set of values."""
    old_names = {name: name for name in new.names if name in old.types}
    old_names |= _by_folded_name(*_unpaired(old, new, old_names))
    gone, come = _unpaired(old, new, old_names)
    if gone and come:
        old_names |= _best_pairs(gone, come, _value_overlaps(old, new, gone, come), least=0.5)
    return Pairing(old, new, old_names)


def final_pairing(first: Pairing, rows: Alignment) -> Pairing:
    """With rows aligned, a column is whichever one holds its cells, even under a name that another had."""
    old, new = first.old, first.new
    named = {name: name for name in new.names if name in old.types}
    if not len(rows) or len(named) == len(old.names) == len(new.names) == 1:
        return first
    some = rows.sample(1_000)
    kept = {name: name for name in named if same(*first.aligned(name, some)).mean() >= 0.5}
    gone, come = _unpaired(old, new, kept)
    if not gone or not come:
        return Pairing(old, new, kept)
    some = rows.sample(int(np.clip(_COMPARISONS / len(gone) / len(come), 30, 1_000)))
    before, after = old.take(some.old, gone), new.take(some.new, come)
    kept |= _best_pairs(gone, come, _cell_agreements(before, after), least=0.6)
    kept |= {name: name for name in named if name not in kept and name not in kept.values()}
    kept |= _by_folded_name(*_unpaired(old, new, kept))
    gone, come = _unpaired(old, new, kept)
    if 0 < len(gone) * len(come) <= _MOST_TRANSFORMED:
        kept |= _best_pairs(
            gone, come, _scores(gone, come, lambda o, n: _succession(before[o], after[n], old, new)), 0.5
        )
    return Pairing(old, new, kept)


def _unpaired(old: Table, new: Table, old_names: dict[str, str]) -> tuple[list[str], list[str]]:
    taken = set(old_names.values())
    return [name for name in old.names if name not in taken], [name for name in new.names if name not in old_names]


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold() or name


def _by_folded_name(gone: list[str], come: list[str]) -> dict[str, str]:
    folded = {_folded(name): name for name in gone}
    return {name: folded.pop(_folded(name)) for name in come if _folded(name) in folded}


def _scores(gone: Sequence[str], come: Sequence[str], score: Callable[[str, str], float]) -> Floats:
    return np.array([[score(old, new) for new in come] for old in gone])


def _best_pairs(gone: Sequence[str], come: Sequence[str], scores: Floats, least: float) -> dict[str, str]:
    """The best pairs first. Of equally good ones, those nearest in position."""
    found: dict[int, int] = {}
    taken = set()
    olds, news = np.nonzero(scores >= least)
    for i in np.lexsort((np.abs(olds - news), -scores[olds, news].round(6))):
        if news[i] not in found and olds[i] not in taken:
            found[news[i]] = olds[i]
            taken.add(olds[i])
    return {come[new]: gone[old] for new, old in found.items()}


def _value_overlaps(old: Table, new: Table, gone: list[str], come: list[str]) -> Floats:
    before, after = _sketches(old, gone, "old"), _sketches(new, come, "new")
    shared = before.join(after, on="hash").group_by("old", "new").agg(pl.min_horizontal("share", "share_right").sum())
    scores = np.zeros((len(gone), len(come)))
    scores[shared["old"].to_numpy(), shared["new"].to_numpy()] = shared["share"].to_numpy()
    return scores


def _sketches(table: Table, names: list[str], label: str) -> pl.DataFrame:
    """Each column's values with the smallest hashes, which are the same ones in any table that has them."""
    frames = []
    for position, name in enumerate(names):
        values, counts = np.unique(free_hashes(table[name].drop_nulls()), return_counts=True)
        values, counts = values[:_SKETCH_VALUES], counts[:_SKETCH_VALUES]
        frames.append(
            pl.DataFrame(
                {
                    "hash": values,
                    "share": counts / max(counts.sum(), 1),
                    label: np.full(len(values), position),
                }
            )
        )
    return pl.concat(frames)


def _cell_agreements(before: pl.DataFrame, after: pl.DataFrame) -> Floats:
    """Cohen's kappa, roughly: columns that are mostly blank or zero agree without being related."""
    new_cells = np.array([free_hashes(values) for values in after])
    new_usual = np.array([_usual_share(cells) for cells in new_cells])
    scores = []
    for values in before:
        cells = free_hashes(values)
        agreement = (new_cells == cells).mean(axis=1)
        chance = np.minimum(new_usual * _usual_share(cells), 0.999)
        scores.append(np.where(agreement == 1, float(not is_empty(values)), (agreement - chance) / (1 - chance)))
    return np.array(scores)


def _usual_share(cells: np.ndarray) -> float:
    return float(np.unique(cells, return_counts=True)[1].max() / len(cells))


def _succession(before: pl.Series, after: pl.Series, old: Table, new: Table) -> float:
    """How surely a column that was both renamed and rewritten, like temp_c to temp_f, is the old one."""
    likeness = SequenceMatcher(None, _folded(before.name), _folded(after.name)).ratio()
    if is_empty(before) and is_empty(after):
        return float(old.names.index(before.name) == new.names.index(after.name))
    if _differ_only_in_numbers(before.name, after.name):
        return 0
    if before.dtype.is_numeric() and after.dtype.is_numeric():
        follows = abs(rank_correlation(as_floats(before), as_floats(after)))
        telling = not is_ordered(before) and min(before.n_unique(), after.n_unique()) >= 10
        return 0.5 + likeness / 2 if follows > (0.9 if likeness >= 0.7 else 0.999 if telling else 1) else 0
    if before.dtype == after.dtype == pl.String:
        before, after = comparable(before.str.to_lowercase(), after.str.to_lowercase())
        return float(same(before, after).mean()) if before.n_unique() > 1 else 0
    return 0


def _differ_only_in_numbers(old: str, new: str) -> bool:
    """As pop_2014 and pop_2024 do: they follow each other closely, and are two columns all the same."""
    return re.sub(r"\d+", "0", old) == re.sub(r"\d+", "0", new)
