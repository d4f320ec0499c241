"""Relations, bumps and version numbers."""

from enum import StrEnum

FIRST_VERSION = "1.0.0"


class Relation(StrEnum):
    """Whether the new version is the same information, from the closest to the most distant."""

    IDENTICAL = "identical"
    ALTERNATE = "alternate"
    REVISION = "revision"
    CONTINUATION = "continuation"
    DERIVATION = "derivation"
    UNRELATED = "unrelated"


class Bump(StrEnum):
    """Whether work built on the old version can break."""

    NONE = "none"
    PATCH = "patch"
    MINOR = "minor"
    MAJOR = "major"


def severity(bump: str, relation: str = Relation.IDENTICAL) -> tuple[int, int]:
    return list(Bump).index(Bump(bump)), list(Relation).index(Relation(relation))


def next_number(number: str, bump: str) -> str:
    major, minor, patch = map(int, number.split("."))
    return {
        Bump.MAJOR: f"{major + 1}.0.0",
        Bump.MINOR: f"{major}.{minor + 1}.0",
        Bump.PATCH: f"{major}.{minor}.{patch + 1}",
    }[Bump(bump)]
