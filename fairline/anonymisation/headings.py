"""What a heading says about its column, in the main European languages. The values must bear it out."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from fairline.anonymisation.text.lexicon import folded, labels
from fairline.tables.table import sample_rows

# All of these are in lower case, without accents, and match whole words anywhere in a heading.
_GIVEN_NAME = (
    "(first|given|fore|christian) ?names?|vornamen?|rufname|prenoms?|voorna(am|men)|roepnaam|imie|imiona|for ?na[mv]n"
    "|etunimi|jmeno|keresztnev|prenume"
)
_FAMILY_NAME = (
    "(last|family|maiden|sur) ?names?|(nach|familien|geburts)name|nom de (famille|naissance)|apellidos?|cognome"
    "|apelidos?|sobrenome|achternaam|familienaam|nazwisko|e[ft]terna[mv]n|sukunimi|prijmeni|vezeteknev|επωνυμο"
)
_BEARERS = "patient|customer|employee|student|pupil|guardian|participant|respondent|applicant|user|your"
_HEADINGS = {
    "name": rf"{_GIVEN_NAME}|{_FAMILY_NAME}|(middle|{_BEARERS})( s)? ?name|name of (the )?({_BEARERS})"
    r"|^full ?name|your full name|(benutzer|patienten|mitarbeiter)name|gebruikersnaam|ονοματεπωνυμο",
    "birth_date": r"(date|day) of birth|birth ?(date|day)|d ?o ?b|geburts(datum|tag)|geb dat(um)?|geboortedatum"
    r"|date (de )?naissance|nee? (e )?le|(fecha|data) (d[ei] )?(nacimiento|nascita|nascimento|urodzenia|nasterii)"
    r"|f[oø]dsels?e?dat(um|o)|fodelsedatum|syntymaaika|datum narozeni|ημερομηνια γεννησησ",
    "phone": r"(tele|cell|mobile)?phone(number)?|tele[fp]h?oo?n\w*|tel|tlf|mobi(le?|el)(nummer)?|handy(nummer)?|gsm"
    r"|rufnummer|whatsapp|portable|movil|celular|cellulare|telemovel|puhelin\w*|τηλεφωνο|κινητο|contact (number|no)",
    "national_id": r"ssn|soc(ial)? sec(urity)?|passport|national (insurance|id)|nino|(ni|nhs) (number|no)|dni|nie|bsn"
    r"|burgerservicenummer|rijksregisternummer|pesel|personnummer|f[oø]dselsnummer|cpr|henkilotunnus|rodne cislo|cnp"
    r"|amka|αμκα|codice fiscale|nir|securite sociale|steuer ?id\w*|(sv|ahv) (nummer|nr)"
    r"|(sozialversicherungs|versicherten|(personal)?ausweis|(reise)?pass)(nummer|nr)",
    "address": r"(home|street|postal) address|(wohn|privat)(anschrift|adresse)|woonadres",
}
_TELLING = {kind: re.compile(rf"\b(?:{words})\b") for kind, words in _HEADINGS.items()}
_FITTING_VALUES = {
    "name": r"^[^\p{L}]*\p{L}",
    "birth_date": r"\d\D+\d|\d{5}|\p{L}{3}\W*\d|\d\W*\p{L}{3}",  # more than a year
    "phone": r"\d(?:[ ()./-]{0,3}\d){6}",
    "national_id": r"\d(?:[A-Z ./-]{0,3}\d){5}",
    "address": r"\p{L}",
}
_ANSWERS = r"(?i)^(yes|no|true|false|ja|nein|nee|oui|non)($|,)"
# Any other word beside "mobile" or "passport" may make a plain number a count, as in "mobile subscriptions".
_QUALIFIERS = re.compile(
    rf"\b(?:{_BEARERS}|number|num|nummer|numero|numer|n[or°º]?|id|code|de[l]?|di|du|s|home|work|office|private?|mobile"
    r"|cell|conta[ct]+o?|kontakt\w*|emergency|primary|main|fixe|fijo|komorkowy|\d)\b"
)
_BARE_NAME = re.compile("name|nom|naam|nome|nombre|namn|navn")
_NOT_PEOPLE = re.compile(
    r"(name of |nom (de la |du )?)?(city|town|village|municipality|county|district|region|country|station|school"
    r"|species|product|brand|stadt|(wohn|stand)?ort|gemeinde|schule|ville|commune|ciudad|municipio|localidad|citta|comune"
    r"|gemeente|(woon)?plaats|miasto|gmina|kommune?)( ?name)?"
)
_ADDRESS_PARTS = {
    "address": re.compile(r"(house|street) ?(number|no|nr)|(haus|huis|hus) ?(nummer|nr)|(numero )?civico|nr domu"),
    "postcode": re.compile(r"(zip|post(al)?) ?code|zip|plz|postleitzahl|cod(e|igo) postal|kod pocztowy|postnummer"),
}
_VERSION = re.compile(r"\b(?:\w*versi(?:on|one|e)|firmware|fw|build|release|wersja)\b")
_CELLS = 2_000
_LEAST_NUMBER = 10**6


@lru_cache(maxsize=4096)
def _words(heading: str) -> str:
    return folded(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])", " ", heading)).strip()


def kind_by_heading(present: pl.Series, beside: Sequence[str] = ()) -> str | None:
    """`beside` are the table's other headings."""
    words = _words(present.name)
    kinds = [kind for kind, telling in _TELLING.items() if telling.search(words)]
    if is_bare_name(present.name) and any(map(_is_part_of_a_name, beside)):
        kinds.append("name")
    return next((kind for kind in kinds if _fits(kind, present, words)), None)


