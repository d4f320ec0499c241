"""What a column says about a person, told from its heading or its values."""

import re
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Trait:
    name: str
    headings: str  # whole words of a heading
    values: str = ""  # whole values
    sensitive: bool = False
    only_people: bool = False  # nothing but a person has it


TRAITS = (
    Trait("sex", "sex|gender|sexe|sexo|sesso|geschlecht", "(fe)?male|(wo)?m[ae]n|m|f|[hf][oe]mme|männlich|weiblich"),
    Trait("age", "age|edad|alter|leeftijd|âge|età"),
    Trait("birth", "dob|yob|birth ?(date|day|year|place)|(date|year|place|country) of birth|born"),
    Trait(
        "marriage",
        "marital|(ever )?married|civil status",
        "(never |un|not )?married.*|divorced|widow(ed|er)?|separated|single|cohabiting",
        only_people=True,
    ),
    Trait(
        "education",
        "education|educ|schooling|qualification",
        r"bachelor.*|master'?s.*|doctorate|ph\.?d|(hs|high school).*|some college|assoc.*|\d+th",
        only_people=True,
    ),
    Trait(
        "ethnicity",
        "race|ethnic(ity)?",
        "white|black|asian.*|hispanic.*|latin[oa]|caucasian|african american",
        only_people=True,
    ),
    Trait(
        "work",
        "occupation|profession|job|work ?(class|type)|employment",
        ".*(manager|clerical|clerk|teacher|nurse|engineer|technician|cleaner|labou?rer|driver|employed|retired).*",
        only_people=True,
    ),
    Trait(
        "origin",
        "nationality|citizenship|native country",
        "united (states|kingdom)|usa|uk|germany|france|spain|italy|greece|india|china|mexico|canada|brazil",
    ),
    Trait("home", "zip|zip ?code|post(al)? ?code|city|town|suburb|county|district|region|municipality|country"),
    Trait(
        "money",
        "salary|income|wages?|earnings|debts?|loan|credit (score|risk|amount)|capital (gain|loss)",
        r"[<>]=? ?[$€£]?\d+ ?k\.?",
        sensitive=True,
    ),
    Trait(
        "health",
        r"diagnos[ie]s|diseases?|illness|icd ?\d*|medications?|drugs?|symptoms?|disability|hiv|cancer|diabetes|stroke"
        "|hypertension|depression|health|medical|smok(er|ing)|pregnan(t|cy|cies)|bmi|chol(esterol)?|glucose"
        "|blood|survived|died|death",
        ".*(cancer|diabetes|asthma|hypertension|influenza|disease|depression|itis).*|hiv|flu|covid.*",
        sensitive=True,
    ),
    Trait(
        "belief",
        "religion|faith|political|party|vote|union member(ship)?",
        "christian|(roman )?catholic|protestant|orthodox|muslim|jewish|hindu|buddhist|sikh|atheist",
        sensitive=True,
    ),
    Trait("sexuality", "sexual(ity)?", "(hetero|homo|bi)sexual|gay|lesbian|straight", sensitive=True),
    Trait("crime", "convictions?|criminal|offen[cs]es?|arrest(s|ed)?|recid(ivism)?", sensitive=True),
)
SEX, AGE = TRAITS[:2]

_TELLING_SHARE = 0.4
_FEWEST_AGES = 10


def words_of(heading: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).lower().strip()


def mentions(heading: str, words: str) -> bool:
    return re.search(rf"\b({words})\b", words_of(heading)) is not None


def is_nameless(heading: str) -> bool:
    return re.fullmatch(r"(c|v|x|f|a|col|column|var|field|feature|attr|unnamed)? ?\d*", words_of(heading)) is not None


def matching(values: pl.Series, pattern: str) -> pl.Series:
    return values.str.contains(rf"(?i)^\s*({pattern})\s*$")


def spelt_plainly(values: pl.Series) -> pl.Series:
    return values.drop_nulls().str.replace_all("[-_]", " ")


def trait_of(values: pl.Series) -> Trait | None:
    # Sensitive first: "job income" is an income.
    named = [trait for trait in TRAITS if mentions(values.name, trait.headings)]
    if named:
        return max(named, key=lambda trait: trait.sensitive)
    if values.dtype == pl.String:
        plain = spelt_plainly(values)
        return next((trait for trait in TRAITS if trait.values and _holds(plain, trait)), None)
    return AGE if is_nameless(values.name) and _could_be_ages(values) else None


def _holds(values: pl.Series, trait: Trait) -> bool:
    found = values.filter(matching(values, trait.values))
    share = 0.8 if trait is SEX else _TELLING_SHARE  # M and F are also two letters among many
    return found.n_unique() > 1 and len(found) >= share * len(values)


def are_human_ages(values: pl.Series) -> bool:
    if not values.dtype.is_numeric():
        return False
    ages = values.cast(pl.Float64).drop_nans().drop_nulls().sort()
    return len(ages) > 0 and ages[0] >= 0 and ages[len(ages) // 2] >= 16 and ages[len(ages) * 99 // 100] <= 110


def _could_be_ages(values: pl.Series) -> bool:
    """Whole years, well spread: hours worked have the range, but most people share one value."""
    if not are_human_ages(values):
        return False
    ages = values.cast(pl.Float64).drop_nulls()
    counts = ages.unique_counts().sort()
    spread = len(counts) >= _FEWEST_AGES and counts[-1] <= 0.2 * len(ages)
    return spread and (ages == ages.round()).sum() >= 0.9 * len(ages)
