"""The rules of a dataset's description. The services apply them, for every interface."""

import re
from collections.abc import Container
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator, validate_email
from stdnum import isni

from fairline.catalogue.vocabularies import THEMES, languages
from fairline.phrases import quoted

_ORCID = re.compile(r"(?:\d{4}-){3}\d{3}[\dX]")
_MOST_KEYWORDS = _LONGEST_KEYWORD = 100

validate_doi = RegexValidator(r"^10\.\d{4,9}/\S+\Z", "Give a DOI, such as 10.1234/abc.")
validate_duration = RegexValidator(
    r"^P(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?\Z", "Give a duration, such as PT15M or P1D."
)


def _among(codes: list[str], known: Container[str], what: str) -> None:
    if unknown := [code for code in codes if code not in known]:
        raise ValidationError(f"{quoted(unknown[0])} is not {what}.")


def validate_themes(codes: list[str]) -> None:
    _among(codes, THEMES, "one of the EU's data themes, such as ENVI")


def validate_languages(codes: list[str]) -> None:
    _among(codes, languages(), "the EU's code of a language, such as ENG")


def validate_keywords(keywords: list[str]) -> None:
    if len(keywords) > _MOST_KEYWORDS or any(len(keyword) > _LONGEST_KEYWORD for keyword in keywords):
        raise ValidationError(f"The limit is {_MOST_KEYWORDS} keywords of {_LONGEST_KEYWORD} characters.")


def validate_addresses(addresses: list[str]) -> None:
    for address in addresses:
        URLValidator(["http", "https"], message=f"{quoted(address)} is no web address.")(address)


def validate_area(area: list[float]) -> None:
    # West may exceed east: that is how a box across the date line is written.
    if len(area) != 4 or not (-90 <= area[1] <= area[3] <= 90 and all(abs(edge) <= 180 for edge in area)):
        raise ValidationError("Give west, south, east and north, in degrees.")


def validate_people(people: list[dict[str, Any]]) -> None:
    for person in people:
        if not person.get("name"):
            raise ValidationError("Each person needs a name.")
        if "email" in person:
            validate_email(person["email"])
        if "orcid" in person and not (_ORCID.fullmatch(person["orcid"]) and isni.is_valid(person["orcid"])):
            raise ValidationError(f"{quoted(person['orcid'])} is no ORCID iD. Check it for a typing mistake.")
