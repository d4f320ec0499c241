"""Telling from a column's heading and values whether it identifies people."""

from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse

import polars as pl

from fairline.anonymisation.headings import kind_by_heading, names_a_version, names_no_people
from fairline.anonymisation.patterns import PATTERNS, Pattern, confirm, passes
from fairline.anonymisation.text.columns import kind_of_values, names_among
from fairline.anonymisation.text.numbers import MAY_DECLARE_A_NUMBER, find_declared_numbers
from fairline.tables.table import sample_rows

_ANY_PATTERN = "|".join(f"(?:{pattern.regex})" for pattern in PATTERNS)
_JUDGED_IN_BULK = 200
_LEAST_PASSED = 3
_CARD_RANGE = (2 * 10**12, 7 * 10**18)

# The kind, an example, and whether whole cells are of that kind.
Identifier = tuple[str, str, bool]
Spared = Callable[[str], bool]


def identifiers_in(values: pl.Series, spared: Spared = lambda _: False, beside: Sequence[str] = ()) -> list[Identifier]:
    """Each kind that the column has. Patterns go through every cell; names and streets are told from a sample."""
    present = values.drop_nulls()
    if present.is_empty():
        return []
    if kind := kind_by_heading(present, beside):
        return _whole(kind, present, spared)
    if values.dtype.is_temporal() or values.dtype.is_float():
        return []
    if values.dtype != pl.String:
        return list(_by_pattern(present, spared))
    if (listed := kind_of_values(present)) and not (listed == "name" and names_no_people(values.name)):
        return _whole(listed, present, spared)
    found = list(_by_pattern(present, spared))
    if any(whole for _, _, whole in found):
        return found
    return found + [one for one in _declared(present, spared) if all(one[0] != kind for kind, _, _ in found)]


def _whole(kind: str, present: pl.Series, spared: Spared) -> list[Identifier]:
    example = next(filterfalse(spared, map(str, present)), None)
    return [] if example is None else [(kind, example, True)]


def _declared(texts: pl.Series, spared: Spared) -> list[Identifier]:
    """The first number that the words around it declare to be personal, as in "tel 020 7946 0958"."""
    for text in texts.filter(texts.str.contains(MAY_DECLARE_A_NUMBER)).unique(maintain_order=True):
        for one in find_declared_numbers(text):
            if not spared(number := text[one.start : one.end]):
                return [(one.kind, number, False)]
    return []


def name_among_labels(values: pl.Series, spared: Spared) -> Identifier | None:
    """As where some tickets belong to a team, and others to a person."""
    if values.dtype != pl.String or names_no_people(values.name):
        return None
    return next((("name", name, False) for name in names_among(values) if not spared(name)), None)


def is_free_text(values: pl.Series) -> bool:
    if values.dtype != pl.String:
        return False
    some = values.gather(sample_rows(len(values), 2_000)).drop_nulls().unique()
    # A few long labels, as among countries, do not make prose. The model would take some labels for names.
    return bool(4 * some.str.contains(r"\p{L}\S*\s+\S+\s+\S+\s+\S").sum() > len(some))


def _by_pattern(present: pl.Series, spared: Spared) -> Iterator[Identifier]:
    numeric = present.dtype != pl.String
    texts = present.filter(present.is_between(*_CARD_RANGE)).cast(pl.String) if numeric else present
    suspects = texts.filter(texts.str.contains(_ANY_PATTERN)).unique(maintain_order=True)
    # A column that holds one or two cards throughout has too few different numbers to be judged in bulk.
    doubted = numeric and not (2 * len(texts) > len(present) and _are_a_few_cards(suspects))
    for pattern in PATTERNS if len(suspects) else ():
        if pattern.kind == "ip_address" and names_a_version(present.name):
            continue
        if value := next(filterfalse(spared, _confirmed(pattern, suspects, doubted=doubted)), None):
            whole = texts.head(_JUDGED_IN_BULK).str.contains(rf"^\s*(?:{pattern.regex})\s*$")
            yield pattern.kind, value, (filled := 2 * whole.sum() > len(whole))
            if filled:
                return  # a later pattern could only match a piece of the same values


def _are_a_few_cards(numbers: pl.Series) -> bool:
    """Barcodes begin as cards do, but have a checksum of their own."""
    return 0 < len(numbers) < _LEAST_PASSED and all(passes("luhn", one) and not passes("ean", one) for one in numbers)


def _confirmed(pattern: Pattern, texts: pl.Series, *, doubted: bool) -> Iterator[str]:
    candidates = texts.str.extract_all(pattern.regex).explode().drop_nulls().unique(maintain_order=True)
    if pattern.by_chance and (doubted or len(candidates) > _JUDGED_IN_BULK):
        # One number in ten passes a card's checksum. In a column of real cards, nearly all do.
        sample = candidates.sample(min(len(candidates), _JUDGED_IN_BULK), seed=0)
        passed = sum(bool(confirm(pattern, candidate)) for candidate in sample)
        if passed <= len(sample) / 2 or passed < _LEAST_PASSED:
            return iter(())
    return filter(None, (confirm(pattern, candidate) for candidate in candidates))
