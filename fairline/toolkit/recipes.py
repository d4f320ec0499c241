"""Recipes: lists of operations, and the record of running one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import polars as pl
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairline.errors import InputError
from fairline.meter import metered
from fairline.phrases import listed, quoted
from fairline.plain import Json, plain
from fairline.tables.operation import Context, Effort, Mark, Operation
from fairline.tables.table import Table
from fairline.toolkit.operations import explain, make_operation

MOST_STEPS = 50
_LONGEST_TEXT = 200_000
_LIBRARIES = ("fairline", "polars", "numpy", "scipy", "scikit-learn", "pyod", "pythresh", "rapidfuzz", "torch")
_EXTRAS = {"umap": "umap-learn"}

Progress = Callable[[str, float], None]


class _Outline(BaseModel):
    model_config = ConfigDict(extra="forbid")

    steps: list[Any] = Field(min_length=1, max_length=MOST_STEPS)
    effort: Effort = "balanced"
    seed: int = Field(0, ge=0, lt=2**32)


@dataclass(frozen=True)
class Recipe:
    steps: list[Operation]
    effort: Effort = "balanced"
    seed: int = 0

    @classmethod
    def parse(cls, given: Any) -> "Recipe":
        """From YAML or JSON text, or the same already loaded: a list of steps, or a map with `steps`."""
        given = _loaded(given) if isinstance(given, str) else given
        try:
            outline = _Outline.model_validate(given if isinstance(given, dict) else {"steps": given})
        except ValidationError as error:
            raise InputError(f"The recipe is not valid. {explain(error)}") from error
        return cls([_step(step) for step in outline.steps], outline.effort, outline.seed)

    def to_json(self) -> Json:
        steps = [{"operation": step.name} | step.model_dump(mode="json", exclude_defaults=True) for step in self.steps]
        return {"steps": steps, "effort": self.effort, "seed": self.seed}

    def check(self, names: list[str]) -> None:
        """Refuse a column that will not be there, before any step has run."""
        for number, step in enumerate(self.steps, start=1):
            for parameter, columns in step.named_columns().items():
                if absent := [name for name in columns if name not in names]:
                    raise InputError(
                        f"Step {number} ({step.name}): {parameter}: there is no column {listed(map(quoted, absent))}."
                    )
            names = step.columns_after(names)


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few nested aliases can stand for gigabytes
            raise yaml.YAMLError("aliases are not allowed")
        return super().compose_node(parent, index)


def _loaded(text: str) -> Any:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A recipe may have at most {_LONGEST_TEXT:,} characters.")
    try:
        return yaml.load(text.replace("\t", " "), _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"The recipe is not YAML or JSON: {' '.join(str(error).split())[:200]}") from error


def _step(step: Any) -> Operation:
    """`impute`, `{impute: {method: mean}}` or `{operation: impute, method: mean}`."""
    if not isinstance(step, dict):
        return make_operation(step, {})
    if "operation" in step:
        name, parameters = step["operation"], {key: value for key, value in step.items() if key != "operation"}
    else:
        name, parameters = next(iter(step.items())) if len(step) == 1 else (None, {})
    if not isinstance(parameters or {}, dict):
        raise InputError(f"{name}: its parameters must be a map.")
    # YAML reads the key `on` as true.
    return make_operation(name, {"on" if key is True else key: value for key, value in (parameters or {}).items()})


@dataclass
class Run:
    table: Table
    steps: list[Json] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)  # on the final table's rows

    def to_json(self) -> Json:
        marks = [{"kind": mark.kind, "column": mark.column, "count": len(mark.rows)} for mark in self.marks]
        return {"rows": self.table.rows, "steps": self.steps, "marks": marks, "software": software()}


@cache
def software() -> dict[str, str]:
    installed = [name for module, name in _EXTRAS.items() if find_spec(module)]
    return {name: version(name) for name in (*_LIBRARIES, *installed)}


def run_recipe(recipe: Recipe, table: Table, progress: Progress = lambda *_: None, secret: bytes = b"") -> Run:
    secret = secret or _local_secret()
    recipe.check(table.names)
    run = Run(table)
    for number, step in enumerate(recipe.steps, start=1):
        label = f"Step {number} ({step.name})"
        context = Context(recipe.effort, recipe.seed, partial(progress, label), secret)
        context.progress(0)
        try:
            _run_step(run, step, context)
        except (InputError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{label}: {str(error).splitlines()[0]}") from error
    return run


def _local_secret() -> bytes:
    given = os.environ.get("FAIRLINE_PSEUDONYM_KEY")
    return sha256(given.encode()).digest() if given else os.urandom(32)


def _run_step(run: Run, step: Operation, context: Context) -> None:
    before = run.table
    if not before.rows:
        raise InputError("The table has no rows.")
    with metered() as cost:
        outcome = step.apply(before, context)
    after = outcome.frame
    # Row numbers mean nothing once rows have come or gone, and the count of made-up cells is then an estimate.
    run.marks = [
        m for m in run.marks if after.height == before.rows and m.column in ("", *after.columns)
    ] + outcome.marks
    inherited = round(before.artificial_cells * min(1, after.height * after.width / before.cells))
    run.table = Table(after, name=before.name, artificial_cells=inherited + outcome.made_up_cells)
    record = {
        "operation": step.name,
        "parameters": step.model_dump(mode="json"),
        "effort": context.effort,
        "seed": context.seed,
    }
    run.steps.append(plain(record | {"summary": outcome.summary, "report": outcome.report, "cost": cost}))
