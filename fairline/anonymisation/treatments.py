"""What can be done to one column, or to one text."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from fairline.anonymisation.labels import Treatment
from fairline.anonymisation.pseudonyms import keyed, pseudonym
from fairline.anonymisation.text.finding import find_personal
from fairline.errors import InputError
from fairline.phrases import quoted

MOST_REDACTED = 1_000_000  # characters, which the model reads in a few minutes
_NOISE = 0.1  # standard deviations
_MOST_DAYS = 365


def redacted(texts: Sequence[str]) -> list[str]:
    """The texts with each personal part replaced by its kind, as in [NAME]."""
    if sum(map(len, texts)) > MOST_REDACTED:
        raise InputError(f"The limit on text to redact is {MOST_REDACTED:,} characters.")
    results = []
    for text, found in zip(texts, find_personal(texts), strict=True):
        starts, ends = [one.start for one in found], [0, *(one.end for one in found)]
        labels = [f"[{one.kind.upper()}]" for one in found]
        kept = [text[end:start] for end, start in zip(ends, [*starts, len(text)], strict=True)]
        results.append("".join(part + label for part, label in zip(kept, [*labels, ""], strict=True)))
    return results


def treated(values: pl.Series, treatment: Treatment, kind: str, secret: bytes) -> pl.Series:
    """Missing cells stay missing."""
    match treatment:
        case "category":
            return _each_distinct(values, lambda texts: [f"[{kind.upper()}]"] * len(texts))
        case "mask":
            return values.cast(pl.String).str.replace_all(r"\w", "•")
        case "pseudonymise":
            return _each_distinct(values, lambda texts: [pseudonym(text, kind, secret) for text in texts])
        case "redact":
            return _each_distinct(values, redacted)
        case "shift-dates" if values.dtype.base_type() in (pl.Date, pl.Datetime):
            # One shift for the whole dataset keeps the intervals.
            return values.dt.offset_by(f"-{keyed('days', secret) % _MOST_DAYS + 1}d")
        case "generalise" if values.dtype.base_type() in (pl.Date, pl.Datetime):
            return values.dt.year().cast(pl.Int64)
        case "generalise" if values.dtype.is_numeric():
            return _in_bands(values)
        case "generalise" if values.dtype == pl.String:
            return values.str.head(values.str.len_chars() // 2) + "…"
        case "noise" if values.dtype.is_numeric():
            return _noisy(values, secret)
    raise InputError(f"treatments: {treatment} does not suit the type of {quoted(values.name)}.")


def _each_distinct(values: pl.Series, change: Callable[[list[str]], list[str]]) -> pl.Series:
    texts = values.cast(pl.String)
    distinct = texts.drop_nulls().unique(maintain_order=True).to_list()
    return texts.replace_strict(distinct, change(distinct), default=None, return_dtype=pl.String) if distinct else texts


def _spread(values: pl.Series) -> float:
    return float(np.nanstd(values.cast(pl.Float64).to_numpy())) if values.count() else 0.0


def _in_bands(values: pl.Series) -> pl.Series:
    """The lower end of a band whose width is a power of ten."""
    width: float = 10 ** round(math.log10(_spread(values) or 1))
    return values // width * width if width >= 1 else (values / width).floor().cast(pl.Float64) / round(1 / width)


def _noisy(values: pl.Series, secret: bytes) -> pl.Series:
    """Seeded by the secret: the run's own seed is published, and would let anyone take the noise off again."""
    rng = np.random.default_rng(keyed(f"noise {values.name}", secret))
    noisy = values.cast(pl.Float64) + rng.normal(0, _NOISE * _spread(values), len(values))
    return noisy.round().cast(values.dtype) if values.dtype.is_integer() else noisy
