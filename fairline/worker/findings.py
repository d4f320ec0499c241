"""What a file's scan found, each under the key by which a decision about it carries over."""

from dataclasses import dataclass

from fairline.anonymisation.scan import PROPERTY
from fairline.catalogue.models import Reading, StoredTable, Upload, UploadFile
from fairline.catalogue.services.review import KEEP
from fairline.phrases import quoted
from fairline.plain import Json

_COPIES_RECALLED = 100
_ROLES = ("quasi_identifier", "sensitive")  # the kinds that are roles too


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


def _treated(decisions: dict[str, str]) -> list[tuple[str, str, str]]:
    """The key, the kind and the column of each finding that is not simply kept."""
    return [(key, *key.partition(" in column ")[::2]) for key, how in decisions.items() if how != KEEP]


def treated_columns(decisions: dict[str, str]) -> set[str]:
    return {column for _, kind, column in _treated(decisions) if kind != "sensitive"}


def treated_before(name: str, reading: Reading, upload: Upload) -> list[Finding]:
    """The earlier findings that were treated, in this file's columns. Another table's `name` may be a town's."""
    decisions, message = upload.dataset.decisions, "Personal data in {}, column {}: it was treated before."
    copied, treated = _copied_columns(upload), treated_columns(decisions)
    return [
        Finding(key, message.format(name, quoted(column)), kind, column, table, kind if kind in _ROLES else "")
        for table, columns in reading.tables.values_list("name", "columns")
        if upload.is_cut or any(_mostly_among(dict(columns).keys() - treated, earlier) for earlier in copied)
        for key, kind, column in _treated(decisions)
        if column in dict(columns)
    ]


def _copied_columns(upload: Upload) -> list[set[str]]:
    """Of each table that was lately released as an anonymised copy."""
    copies = UploadFile.objects.filter(upload__dataset=upload.dataset, anonymised=True).values("reading")
    tables = StoredTable.objects.filter(reading__in=copies).order_by("-pk")[:_COPIES_RECALLED]
    return [set(dict(columns)) for columns in tables.values_list("columns", flat=True)]


def _mostly_among(names: set[str], others: set[str]) -> bool:
    return 2 * len(names & others) >= len(names)


def _message(where: str, kind: str, example: str) -> str:
    if kind in ("face", "metadata"):
        return f"Personal data in {where}: {example}"
    return f"Personal data in {where}: {kind.replace('_', ' ').replace('quasi ', 'quasi-')}, such as {example}"
