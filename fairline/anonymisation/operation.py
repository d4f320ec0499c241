from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from fairline.anonymisation.columns import identifiers_in
from fairline.anonymisation.labels import Treatment
from fairline.anonymisation.scan import Scan
from fairline.anonymisation.treatments import MOST_REDACTED, treated
from fairline.errors import InputError
from fairline.phrases import counted
from fairline.tables.operation import Context, Operation, Outcome
from fairline.tables.table import Table


class Anonymise(Operation):
    """Remove or disguise the columns that identify people, and redact free text."""

    name: ClassVar[str] = "anonymise"

    treatments: dict[str, Treatment] | None = Field(
        default=None,
        description="For each column: remove, category, mask, pseudonymise, redact, generalise, shift-dates or noise. "
        "By default, the usual one for each column that the scan finds.",
    )

    def named_columns(self) -> dict[str, Sequence[str]]:
        return {"treatments": list(self.treatments or {})}

    def apply(self, table: Table, context: Context) -> Outcome:
        chosen = _usual_treatments(table) if self.treatments is None else self.treatments
        frame = table.to_polars().drop(name for name, how in chosen.items() if how == "remove")
        if not frame.width:
            raise InputError("treatments: that would remove every column.")
        for done, (name, how) in enumerate(chosen.items()):
            context.progress(done / len(chosen))
            if how != "remove":
                frame = frame.with_columns(treated(table[name], how, _kind(table, name), context.secret).alias(name))
        return Outcome(frame, f"Anonymised {counted(len(chosen), 'column')}.", {"treatments": chosen})


def _kind(table: Table, name: str) -> str:
    found = identifiers_in(table[name]) if table.types[name] in ("text", "integer") else []
    return found[0][0] if found else "value"


def _usual_treatments(table: Table) -> dict[str, Treatment]:
    scan = Scan()
    scan.add_table(table)
    if scan.unchecked:
        raise InputError(scan.unchecked[0])
    found = [column for column in scan.columns if column.role in ("direct", "free_text")]
    return {column.name: usual_treatment(table, column.name, column.kind, column.role) for column in found}


def usual_treatment(table: Table, name: str, kind: str, role: str) -> Treatment:
    if role == "free_text":
        return "redact" if table[name].unique().str.len_chars().sum() <= MOST_REDACTED else "remove"
    if kind == "birth_date":
        return "generalise" if table.types[name] in ("date", "datetime") else "remove"
    return "generalise" if kind == "postcode" else "pseudonymise"
