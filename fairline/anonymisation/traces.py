"""Finding one person by keyed hashes, so that the value itself need never be stored."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import polars as pl

from fairline.anonymisation.pseudonyms import KINDS, keyed, pseudonym
from fairline.errors import InputError
from fairline.plain import Json
from fairline.tables.table import Mask, Table

_WORD = r"\w+(?:[@.+'-]+\w+)*"
_SHORTEST = 3
_JOINERS = "_-."
_GROUPED_NUMBER = re.compile(r"\+?[ ()./-]*(?:\d[ ()./-]*){9,}")  # with fewer digits, a date would pass for it


# A keyed `digest`; and its numbers of `words` and characters (`length`), which spare hashing most of a table.
# One with `digits` is of a long number, such as a telephone's, however those are grouped.
Trace = Json


def traces_of(value: str, secret: bytes, pseudonym_keys: Iterable[bytes]) -> list[Trace]:
    """Of the value, and of each pseudonym that it may have been given."""
    if len(" ".join(_words(pl.Series([value]))[0])) < _SHORTEST:
        raise InputError(f"The value must have at least {_SHORTEST} letters or digits.")
    spellings = {value, value.strip(), value.lower(), value.upper(), value.title()}
    aliases = {pseudonym(spelling, kind, key) for key in pseudonym_keys for spelling in spellings for kind in KINDS}
    traces = [_trace(words, secret) for words in _words(pl.Series([value, *sorted(aliases)])).to_list()]
    if _GROUPED_NUMBER.fullmatch(value.strip()):
        traces.append(_trace([re.sub(r"\D", "", value)], secret) | {"digits": True})
    return traces


def _trace(words: list[str], secret: bytes) -> Trace:
    return Trace(digest=_digest(" ".join(words), secret), words=len(words), length=len(" ".join(words)))


def rows_with(table: Table, traces: list[Trace], secret: bytes) -> Mask:
    """The rows where a cell is the value or mentions it, in any letter case."""
    found = np.zeros(table.rows, bool)
    for name in table.names_of("text", "integer"):
        cells = table[name].cast(pl.String)
        found |= (
            cells.is_in(mentioning(cells.drop_nulls().unique(), traces, secret).implode()).fill_null(False).to_numpy()
        )
    return found


def named_after(names: Iterable[str], traces: list[Trace], secret: bytes) -> set[str]:
    """Those names of files, sheets or columns that mention the value, as `notes_ada-lovelace.pdf` does."""
    pairs = [(name, spelling) for name in set(names) for spelling in set(_spellings(name))]
    hits = _hits(pl.Series([spelling for _, spelling in pairs], dtype=pl.String), traces, secret)
    return {pairs[hit][0] for hit in hits}


def _spellings(name: str) -> Iterator[str]:
    """With and without its suffixes, as in .csv.gz. A joiner may stand for a space, or be a part of the value."""
    name = unicodedata.normalize("NFC", name)  # macOS keeps accents apart from their letters
    for stem in {name.rsplit(".", suffixes)[0] for suffixes in range(3)}:
        for joiners in product(*({joiner, " "} if joiner in stem else {joiner} for joiner in _JOINERS)):
            yield stem.translate(str.maketrans(_JOINERS, "".join(joiners)))


def mentions_in(texts: Iterable[str], traces: list[Trace], secret: bytes) -> int:
    """A mention may run over the end of a line."""
    return len(_hits(pl.Series(list(texts), dtype=pl.String), traces, secret))


def mentioning(texts: pl.Series, traces: list[Trace], secret: bytes) -> pl.Series:
    return texts.gather(sorted(set(_hits(texts, traces, secret))))


def _hits(texts: pl.Series, traces: list[Trace], secret: bytes) -> list[int]:
    """For each mention, the position of its text."""
    hits = _hits_as_written(texts, traces, secret)
    if numbers := [trace for trace in traces if trace.get("digits")]:
        hits += set(_hits_as_written(_ungrouped(texts), numbers, secret)).difference(hits)
    return hits


def _ungrouped(texts: pl.Series) -> pl.Series:
    for _ in range(2):  # matches cannot overlap, so a group of one digit takes a second pass
        texts = texts.str.replace_all(r"(\d)[ ()./-]{1,3}(\d)", "${1}${2}")
    return texts


def _hits_as_written(texts: pl.Series, traces: list[Trace], secret: bytes) -> list[int]:
    words = _words(texts).alias("word").to_frame().with_row_index("text").explode("word")
    digests, hits = {trace["digest"] for trace in traces}, list[int]()
    for count in {trace["words"] for trace in traces}:
        phrases = _phrases(words, count, {trace["length"] for trace in traces if trace["words"] == count})
        known = [phrase for phrase in phrases["phrase"].unique() if _digest(phrase, secret) in digests]
        hits.extend(phrases.filter(pl.col("phrase").is_in(known))["text"])
    return hits


def _phrases(words: pl.DataFrame, count: int, lengths: Iterable[int]) -> pl.DataFrame:
    phrase = pl.concat_str([pl.col("word").shift(-ahead) for ahead in range(count)], separator=" ")
    within_one_text = pl.col("text") == pl.col("text").shift(1 - count)
    return words.with_columns(phrase=phrase).filter(
        within_one_text, pl.col("phrase").str.len_chars().is_in(list(lengths))
    )


def _words(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_all(r"'s\b", "").str.extract_all(_WORD)


def _digest(phrase: str, secret: bytes) -> str:
    return f"{keyed(f'erased {phrase}', secret):032x}"
