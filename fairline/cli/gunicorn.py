"""Gunicorn's settings."""

import gc
import threading
from typing import Any

from fairline import logs

workers = 2
# Threads, so that a slow upload or download holds up nobody else.
worker_class = "gthread"
threads = 8
graceful_timeout = 2
logconfig_dict = logs.CONFIGURATION
limit_request_line = 8190
control_socket_disable = True


def post_worker_init(worker: Any) -> None:
    """Load the views and the broker's client now, not during the first request."""
    from django.urls import reverse

    from fairline.catalogue.broker import celery_app

    reverse("home")
    threading.Thread(target=_build_search_index, daemon=True).start()
    celery_app().amqp  # noqa: B018


def _build_search_index() -> None:
    from django.db import connection

    from fairline.catalogue.search.index import current_snapshot

    current_snapshot()
    connection.close()
    gc.collect()
    gc.freeze()  # what is loaded by now stays, so later collections need not walk through it
