"""With FAIRLINE_TESTS_SERVERS=yes, the suite runs on one PostgreSQL, one Redis and one S3 server."""

import atexit
import json
import os
import secrets
import tempfile
from contextlib import ExitStack

ON_SERVERS = os.environ.get("FAIRLINE_TESTS_SERVERS") == "yes"
_RUNNING = "FAIRLINE_TESTS_RUNNING_SERVERS"


def _servers():
    """The first process starts them, and its children find them in the environment."""
    if _RUNNING not in os.environ:
        from tests.support.backends import postgres, redis, s3

        atexit.register((stack := ExitStack()).close)
        folder, variables = stack.enter_context(tempfile.TemporaryDirectory(prefix="fairline-servers-")), {}
        for server in (postgres(folder, "-c", "fsync=off", "-c", "max_connections=300"), redis(folder), s3(folder)):
            variables |= stack.enter_context(server).variables
        os.environ[_RUNNING] = json.dumps(variables)
    return json.loads(os.environ[_RUNNING])


def own_places():
    """The variables for a database, a Redis database and a prefix that nothing else uses."""
    if not ON_SERVERS:
        return {}
    import psycopg
    import redis

    shared, name = _servers(), f"own_{secrets.token_hex(6)}"
    with psycopg.connect(shared["FAIRLINE_DATABASE_URL"], autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    with redis.from_url(shared["FAIRLINE_BROKER_URL"]) as broker:
        number = broker.incr("databases")
    ends = {"FAIRLINE_DATABASE_URL": name, "FAIRLINE_BROKER_URL": number, "FAIRLINE_STORAGE_URL": name}
    return shared | {variable: f"{shared[variable].rpartition('/')[0]}/{end}" for variable, end in ends.items()}
