"""Reading all of a source's pages, and judging whether the list is whole."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from time import monotonic
from urllib.parse import urljoin

from fairline.errors import InputError
from fairline.exchange.harvest import answers
from fairline.exchange.harvest.entries import Entry, Page
from fairline.exchange.harvest.mapping import name_of
from fairline.exchange.harvest.values import line
from fairline.exchange.http import fetch

MOST_PAGES = 5000
MOST_RECORDS = 100_000
MOST_BYTES = 10**9
MOST_SECONDS = 3600
_ACCEPT = "text/turtle, application/rdf+xml;q=0.9, application/json;q=0.8, application/ld+json;q=0.7, */*;q=0.1"


@dataclass
class Listing:
    kind: str = ""
    found: dict[tuple[str, str], Entry] = field(default_factory=dict)  # by identifier and IRI
    repeated: list[Entry] = field(default_factory=list)
    nameless: int = 0
    doubt: str = ""  # why it may not be whole

    def add(self, page: Page) -> None:
        self.kind, self.doubt = page.kind, self.doubt or page.doubt
        for entry in page.entries:
            if not (identity := _identity(entry))[0]:
                self.nameless += 1
            elif self.found.setdefault(identity, entry) is not entry:
                self.repeated.append(entry)

    def by_key(self) -> dict[str, Entry]:
        """Records that share an identifier are told apart by their IRIs."""
        uses = Counter(name for name, _ in self.found)
        names = ((name if uses[name] == 1 else f"{name} {iri}", entry) for (name, iri), entry in self.found.items())
        return {sha256(name.encode()).hexdigest(): entry for name, entry in names}


def _identity(entry: Entry) -> tuple[str, str]:
    return name_of(entry), line(entry.get("iri"))


def read_source(url: str) -> Listing:
    """Raises InputError if no record could be read, or if there is no end to them."""
    listing, deadline, received, total = Listing(), monotonic() + MOST_SECONDS, 0, 0
    seen: set[int] = set()
    probe = None
    for number in range(1, MOST_PAGES + 1):
        try:
            reply = fetch(url, headers={"Accept": _ACCEPT}, seconds=300).expect_success()
            page, received = answers.read(reply), received + len(reply.body)
            url = page.next and urljoin(reply.url, page.next)
        except ValueError as error:
            if probe and not listing.found:
                listing.add(probe)
            if not listing.found:
                raise InputError(str(error)) from None
            listing.doubt = f"Page {number} could not be read. {error}"
            return listing
        if page.starts_over:
            probe = page
            continue
        if (content := hash(frozenset(map(_identity, page.entries)))) in seen and (page.entries or url):
            listing.doubt = f"Page {number} repeats an earlier one."
            return listing
        seen.add(content)
        listing.add(page)
        total = max(total, page.total or 0)
        if len(listing.found) + len(listing.repeated) > MOST_RECORDS or received > MOST_BYTES or monotonic() > deadline:
            break
        if not url:
            return _judged(listing, total)
    raise InputError(
        f"The source goes on past the limits of {MOST_PAGES:,} pages, {MOST_RECORDS:,} records, "
        f"{MOST_BYTES // 10**9} GB and {MOST_SECONDS // 60} minutes."
    )


def _judged(listing: Listing, total: int) -> Listing:
    if (arrived := len(listing.found) + listing.nameless) < total:
        listing.doubt = f"The source counts {total:,} datasets, but only {arrived:,} arrived."
    return listing
