"""Finding datasets by words and facets, within what the user may see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

from django.http import QueryDict
from tantivy import FieldType, Occur, Order, Query

from fairline.catalogue.access import ANYONE, Access, Visitor, closed_datasets_for, reads_everything, with_access
from fairline.catalogue.models import Dataset, Organisation
from fairline.catalogue.search.entries import FACETS, SCHEMA, WEIGHTS, stems_of, words_of
from fairline.catalogue.search.index import current_snapshot, is_ready
from fairline.catalogue.vocabularies import THEMES
from fairline.errors import InputError
from fairline.phrases import listed

SORTS = {
    "relevance": ("", Order.Desc),
    "modified": ("modified", Order.Desc),
    "created": ("created", Order.Desc),
    "quality": ("score", Order.Desc),
    "title": ("alphabetical", Order.Asc),
}
_MOST_WORDS = 20
_VALUES_OF_A_FACET = 12
_VALUES_OF_A_SEGMENT = 500  # each part of the index reports only its commonest values
_SHORTEST_PREFIX = 3
_UNLISTED = ("decisions", "kept_values", *(f"latest__{name}" for name in ("creators", "units", "steps", "software")))


@dataclass(frozen=True)
class Search:
    words: str = ""
    chosen: Mapping[str, list[str]] = field(default_factory=dict)
    since: int | None = None  # years that the data must overlap
    until: int | None = None
    sort: str = "relevance"

    @classmethod
    def parse(cls, asked: QueryDict) -> Self:
        years = [asked.get(name) or None for name in ("from", "until")]
        if not all(year is None or (year.isdecimal() and len(year) <= 4) for year in years):
            raise InputError("from and until must be years.")
        if (sort := asked.get("sort") or "relevance") not in SORTS:
            raise InputError(f"sort must be one of {listed(SORTS)}.")
        since, until = (year if year is None else int(year) for year in years)
        chosen = {name: values[:_MOST_WORDS] for name in FACETS if (values := list(filter(None, asked.getlist(name))))}
        return cls(asked.get("q", ""), chosen, since, until, sort)


@dataclass(frozen=True)
class _View:
    """The entries that anyone sees, but the full ones of those datasets that a user may read beyond that."""

    everything: bool = False
    beyond: frozenset[int] = frozenset()

    @classmethod
    def of(cls, user: Visitor) -> Self:
        return cls(everything=True) if reads_everything(user) else cls(beyond=frozenset(closed_datasets_for(user)))

    def query(self) -> Query:
        query = _term("audience", "readers" if self.everything else "anyone")
        if self.beyond:
            own = Query.term_set_query(SCHEMA, "pk", list(self.beyond))
            query = _any_of(query.and_must_not_match(own), _all_of(own, _term("audience", "readers")))
        return Query.const_score_query(query, 0)


@dataclass
class Found:
    """A search's results, as a sequence that a paginator can slice."""

    user: Visitor
    search: Search

    def __post_init__(self) -> None:
        self._snapshot, self._view = current_snapshot(), _View.of(self.user)
        self._searcher = self._snapshot.searcher
        self._query = _all_of(self._view.query(), *_matching(self.search))

    @cached_property
    def _count(self) -> int:
        return int(self._searcher.search(self._query, 1).count)  # type: ignore[attr-defined]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[Dataset]:
        start, stop, _ = part.indices(len(self))
        by, order = SORTS[self.search.sort]
        by = by or ("" if self.search.words.strip() else "modified")
        hits = self._searcher.search(self._query, max(1, stop - start), False, by or None, start, order).hits
        return _datasets(self.user, self._searcher, hits[: stop - start])

    def keys(self) -> list[int]:
        """The primary keys of all the results, the most relevant first."""
        hits = self._searcher.search(self._query, max(1, len(self)), False).hits
        return list(self._searcher.fast_field_values("pk", [address for _, address in hits]))  # type: ignore[arg-type]

    def facets(self) -> dict[str, list[dict[str, Any]]]:
        sizes = {"size": _VALUES_OF_A_FACET, "segment_size": _VALUES_OF_A_SEGMENT}
        asked = {name: {"terms": {"field": name} | sizes} for name in FACETS}
        count = partial(self._searcher.aggregate, self._query, asked)
        found = self._snapshot.remembered((self._view, repr(self.search)), count)
        counted = {name: found[name]["buckets"] for name in FACETS}
        organisations = Organisation.objects.filter(slug__in=[bucket["key"] for bucket in counted["organisation"]])
        labels = {"organisation": dict(organisations.values_list("slug", "name")), "theme": THEMES}
        return {
            name: [
                {
                    "value": one["key"],
                    "label": labels.get(name, {}).get(one["key"], one["key"]),
                    "count": one["doc_count"],
                }
                for one in sorted(counted[name], key=lambda one: (-one["doc_count"], one["key"]))
            ]
            for name in FACETS
        }


def related_to(dataset: Dataset, most: int = 5, *, wait: bool = True) -> list[Dataset]:
    """Listed datasets with the same rare words. Without `wait`, none while the index is being built."""
    if not wait and not is_ready():
        return []
    words = {word for word in stems_of(" ".join([dataset.title, *dataset.keywords])[:1000]) if _telling(word)}
    alike = _any_of(*(_term(name, word) for word in words for name in ("title", "keywords")))
    query = _all_of(_View().query(), alike).and_must_not_match(_term("pk", dataset.pk))
    searcher = current_snapshot().searcher
    return _datasets(ANYONE, searcher, searcher.search(query, most, False).hits)


def _telling(word: str) -> bool:
    """Short words say little, except in scripts where one character is a word."""
    return word not in ("and", "the", "for") and (len(word) > 2 or not word.isascii())


def _datasets(user: Visitor, searcher: Any, hits: list[Any]) -> list[Dataset]:
    keys = searcher.fast_field_values("pk", [address for _, address in hits])
    found = with_access(user).select_related("organisation", "latest").defer(*_UNLISTED).in_bulk(keys)
    return [found[key] for key in keys if key in found and found[key].access >= Access.METADATA]


def _matching(search: Search) -> list[Query]:
    filters = [_term(name, value) for name, values in search.chosen.items() for value in values]
    if search.since is not None:
        filters.append(Query.range_query(SCHEMA, "last_year", FieldType.Integer, lower_bound=search.since))
    if search.until is not None:
        filters.append(Query.range_query(SCHEMA, "first_year", FieldType.Integer, upper_bound=search.until))
    text = search.words[:1000]
    words = list(map(_anywhere, words_of(text)[:_MOST_WORDS], stems_of(text)))
    if search.words.strip() and not words:
        words = [Query.empty_query()]
    return words + [Query.const_score_query(one, 0) for one in filters]


def _anywhere(word: str, stem: str) -> Query:
    """The word in any field or, counting for less, the start of a longer one."""
    whole = [Query.boost_query(_term(name, stem), weight) for name, weight in WEIGHTS.items()]
    if len(word) < _SHORTEST_PREFIX:
        return _any_of(*whole)
    start = Query.fuzzy_term_query(SCHEMA, "spellings", word, 0, prefix=True)
    return _any_of(*whole, Query.const_score_query(start, 0.01))


def _term(name: str, value: str | int) -> Query:
    return Query.term_query(SCHEMA, name, value, "freq" if name in WEIGHTS else "basic")


def _all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def _any_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])
