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
        draft.write_text(json.dumps(payload))
        draft.rename(path)


class FolderTransport(filesystem.Transport):
    Channel = _Channel


@cache
def celery_app() -> Celery:
    app = Celery("fairline", fixups=[], set_as_current=False)
    app.conf.update(
        broker_url=settings.BROKER_URL,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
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
    except Exception:
        logger.warning("The broker is unreachable; queued jobs will start when it is back.", exc_info=True)
