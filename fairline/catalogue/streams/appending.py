"""Taking in a batch of readings."""

from dataclasses import replace
from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from fairline.catalogue import quotas
from fairline.catalogue.models import Dataset, Receipt, SetAside, Stream, User
from fairline.catalogue.streams.cuts import queue_checks
from fairline.catalogue.streams.parts import new_part
from fairline.catalogue.streams.settings import note_change, started_stream, streaming_dataset
from fairline.errors import ConflictError
from fairline.quality.schema import declared_markers
from fairline.tables.limits import check_limit
from fairline.tables.options import ReadOptions

MOST_BYTES = 16_000_000
_LONGEST_KEY = 255
_SET_ASIDE_KEPT = 100_000
_INFERRED = ["time_column", "clock_column", "sensor_column", "columns", "read_as"]


def append_batch(user: User, slug: str, body: bytes, media_type: str, key: str = "") -> Receipt:
    """When this returns, the readings are safely stored. Sent again under its `key`, a batch gets the same receipt."""
    from fairline.catalogue.streams.batches import parse_batch
    from fairline.catalogue.streams.fitting import fit
    from fairline.catalogue.streams.repeats import drop_repeats

    dataset = streaming_dataset(user, slug)
    check_limit(len(body), MOST_BYTES, "a batch's bytes")
    check_limit(len(key), _LONGEST_KEY, "the characters of an idempotency key")
    batch, digest = parse_batch(body, media_type), sha256(dataset.key + body).hexdigest()
    with transaction.atomic():
        stream = started_stream(user, dataset)
        if key and (earlier := stream.receipts.filter(key=key).first()):
            if earlier.digest != digest:
                raise ConflictError("This idempotency key was used for something else.")
            return earlier
        quotas.check_room(dataset.organisation, len(body))
        fit(batch, stream, _options(stream, dataset))
        repeated = drop_repeats(batch, stream)
        counts = {"accepted": batch.readings.height, "repeated": repeated, "set_aside": len(batch.set_aside)}
        receipt = Receipt(stream=stream, key=key, digest=digest, **counts)
        if key:
            receipt.save()
        _keep_aside(stream, batch.set_aside)
        if receipt.accepted:
            new_part(stream, batch.readings).save()
            if stream.last_received is None:
                note_change(stream)
            stream.last_received = timezone.now()
            stream.save(update_fields=[*_INFERRED, "last_received"])
            queue_checks(stream)
    return receipt


def _options(stream: Stream, dataset: Dataset) -> ReadOptions:
    options = ReadOptions.parse(dataset.reading_options).over(ReadOptions.parse(stream.read_as))
    return replace(options, missing=(*options.missing, *declared_markers(dataset.rules)))


def _keep_aside(stream: Stream, readings: list[SetAside]) -> None:
    for reading in readings:
        reading.stream = stream
    if SetAside.objects.bulk_create(readings, batch_size=1000):
        oldest_kept = stream.set_aside.values_list("pk", flat=True)[_SET_ASIDE_KEPT - 1 : _SET_ASIDE_KEPT].first()
        stream.set_aside.filter(pk__lt=oldest_kept or 0).delete()
