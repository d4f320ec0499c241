"""What a file's scan found, each under the key by which a decision about it carries over."""

from dataclasses import dataclass

from fairline.anonymisation.scan import PROPERTY
from fairline.catalogue.models import Reading
from fairline.catalogue.services.review import KEEP
from fairline.phrases import quoted
from fairline.plain import Json


@dataclass(frozen=True)
class Finding:
    key: str
    message: str
    kind: str
    column: str = ""
    table: str = ""
    role: str = ""


def column_findings(name: str, scan: Json) -> list[Finding]:
    return [
        Finding(
            f"{one['kind']} in column {one['name']}",
            _message(f"{name}, column {quoted(one['name'])}", one["kind"], one["example"]),
            one["kind"],
            one["name"],
            one["table"],
            one["role"],
        )
        for one in scan["columns"]
    ]


def findings_in(name: str, reading: Reading) -> list[Finding]:
    found = column_findings(name, reading.scan)
    places = {(one["where"], one["kind"]): one["example"] for one in reading.scan["spans"]}
    for (place, kind), example in places.items():
        # Other text, or other faces, are something new. A property is known by its first letter and length.
        key = f"{place} {example}" if kind == PROPERTY else f"{kind} in file {reading.file.sha256}"
        found.append(Finding(key, _message(name if place == name else f"{name}, {place}", kind, example), kind))
    return found


def treated_before(name: str, reading: Reading, decisions: dict[str, str]) -> list[Finding]:
    """The earlier findings that were treated, in columns that this file has too."""
    columns = {column for pairs in reading.tables.values_list("columns", flat=True) for column, _ in pairs}
    treated = ((key, *key.partition(" in column ")) for key, how in decisions.items() if how != KEEP)
    return [
        Finding(key, f"Personal data in {name}, column {quoted(column)}: it was treated before.", kind, column)
        for key, kind, _, column in treated
        if column in columns
    ]


def _message(where: str, kind: str, example: str) -> str:
    if kind in ("face", "metadata"):
        return f"Personal data in {where}: {example}"
    return f"Personal data in {where}: {kind.replace('_', ' ').replace('quasi ', 'quasi-')}, such as {example}"
