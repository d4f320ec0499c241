"""Storage keys: how they carry a checksum, and which rows name them."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from django.core.files import File as DjangoFile
from django.core.files.storage import default_storage
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from fairline.catalogue import stored_mail
from fairline.catalogue.models import (
    Baseline,
    ChangeIndex,
    Copy,
    File,
    StoredCollection,
    StoredTable,
    StreamPart,
    SyntheticSample,
    Transfer,
    UploadFile,
    VersionFile,
)

ERASURES = "erasures"
_CHECKSUM = re.compile(r"[/-]([0-9a-f]{64})(\.parquet)?\Z")


@dataclass(frozen=True)
class Holder:
    """A model whose rows name storage keys. `dataset` and `fields` are paths in a query."""

    model: type[Model]
    what: str
    dataset: str
    fields: tuple[str, ...] = ("parts",)

    def keys_of(self, row: Any) -> list[str]:
        return [row.key] if self.model is File else _flat(getattr(row, field) for field in self.fields)


# Deleting, verifying, collecting and backing up all go by this list. Inputs come before what is made from them.
HOLDERS = {
    holder.model: holder
    for holder in (
        Holder(File, "file", "dataset", ()),
        Holder(StoredTable, "table", "reading__file__dataset"),
        Holder(ChangeIndex, "change index", "comparison__old__dataset"),
        Holder(StoredCollection, "thumbnails", "reading__file__dataset"),
        Holder(StreamPart, "stream readings", "stream__dataset", ("key", "fingerprints")),
        Holder(Baseline, "baseline", "dataset"),
        Holder(SyntheticSample, "synthetic sample", "dataset"),
        Holder(Transfer, "unfinished transfer", ""),
    )
}


@dataclass(frozen=True)
class Named:
    """A key, and the row that names it."""

    key: str
    sha256: str  # blank if none was recorded
    holder: Holder
    pk: int

    @property
    def row(self) -> QuerySet[Any]:
        return self.holder.model._base_manager.filter(pk=self.pk)

    def is_still_needed(self) -> bool:
        return any(one.key == self.key for one in _named_by(self.holder, self.row))


def needed(*, without: tuple[type[Model], ...] = ()) -> Iterator[Named]:
    """Every key that must be in the store."""
    for model, holder in HOLDERS.items():
        if model not in without:
            yield from _named_by(holder, model._base_manager.all())


def _named_by(holder: Holder, rows: QuerySet[Any]) -> Iterator[Named]:
    rows = rows.order_by("pk")
    if holder.model is File:  # the row of a file that nothing uses yet comes before its bytes
        for pk, dataset, sha256 in rows.filter(in_use()).values_list("pk", "dataset__uuid", "sha256").iterator():
            yield Named(File.key_of(dataset, sha256), sha256, holder, pk)
        return
    recorded = ["sha256"] if hasattr(holder.model, "sha256") else []
    for row in rows.values("pk", *holder.fields, *recorded).iterator():
        for key in _flat(row[field] for field in holder.fields):
            yield Named(key, row.get("sha256") or checksum_in(key), holder, row["pk"])


def _flat(values: Iterator[str | list[str]]) -> list[str]:
    return [key for value in values for key in ([value] if isinstance(value, str) else value) if key]


def in_use() -> Q:
    """Selects the files that are in a version, an upload or an anonymised copy."""
    users: list[Any] = [VersionFile, UploadFile, Copy]
    uses = [model.objects.filter(**{path: OuterRef("pk")}) for path in ("file", "reading__file") for model in users]
    return Q(*map(Exists, uses), _connector=Q.OR)


def checksum_in(key: str) -> str:
    return found[1] if (found := _CHECKSUM.search(key)) else ""


def digest(content: "IO[bytes] | DjangoFile[Any]") -> str:
    found = hashlib.sha256()
    while block := content.read(1 << 20):
        found.update(block)
    return found.hexdigest()


def save_with_checksum(prefix: str, content: "DjangoFile[Any]", suffix: str = "") -> str:
    """The key ends in the bytes' SHA-256, so whoever has the key can check them."""
    content.seek(0)
    key = f"{prefix}{digest(content)}{suffix}"
    content.seek(0)
    return default_storage.save(key, content)


def stored_keys(folder: str = "") -> Iterator[str]:
    """Without the erasure log and the mail, which a bucket also holds."""
    if folder in (f"{ERASURES}/", f"{stored_mail.FOLDER}/"):
        return
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in names)
    for name in folders:
        yield from stored_keys(f"{folder}{name}/")
