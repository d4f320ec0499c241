"""Citing an exact version."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from fairline.catalogue.links import absolute
from fairline.catalogue.models import Version
from fairline.plain import Json

_PARTICLES = {"van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "ter", "bin", "al"}
_COLLECTIVE = re.compile(
    r"\b(of|for|and|the|universit\w+|institute?|office|agency|council|group|team|centre|center|lab|ltd|inc|gmbh)\b|[&\d]",
    re.IGNORECASE,
)
_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# Not \{, since BibTeX counts even an escaped brace.
_TEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"} | {sign: "\\" + sign for sign in "&%$#_"}


def _line(text: str) -> str:
    return " ".join(text.split())


def name_parts(name: str) -> Json:
    """CSL's family and given names. "Family, Given" is never misread; a body's name stays in one piece."""
    family, comma, given = (part.strip() for part in _line(name).partition(","))
    words = family.split()
    if _COLLECTIVE.search(name) or not (given or len(words) > 1):
        return {"literal": _line(name)}
    if not comma:
        start = next((i for i, word in enumerate(words[1:], start=1) if word in _PARTICLES), len(words) - 1)
        family, given = " ".join(words[start:]), " ".join(words[:start])
    return {"family": family, "given": given}


def csl_item(version: Version) -> Json:
    """Every style is made from this."""
    dataset, day = version.dataset, version.released
    authors = [name_parts(creator["name"]) for creator in version.creators]
    return {
        "id": f"{dataset.slug}-{version.number}",
        "type": "dataset",
        "title": _line(dataset.title),
        "version": version.number,
        "author": authors or [{"literal": _line(dataset.organisation.name)}],
        "publisher": _line(dataset.organisation.name),
        "issued": {"date-parts": [[day.year, day.month, day.day]]},
        "URL": f"https://doi.org/{version.doi}" if version.doi else absolute(version.get_absolute_url()),
    } | ({"DOI": version.doi} if version.doi else {})


def _year(item: Json) -> int:
    return int(item["issued"]["date-parts"][0][0])


def _inverted(author: Json) -> str:
    return author.get("literal") or f"{author['family']}, {author['given']}"


def _with_initials(author: Json) -> str:
    return _inverted(author | {"given": re.sub(r"(\w)[^\s-]*", r"\1.", author.get("given", ""))})


def _apa(item: Json) -> str:
    *others, last = map(_with_initials, item["author"])
    names = f"{', '.join(others[:19])}, {'. . .' if len(others) > 19 else '&'} {last}" if others else last
    publisher = "" if names == item["publisher"] else f"{item['publisher'].rstrip('.')}. "
    work = f"{item['title']} (Version {item['version']}) [Data set]"
    return f"{names.rstrip('.')}. ({_year(item)}). {work}. {publisher}{item['URL']}"


def _tex(text: str) -> str:
    return text.translate(str.maketrans(_TEX))


def _bibtex(item: Json) -> str:
    authors = (f"{{{_tex(one['literal'])}}}" if "literal" in one else _tex(_inverted(one)) for one in item["author"])
    fields = {
        "author": " and ".join(authors),
        "title": f"{{{_tex(item['title'])}}}",
        "version": item["version"],
        "publisher": _tex(item["publisher"]),
        "year": _year(item),
        "doi": item.get("DOI"),
        "url": item["URL"],
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{item['id']},\n{lines}}}\n"


def _ris(item: Json) -> str:
    tags = [("TY", "DATA"), *(("AU", _inverted(author)) for author in item["author"]), ("TI", item["title"])]
    tags += [("ET", item["version"]), ("PB", item["publisher"]), ("PY", _year(item)), ("DO", item.get("DOI"))]
    return "".join(
        f"{tag}  - {value}\r\n" for tag, value in [*tags, ("UR", item["URL"]), ("ER", "")] if value is not None
    )


@dataclass(frozen=True)
class Style:
    label: str
    media_type: str
    suffix: str
    write: Callable[[Json], str]


STYLES = {
    "apa": Style("APA", "text/plain", "txt", _apa),
    "bibtex": Style("BibTeX", "application/x-bibtex", "bib", _bibtex),
    "ris": Style("RIS", "application/x-research-info-systems", "ris", _ris),
    "csl": Style(
        "CSL JSON",
        "application/vnd.citationstyles.csl+json",
        "json",
        lambda item: json.dumps([item], indent=2, ensure_ascii=False),
    ),
}
