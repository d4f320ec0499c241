"""Word lists from Faker's locales, folded to lower case without accents."""

import pkgutil
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib import import_module

_ACCENTS = re.compile("[\u0300-\u036f]")
# The vocabulary of datasets, as far as it passes for names: weather, statistics, units and the namesakes of methods.
_DATA_WORDS = (
    "sunny misty foggy rainy windy stormy cloudy snowy hazy frosty icy breezy dusty gale gust hail dew frost drizzle "
    "sleet cirrus max min nan null var std avg temp lat lon iris "
    "kelvin pascal watt joule newton ampere volt ohm hertz tesla celsius fahrenheit beaufort richter "
    "pearson spearman kalman gini bayes gauss fourier markov poisson weibull wilcoxon tukey jaccard levenshtein"
)
DATA_WORDS = frozenset(_DATA_WORDS.split())


def folded(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))


@cache
def given_names() -> frozenset[str]:
    return _listed("person", r"(?!.*last).*(first|middle)_(romanized_)?names.*")


@cache
def surnames() -> frozenset[str]:
    return _listed("person", r".*last_(romanized_)?names.*")


@cache
def all_names() -> frozenset[str]:
    return given_names() | surnames()


@cache
def ordinary_words() -> frozenset[str]:
    """Everyday English, colours, languages and the calendar: words that prove nothing, though some people bear them."""
    import calendar

    from faker.providers.color import Provider as Colours
    from faker.providers.lorem.en_US import Provider as English
    from faker.providers.person import Provider as People

    dates = [*calendar.month_name, *calendar.month_abbr, *calendar.day_name, *calendar.day_abbr]
    by_part = [word for words in English.parts_of_speech.values() for word in words]
    return (
        frozenset(map(folded, [*English.word_list, *by_part, *Colours.all_colors, *People.language_names, *dates]))
        | DATA_WORDS
    )


@cache
def places() -> frozenset[str]:
    from faker.providers.geo import Provider as Geography

    towns = {folded(town) for _, _, town, _, _ in Geography.land_coords}
    return _listed("address", r"countries|cities|city_names|states|provinces|regions|counties|towns") | towns


@cache
def labels() -> frozenset[str]:
    """Whole values that name a place or a colour, in any language."""
    return places() | _listed("color", "all_colors")


@cache
def street_words() -> frozenset[str]:
    words = _listed("address", r"street_(prefixes|suffixes)(_long|_short)?")
    return frozenset(word.strip(" .-") for word in words) - {""}


def _listed(provider: str, attribute: str) -> frozenset[str]:
    return frozenset(folded("\n".join(set(_entries(provider, re.compile(attribute))))).split("\n"))


def _entries(provider: str, attribute: re.Pattern[str]) -> Iterator[str]:
    for locale in _locales(provider):
        for name, entries in vars(locale).items():
            if isinstance(entries, tuple | list | dict) and attribute.fullmatch(name):
                yield from (entry for entry in entries if isinstance(entry, str))


@cache
def _locales(provider: str) -> list[type]:
    package = import_module(f"faker.providers.{provider}")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [import_module(module.name).Provider for module in modules if module.ispkg]
