"""One run of a harvest, from the fetch to the report."""

import logging
import re
import time
from collections import Counter
from collections.abc import Iterator

from django.utils import timezone

from fairline.catalogue.links import absolute
from fairline.catalogue.models import Dataset, HarvestRun
from fairline.errors import InputError
from fairline.exchange.harvest import storing
from fairline.exchange.harvest.duplicates import Duplicates
from fairline.exchange.harvest.entries import Entry
from fairline.exchange.harvest.listing import Listing, read_source
from fairline.exchange.harvest.mapping import Mapped, name_of
from fairline.exchange.harvest.values import line, many, text
from fairline.plain import Json

BATCH = 100
_PAUSE_SECONDS = 0.1
_MOST_REPORTED, _MOST_FOR_EACH = 10_000, 20
_UUID = re.compile(r"(?:urn:uuid:)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")

logger = logging.getLogger(__name__)


def harvest(run_id: int) -> None:
    runs = HarvestRun.objects.filter(pk=run_id, finished=None)
    runs.update(started=timezone.now())
    if run := runs.select_related("source").first():
        runs.update(**_Visit(run).report(), finished=timezone.now())


class _Visit:
    def __init__(self, run: HarvestRun) -> None:
        self.source = run.source
        self.counts: Counter[str] = Counter()
        self.problems: list[Json] = []
        self.duplicates = Duplicates(self.source)
        self.unwanted: set[str] = set()  # listed, but here already

    def report(self) -> Json:
        if self.source.removed:
            self._retire(storing.present_keys(self.source))
            return dict(self.counts)
        try:
            listing = read_source(self.source.url)
        except InputError as error:
            return {"error": text(str(error))}
        warning = self._follow(listing)
        return {**self.counts, "kind": listing.kind, "warning": text(warning), "problems": self.problems}

    def _follow(self, listing: Listing) -> str:
        """Says why deletions were not followed, if they were not."""
        entries = listing.by_key()
        self.counts["listed"] = len(entries) + len(listing.repeated) + listing.nameless
        for entry in listing.repeated:
            self._skip(entry, "An earlier record has the same identifier.")
        for _ in range(listing.nameless):
            self._skip({}, "It has no identifier, address or title.")
        for keys in _batches(list(entries)):
            self.counts += storing.store(self.source, dict(self._mapped({key: entries[key] for key in keys})))
        present = storing.present_keys(self.source)
        self._retire(present & self.unwanted)
        missing = present - set(entries)
        if doubt := listing.doubt or ("The source suddenly lists no datasets." if missing and not entries else ""):
            return doubt
        self._retire(missing)
        return ""

    def _mapped(self, batch: dict[str, Entry]) -> Iterator[tuple[str, Json]]:
        ours = _our_own(batch)
        for key, entry in batch.items():
            if key in ours:
                self._skip(entry, "It is one of this catalogue's own datasets.")
                continue
            try:
                mapped = Mapped(entry, self.source.url)
            except Exception as error:  # one record must never stop the others
                logger.exception("A harvested record could not be mapped")
                self._skip(entry, f"It could not be read ({type(error).__name__}).")
                continue
            if self.duplicates.is_one(key, mapped.fields["remote"]):
                self.unwanted.add(key)
                self._skip(entry, "It is a copy of a dataset that the organisation has harvested already.")
                continue
            self._note(entry, mapped.problems)
            yield key, mapped.fields | ({"visibility": Dataset.Visibility.PRIVATE} if self.source.private else {})

    def _retire(self, keys: set[str]) -> None:
        for batch in _batches(sorted(keys)):
            self.counts["gone"] += storing.mark_gone(self.source, batch)
            if len(batch) == BATCH:
                time.sleep(_PAUSE_SECONDS)  # SQLite has no queue for its lock: a waiting writer needs a gap

    def _skip(self, entry: Entry, reason: str) -> None:
        self.counts["skipped"] += 1
        self._note(entry, [f"Skipped. {reason}"])

    def _note(self, entry: Entry, problems: list[str]) -> None:
        self.counts["flawed"] += bool(problems)
        if problems and len(self.problems) < _MOST_REPORTED:
            about = {"record": name_of(entry)[:300], "title": line(entry.get("title"))[:300]}
            self.problems.append(about | {"problems": list(dict.fromkeys(problems))[:_MOST_FOR_EACH]})


def _batches(keys: list[str]) -> Iterator[list[str]]:
    return (keys[start : start + BATCH] for start in range(0, len(keys), BATCH))


def _our_own(batch: dict[str, Entry]) -> set[str]:
    """The records that go by one of our addresses or identifiers."""
    home = absolute("/datasets/")
    parts = ("identifier", "original", "iri", "landing_page", "aliases")
    names = [(key, text(name)) for key, entry in batch.items() for name in many(list(map(entry.get, parts)))[:20]]
    claims = [(key, found[1]) for key, name in names if (found := _UUID.fullmatch(name))]
    known = set(map(str, Dataset.objects.filter(uuid__in=[uuid for _, uuid in claims]).values_list("uuid", flat=True)))
    return {key for key, name in names if name.startswith(home)} | {key for key, uuid in claims if uuid in known}
