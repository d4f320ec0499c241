"""How to read a file, where the file itself does not say."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from fairline.errors import InputError
from fairline.phrases import listed, quoted

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


def _option(description: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass(frozen=True)
class ReadOptions:
    """Every interface builds its reading options, and their help, from these fields."""

    separator: str | None = _option("The character between cells, or comma, semicolon, tab, pipe or space.")
    encoding: str | None = _option("The text encoding, such as utf-8 or cp1252.")
    header: int | None = _option("The number of the row that holds the headings; 0 if there is none.")
    decimal: str | None = _option("The decimal mark: '.' or ','. Settles values like 1,200.")
    date_order: str | None = _option("dmy or mdy. Settles dates like 01/02/2024.")
    missing: tuple[str, ...] = _option("A value that means 'missing', such as -200.", ())
    text: tuple[str, ...] = _option("A column to keep as text.", ())

    def __post_init__(self) -> None:
        if self.separator is not None and not _is_separator(self.separator):
            raise InputError(f"separator must be one ASCII character, not {quoted(self.separator)}.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError("header must be a row number, or 0 if there are no headings.")
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError("decimal must be '.' or ','.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError("date_order must be dmy or mdy.")
        if self.encoding is not None and not _is_encoding(self.encoding):
            raise InputError(f"{quoted(self.encoding)} is not a known text encoding.")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Options from a user or from storage. Empty ones count as not given."""
        names = [option.name for option in fields(cls)]
        if unknown := sorted(set(given) - set(names)):
            raise InputError(f"Unknown reading option {listed(unknown)}; there are {listed(names, 9)}.")
        values = {name: value for name, value in given.items() if value not in (None, "")}
        for name in {"missing", "text"} & set(values):
            items = values[name] if isinstance(values[name], list | tuple | set) else [values[name]]
            values[name] = tuple(str(item).strip() for item in items)
        if "separator" in values:
            values["separator"] = SEPARATOR_NAMES.get(str(values["separator"]), values["separator"])
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value not in (None, ())}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}

    def over(self, other: "ReadOptions") -> "ReadOptions":
        """These options, and the other's wherever these say nothing."""
        return ReadOptions.parse(other.to_json() | self.to_json())


@dataclass(frozen=True)
class Precedent:
    """How the last version was read. Unlike an option, it yields to whatever the new file shows."""

    options: ReadOptions = field(default_factory=ReadOptions)
    types: Mapping[str, str] = field(default_factory=dict)


def _is_separator(value: object) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isascii() and value not in '"\r\n'


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        return False
    return True
