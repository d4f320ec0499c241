"""The broker only wakes workers. The jobs are in the database, so a lost message loses nothing."""

import json
import logging
from functools import cache
from pathlib import Path
from time import time_ns
from typing import Any
from uuid import uuid4

from celery import Celery
from django.conf import settings
from kombu.transport import filesystem

from fairline.home import subfolder

WORK = "fairline.work"

logger = logging.getLogger(__name__)


class _Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        # Kombu writes in place, and a worker that reads half a message crashes.
        path = Path(self.data_folder_out, f"{time_ns()}_{uuid4().hex}.{queue}.msg")
        draft = path.with_suffix(".draft")
        try:
            draft.write_text(json.dumps(payload))
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)


class FolderTransport(filesystem.Transport):
    Channel = _Channel


@cache
def celery_app() -> Celery:
    app = Celery("fairline", fixups=[], set_as_current=False)
    app.conf.update(
        broker_url=settings.BROKER_URL,
        # A worker waits for the broker without end. A request does not wait for it at all.
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5},
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_prefetch_multiplier=1,  # a busy host must not sit on the wake-ups of an idle one
        worker_proc_alive_timeout=300,
    )
    if not settings.BROKER_URL:
        folder = str(subfolder(settings.HOME, "broker"))
        folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], folder)
        app.conf.update(
            broker_url="filesystem://localhost",
            broker_transport=f"{__name__}:FolderTransport",
            broker_transport_options=folders | {"polling_interval": 0.02},
        )
    return app


def wake_worker() -> None:
    try:
        celery_app().send_task(WORK)
    except Exception as error:
        logger.warning("The broker is unreachable (%s); queued jobs will start when it is back.", type(error).__name__)
