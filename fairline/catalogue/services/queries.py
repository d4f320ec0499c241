"""The SQL console."""

import threading

from fairline.catalogue.models import StoredTable
from fairline.catalogue.storage import local_path
from fairline.errors import TooOftenError
from fairline.plain import Json

MOST_ROWS = 1000
SECONDS = 10
# Each query may take gigabytes, so one web process runs only a few at once.
_RUNNING = threading.BoundedSemaphore(2)


def run_sql(table: StoredTable, sql: str) -> Json:
    from fairline.tables.sql.sandbox import first_rows

    if not _RUNNING.acquire(timeout=SECONDS):
        raise TooOftenError("Too many SQL queries are running. Try again shortly.", wait=SECONDS)
    try:
        return first_rows([local_path(key) for key in table.parts], sql, MOST_ROWS, SECONDS)
    finally:
        _RUNNING.release()
