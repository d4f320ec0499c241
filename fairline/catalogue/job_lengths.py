"""Which jobs are likely to take long. One that is misjudged counts as long once it has run for a while."""

import json
from typing import Any

from django.db.models import Q, Sum

from fairline.catalogue.models import Comparison, Delivery, Erasure, File, Job, Preview, Upload, UploadFile, VersionFile
from fairline.plain import Json

LARGE_BYTES = 20_000_000

_ALWAYS = (Job.Kind.HARVEST, Job.Kind.SOURCE, Job.Kind.BASELINE, Job.Kind.BASELINE_CHECK, Job.Kind.SAMPLE)
_SLOW_OPERATIONS = ("augment", "synthesise")


def is_long(kind: str, subject: int) -> bool:
    match kind:
        case Job.Kind.UPLOAD:
            return any(map(_is_long_upload, Upload.objects.filter(pk=subject).select_related("dataset")))
        case Job.Kind.CHECKS:
            return _size(VersionFile.objects.filter(version=subject)) > LARGE_BYTES
        case Job.Kind.COMPARISON:
            asked = Comparison.objects.filter(pk=subject)
            either = Q(version__in=asked.values("old")) | Q(version__in=asked.values("new"))
            return _size(VersionFile.objects.filter(either)) > LARGE_BYTES
        case Job.Kind.ERASURE:
            files = File.objects.filter(dataset__in=Erasure.objects.filter(pk=subject).values("dataset"))
            return _size(files, "size") > LARGE_BYTES
        case Job.Kind.PREVIEW:
            return any(map(_learns, Preview.objects.filter(pk=subject).values_list("recipe", flat=True)))
        case Job.Kind.WEBHOOKS:  # a receiver that has failed will probably keep the sender waiting again
            return Delivery.objects.filter(state=Delivery.State.WAITING, attempts__gt=0, webhook__active=True).exists()
    return kind in _ALWAYS


def _is_long_upload(upload: Upload) -> bool:
    read_too = VersionFile.objects.filter(Q(version=upload.dataset.latest_id) | Q(pk=upload.source_id))
    return _learns(upload.recipe) or _size(UploadFile.objects.filter(upload=upload)) + _size(read_too) > LARGE_BYTES


def _learns(recipe: Json) -> bool:
    return any(f'"{name}"' in json.dumps(recipe) for name in _SLOW_OPERATIONS)


def _size(files: Any, field: str = "file__size") -> int:
    return int(files.aggregate(total=Sum(field))["total"] or 0)
