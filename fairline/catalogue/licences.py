"""Licences, by their SPDX identifiers."""

import re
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
_LONGEST_NAME = 300  # anything longer is terms of its own, whichever licence they mention
_REGISTERS = r"https?://(www\.)?(spdx\.org|opensource\.org|opendefinition\.org|publications\.europa\.eu)/"
_CONDITIONS = {"nc": "non.?commercial", "nd": "no.?deriv", "sa": "share.?alike"}
_NAMES = {
    r"publicdomain/zero|\bcc-?(0|zero)\b": "CC0-1.0",
    r"odbl|open database licen": "ODbL-1.0",
    r"pddl|public domain dedication and licen": "PDDL-1.0",
    r"odc[-_]by|opendatacommons\.org/licenses/by|open data commons attribution": "ODC-By-1.0",
    r"open-government-licence/version/3": "OGL-UK-3.0",
    r"open-government-licence/version/2": "OGL-UK-2.0",
    r"open-government-licence-canada": "OGL-Canada-2.0",
    r"dl-(de[-/])?by-(de/)?2[-.]0": "DL-DE-BY-2.0",
    r"dl-(de[-/])?zero-(de/)?2[-.]0": "DL-DE-ZERO-2.0",
    r"(etalab|licence.ouverte).*\bv?2\.0": "etalab-2.0",
    r"apache\.org/licenses/license-2\.0": "Apache-2.0",
}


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


def recognised_licence(given: str) -> str:
    """The SPDX identifier that an address or a name stands for, or nothing. A version is never guessed."""
    words = given.lower().strip().rstrip("/")
    if len(words) > _LONGEST_NAME:
        return ""
    last = re.sub(r"\.(html|json|php)$", "", words.rpartition("/")[2]) if re.match(_REGISTERS, words) else words
    spelt = re.sub(r"[\s_]+", "-", re.sub(r"(?<=\d)_(?=\d)", ".", last))
    known = next((identifier for pattern, identifier in _NAMES.items() if re.search(pattern, words)), "")
    return _identifiers().get(spelt) or known or _identifiers().get(_creative_commons(words), "")


def _creative_commons(words: str) -> str:
    if found := re.search(r"creativecommons\.org/licenses/([a-z-]+)/(\d\.\d)(?:/(?!deed|legalcode)([a-z]+))?", words):
        return "-".join(filter(None, ["cc", *found.groups()]))
    version = re.search(r"(?<!\d)([1-4])[._]?([05])(?!\d)", words)
    if not version or not re.search(r"(?<![a-z])cc[-_ ]?by|creative commons attribution", words):
        return ""
    terms = [
        code for code, name in _CONDITIONS.items() if re.search(rf"(?:\b|_|by|nc){code}(?![a-z]{{3}})|{name}", words)
    ]
    return "-".join(["cc", "by", *terms, f"{version[1]}.{version[2]}"])
