"""Choosing how rows correspond: by key, by shared cells, by rank or by position."""

import numpy as np

from fairline.tables.table import sample_rows
from fairline.versioning.diff.content import align_by_content
from fairline.versioning.diff.keys import Key, align_by_key, find_keys, is_counter
from fairline.versioning.diff.pairs import NO_ROWS, Alignment, Pairing
from fairline.versioning.diff.periods import is_another_period
from fairline.versioning.diff.recoding import with_epochs_as_times, with_scales_undone
from fairline.versioning.diff.relabelling import with_relabelled
from fairline.versioning.diff.shapes import aligned_matrices, follows_by_position, measurements
from fairline.versioning.diff.values import Hashes, hashes

_POSITION_ROWS = 2_000


def align_rows(pairing: Pairing) -> Alignment:
    if not pairing.names or not pairing.fewer_rows:
        return NO_ROWS
    pairing = with_epochs_as_times(pairing)
    rows = _likeliest(pairing)
    if is_another_period(pairing, rows):
        return NO_ROWS
    return with_relabelled(pairing, rows) if rows.key else rows


def _likeliest(pairing: Pairing) -> Alignment:
    key = _best_key(pairing)
    if key and _is_trusted(pairing, key):
        return _by_other_clock(pairing, key.rows) or _by_key(pairing, key)
    found = _by_content(pairing)
    if key and not _beats(pairing, found, key):
        return key.rows
    if 2 * len(found) >= pairing.fewer_rows or not (names := measurements(pairing)):
        return found
    return max(found, _by_position(pairing, names) or _by_rank(pairing, names), key=len)


def _by_key(pairing: Pairing, key: Key) -> Alignment:
    """Rows that share a key are told apart by their other cells, which may now be on another scale."""
    if not key.repeated or (recoded := with_scales_undone(pairing, key.rows)) is pairing:
        return key.rows
    again = align_by_key(recoded, key.rows.key)
    return again[0] if again and len(again[0]) >= len(key.rows) else key.rows


def _by_other_clock(pairing: Pairing, keyed: Alignment) -> Alignment:
    """When every time is moved by an hour, most are still found in the other table, but with a neighbour's values."""
    timed = {*keyed.key} & {*pairing.new.names_of("date", "datetime")}
    if not timed or pairing.old.rows != pairing.new.rows or len(keyed) == pairing.new.rows:
        return NO_ROWS
    others, in_place = _without(pairing, keyed.key), _in_place(pairing)
    kept = others.names and others.agreement(in_place) > 0.98 and others.agreement(keyed) < 0.75
    return in_place if kept else NO_ROWS


def _without(pairing: Pairing, names: tuple[str, ...]) -> Pairing:
    return Pairing(pairing.old, pairing.new, {new: old for new, old in pairing.old_names.items() if new not in names})


def _in_place(pairing: Pairing) -> Alignment:
    return Alignment(np.arange(pairing.fewer_rows), np.arange(pairing.fewer_rows), "position")


def _by_content(pairing: Pairing) -> Alignment:
    sizes = pairing.old.rows, pairing.new.rows
    found = align_by_content(pairing.names, pairing.hashes, sizes)
    shortfall = pairing.fewer_rows - _worth(pairing, found)
    if not shortfall or (recoded := with_scales_undone(pairing, found)) is pairing:
        return found
    again = align_by_content(pairing.names, recoded.hashes, sizes)
    # A wrong guess at a scale matches about as many rows as before, by chance.
    convincing = len(again) >= 0.9 * pairing.fewer_rows and pairing.fewer_rows - _worth(recoded, again) < shortfall / 2
    return again if convincing else found


def _worth(pairing: Pairing, rows: Alignment) -> float:
    """Rows matched, discounted by how much they differ: a renumbered index matches rows that are not the same."""
    return len(rows) * pairing.agreement(rows)


def _best_key(pairing: Pairing) -> Key | None:
    best: list[Key] = []
    for keys in find_keys(pairing):
        best = _best_of(pairing, best + keys)
        if best and 2 * len(best[0].rows) >= pairing.fewer_rows and not is_counter(pairing, best[0].rows.key):
            break
    return best[0] if best else None


def _best_of(pairing: Pairing, keys: list[Key]) -> list[Key]:
    if len(keys) < 2:
        return keys
    worths = [_worth(pairing, key.rows) for key in keys]
    # Agreement is an estimate, so between keys that come close the number of rows decides.
    close = [key for key, worth in zip(keys, worths, strict=True) if worth >= 0.98 * max(worths)]
    real = [key for key in close if not is_counter(pairing, key.rows.key)] or close
    return [max(real, key=lambda key: len(key.rows) - key.repeated)]


def _is_trusted(pairing: Pairing, key: Key) -> bool:
    if is_counter(pairing, key.rows.key):
        return pairing.old.rows == pairing.new.rows and pairing.agreement(key.rows) > 0.98
    if key.may_be_chance:
        return len(key.rows) == pairing.fewer_rows
    return 2 * len(key.rows) >= pairing.fewer_rows


def _beats(pairing: Pairing, content: Alignment, key: Key) -> bool:
    if is_counter(pairing, key.rows.key):
        return _worth(pairing, content) > _worth(pairing, key.rows) or _shifted(pairing, content, key.rows)
    if key.may_be_chance:
        return len(content) > len(key.rows) or 2 * len(key.rows) < pairing.fewer_rows
    # The key was rewritten, as when identifiers are issued afresh, and the rest of each row was not.
    return 2 * len(content) > pairing.fewer_rows and pairing.agreement(content) >= 0.6 and _varied(pairing, key)


def _varied(pairing: Pairing, key: Key) -> bool:
    """Whether rows mostly differ apart from their key. Dry days match any other dry days."""
    rest = pairing.new.take(sample_rows(pairing.new.rows, _POSITION_ROWS), pairing.names).drop(key.rows.key)
    return bool(rest.width) and 2 * rest.n_unique() > rest.height


def _shifted(pairing: Pairing, content: Alignment, counted: Alignment) -> bool:
    others = _without(pairing, counted.key)
    return bool(others.names) and _worth(others, content) > _worth(others, counted)


def _by_position(pairing: Pairing, names: list[str]) -> Alignment:
    rows = _in_place(pairing)
    return rows if follows_by_position(*aligned_matrices(pairing, names, rows.sample(_POSITION_ROWS))) else NO_ROWS


def _by_rank(pairing: Pairing, names: list[str]) -> Alignment:
    """A change of units or a logarithm leaves every value its rank, in whatever order the rows now come."""
    if pairing.old.rows != pairing.new.rows or len(names) < 3:
        return NO_ROWS

    def ranks(name: str) -> tuple[Hashes, Hashes]:
        old, new = pairing.columns(name)
        return hashes(old.rank("min")), hashes(new.rank("min"))

    found = align_by_content(names[:12], ranks, (pairing.old.rows, pairing.new.rows))
    return Alignment(found.old, found.new, "rank") if 2 * len(found) > pairing.fewer_rows else NO_ROWS
