"""A table's findings, gathered into one step for each operation."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fairline.plain import Json


@dataclass
class Suggestion:
    parameters: Json = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    advised: bool = False  # whether it should be on unless the user says otherwise


def suggest_steps(profile: Json) -> dict[str, Suggestion]:
    """The fixes of problems and warnings are advised. Those of mere notes are offered where nothing graver is."""
    found: dict[str, Suggestion] = {}
    for finding in _with_consequences(profile["findings"]):
        fix, advised = dict(finding["fix"]), finding["severity"] != "note" and finding["kind"] not in _NEEDS_THOUGHT
        suggestion = found.setdefault(fix.pop("operation"), Suggestion(dict(fix), advised=advised))
        if advised and not suggestion.advised:
            suggestion.parameters, suggestion.reasons, suggestion.advised = dict(fix), [], True
        if advised == suggestion.advised and _merge(suggestion.parameters, fix):
            suggestion.reasons.append(finding["message"])
    return found


# These fixes drop rows or blank values that may well be right.
_NEEDS_THOUGHT = ("broken_rule", "repeated_times", "unsettled_type")


def _with_consequences(findings: list[Json]) -> Iterable[Json]:
    """A declared marker leaves gaps, and a column that is mostly marker is not worth filling."""
    for finding in (finding for finding in findings if finding["fix"]):
        yield finding
        if finding["kind"] == "missing_marker":
            hollow = finding["share"] > 0.5 and len(finding["columns"]) == 1
            yield finding | {
                "fix": {"operation": "drop-columns", "columns": finding["columns"]}
                if hollow
                else {"operation": "impute"}
            }


def _merge(parameters: Json, more: Json) -> bool:
    """Add to the lists, unless the two disagree on something else."""
    lists = [name for name in more if isinstance(more[name], list) and name in parameters]
    if any(parameters.get(name, value) != value for name, value in more.items() if name not in lists):
        return False
    if "columns" in more and "columns" not in parameters:
        return False
    parameters |= more | {name: list(dict.fromkeys([*parameters[name], *more[name]])) for name in lists}
    return True
