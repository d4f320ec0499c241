"""Personal data that has a form of its own.

A cheap pattern runs over every cell in Polars. The libraries that know the checksums and the numbering
plans then judge only what that pattern found.
"""

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

_EDGE = r"(?-u:\b)"
_CARD_RANGES = re.compile(r"4\d{12}(\d{3}){0,2}|(3|5[06-8]|6)\d{12,18}|(5\d|2[2-7])\d{14}|(1800|2131)\d{11}")
_CARD_GROUPS = re.compile(r"\d+|\d{4}([ -])\d{4,6}(\1\d{4,5})*(\1\d{1,3})?")
_DECIMALS = re.compile(r"\+\d+\.\d+( .*)?|.*\.\d+ \d+\..*")
_INTERNAL_DOMAINS = (".local", ".lan", ".internal", ".intern", ".intra", ".corp")
_NORTH_AMERICAN_PHONE = re.compile(r"\(?[2-9]\d\d\D{1,2}\d{3}\D\d{4}")
# The module of python-stdnum that checks each form. Forms that order and batch codes share are left out.
_NATIONAL_IDS = {
    "us.ssn": r"[0-9]{3}-[0-9]{2}-[0-9]{4}",
    "it.codicefiscale": r"[A-Z]{6}[0-9]{2}[A-Z][0-9]{2}[A-Z][0-9]{3}[A-Z]",
    "fr.nir": r"[12] [0-9]{2} [0-9]{2} [0-9][0-9AB] [0-9]{3} [0-9]{3} [0-9]{2}",
    "ch.ssn": r"756\.[0-9]{4}\.[0-9]{4}\.[0-9]{2}",
    "br.cpf": r"[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2}",
}


@dataclass(frozen=True)
class Pattern:
    kind: str
    regex: str
    is_valid: Callable[[str], bool]
    # Whether measurements and codes can take this form by chance, so that a few matches prove nothing.
    by_chance: bool = False


def passes(check: str, number: str) -> bool:
    """Whether the module of python-stdnum with this name accepts the number."""
    return bool(import_module(f"stdnum.{check}").is_valid(number))


@cache
def _suffix_reader() -> Callable[[str], str]:
    from tldextract import TLDExtract

    # By default it would fetch the list of domain suffixes from the internet.
    offline = TLDExtract(suffix_list_urls=(), cache_dir=None)
    return lambda domain: offline(domain).suffix


def _is_email(value: str) -> bool:
    return value.lower().endswith(_INTERNAL_DOMAINS) or bool(_suffix_reader()(value.rpartition("@")[2]))


def _is_iban(value: str) -> bool:
    from stdnum import iban

    return bool(iban.is_valid(value, check_country=False))


def _is_card(value: str) -> bool:
    digits = re.sub(r"\D", "", value)
    return bool(_CARD_GROUPS.fullmatch(value) and _CARD_RANGES.fullmatch(digits)) and passes("luhn", digits)


def _is_phone(value: str) -> bool:
    import phonenumbers

    if not value.startswith("+"):
        return bool(_NORTH_AMERICAN_PHONE.fullmatch(value))
    if _DECIMALS.fullmatch(value):
        return False
    try:
        number = phonenumbers.parse(value)
    except phonenumbers.NumberParseException:
        return False
    # Unbroken digits may be a signed measurement, so they must also lie in a range that is in use.
    if value[1:].isdigit():
        return phonenumbers.is_valid_number(number)
    return phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE


def _is_ip_address(value: str) -> bool:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified)


def _is_national_id(value: str) -> bool:
    return any(re.fullmatch(form, value) and passes(check, value) for check, form in _NATIONAL_IDS.items())


PATTERNS = (
    Pattern("email", r"\w[\w.%+'-]*@[\w-]+(?:\.[\w-]+)+", _is_email),
    Pattern("iban", rf"{_EDGE}[A-Za-z]{{2}}[0-9]{{2}}(?: ?[A-Za-z0-9]){{11,30}}", _is_iban, by_chance=True),
    Pattern("card", rf"{_EDGE}(?:[2-6]|18)(?:[ -]?[0-9]){{12,18}}{_EDGE}", _is_card, by_chance=True),
    Pattern("phone", r"\+[1-9](?:[ ().-]{0,2}[0-9]){7,14}|\(?[0-9]{3}(?:\) ?|[ .-])[0-9]{3}[.-][0-9]{4}", _is_phone),
    Pattern(
        "ip_address",
        rf"{_EDGE}(?:[0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{3}}|[23][0-9a-fA-F]{{3}}(?::[0-9a-fA-F]{{0,4}}){{2,6}}"
        rf":[0-9a-fA-F]{{1,4}}){_EDGE}",
        _is_ip_address,
        by_chance=True,
    ),
    Pattern("national_id", rf"{_EDGE}(?:{'|'.join(_NATIONAL_IDS.values())}){_EDGE}", _is_national_id),
)


def confirm(pattern: Pattern, candidate: str) -> str | None:
    """The part of a candidate that is valid. A pattern may have run on into the words or numbers after it."""
    while candidate and not pattern.is_valid(candidate):
        candidate = candidate.rpartition(" ")[0]
    return candidate or None
