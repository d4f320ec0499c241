"""The operation that each finding suggests."""

from collections.abc import Callable

from fairline.plain import Json
from fairline.quality.results import Finding, Profile
from fairline.tables.reading.markers import is_marker
from fairline.tables.reading.plans import kind_of


def suggest_fix(finding: Finding, profile: Profile, rules: Json | None) -> Json | None:
    """A recipe's step. Only a table without rows is beyond help."""
    columns = finding.columns
    drop = {"operation": "drop-columns", "columns": columns}
    fixes: dict[str, Callable[[], Json | None]] = {
        "missing_marker": lambda: {"operation": "missing", "values": _markers(profile, columns), "columns": columns},
        "text_marker": lambda: {"operation": "missing", "values": _text_markers(profile, columns), "columns": columns},
        "infinite": lambda: {"operation": "missing", "values": ["inf", "-inf"], "columns": columns},
        "missing_values": lambda: drop if finding.share > 0.5 else {"operation": "impute"},
        "time_gaps": lambda: {"operation": "impute", "insert_times": True},
        "duplicate_rows": lambda: {"operation": "deduplicate", "method": "exact", "action": "remove"},
        "repeated_times": lambda: {
            "operation": "deduplicate",
            "method": "exact",
            "action": "remove",
            "columns": _axis(profile),
        },
        "spelling_variants": lambda: {"operation": "unify-labels", "columns": columns},
        "broken_rule": lambda: {"operation": "filter", "rules": rules},
        "unsettled_type": lambda: _cast(finding, profile),
        "correlated": lambda: drop | {"columns": columns[1:]},
        "no_rows": lambda: None,
    }
    return fixes.get(finding.kind, lambda: drop)()  # what is left are columns that say nothing


def _markers(profile: Profile, names: list[str]) -> list[str]:
    found = (column.suspected_marker for column in profile.columns if column.name in names)
    return sorted({f"{marker.value:.12g}" for marker in found if marker})


def _text_markers(profile: Profile, names: list[str]) -> list[str]:
    values = (entry["value"] for column in profile.columns if column.name in names for entry in column.frequent)
    return sorted(set(filter(is_marker, values)))


def _axis(profile: Profile) -> list[str]:
    return [*profile.time.columns, *profile.time.series_columns] if profile.time else []


def _cast(finding: Finding, profile: Profile) -> Json:
    column = next(column for column in profile.columns if column.name == finding.columns[0])
    step: Json = {"operation": "cast", "columns": [column.name]}
    if column.type != "text":
        return step | {"to": "date", "format": "serial"}
    dated = [str(entry["value"]) for entry in column.frequent if kind_of(str(entry["value"])) == "moment"]
    wanted = "number" if not dated else "datetime" if ":" in dated[0] else "date"
    # An ambiguous column is the user's to settle, so its step refuses to run until they do.
    return step | {"to": wanted} | ({} if "two ways" in finding.message else {"misfits": "blank"})
