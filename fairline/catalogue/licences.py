"""Licences, by their SPDX identifiers."""

from functools import cache

from django.core.exceptions import ValidationError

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
