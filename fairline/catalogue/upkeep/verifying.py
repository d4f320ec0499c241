"""Finding damage. It changes nothing, and takes no lock."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import connection

from fairline.catalogue import keys
from fairline.catalogue.keys import Named
from fairline.catalogue.models import File, Rendering, VersionFile
from fairline.catalogue.storage import ALTERED, problem_with
from fairline.plain import Json

RENDERING = "rendering"


@dataclass
class Damage:
    what: str
    problem: str
    key: str = ""
    dataset: str = ""
    used_as: list[str] = field(default_factory=list)
    repaired: bool = False
    note: str = ""
    named: Named | None = None

    def to_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "named"}


@dataclass
class Report:
    checked: int = 0
    without_checksum: int = 0
    damage: list[Damage] = field(default_factory=list)
    unreferenced: int = 0
    collected: int = 0

    @property
    def clean(self) -> bool:
        return all(one.repaired for one in self.damage)

    def to_json(self) -> Json:
        return {"clean": self.clean} | vars(self) | {"damage": [one.to_json() for one in self.damage]}


def verify() -> Report:
    report = Report(damage=[*database_damage(), *_broken_renderings()])
    # Listed first, so that no query stays open while the files are read.
    needed = list(keys.needed())
    for named in needed:
        report.checked += 1
        report.without_checksum += not named.sha256
        # A running service may have deleted it since, with its row.
        if (problem := problem_with(named.key, named.sha256)) and named.is_still_needed():
            report.damage.append(_described(named, problem))
    report.unreferenced = len(set(keys.stored_keys()) - {named.key for named in needed})
    return report


def _described(named: Named, problem: str) -> Damage:
    damage = Damage(named.holder.what, problem, named.key, named=named)
    if named.holder.dataset:
        damage.dataset = named.row.values_list(f"{named.holder.dataset}__slug", flat=True).first() or ""
    if named.holder.model is File:
        uses = VersionFile.objects.filter(file=named.pk).values_list("version__number", "name")
        damage.used_as = [f"{number}/{name}" for number, name in uses]
    return damage


def database_damage() -> Iterator[Damage]:
    """PostgreSQL has no such check built in."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            faults = [line for (line,) in cursor.execute("PRAGMA integrity_check").fetchall() if line != "ok"]
            orphaned = {row[0] for row in cursor.execute("PRAGMA foreign_key_check").fetchall()}
        faults += [f"Rows of {table} point at rows that are gone." for table in sorted(orphaned)]
        yield from (Damage("database", ALTERED, note=fault) for fault in faults)


def _broken_renderings() -> Iterator[Damage]:
    """Each is compressed, and so carries a checksum."""
    rows = Rendering.objects.values_list("dataset__slug", "ttl", "jsonld", "rdf", "nt")
    for slug, *bodies in rows.iterator(200):
        try:
            for body in bodies:
                zlib.decompress(body)
        except zlib.error:
            yield Damage(RENDERING, ALTERED, dataset=slug)
