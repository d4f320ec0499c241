"""A spelling is one way of writing the values of one type, such as 1.234,5 or 31/01/2024."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl


class Spelling(ABC):
    dtype: pl.DataType

    @abstractmethod
    def read(self, texts: Sequence[str]) -> list[Any]:
        """The value of each text, or None where it does not fit or would lose something."""

    @abstractmethod
    def quick(self, text: pl.Expr) -> pl.Expr:
        """The same values at native speed. It may leave any cell null for `read` to decide."""

    @property
    def convention(self) -> tuple[str, str] | None:
        """The reading option that this spelling implies, such as ("decimal", ",")."""
        return None

    @property
    def assumptions(self) -> list[str]:
        return []

    def fits(self, texts: Sequence[str]) -> bool:
        return None not in self.read(texts)


@dataclass(frozen=True)
class TrueFalse(Spelling):
    """Only true and false: a column of T, or of NO, is as likely to hold codes."""

    dtype = pl.Boolean()

    def read(self, texts: Sequence[str]) -> list[Any]:
        return [_TRUTH.get(text.lower()) for text in texts]

    def quick(self, text: pl.Expr) -> pl.Expr:
        return text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


_TRUTH = {"true": True, "false": False}
