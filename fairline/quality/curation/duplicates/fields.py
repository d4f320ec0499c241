"""Columns made ready for comparing, and how alike two of their cells are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.tables.table import Floats, Rows

_LONGEST_TEXT = 300
_SUBSET = 0.85  # the weight of one text having all the other's words, against their being alike throughout


@dataclass
class Field:
    name: str
    text: pl.Series  # in lower case, without accents or punctuation
    fuzzy: bool  # whether a near miss means anything

    @classmethod
    def of(cls, values: pl.Series) -> "Field":
        text = pl.first().cast(pl.String).str.head(_LONGEST_TEXT).str.to_lowercase()
        if values.dtype == pl.String:
            if not (values.str.len_bytes() == values.str.len_chars()).all():
                text = text.str.normalize("NFKD").str.replace_all(r"\p{M}", "")
            text = text.str.replace_all(r"[\W_]+", " ").str.strip_chars()
        cleaned = values.to_frame().select(pl.when(text != "").then(text)).to_series()
        # A mistyped digit leaves a long number nearly right. The next year is simply another year.
        varied = cleaned.n_unique() > 100 and not values.dtype.is_float()
        return cls(values.name, cleaned, values.dtype == pl.String or varied)

    @cached_property
    def codes(self) -> Rows:
        """Equal where the cells are, and -1 where they are missing."""
        return (
            self.text.cast(pl.Categorical(pl.Categories.random())).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        )

    @cached_property
    def counts(self) -> Rows:
        return np.bincount(self.codes[self.codes >= 0], minlength=1)

    @cached_property
    def bits(self) -> float:
        """How much it tells that two cells agree."""
        total = self.counts.sum()
        return (
            float(-np.log2(((self.counts * (self.counts - 1)).sum() + 1) / max(total * (total - 1), 1)))
            if total > 1
            else 0.0
        )

    @cached_property
    def wordy(self) -> bool:
        return bool(self.text.str.count_matches(" ", literal=True).fill_null(0).to_numpy().mean() > 1.2)

    @cached_property
    def _strings(self) -> NDArray[Any]:
        return np.array(self.text.to_list(), object)

    def similarity(self, left: Rows, right: Rows) -> Floats:
        """From 0 to 1, and NaN where either cell is missing."""
        from rapidfuzz import fuzz, process

        first, second = self.codes[left], self.codes[right]
        found = np.where((first < 0) | (second < 0), np.nan, first == second)
        if self.fuzzy and len(differing := np.flatnonzero(found == 0)):
            texts = self._strings[left[differing]], self._strings[right[differing]]
            # Names and titles come in any order, and with words left out.
            scorers = (
                {fuzz.token_set_ratio: _SUBSET, fuzz.token_sort_ratio: 1 - _SUBSET} if self.wordy else {fuzz.ratio: 1.0}
            )
            found[differing] = (
                sum(share * process.cpdist(*texts, scorer=one, workers=-1) for one, share in scorers.items()) / 100.1
            )
        return found