def is_telling(heading: str) -> bool:
    return any(telling.search(_words(heading)) for telling in _TELLING.values())


def is_bare_name(heading: str) -> bool:
    """Things have names too, so this alone tells nothing."""
    return _BARE_NAME.fullmatch(_words(heading)) is not None


def address_part(heading: str) -> str | None:
    """The kind of a column that leads to a home, in a table of addresses, even once the street is gone."""
    return next((kind for kind, words in _ADDRESS_PARTS.items() if words.fullmatch(_words(heading))), None)


def names_no_people(heading: str) -> bool:
    """Towns, schools and products are often called as people are."""
    return _NOT_PEOPLE.fullmatch(_words(heading)) is not None


def names_a_version(heading: str) -> bool:
    return _VERSION.search(_words(heading)) is not None


def _is_part_of_a_name(heading: str) -> bool:
    return re.fullmatch(f"{_GIVEN_NAME}|{_FAMILY_NAME}", _words(heading)) is not None


def _may_be_counts(kind: str, present: pl.Series, words: str) -> bool:
    if present.dtype.is_float() and (present % 1 != 0).any():  # one blank makes some programs write 612345678.0
        return True
    least = 10 * _LEAST_NUMBER if "mobil" in words else _LEAST_NUMBER  # also the visits from mobile devices
    if kind != "birth_date" and 2 * (present >= least).sum() < len(present):
        return True
    return bool(_QUALIFIERS.sub("", _TELLING[kind].sub("", words)).strip())


def _fits(kind: str, present: pl.Series, words: str) -> bool:
    if present.dtype.is_temporal():
        return kind == "birth_date"
    if present.dtype.is_numeric() and _may_be_counts(kind, present, words):
        return False
    values = present.gather(sample_rows(len(present), _CELLS)).unique().cast(pl.String)
    fitting = values.filter(values.str.contains(_FITTING_VALUES[kind]) & ~values.str.contains(_ANSWERS))
    if kind == "name" and 2 * sum(folded(value) in labels() for value in fitting) > max(len(fitting), 10):
        return False  # the full names of countries
    return 3 * len(fitting) > len(values)
