"""Empty installations of either set-up."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tests.support import backends
from tests.support.service import Service

EMBEDDED, SERVERS = "Embedded", "PostgreSQL and S3"


class Places:
    """They share one secret key, as a restore on servers needs."""

    def __init__(self, folder: Path, servers: dict[str, str]) -> None:
        self.folder, self.servers, self.numbers = folder, servers, count(1)

    def new(self, set_up: str, workers: int = 1) -> Service:
        variables = {"FAIRLINE_NAME_MODEL": "none", "FAIRLINE_SECRET_KEY": self.servers["FAIRLINE_SECRET_KEY"]}
        variables |= self._own_part_of_servers() if set_up == SERVERS else {}
        return Service(mkdtemp(dir=self.folder), "--workers", str(workers), **variables)

    def _own_part_of_servers(self) -> dict[str, str]:
        import psycopg

        name = f"site_{(number := next(self.numbers))}"
        with psycopg.connect(self.servers["FAIRLINE_DATABASE_URL"], autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name}")
        ends = {"FAIRLINE_DATABASE_URL": name, "FAIRLINE_BROKER_URL": number, "FAIRLINE_STORAGE_URL": name}
        return self.servers | {url: f"{self.servers[url].rpartition('/')[0]}/{end}" for url, end in ends.items()}


@contextmanager
def started_places() -> Iterator[Places]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        database, broker, store = (
            stack.enter_context(start(folder)) for start in (backends.postgres, backends.redis, backends.s3)
        )
        yield Places(Path(folder), database.variables | broker.variables | store.variables)
