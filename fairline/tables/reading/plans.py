"""Choosing how to read each column, from the values seen so far."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from fairline.phrases import listed, quoted
from fairline.tables.options import ReadOptions
from fairline.tables.reading.dates import looks_like_moment, moment_spellings
from fairline.tables.reading.numbers import is_code, number_spellings, plain_number
from fairline.tables.reading.spelling import Spelling, TrueFalse

DECIMAL_COMMA = ("decimal", ",")
_DAY_NUMBER = re.compile(r"[2-5]\d{4}(\.\d+)?")  # 1954 to 2064
_SETTLED_BY = {
    "decimal": "Set decimal to '.' or ',' (--decimal) to read it as numbers.",
    "date_order": "Set date_order to dmy or mdy (--date-order) to read it as dates.",
}


@dataclass(frozen=True)
class Evidence:
    """Some of a column's values: a sample, and every value that has contradicted a plan."""

    texts: tuple[str, ...] = ()
    # In a comma-separated file, an occasional "2,2" among whole numbers is as likely to be a list.
    commas_rare: bool = False
    stores_fractions: bool = False  # as numbers, not as text, so they come with a decimal point

    @cached_property
    def spellings(self) -> list[Spelling]:
        if not self.texts:
            return []
        if TrueFalse().fits(self.texts):
            return [TrueFalse()]
        found = number_spellings(self.texts) or moment_spellings(self.texts)
        return [spelling for spelling in found if not (self.stores_fractions and spelling.convention == DECIMAL_COMMA)]

    @property
    def may_be_lists(self) -> bool:
        return self.commas_rare and [found.convention for found in self.spellings] == [DECIMAL_COMMA]

    @property
    def holds_codes(self) -> bool:
        codes = [text for text in self.texts if is_code(text)]
        return bool(codes) and all(is_code(text) or plain_number(text, ".") for text in self.texts)


@dataclass(frozen=True)
class Plan:
    """How a column is read. It stands until a value contradicts it."""

    spelling: Spelling | None = None  # None keeps the text
    # Readings that nothing has told apart yet. A value that does tell them apart contradicts the plan.
    rivals: tuple[Spelling, ...] = ()
    awaits_values: bool = False


def shown_conventions(columns: Iterable[Evidence]) -> ReadOptions:
    """The decimal mark and date order that a file's unambiguous columns agree on."""
    certain = [column for column in columns if len(column.spellings) == 1 and not column.may_be_lists]
    shown = set(filter(None, (column.spellings[0].convention for column in certain)))
    names = [name for name, _ in shown]
    return ReadOptions.parse({name: value for name, value in shown if names.count(name) == 1})


def make_plan(evidence: Evidence, conventions: ReadOptions, *, points_usual: bool) -> Plan:
    spellings = evidence.spellings
    if evidence.may_be_lists and conventions.decimal != ",":
        return Plan()
    if len(spellings) < 2:
        return Plan(spellings[0]) if spellings else Plan(awaits_values=not evidence.texts)
    for spelling in spellings:
        if spelling.convention and spelling.convention in conventions.to_json().items():
            return Plan(spelling)
    first, second = spellings[:2]
    if points_usual and first.convention == ("decimal", ".") and not first.assumptions:
        return Plan(first)  # 1.234 is no more than it seems, unless something hints at decimal commas
    alike = first.read(evidence.texts) == second.read(evidence.texts)
    return Plan(first if alike else None, rivals=(first, second))


def why_text(name: str, evidence: Evidence, plan: Plan) -> str | None:
    """A note for a column that stays text although a reader might expect otherwise."""
    start = f"Kept {quoted(name)} as text:"
    if plan.rivals and plan.rivals[0].convention:
        advice = _SETTLED_BY[plan.rivals[0].convention[0]]
        first, second = (rival.read(evidence.texts) for rival in plan.rivals)
        example = next(text for text, one, other in zip(evidence.texts, first, second, strict=True) if one != other)
        return f"{start} values like {quoted(example)} can be read in two ways. {advice}"
    if evidence.may_be_lists:
        example = next(text for text in evidence.texts if "," in text)
        return f"{start} {quoted(example)} could be a list or a number. {_SETTLED_BY['decimal']}"
    if evidence.holds_codes:
        code = next(filter(is_code, evidence.texts))
        return f"{start} as a number, {quoted(code)} would lose its first character."
    odd = [text for text in evidence.texts if not looks_typed(text)]
    if 0 < len(odd) <= min(3, len(evidence.texts) // 2):
        return (
            f"{start} most values are numbers or dates, but not {listed(map(quoted, odd), 3)}. "
            "If that means 'no value', declare it as missing (--missing)."
        )
    if evidence.texts and not odd:
        return f"{start} its values look like numbers or dates, but no one spelling reads them all whole."
    return None


def serial_dates(name: str, evidence: Evidence) -> str | None:
    """A note for a date column that a spreadsheet has saved as its count of days."""
    if (
        re.search(r"(?i)(^|[\W_])date($|[\W_])", name)
        and evidence.texts
        and all(map(_DAY_NUMBER.fullmatch, evidence.texts))
    ):
        return f"Kept {quoted(name)} as numbers like {evidence.texts[0]}: probably a spreadsheet's day numbers."
    return None


def looks_typed(text: str) -> bool:
    return kind_of(text) != "text"


def kind_of(text: str) -> str:
    """What one cell looks like on its own."""
    if plain_number(text, ".") or plain_number(text, ",") or is_code(text):
        return "number"
    if looks_like_moment(text):
        return "moment"
    return "boolean" if TrueFalse().fits([text]) else "text"
