"""Storing an image collection's profile, pictures and thumbnails."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from django.core.files.base import ContentFile

from fairline.catalogue.keys import save_with_checksum
from fairline.catalogue.models import Dataset, Reading, StoredCollection, StoredPicture
from fairline.learning.images.archives import is_collection
from fairline.learning.images.collection import Collection, Picture
from fairline.plain import Json, plain
from fairline.versioning.images import CollectionRef

_THUMBNAILS_IN_A_PART = 200


@dataclass
class Gallery:
    """Rows that wait for their reading."""

    collection: StoredCollection
    pictures: list[StoredPicture]

    def save(self, reading: Reading) -> None:
        self.collection.reading = reading
        self.collection.save()
        StoredPicture.objects.bulk_create(self.pictures, batch_size=500)


def gallery_of(path: Path, dataset: Dataset) -> Gallery | None:
    if not is_collection(path):
        return None
    from fairline.learning.images.checks import profile_collection
    from fairline.learning.images.reading import read_collection

    found = read_collection(path, thumbnails=True)
    stored = StoredCollection(classes=list(found.classes.items()), profile=profile_collection(found))
    stored.parts, spans = save_thumbnails(found.pictures, dataset)
    places, findings = {name: i for i, name in enumerate(found.classes)}, _findings_by_file(stored.profile)
    rows = []
    for picture, span in zip(found.pictures, spans, strict=True):
        own = findings[picture.name] + (findings[picture.label_file] if found.layout == "yolo" else [])
        tags = {*(str(places[label]) for label in picture.labels), *(finding["kind"] for finding in own)}
        row = StoredPicture(
            collection=stored, split=picture.split, details=plain(picture), findings=own, thumbnail=span
        )
        row.tags = f"|{'|'.join(sorted(tags))}|"
        rows.append(row)
    return Gallery(stored, rows)


def _findings_by_file(profile: Json) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for finding in profile["findings"]:
        for file in finding["files"]:
            found[file["name"]].append({"kind": finding["kind"], "detail": file["detail"]})
    return found


def save_thumbnails(pictures: list[Picture], dataset: Dataset) -> tuple[list[str], list[list[int]]]:
    folder = f"{dataset.uuid}/thumbnails/{uuid4().hex}"
    parts: list[str] = []
    spans = []
    for start in range(0, len(pictures), _THUMBNAILS_IN_A_PART):
        content = bytearray()
        for picture in pictures[start : start + _THUMBNAILS_IN_A_PART]:
            spans.append([len(parts), len(content), len(content) + len(picture.thumbnail)])
            content += picture.thumbnail
        parts.append(save_with_checksum(f"{folder}-{len(parts)}-", ContentFile(bytes(content))))
    return parts, spans


def reference_to(stored: StoredCollection) -> CollectionRef:
    pictures = list(map(Picture.from_json, stored.pictures.values_list("details", flat=True)))
    return Collection(stored.profile["layout"], pictures, dict(stored.classes)).reference()
