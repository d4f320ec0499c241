"""What a column says about a person, told from its heading or its values."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from fairline.tables.table import Floats, as_floats


@dataclass(frozen=True)
class Trait:
    name: str
    headings: str  # whole words of a heading
    values: str = ""  # whole values
    vague_values: str = ""  # these fit too, but could as well describe a thing
    sensitive: bool = False
    only_people: bool = False  # nothing but a person has it


TRAITS = (
    Trait(
        "sex",
        "sex|gender|sexe|sexo|sesso|geschlecht|geslacht|płeć|kön|køn",
        "(fe)?male|(wo)?m[ae]n|m|f|[hf][oe]mme|männlich|weiblich",
    ),
    Trait("age", "age|edad|alter|leeftijd|âge|età|idade|wiek|ålder|alder"),
    Trait(
        "birth",
        "dob|yob|birth ?(date|day|year|place)|(date|year|place|country) of birth|born|geburts(datum|tag|jahr|ort)"
        "|de (naissance|nacimiento|nascimento)|di nascita|geboorte(datum|jaar|plaats)|urodzenia",
    ),
    Trait(
        "marriage",
        "marital|(ever )?married|civil status|familienstand|[eé]tat civil|estado civil|stato civile|burgerlijke staat",
        "(never |un|not )?married.*|divorced|widow(ed|er)?|cohabiting",
        "single|separated",
        only_people=True,
    ),
    Trait(
        "family",
        "relationship to|household role",
        "husband|wife|spouse|son|daughter|.*relative",
        ".*(child|parent|family|partner|head)|unmarried",
        only_people=True,
    ),
    Trait(
        "education",
        "education|educ|schooling|qualification",
        r"bachelor.*|master'?s.*|doctorate|ph\.?d|hs grad.*|high school.*|some college",
        r"assoc.*|\d+th|primary|secondary|tertiary",
        only_people=True,
    ),
    Trait(
        "ethnicity",
        "race|ethnic(ity)?",
        "asian.*|hispanic.*|latin[oa]|caucasian|african american",
        "white|black|mixed",
        only_people=True,
    ),
    Trait(
        "work",
        "occupation|profession|job|work ?(class|type)|employment|beruf|profesión|professione|beroep|zawód",
        ".*(manager|clerical|clerk|teacher|nurse|engineer|technician|labou?rer|employed|self emp).*",
        ".*(sales|service|craft|farm|transport|admin|cleaner|driver|retired|student|private|public|gov).*",
        only_people=True,
    ),
    Trait(
        "origin",
        "nationality|citizenship|native country|staatsangehörigkeit|nationalité|nacionalidad|nazionalità|nationaliteit",
        "united (states|kingdom)|usa|uk|germany|france|spain|italy|greece|india|china|mexico|canada|brazil",
    ),
    Trait(
        "home",
        "zip|zip ?code|post(al)? ?code|city|town|suburb|county|district|region|municipality|country|plz|postleitzahl"
        "|(wohn)?ort|stadt|gemeinde|(code|c[oó]digo) postal|ville|commune|ciudad|municipio|città|comune|woonplaats"
        "|gemeente|kod pocztowy|miasto|postnummer|kommune?",
    ),
    Trait(
        "money",
        "salary|income|wages?|earnings|debts?|loan|credit (score|risk|amount)|capital (gain|loss)"
        "|(brutto|netto|monats|jahres)?(gehalt|lohn|einkommen)|salaire|revenus?|sal[aá]rio|sueldo|ingresos|reddito"
        "|stipendio|salaris|inkomen|wynagrodzenie|dochód|lön|løn|inkomst",
        r"[<>]=? ?[$€£]?\d+ ?k\.?",
        sensitive=True,
    ),
    Trait(
        "health",
        r"diagnos[ie]s|diseases?|illness|icd ?\d*|medications?|drugs?|symptoms?|disability|hiv|cancer|diabetes|stroke"
        "|hypertension|depression|health|medical|smok(er|ing)|pregnan(t|cy|cies)|bmi|chol(esterol)?|glucose"
        "|blood|survived|died|death|diagnos(e|za)?|diagn[oó]stico|krankheit|erkrankung|maladie|enfermedad|malattia|doença"
        "|ziekte|choroba",
        ".*(cancer|diabetes|asthma|hypertension|influenza|disease|depression|itis).*|hiv|flu|covid.*",
        sensitive=True,
    ),
    Trait(
        "belief",
        "religion|faith|political|party|vote|union member(ship)?|konfession|religión|religione|religie",
        "christian|(roman )?catholic|protestant|orthodox|muslim|jewish|hindu|buddhist|sikh|atheist",
        sensitive=True,
    ),
    Trait("sexuality", "sexual(ity)?", "(hetero|homo|bi)sexual|gay|lesbian", "straight", sensitive=True),
    Trait("crime", "convictions?|criminal|offen[cs]es?|arrest(s|ed)?|recid(ivism)?", sensitive=True),
)
SEX, AGE, BIRTH = TRAITS[:3]

_ANY_HEADING = "|".join(trait.headings for trait in TRAITS)
_ANY_VALUE = "|".join(trait.values for trait in TRAITS if trait.values)
_TELLING_SHARE = 0.4
_FEWEST_AGES = 10


@lru_cache(maxsize=4096)
def words_of(heading: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).lower().strip()


def mentions(heading: str, words: str) -> bool:
    return re.search(rf"\b({words})\b", words_of(heading)) is not None


def is_nameless(heading: str) -> bool:
    return re.fullmatch(r"(c|v|x|f|a|col|column|var|field|feature|attr|unnamed)? ?\d*", words_of(heading)) is not None


def matching(values: pl.Series, pattern: str) -> pl.Series:
    return values.str.contains(rf"(?i)^\s*({pattern})\s*$")


def spelt_plainly(values: pl.Series) -> pl.Series:
    return values.str.replace_all("[-_]", " ")


def trait_of(values: pl.Series) -> Trait | None:
    if mentions(values.name, _ANY_HEADING):
        named = [trait for trait in TRAITS if mentions(values.name, trait.headings)]
        return max(named, key=lambda trait: trait.sensitive)  # "job income" is an income
    if values.dtype != pl.String:
        return AGE if is_nameless(values.name) and _could_be_ages(values) else None
    plain = spelt_plainly(values).drop_nulls()
    if not matching(plain.unique(), _ANY_VALUE).any():
        return None
    return next((trait for trait in TRAITS if trait.values and _holds(plain, trait)), None)


def _holds(values: pl.Series, trait: Trait) -> bool:
    telling = matching(values, trait.values)
    found = values.filter(telling | matching(values, trait.vague_values) if trait.vague_values else telling)
    share = 0.8 if trait is SEX else _TELLING_SHARE  # M and F are also two letters among many
    return telling.any() and found.n_unique() > 1 and len(found) >= share * len(values)


def are_human_ages(values: pl.Series) -> bool:
    if values.dtype == pl.String:  # as one "90+" or "unknown" makes them, or bands such as "30-39"
        values = values.str.extract(r"^\W*(\d{1,3})(?:\D|$)").cast(pl.Int64)
    if not values.dtype.is_numeric() or mentions(values.name, "(hour|day|week|month)s?"):
        return False
    ages = _sorted_numbers(values)
    return len(ages) > 0 and bool(ages[0] >= 0 and ages[len(ages) // 2] >= 16 and ages[len(ages) * 99 // 100] <= 110)


def _could_be_ages(values: pl.Series) -> bool:
    """Whole years, well spread: hours worked have the range, but most people share one value."""
    if not are_human_ages(values):
        return False
    ages = _sorted_numbers(values)
    counts = np.unique_counts(ages).counts
    return bool(len(counts) >= _FEWEST_AGES and counts.max() <= 0.2 * len(ages) and (ages % 1 == 0).mean() >= 0.9)


def _sorted_numbers(values: pl.Series) -> Floats:
    numbers = as_floats(values)
    return np.sort(numbers[~np.isnan(numbers)])


def are_twins(one: pl.Series, other: pl.Series) -> bool:
    """Whether two columns say the same in other words, as a category and its code do."""
    distinct = one.n_unique()
    if not 2 < distinct == other.n_unique() <= len(one) / 2:
        return False
    return pl.DataFrame({"one": one, "other": other}).n_unique() == distinct
