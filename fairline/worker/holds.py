"""Why an upload has to wait for a maintainer."""

from collections.abc import Iterator

from fairline.catalogue.models import Reading, Upload
from fairline.phrases import quoted
from fairline.plain import Json
from fairline.versioning.files import VersionChange
from fairline.versioning.labels import Bump


def content_holds(files: dict[str, Reading]) -> list[Json]:
    return [hold for name, reading in files.items() for hold in _of_scan(name, reading.scan)]


def _of_scan(name: str, scan: Json) -> Iterator[Json]:
    places = {(f"column {quoted(found['name'])}", found["kind"]): found["example"] for found in scan["columns"]}
    places |= {(found["where"], found["kind"]): found["example"] for found in scan["spans"]}
    for (place, kind), example in places.items():
        where = name if place == name else f"{name}, {place}"
        yield _hold(Upload.Hold.PERSONAL, f"Personal data in {where}: {kind.replace('_', ' ')}, such as {example}")
    for cause in scan["unchecked"]:
        yield _hold(Upload.Hold.UNCHECKED, f"Not checked for personal data. {cause}")


def rule_holds(files: dict[str, Reading]) -> list[Json]:
    return [
        _hold(Upload.Hold.BROKEN_RULE, f"{name}: {finding['message']}")
        for name, reading in files.items()
        for table in reading.tables.only("profile")
        for finding in table.profile["findings"]
        if finding["kind"] == "broken_rule"
    ]


def mistake_holds(version: VersionChange) -> list[Json]:
    holds = []
    for change in version.changes:
        if change.unrelated:
            holds.append(_hold(Upload.Hold.UNRELATED, f"{quoted(change.name)} is unrelated to the latest version."))
        holds += [_hold(Upload.Hold.ROWS_LOST, loss) for loss in change.losses]
    return holds


def major_holds(version: VersionChange) -> list[Json]:
    major = version.changes[0].bump == Bump.MAJOR
    return [_hold(Upload.Hold.MAJOR, "This is a major change, and the dataset has those reviewed.")] * major


def _hold(kind: Upload.Hold, message: str) -> Json:
    return {"kind": kind.value, "message": message}
