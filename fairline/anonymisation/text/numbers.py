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
_PHONE_LABELS = (
    r"(?:tele|cell|mobile|home|work)?phone|t[eé]l|tlf|tel[eé]foo?n(?:o|e|nummer)?|téléphone|mobi(?:le?|el)|rufnummer"
    r"|handy(?:nummer)?|portable|m[oó]vil|cellulare|gsm|fax|whatsapp|landline"
)
_PHONE_VERBS = "call|ring|phon|text|messag|sms|answer|reach|contact"
_FOREIGN_PHONE_VERBS = "rückruf|anruf|erreichbar|r?appel|joignable|llam[ae]|(?:ri)?chiam|(?:terug)?bellen|bereikbaar"
_LINES = "office|fax|mobile|cell|home|work"
_CARDS = "card|cc|visa|mastercard|maestro|amex"
_DOCUMENTS = "ssn|social security|passport|national (?:insurance|id)|driv(?:er'?s?|ing) licen[cs]e|dni|bsn|pesel|amka"
# A label stands right before its number. A verb may be some words away, but then a preposition leads to the number.
_PHONE_BEFORE = re.compile(
    rf"(?:\b|_)(?:(?:{_PHONE_LABELS})(?:[ ._-]{{0,2}}(?:number|no|nr))?(?: is)?"
    r"|my (?:\w+ )?number(?: is)?|call(?: me| us)?|dial"
    rf"|(?:{_PHONE_VERBS})\w*(?: [\w']+){{0,3}} (?:at|on|to)"
    rf"|(?:{_FOREIGN_PHONE_VERBS})\w*(?: [\w']+){{0,3}} (?:unter|au|al|op))\W{{0,8}}$",
    re.IGNORECASE,
)
_PHONE_AFTER = re.compile(rf"[ (-]{{1,2}}(?:{_LINES})\b(?! \w)", re.IGNORECASE)
_COUNTED = re.compile(r" (?!thanks|this)[a-z]{3,}s\b")
_CARD_BEFORE = re.compile(rf"\b(?:{_CARDS})\b\D*$", re.IGNORECASE)
_NATIONAL_ID = re.compile(
    rf"\b(?i:{_DOCUMENTS})"
    r"(?i: (?:number|no|nr))?(?: is)?\W{1,4}((?=(?:[A-Z -]{0,3}\d){6})[A-Z\d]+(?:[ -]\d+)*(?: ?[A-Z]\b)?)"
)
_BIRTH = (
    r"d\.?o\.?b|date[ _]of[ _]birth|birth[ _]?(?:date|day)|born|geburts(?:datum|tag)|geb(?:oren)?|geboortedatum"
    r"|naissance|née?|nacimiento|nacid[oa]|nascita|nat[oa] il|urodzenia"
)
_BIRTH_DATE = re.compile(
    rf"\b(?:{_BIRTH})(?:\.? (?:is|on|am|op|le|el))?\W{{1,6}}"
    r"(\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-](?:\d\d){1,2}|\d\d?\S{0,2} \w{3,10} \d{4}|\w{3,9} \d\d?, \d{4})(?!\d)",
    re.IGNORECASE,
)
# For Polars, which picks out of a whole column the few cells that are worth a closer look.
MAY_DECLARE_A_NUMBER = (
    rf"(?is)(?-u:\b|_)(?:{_PHONE_LABELS}|{_PHONE_VERBS}|{_FOREIGN_PHONE_VERBS}|{_CARDS}|{_DOCUMENTS}|number|dial)"
    rf".*[0-9](?:[a-z ()./-]{{0,2}}[0-9]){{5}}|[0-9]{{2}}[ (-]{{1,2}}(?:{_LINES})"
    rf"|(?-u:\b)(?:{_BIRTH})\W.{{0,20}}[0-9]{{2}}"
)


def find_declared_numbers(text: str) -> Iterator[Found]:
    yield from (Found(*match.span(1), "national_id") for match in _NATIONAL_ID.finditer(text))
    yield from (Found(*match.span(1), "birth_date") for match in _BIRTH_DATE.finditer(text))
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
