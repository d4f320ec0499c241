"""The whole database as JSON lines, which any engine can load: a heading for each table, then its rows.

Django's own dumps round times to milliseconds, and loading them sends signals.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from itertools import groupby, islice
from typing import IO, Any
from uuid import UUID

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import JSONField, Model

from fairline.errors import InputError

_AT_ONCE = 200


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the database at one moment, and no writer waits."""
    connection.ensure_connection()
    database: Any = connections["default"]
    usual, outermost = getattr(database, "transaction_mode", None), not connection.in_atomic_block
    database.transaction_mode = "DEFERRED"  # SQLite's would otherwise take the write lock
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql" and outermost:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    finally:
        database.transaction_mode = usual


def applied_migrations() -> list[list[str]]:
    known = MigrationExecutor(connection).loader.graph.nodes
    applied = MigrationRecorder(connection).applied_migrations()
    if any(app == "catalogue" for app, _ in applied.keys() - known.keys()):
        raise InputError("A later release of Fairline has changed this database. Use that release.")
    return sorted(map(list, applied.keys() & known.keys()))


def dump(target: IO[str], without: tuple[type[Model], ...]) -> None:
    for model in apps.get_models(include_auto_created=True):
        if model not in without:
            names = [field.attname for field in model._meta.concrete_fields]
            target.write(json.dumps({"model": model._meta.label_lower, "fields": names}) + "\n")
            for row in model._base_manager.order_by("pk").values_list(*names).iterator(_AT_ONCE):
                target.write(json.dumps(row, default=_as_text) + "\n")


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    if isinstance(value, date | Decimal | UUID):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def tables_as_of(migrations: list[list[str]]) -> dict[str, type[Model]]:
    """Give an empty database the tables that a dump was made from, which may be an earlier release's."""
    executor, wanted = MigrationExecutor(connection), {(app, name) for app, name in migrations}
    graph = executor.loader.graph
    if wanted - graph.nodes.keys():
        raise InputError("A later release of Fairline made this backup. Upgrade Fairline.")
    latest = [node for node in sorted(wanted) if not _followed_in_its_app(graph.node_map[node], wanted)]
    if executor.migration_plan(latest):
        executor.migrate(latest)
    models = executor.loader.project_state(latest).apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models}


def _followed_in_its_app(node: Any, among: set[tuple[str, str]]) -> bool:
    return any(child.key in among and child.key[0] == node.key[0] for child in node.children)


@transaction.atomic
def load(lines: Iterable[str], models: dict[str, type[Model]]) -> None:
    """In plain SQL, so that no signal fires and no field takes the present time. Keys are checked at the commit."""
    with connection.cursor() as cursor:
        for model in models.values():  # migrating adds a few rows, which the dump has too
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        heading: dict[str, Any] = {}
        for is_heading, items in groupby(map(json.loads, lines), lambda item: isinstance(item, dict)):
            if is_heading:
                *_, heading = items
            else:
                _insert(models[heading["model"]], heading["fields"], items)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _insert(model: type[Model], names: list[str], rows: Iterator[list[Any]]) -> None:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    quote, database = connection.ops.quote_name, connections["default"]
    columns, places = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({places})"
    with connection.cursor() as cursor:
        while some := list(islice(rows, _AT_ONCE)):
            values = [[_prepared(*pair, database) for pair in zip(fields, row, strict=True)] for row in some]
            cursor.executemany(statement, values)


def _prepared(field: Any, value: Any, database: Any) -> Any:
    if isinstance(field, JSONField) and not field.null:
        return field.get_db_prep_value(value, database)  # where None is JSON's null
    return field.get_db_prep_save(None if value is None else field.to_python(value), database)
