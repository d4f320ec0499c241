"""What the search index holds about a dataset. Where not everyone may read the data, it has two entries."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from tantivy import Filter, Schema, SchemaBuilder, TextAnalyzerBuilder, Tokenizer

from fairline.catalogue.access import Access
from fairline.catalogue.models import Dataset, VersionFile
from fairline.catalogue.models.files import format_of
from fairline.plain import Json

WEIGHTS = {"title": 4.0, "keywords": 3.0, "columns": 1.5, "text": 1.0}
FACETS = ("organisation", "theme", "keyword", "license", "format", "decade", "quality")
_QUALITY_BANDS = {"90% or more": 0.9, "75 to 90%": 0.75, "under 75%": 0.0}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_FIELDS = (
    *("pk", "latest", "access", "lists_columns", "organisation__slug", "organisation__name", "title", "description"),
    *("keywords", "themes", "license", "creators", "place", "starts", "ends", "column_notes", "created", "modified"),
    "remote",
)

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"


def _folding() -> TextAnalyzerBuilder:
    words = Tokenizer.regex(rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}]]+")
    short = TextAnalyzerBuilder(words).filter(Filter.remove_long(100))
    return short.filter(Filter.lowercase()).filter(Filter.ascii_fold())


ANALYSERS = {"spellings": _folding().build(), "stems": _folding().filter(Filter.stemmer("english")).build()}


def _schema() -> Schema:
    builder = SchemaBuilder()
    for name in WEIGHTS:
        builder.add_text_field(name, tokenizer_name="stems", index_option="freq")
    # Prefixes need whole words: "measurem" starts "measurement", but not its stem.
    builder.add_text_field("spellings", tokenizer_name="spellings", index_option="basic")
    for name in (*FACETS, "audience", "alphabetical"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for name in ("pk", "first_year", "last_year", "created", "modified", "score"):
        builder.add_integer_field(name, indexed=name == "pk", fast=True)
    return builder.build()


SCHEMA = _schema()


def stems_of(text: str) -> list[str]:
    return ANALYSERS["stems"].analyze(_composed(text))


def words_of(text: str) -> list[str]:
    return ANALYSERS["spellings"].analyze(_composed(text))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def entries_of(datasets: QuerySet[Dataset]) -> Iterator[Json]:
    """`datasets` must carry the access that anyone has to them."""
    rows = list(datasets.values(*_FIELDS))
    contents = defaultdict(list)
    files = VersionFile.objects.filter(version__in=[row["latest"] for row in rows if row["latest"]])
    for version, *table in files.values_list("version", "name", "reading__tables__columns", "reading__tables__quality"):
        contents[version].append(table)
    for row in rows:
        described, outline = _described(row, contents[row["latest"]]), _outline(row, contents[row["latest"]])
        if row["access"] == Access.NONE:
            yield _entry(described | outline, "readers")
        elif row["access"] >= Access.DATA or row["lists_columns"]:
            yield _entry(described | outline, "readers", "anyone")
        else:
            yield _entry(described | outline, "readers")
            yield _entry(described, "anyone")


def _entry(fields: Json, *audience: str) -> Json:
    words = {word for name in WEIGHTS for word in fields.get(name, "").split()}
    # The key breaks ties, so that every web process gives the same pages.
    order = {
        "alphabetical": f"{fields['alphabetical']}  {fields['pk']}",
        "score": (fields["score"] << 40) + fields["pk"],
    }
    return fields | order | {"audience": audience, "spellings": " ".join(words)}


def _described(row: Json, tables: list[Any]) -> Json:
    people = [creator["name"] for creator in row["creators"]] + [row["remote"].get("publisher", "")]
    formats = {format_of(name) for name, _, _ in tables}
    formats |= {file.get("format", "") for file in row["remote"].get("files", [])}
    entry = {
        "pk": row["pk"],
        "title": _composed(row["title"]),
        "alphabetical": " ".join(words_of(row["title"])),
        "keywords": _composed(" ".join(row["keywords"])),
        "text": _composed(" ".join([row["description"], row["place"], row["organisation__name"], *people])),
        "organisation": row["organisation__slug"],
        "theme": row["themes"],
        "keyword": sorted({keyword.lower() for keyword in row["keywords"]}),
        "license": list(filter(None, [row["license"]])),
        "format": sorted(formats - {""}),
        "created": int(row["created"].timestamp() * 1e6),
        "modified": int(row["modified"].timestamp() * 1e6),
        "score": -1,
    }
    if years := [day.year for day in (row["starts"], row["ends"]) if day]:
        decades = [f"{year}s" for year in range(years[0] // 10 * 10, years[-1] + 1, 10)]
        entry |= {"first_year": years[0], "last_year": years[-1], "decade": decades}
    return entry


def _outline(row: Json, tables: list[Any]) -> Json:
    names = {name for _, columns, _ in tables for name, _ in columns or ()}
    parted = {_CAMEL_HUMP.sub(" ", name) for name in names} - names
    notes = [note for name, note in row["column_notes"].items() if name in names]
    entry: Json = {"columns": _composed(" ".join([*names, *parted, *notes]))}
    if scores := [quality["score"] for _, _, quality in tables if quality and quality["score"] is not None]:
        score = sum(scores) / len(scores)
        band = next(name for name, least in _QUALITY_BANDS.items() if score >= least)
        entry |= {"score": round(score * 1e4), "quality": band}
    return entry
