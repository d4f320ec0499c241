"""What the distinct values of a text column have in common."""

import re

import polars as pl

_LONGEST_CODE = 40
_MOST_LABELS = 5_000
_CLASSES = {1: "[A-Z]", 2: "[a-z]", 3: "[0-9]"}


def shared_pattern(labels: pl.Series) -> str | None:
    """The form of codes such as AB-123, if every label has it."""
    if len(labels) < 2 or len(first := labels.drop_nulls()[0]) > _LONGEST_CODE:
        return None
    runs = re.finditer(r"([A-Z]+)|([a-z]+)|([0-9]+)|.", first, re.DOTALL)
    parts = [f"{_CLASSES[run.lastindex]}{{{len(run[0])}}}" if run.lastindex else _literal(run[0]) for run in runs]
    return "".join(parts) if labels.str.contains(f"^{''.join(parts)}$").all() else None


def _literal(character: str) -> str:
    return f"\\{character}" if character in r"\.+*?()|[]{}^$" else character


def spelling_variants(labels: pl.Series) -> list[list[str]]:
    """Some groups of words that differ only in letter case, spaces or hyphens."""
    if len(labels) > _MOST_LABELS:
        return []
    groups: dict[str, list[str]] = {}
    for label in sorted(labels.to_list()):
        if 2 < len(label) <= _LONGEST_CODE and label[0].isalpha() and label[-1].isalpha():
            groups.setdefault(label_key(label), []).append(label)
    return [group for group in groups.values() if len(group) > 1][:5]


def label_key(label: str) -> str:
    """The same for every spelling of a label. A sign, as in blood group A-, is no mere hyphen."""
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", "", label.casefold())
