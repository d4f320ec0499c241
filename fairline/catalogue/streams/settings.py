"""Starting a stream, and choosing what would otherwise be inferred."""

from typing import Any, Literal

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairline.catalogue import audit, changelog
from fairline.catalogue.access import Access, find_dataset
from fairline.catalogue.models import Change, Dataset, Stream, User
from fairline.catalogue.services.harvests import refuse_harvested_upload
from fairline.catalogue.streams.cuts import locked_stream, queue_checks, restart_checks
from fairline.catalogue.streams.parts import is_annotation
from fairline.errors import ConflictError, InputError
from fairline.phrases import quoted
from fairline.plain import Json

MOST_COLUMNS = 500
_LARGEST = 2**31 - 1
ColumnType = Literal["integer", "number", "boolean", "date", "datetime", "time", "text"]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    time_column: str = Field(default="", min_length=1, max_length=255, pattern=r"^[^\x00]*$")
    sensor_column: str = Field(default="", max_length=255, pattern=r"^[^\x00]*$")
    columns: list[tuple[str, ColumnType]] = Field(default=[], max_length=MOST_COLUMNS)
    interval_seconds: float | None = Field(default=None, ge=1e-6, le=_LARGEST)
    checks: Json = {}
    cut_seconds: int | None = Field(default=None, ge=1, le=_LARGEST)
    cut_count: int | None = Field(default=None, ge=1, le=_LARGEST)
    cut_on_drift: bool = False


def streaming_dataset(user: User, slug: str) -> Dataset:
    dataset = find_dataset(user, slug, Access.MAINTAIN)
    refuse_harvested_upload(dataset)
    return dataset


def started_stream(user: User, dataset: Dataset) -> Stream:
    """Locked. Call it in a transaction."""
    try:
        return locked_stream(dataset.pk)
    except Stream.DoesNotExist:
        audit.note(user, "started a stream", dataset)
        return Stream.objects.create(dataset=dataset, user=user)


@transaction.atomic
def configure_stream(user: User, slug: str, **settings: Any) -> Stream:
    """Settings that are not given stay as they are."""
    dataset = streaming_dataset(user, slug)
    chosen = _validated(settings)
    stream = started_stream(user, dataset)
    if "columns" in chosen:
        chosen["columns"] = [list(pair) for pair in (dict(stream.columns) | dict(chosen["columns"])).items()]
    changed = {name for name, value in chosen.items() if value != getattr(stream, name)}
    if stream.parts.exists():
        _refuse_reshaping(stream, chosen, changed)
    for name, value in chosen.items():
        setattr(stream, name, value)
    if "time_column" in changed:
        stream.clock_column = ""
    _check_names(stream)
    stream.given = sorted(name for name in {*stream.given, *chosen} if getattr(stream, name) is not None)
    stream.user = user
    stream.save(update_fields=[*chosen, "clock_column", "given", "user"])
    (restart_checks if changed & {"checks", "interval_seconds", "columns"} else queue_checks)(stream)
    audit.note(user, "changed the stream's settings", dataset)
    note_change(stream)
    return stream


def note_change(stream: Stream) -> None:
    """The dataset's description tells of the stream and its interval."""
    changelog.record(Change.Kind.EDITED, stream.dataset)


def _validated(settings: Json) -> Json:
    from fairline.quality.online import Checks

    if isinstance(settings.get("columns"), dict):
        settings = settings | {"columns": list(settings["columns"].items())}
    try:
        chosen = _Settings.model_validate(settings).model_dump(mode="json", exclude_unset=True)
        if "checks" in chosen:
            chosen["checks"] = Checks.model_validate(chosen["checks"]).model_dump(mode="json", exclude_defaults=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc'])) or 'checks'}: {first['msg']}.") from error
    return chosen


def _refuse_reshaping(stream: Stream, chosen: Json, changed: set[str]) -> None:
    if changed & {"time_column", "sensor_column"}:
        raise ConflictError("The time and sensor columns cannot change once the stream has readings.")
    wanted = dict(chosen.get("columns", stream.columns))
    for name, kind in stream.columns:
        if wanted[name] not in (kind, "text", "number" if kind == "integer" else kind):
            raise ConflictError(f"{quoted(name)} already has readings of type {kind}.")


def _check_names(stream: Stream) -> None:
    if stream.time_column and stream.time_column == stream.sensor_column:
        raise InputError("The time column cannot be the sensor column too.")
    for name in [*stream.key_columns, *dict(stream.columns)]:
        if is_annotation(name) or not name.strip():
            raise InputError(f"A column cannot be called {quoted(name)}.")
    kinds = dict(stream.columns)
    if kinds.get(stream.time_column, "datetime") != "datetime" or kinds.get(stream.sensor_column, "text") != "text":
        raise InputError("columns: the time column must be datetime, and the sensor column text.")
    if kinds.get(stream.clock_column, "time") != "time":
        raise InputError(
            f"columns: {quoted(stream.clock_column)} gives each reading's time of day, so it must be time."
        )
