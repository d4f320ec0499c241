"""Log lines as JSON. Whatever could quote data or a secret is left out here, so that no caller need remember to."""

import json
import logging
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

_LEFT_OUT = "…"


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line: dict[str, Any] = {"time": time, "level": record.levelname, "logger": record.name, "pid": record.process}
        line["message"] = _message(record)
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": _kind(error), "stack": [f"{one.filename}:{one.lineno} {one.name}" for one in frames]}
        return json.dumps(line, ensure_ascii=False)


def route_of(request: Any) -> str:
    """The pattern, as the address itself may hold a file's name or a link's secret."""
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "other"


def _message(record: logging.LogRecord) -> str:
    if request := getattr(record, "request", None):
        return f"{getattr(request, 'method', '')} {route_of(request)} gave {getattr(record, 'status_code', 'an error')}"
    ours, given = record.name.startswith("fairline"), record.args
    if isinstance(record.msg, BaseException):
        return _kind(record.msg)
    if isinstance(given, Mapping):
        return str(record.msg) % {name: _safe(value, ours) for name, value in given.items()}
    return str(record.msg) % tuple(_safe(value, ours) for value in given) if given else str(record.msg)


def _safe(value: Any, ours: bool) -> Any:
    if isinstance(value, BaseException):
        return _kind(value)
    return value if ours or isinstance(value, int | float) else _LEFT_OUT


def _kind(error: BaseException) -> str:
    """An error's message may quote anything. The system's own words for one are safe."""
    cause = f" ({error.strerror})" if isinstance(error, OSError) and isinstance(error.errno, int) else ""
    return type(error).__name__ + cause


def log_celery_notices() -> None:
    """Celery writes some lines, such as that of a shutdown, straight to the output, and has no setting for it."""
    from celery.apps import worker

    worker.safe_say = lambda message, *_: logging.getLogger("fairline.worker").warning("%s", message)


CONFIGURATION = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonLines}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"level": "WARNING", "propagate": True},
        "gunicorn.access": {"level": "WARNING"},
    },
}
