"""Finding street addresses by their shape, in the main European languages."""

import re
from collections.abc import Iterator

from fairline.anonymisation.text.found import Found

# Words for a street, by where they stand: after its name, before it, or joined to its end.
STREET_AFTER = (
    "street|road|avenue|lane|drive|boulevard|crescent|terrace|close|court|place|circuit|square|parade|gardens|grove"
    "|way|highway|parkway|mews|quay|st|rd|ave|blvd|ln|dr|ct|pl|hwy|straße|strasse|str|weg|platz|allee|gate|vei|utca"
    "|út|tér|rkp|caddesi|sokak"
)
STREET_BEFORE = (
    "rue|avenue|boulevard|chemin|impasse|allée|quai|via|viale|vicolo|piazza|corso|strada|calle|avenida|avda|av|plaza"
    "|paseo|carrer|camino|rua|travessa|praça|ul|ulica|aleja|οδός|λεωφόρος|ул|улица"
)
STREET_ENDING = (
    "straße|strasse|str|gasse|weg|platz|allee|straat|laan|plein|gracht|vej|gade|stræde|veien|vegen|gata|gatan|vägen"
    "|katu|ntie|kuja|braut|stræti|vegur"
)
_STREET_THEN_HOUSE = "straße|strasse|str|weg|platz|allee|vei|utca|út|tér|rkp"
_UPPER = "A-ZÀ-ÖØ-ÞČĐĽŁŘŚŠŻŽΑ-ΩΆ-ΏА-Я"
_PROPER = rf"[{_UPPER}][\w'’-]{{0,30}}"
_LINK = r"(?:(?:de|del|della|dei|di|du|des|da|do|dos|das|la|le|los|las|van|von|am|upon|al) |[dl]['’])"
_NAME = rf"{_LINK}{{0,2}}{_PROPER}(?: {_LINK}{{0,2}}{_PROPER}){{0,3}}"
_HOUSE = r"\d{1,5}[A-Za-z]?(?:[/-]\d{1,4})?\b(?![.,:]\d|%)"
_NOT_A_YEAR = r"(?!(?:19|20)\d\d\b)"
_UNIT = r"(?i:apt|apartment|suite|flat|unit)\.? #?\d{1,5}[A-Za-z]?\b"
_STREET = "|".join(
    [
        rf"{_HOUSE},? (?:(?:{_PROPER}\.?|\d+(?:st|nd|rd|th)) ){{1,3}}(?=[A-Z])(?i:{STREET_AFTER})\b",
        rf"{_HOUSE} (?:(?!(?:the|an?|of|per|in|on|by|k?m)\b)[a-z]+ ){{1,2}}(?:street|road|avenue|crescent)\b(?! [a-z])",
        rf"{_HOUSE},? (?i:(?!via )(?:{STREET_BEFORE}))\.? {_NAME}(?:,? (?!\d{{4}}){_HOUSE})?",
        rf"(?=[{_UPPER}]|ul\.|ул)(?i:{STREET_BEFORE})\.? {_NAME},? {_NOT_A_YEAR}{_HOUSE}",
        rf"{_NAME} (?:(?i:{_STREET_THEN_HOUSE})|u(?=\.)|Street)\.? {_NOT_A_YEAR}{_HOUSE}",
        rf"[^\W\d_][\w-]{{2,30}}(?i:{STREET_ENDING})\.? {_HOUSE}",
        r"(?i:p\.? ?o\.? box|postbox|postfach|postbus) \d+",
        r"(?i:(?:(?:psc|unit) \d+,? box \d+|us[a-z]{1,2} \w+)\s+[adf]po a[aep] \d{5})",
        # With a flat's number after it, a street needs no word of its own.
        rf"(?:{_HOUSE} {_NAME}(?: {_HOUSE})?|{_NAME} {_HOUSE})(?=[.,]?\s{{1,6}}{_UNIT})",
    ]
)
_INTRODUCED = re.compile(
    r"(?i:(?<!ip )(?<!mac )\baddress(?: is| to|:)|\b(?:lives?|living|resides?) (?:at|on))[\s:]{1,8}"
    rf"((?:{_HOUSE} ){{1,2}}{_NAME}(?: {_HOUSE})?|{_NAME} {_HOUSE})"
)
_ADDRESS = re.compile(rf"(?<![\w.])(?:{_UNIT},? )?(?:\d{{1,5}} )?(?:{_STREET})")
_GAP = r"[.,]?[ >]{0,4}\n?[ >,]{0,6}"
_POSTCODE = r"(?:\d{4,5}(?:-\d{3,4})?|\d{3} \d\d|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b(?![ .-]?\d)"
# What follows a street: the flat, then the town and region, if a postcode shows where they end.
_REST = re.compile(
    rf"(?:{_GAP}{_UNIT}){{0,2}}"
    rf"(?:(?!\. )(?:{_GAP}(?<=\W){_NAME}){{0,3}}\n?{_GAP}(?<=\W){_POSTCODE}(?: {_NAME})?)?"
)


def find_addresses(text: str) -> Iterator[Found]:
    if not re.search(r"\d", text):
        return
    streets = [match.span() for match in _ADDRESS.finditer(text)]
    for start, end in streets + [match.span(1) for match in _INTRODUCED.finditer(text)]:
        rest = _REST.match(text, end)
        yield Found(start, rest.end() if rest else end, "address")
