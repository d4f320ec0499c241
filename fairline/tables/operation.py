"""The one interface of everything that changes a table.

An operation is a pydantic model of its parameters. Its form, API schema, help and docs all come from that.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json
from fairline.tables.table import Rows, Table

Effort = Literal["frugal", "balanced", "thorough"]
Value = TypeVar("Value")

# One name will do for a list of them.
Names = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])]


@dataclass
class Mark:
    """Rows of the result, or their cells in one column, that an operation touched."""

    kind: str
    rows: Rows
    column: str = ""


@dataclass
class Outcome:
    frame: pl.DataFrame
    summary: str
    report: Json = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    made_up_cells: int = 0


@dataclass(frozen=True)
class Context:
    effort: Effort = "balanced"
    seed: int = 0
    # Told how much of the step is done, from 0 to 1. It may raise to cancel the run.
    progress: Callable[[float], None] = lambda _: None
    secret: bytes = field(default=b"", repr=False)  # the key of pseudonyms

    def by_effort(self, frugal: Value, balanced: Value, thorough: Value) -> Value:
        return {"frugal": frugal, "balanced": balanced, "thorough": thorough}[self.effort]


class Operation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    name: ClassVar[str]

    @abstractmethod
    def apply(self, table: Table, context: Context) -> Outcome: ...

    def named_columns(self) -> dict[str, Sequence[str]]:
        """The columns that each parameter names, so that a wrong one is refused before any work."""
        return {"columns": list(getattr(self, "columns", None) or [])}

    def columns_after(self, names: list[str]) -> list[str]:
        """The columns that later steps can count on."""
        return names


def columns_field(default: str) -> Any:
    return Field(default=None, description=f"The columns to work on. By default, {default}.")


def chosen_columns(
    table: Table, given: Sequence[str] | None, types: Sequence[str], skipping: Sequence[str] = ()
) -> list[str]:
    """The given columns, which must be of these types; or else all that are."""
    if not given:
        return [name for name in table.names_of(*types) if name not in skipping]
    if wrong := [name for name in given if table.types[name] not in types]:
        raise InputError(f"columns: {listed(map(quoted, wrong))} must be of type {' or '.join(types)}.")
    return list(dict.fromkeys(given))
