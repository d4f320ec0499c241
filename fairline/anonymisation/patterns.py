"""Personal data that has a form of its own.

A cheap pattern runs over every cell in Polars. Presidio, which knows the checksums and the numbering
plans, then judges only what that pattern found.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

_EDGE = r"(?-u:\b)"


@dataclass(frozen=True)
class Pattern:
    kind: str
    regex: str
    recogniser: str
    # Whether measurements and codes can take this form by chance, so that a few matches prove nothing.
    by_chance: bool = False


PATTERNS = (
    Pattern("email", r"[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+", "EmailRecognizer"),
    Pattern("iban", rf"{_EDGE}[A-Za-z]{{2}}[0-9]{{2}}(?: ?[A-Za-z0-9]){{11,30}}", "IbanRecognizer", by_chance=True),
    Pattern("card", rf"{_EDGE}[2-6](?:[ -]?[0-9]){{12,18}}{_EDGE}", "CreditCardRecognizer", by_chance=True),
    Pattern(
        "phone",
        r"\+[1-9](?:[ ().-]{0,2}[0-9]){7,14}|\(?[0-9]{3}\)?[ .-][0-9]{3}[.-][0-9]{4}",
        "PhoneRecognizer",
    ),
    Pattern("ip_address", rf"{_EDGE}[0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{3}}{_EDGE}", "IpRecognizer", by_chance=True),
    Pattern("national_id", rf"{_EDGE}[0-9]{{3}}-[0-9]{{2}}-[0-9]{{4}}{_EDGE}", "UsSsnRecognizer"),
)


@cache
def recognisers() -> dict[str, Any]:
    from presidio_analyzer import predefined_recognizers
    from tldextract import TLDExtract

    offline = TLDExtract(suffix_list_urls=(), cache_dir=None)
    found = {pattern.kind: getattr(predefined_recognizers, pattern.recogniser)() for pattern in PATTERNS}
    # Presidio's own check would fetch the list of domain suffixes from the internet.
    found["email"].validate_result = lambda address: bool(offline(address.rpartition("@")[2]).suffix)
    return found


def confirm(pattern: Pattern, candidate: str) -> str | None:
    """The part of a candidate that Presidio accepts."""
    recogniser = recognisers()[pattern.kind]
    text = candidate.upper() if pattern.kind == "iban" else candidate
    results = recogniser.analyze(text, recogniser.supported_entities, None)
    return candidate[results[0].start : results[0].end] if results else None
