"""Keeping one copy of a dataset that other catalogues pass on, so that it cannot go round and round."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.db.models.fields.json import KT

from fairline.catalogue.models import Dataset, HarvestedRecord, HarvestSource
from fairline.plain import Json

# Many portals number their datasets alike, so an identifier counts only together with the original's page.
_Original = tuple[str, str]


@dataclass
class Duplicates:
    """For one run. Only the organisation's own copies count, so that nobody can keep a dataset from another."""

    source: HarvestSource

    def is_one(self, key: str, remote: Json) -> bool:
        """A record that comes straight from its origin never is. Of the others, the first to have arrived stays."""
        if not remote.get("relayed"):
            return False
        copies = self._copies[remote["identifier"], remote.get("landing_page", "")]
        if not copies:
            copies.append((self.source.pk, key))
        return copies[0] != (self.source.pk, key)

    @cached_property
    def _copies(self) -> defaultdict[_Original, list[tuple[int, str]]]:
        """The source and key of each copy, the best first.

        One that another source has dropped still counts, or a deleted dataset would come back from further round.
        """
        records = HarvestedRecord.objects.filter(
            ~Q(source=self.source, digest=""),
            source__organisation=self.source.organisation_id,
            source__removed=False,
            source__private__in={False, self.source.private},
        )
        datasets = Dataset.objects.filter(harvested__in=records).order_by("pk")
        parts = (KT(f"remote__{name}") for name in ("relayed", "identifier", "landing_page"))
        rows = datasets.values_list(*parts, "harvested__source", "harvested__key")
        copies = defaultdict(list)
        for _, identifier, page, source, key in sorted(rows, key=lambda row: bool(row[0])):
            copies[identifier, page or ""].append((source, key))
        return copies
