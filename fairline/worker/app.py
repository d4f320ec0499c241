"""The Celery application: `celery --app fairline.worker.app worker`."""

import os
import warnings
from importlib import import_module
from typing import Any

import django
from celery.exceptions import SecurityWarning
from celery.signals import worker_init, worker_process_init
from django.db import close_old_connections, connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "fairline.settings")
django.setup()

from fairline.catalogue.broker import WORK, celery_app  # noqa: E402
from fairline.logs import log_celery_notices  # noqa: E402
from fairline.worker.guard import start_guard  # noqa: E402
from fairline.worker.runner import work  # noqa: E402

# Celery's warning about root is about unpickling messages. These are JSON, and carry no arguments.
warnings.filterwarnings("ignore", category=SecurityWarning)

app = celery_app()
log_celery_notices()


@app.task(name=WORK)  # type: ignore[untyped-decorator]
def wake() -> None:
    close_old_connections()
    work()


def import_libraries(**_: Any) -> None:
    """Before the fork, so that the children share them. Using them here would hang the children."""
    for module in ("sklearn.ensemble", "pythresh.thresholds.regr"):
        import_module(module)
    connections.close_all()


def prepare_process(**_: Any) -> None:
    start_guard()
    warm_up()


def warm_up() -> None:
    """Pay each library's first-use cost before anyone waits for it."""
    import polars as pl

    import fairline

    frame = pl.DataFrame({"a": [i % 7 for i in range(20)], "b": [i % 3 for i in range(20)], "c": "a@example.org"})
    fairline.compare(frame, frame.head(15).with_columns(d=pl.col("a") * 2))
    fairline.scan(frame)


worker_init.connect(import_libraries)
worker_process_init.connect(prepare_process)
