"""Numbers whose form proves nothing, but which the words around them declare to be personal."""

import re
from collections.abc import Iterator

from fairline.anonymisation.patterns import passes
from fairline.anonymisation.text.found import Found

_NUMBER = re.compile(
    r"(?<![\w.+/-])(?<!\d,)[+(]{0,2}\d(?:[ ()./-]{0,2}\d){6,18}(?: ?(?:x|ext\.? ?)\d{1,5})?(?![.,]?\d|\w)"
)
_QUANTITY = re.compile(
    r"\+?\d+\.\d+( .*)?|[1-9]\d{0,2}([ .]\d{3})*[ .]000|((19|20)\d\d\W*)+"  # decimals, round figures, years
    r"|(19|20)\d\d([./-]?)[01]\d\6[0-3]\d( .*)?|\d\d?[./-]\d\d?[./-](19|20)\d\d( .*)?"  # dates
)
# A label stands right before its number. A verb may be some words away, but then a preposition leads to the number.
_PHONE_BEFORE = re.compile(
    r"\b(?:(?:(?:tele|cell)?phone|t[eé]l|tel[eé]fono?|téléphone|mobile?|fax|whatsapp|landline)"
    r"(?: (?:number|no|nr))?(?: is)?|my (?:\w+ )?number(?: is)?|call(?: me| us)?|dial"
    r"|(?:call|ring|phon|text|messag|sms|answer|reach|contact)\w*(?: [\w']+){0,3} (?:at|on|to))\W{0,8}$",
    re.IGNORECASE,
)
_PHONE_AFTER = re.compile(r"[ (-]{1,2}(?:office|fax|mobile|cell|home|work)\b(?! \w)", re.IGNORECASE)
_COUNTED = re.compile(r" (?!thanks|this)[a-z]{3,}s\b")
_CARD_BEFORE = re.compile(r"\b(?:card|cc|visa|mastercard|maestro|amex)\b\D*$", re.IGNORECASE)
_NATIONAL_ID = re.compile(
    r"\b(?i:ssn|social security|passport|national (?:insurance|id)|driv(?:er'?s?|ing) licen[cs]e|dni|bsn|pesel|amka)"
    r"(?i: (?:number|no|nr))?(?: is)?\W{1,4}((?=(?:[A-Z -]{0,3}\d){6})[A-Z\d]+(?:[ -]\d+)*(?: ?[A-Z]\b)?)"
)


def find_declared_numbers(text: str) -> Iterator[Found]:
    yield from (Found(*match.span(1), "national_id") for match in _NATIONAL_ID.finditer(text))
    for match in _NUMBER.finditer(text):
        before = text[max(0, match.start() - 50) : match.start()]
        digits = re.sub(r"\D", "", match[0].partition("x")[0])
        if len(digits) >= 12 and _CARD_BEFORE.search(before) and passes("luhn", digits):
            yield Found(*match.span(), "card")
        elif len(digits) <= 15 and not _QUANTITY.fullmatch(match[0]) and _is_called_phone(before, match):
            yield Found(*match.span(), "phone")


def _is_called_phone(before: str, number: re.Match[str]) -> bool:
    if number[0].isdigit() and _COUNTED.match(number.string, number.end()):
        return False
    return bool(_PHONE_BEFORE.search(before) or _PHONE_AFTER.match(number.string, number.end()))
