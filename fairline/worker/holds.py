"""Why an upload has to wait for a maintainer."""

from collections.abc import Iterator

from fairline.catalogue.models import Reading, Upload, Version
from fairline.catalogue.services.erasure import count_matches
from fairline.catalogue.services.mentions import erased_traces
from fairline.catalogue.services.review import IN_GROUPS
from fairline.phrases import counted, quoted
from fairline.plain import Json
from fairline.versioning.files import VersionChange
from fairline.versioning.labels import Bump
from fairline.worker.copies import open_findings


def content_holds(upload: Upload, files: dict[str, Reading], refusals: dict[str, str]) -> list[Json]:
    if upload.is_erasure:
        return []  # it holds nothing that was not already released
    traces = erased_traces(upload.dataset)
    holds = [hold for name, reading in files.items() for hold in _of_file(upload, name, reading, traces)]
    return holds + [
        _hold(Upload.Hold.PERSONAL, f"{name} has no anonymised copy. {why}") for name, why in refusals.items()
    ]


def _of_file(upload: Upload, name: str, reading: Reading, traces: list[Json]) -> Iterator[Json]:
    for finding in open_findings(upload, name, reading):
        column = {"column": finding.column} if finding.column else {}
        yield _hold(Upload.Hold.PERSONAL, finding.message) | {"finding": finding.key} | column
    for cause in reading.scan["unchecked"]:
        yield _hold(Upload.Hold.UNCHECKED, f"Not checked for personal data. {cause}")
    if traces and (count := count_matches(name, reading, traces, upload.dataset.key)):
        yield _hold(Upload.Hold.PERSONAL, f"{name} mentions someone who was erased, in {counted(count, 'place')}.")


def doubt_holds(upload: Upload) -> list[Json]:
    message = f"The source sent {upload.doubt}, so this may be an error page."
    return [_hold(Upload.Hold.ERROR_PAGE, message)] if upload.doubt and not upload.confirm else []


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


def regrouping_holds(upload: Upload, version: VersionChange) -> list[Json]:
    """Someone who is in two versions, in other groups, is in the overlap of both, which may be theirs alone."""
    if not (grouped := _grouped_columns(upload.steps)):
        return []
    released = upload.dataset.versions.filter(state=Version.State.RELEASED)
    # What is left after an erasure may be in groups too, though its steps no longer say so.
    if not any(
        erased or _grouped_columns(steps) for steps, erased in released.values_list("steps", "uploads__erasure")
    ):
        return []
    message = (
        "{} puts people into other groups than an earlier version did, and joining the two could single them out. "
        "Withdraw the earlier versions first, or give the reason why both may be out."
    )
    return [
        _hold(Upload.Hold.PERSONAL, message.format(change.name))
        for change in version.changes
        if any(grouped & table["cells"]["by_column"].keys() for table in change.tables)
    ]


def _grouped_columns(steps: list[Json]) -> set[str]:
    """A run that names no columns has them in its report."""
    groupings = (step for step in steps if step.get("operation") == IN_GROUPS)
    return {name for step in groupings for name in (step["parameters"] | step["report"]).get("quasi_identifiers") or ()}


def major_holds(version: VersionChange) -> list[Json]:
    major = version.changes[0].bump == Bump.MAJOR
    return [_hold(Upload.Hold.MAJOR, "This is a major change, and the dataset has those reviewed.")] * major


def _hold(kind: Upload.Hold, message: str) -> Json:
    return {"kind": kind.value, "message": message}
