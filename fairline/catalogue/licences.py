"""Licences, by their SPDX identifiers."""

from functools import cache

from django.core.exceptions import ValidationError

from fairline.phrases import listed

SUGGESTED = (
    "CC-BY-4.0",
    "CC0-1.0",
    "CC-BY-SA-4.0",
    "CC-BY-NC-4.0",
    "ODbL-1.0",
    "ODC-By-1.0",
    "PDDL-1.0",
    "MIT",
)
_LIKE = {"ODbL-1.0": "CC-BY-SA", "ODC-By-1.0": "CC-BY", "MIT": "CC-BY"}


@cache
def _identifiers() -> dict[str, str]:
    from license_expression import get_license_index

    keys = (entry.get("spdx_license_key") or "" for entry in get_license_index() if not entry["is_exception"])
    return {key.lower(): key for key in keys if key and not key.startswith("LicenseRef")}


def spelt_as_spdx(identifier: str) -> str:
    return _identifiers().get("-".join(identifier.lower().split()), identifier) if identifier else ""


def validate_licence(identifier: str) -> None:
    if _identifiers().get(identifier.lower()) != identifier:
        raise ValidationError("Give an SPDX licence identifier, such as CC-BY-4.0.")


def licence_url(identifier: str) -> str:
    return f"https://spdx.org/licenses/{identifier}"


def terms_in_words(identifier: str) -> str:
    """A reminder of what the common licences ask. Empty for the others."""
    if identifier in ("CC0-1.0", "PDDL-1.0"):
        return "Any use, with no conditions."
    parts = _LIKE.get(identifier, identifier).split("-")
    if parts[:2] != ["CC", "BY"]:
        return ""
    conditions = ["give credit", *["share alike"] * ("SA" in parts), *["share no changed copy"] * ("ND" in parts)]
    return f"{'Non-commercial' if 'NC' in parts else 'Any'} use, if you {listed(conditions)}."
