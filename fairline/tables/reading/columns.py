"""From a grid of text to a typed table.

Each column's spelling is guessed from a sample and then proved on every value. A value that does not fit
joins the sample and the guess is made again, so the result is the one that all the values give.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import polars as pl

from fairline.phrases import listed, quoted
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.parallel import read_ahead
from fairline.tables.reading.casting import Cast, cast_batch
from fairline.tables.reading.codes import CodeWatch
from fairline.tables.reading.grid import Grid, Remarks, text_frame
from fairline.tables.reading.headings import name_columns
from fairline.tables.reading.markers import is_marker
from fairline.tables.reading.plans import (
    DECIMAL_COMMA,
    Evidence,
    Plan,
    kind_of,
    make_plan,
    serial_dates,
    shown_conventions,
    why_text,
)
from fairline.tables.table import DTYPES, Table, sample_rows

SAMPLE_VALUES = 40


def type_grid(grid: Grid, options: ReadOptions, precedent: Precedent) -> Table:
    typist = _Typist(grid, options, precedent)
    while True:
        remarks = Remarks()
        table = Table.from_batches(typist.batches(remarks))
        if not typist.outdated:
            return typist.finish(table, remarks)
        del table  # frees its memory before the next pass


def retyped(values: pl.Series, options: ReadOptions, towards: str = "") -> pl.Series:
    """A text column, typed as if it were being read. With a type to aim at, cells unlike it are left out."""
    if kind := {"integer": "number", "number": "number"}.get(
        towards, "moment" if towards not in ("", "boolean") else ""
    ):
        alike = [text for text in values.drop_nulls().unique() if kind_of(text.strip()) == kind]
        values = values.set(~values.is_in(alike).fill_null(False), None)
    grid = Grid(["value"], lambda _: iter([values.alias("0").to_frame()]))
    if kind == "number":
        grid.number_columns.add("0")
    return type_grid(grid, options, Precedent())["value"].alias(values.name)


class _Typist:
    """Columns are named by position until `finish`."""

    def __init__(self, grid: Grid, options: ReadOptions, precedent: Precedent) -> None:
        self.grid, self.options, self.precedent = grid, options, precedent
        self.evidence: dict[str, Evidence] = {}
        self.plans: dict[str, Plan] = {}
        self.markers: defaultdict[str, set[str]] = defaultdict(set)
        self.trimmed: set[str] = set()
        self.watches: dict[str, CodeWatch] = {}
        self.code_reasons: dict[str, str] = {}
        self.outdated = False

    def batches(self, remarks: Remarks) -> Iterator[pl.DataFrame]:
        """Typed batches. Once the plans change, the rest of the pass only gathers evidence."""
        self.outdated = False
        first_plans = None
        for batch in read_ahead(self.grid.batches(remarks)):
            cast = self._cast(batch)
            first_plans = self.plans if first_plans is None else first_plans
            self.outdated |= self.plans != first_plans
            if not self.outdated:
                yield cast.frame
        if first_plans is None:
            yield self._cast(text_frame([], len(self.grid.headings))).frame
        if not self.outdated:
            self._keep_codes()

    def _keep_codes(self) -> None:
        if [watch for watch in self.watches.values() if watch.wants_another_pass()]:
            self.outdated = True
        elif found := {name: reason for name, watch in self.watches.items() if (reason := watch.reason())}:
            self.code_reasons |= found
            self._replan()
            self.outdated = True

    def _cast(self, batch: pl.DataFrame) -> Cast:
        batch = self._widened(batch)
        if self.options.missing:
            batch = batch.select(pl.when(~pl.all().str.strip_chars().is_in(self.options.missing)).then(pl.all()))
        if batch.width > len(self.evidence):
            self._sample(batch)
        while (cast := cast_batch(batch, self.plans)).misfits:
            for name, misfits in cast.misfits.items():
                known = self.evidence[name]
                self.evidence[name] = replace(known, texts=known.texts + tuple(misfits))
            self._replan()
        for name, markers in cast.markers.items():
            self.markers[name] |= markers
        self.trimmed |= cast.trimmed
        for name, watch in self.watches.items():
            watch.see(batch[name], cast.frame[name])
        return cast

    def _widened(self, batch: pl.DataFrame) -> pl.DataFrame:
        absent = list(self.evidence)[batch.width :]
        return batch.with_columns([pl.lit(None, pl.String).alias(name) for name in absent]) if absent else batch

    def _sample(self, batch: pl.DataFrame) -> None:
        for values in batch[sample_rows(batch.height, SAMPLE_VALUES)]:
            texts = [text for cell in values.to_list() if not is_marker(text := (cell or "").strip())]
            commas_rare = self.grid.read_as.separator == "," and 5 * sum("," in t or "." in t for t in texts) < len(
                texts
            )
            self.evidence.setdefault(values.name, Evidence(tuple(dict.fromkeys(texts)), commas_rare))
        self._replan()

    def _replan(self) -> None:
        conventions = self._conventions()
        kept = {*self.options.text, *self.precedent.options.text}
        self.plans = {}
        for name, heading in zip(self.evidence, self._names()[0], strict=True):
            # What was too ambiguous last time does not change type merely because of another column.
            settling = (
                self.options.over(self.precedent.options)
                if self.precedent.types.get(heading) == "text"
                else conventions
            )
            as_text = heading in kept or name in self.code_reasons
            self.plans[name] = Plan() if as_text else self._plan(name, settling)
            self._watch_for_codes(name, heading)

    def _plan(self, name: str, conventions: ReadOptions) -> Plan:
        evidence = self.evidence[name]
        plan = make_plan(evidence, conventions, points_usual=self.grid.read_as.separator != ";")
        drops_points = plan.spelling and plan.spelling.convention == DECIMAL_COMMA and "." in "".join(evidence.texts)
        # Asked only now, since it takes a pass over the cells.
        if drops_points and name in self._fraction_columns:
            self.evidence[name] = replace(evidence, stores_fractions=True)
            return self._plan(name, conventions)
        return plan

    @cached_property
    def _fraction_columns(self) -> set[str]:
        return self.grid.fraction_columns()

    def _watch_for_codes(self, name: str, heading: str) -> None:
        watch = self.watches.pop(name, None) or CodeWatch(heading, text_cells=self.grid.point_decimals)
        spelling = self.plans[name].spelling
        may_merge = spelling and spelling.dtype.is_float() and name not in self.grid.number_columns
        if may_merge and watch.is_needed(self.evidence[name].texts):
            self.watches[name] = watch

    def _conventions(self) -> ReadOptions:
        """The user's word comes first, then what the file itself shows, then how the last one was read."""
        if self.grid.point_decimals:
            # The points of typed cells say nothing about the numbers that someone typed in as text.
            shown = replace(shown_conventions(self.evidence.values()), decimal=None)
            return self.options.over(shown).over(replace(self.precedent.options, decimal=None))
        return self.options.over(shown_conventions(self.evidence.values())).over(self.precedent.options)

    def _names(self) -> tuple[list[str], list[str]]:
        return name_columns(self.grid.headings[: len(self.evidence)], len(self.evidence))

    def finish(self, table: Table, remarks: Remarks) -> Table:
        kept = [name for position, name in enumerate(self.plans) if self._is_column(position, table)]
        headings = self.grid.headings + [""] * (len(self.plans) - len(self.grid.headings))
        names, naming_notes = name_columns([headings[int(name)] for name in kept], len(kept))
        named = dict(zip(kept, names, strict=True))
        columns = [self._final(name, heading, table) for name, heading in named.items()]
        notes = self.grid.remarks.notes + remarks.notes + (naming_notes if any(headings) else [])
        if dropped := len(self.plans) - len(kept):
            notes.append(f"Left out empty columns that have no heading: {dropped}.")
        codes = [
            heading for name, heading in named.items() if self.evidence[name].holds_codes or name in self.code_reasons
        ]
        settled = self._conventions()
        found = ReadOptions(
            decimal=settled.decimal,
            date_order=settled.date_order,
            text=tuple(dict.fromkeys([*self.options.text, *self.precedent.options.text, *codes])),
        )
        return Table(
            table.data.select(columns),
            notes=notes + self._typing_notes(named),
            read_as=found.over(self.grid.read_as).over(self.options),
            set_aside=self.grid.remarks.set_aside + remarks.set_aside,
            scratch=table.scratch,
        )

    def _is_column(self, position: int, table: Table) -> bool:
        return any(self.grid.headings[position : position + 1]) or not self._is_empty(str(position), table)

    def _is_empty(self, name: str, table: Table) -> bool:
        return self.plans[name].awaits_values and table[name].null_count() == table.rows

    def _final(self, name: str, heading: str, table: Table) -> pl.Expr:
        """A column that has become empty keeps its type."""
        earlier = self.precedent.types.get(heading, "text")
        return (pl.col(name).cast(DTYPES[earlier]) if self._is_empty(name, table) else pl.col(name)).alias(heading)

    def _typing_notes(self, named: dict[str, str]) -> list[str]:
        columns_by_assumption = defaultdict(list)
        of_columns: list[str | None] = []
        for name, heading in named.items():
            for assumption in self._assumptions(name):
                columns_by_assumption[assumption].append(quoted(heading))
            if name in self.code_reasons:
                of_columns.append(f"Kept {quoted(heading)} as text: {self.code_reasons[name]}.")
            elif self.plans[name].spelling is None and heading not in self.options.text:
                of_columns.append(why_text(heading, self.evidence[name], self.plans[name]))
            elif name in self.watches:
                of_columns.append(self.watches[name].doubt())
            of_columns.append(serial_dates(heading, self.evidence[name]))
        assumed = [f"{assumption} in {listed(names)}." for assumption, names in columns_by_assumption.items()]
        return assumed + list(filter(None, of_columns))

    def _assumptions(self, name: str) -> list[str]:
        spelling = self.plans[name].spelling
        if spelling is None:
            return ["Removed spaces around values"] if name in self.trimmed else []
        markers = listed(map(quoted, sorted(self.markers[name])))
        return spelling.assumptions + ([f"Read {markers} as missing"] if markers else [])
