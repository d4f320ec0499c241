"""Commands that work on the catalogue in FAIRLINE_HOME."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fairline.errors import InputError


def start_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "fairline.settings"
    try:
        django.setup()
    except OSError as error:
        raise InputError(f"Cannot use {error.filename} as FAIRLINE_HOME: {error.strerror}.") from error


def open_catalogue() -> None:
    """Start Django on a database that is up to date."""
    start_django()
    import fcntl

    from django.conf import settings
    from django.core.management import call_command

    from fairline.catalogue.upkeep.formats import check_format, mark_format

    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with _alone_among_hosts():
            check_format()
            call_command("migrate", verbosity=0, skip_checks=True)
            mark_format()


@contextmanager
def _alone_among_hosts() -> Iterator[None]:
    from django.db import connection

    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('fairline migrations'))")
    try:
        yield
    finally:
        connection.close()  # which ends the lock


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--workers", default=2, show_default=True, type=click.IntRange(1), help="Jobs to run at once.")
@click.option("--demo", is_flag=True, help="Load example datasets.")
@click.option("--only", type=click.Choice(["web", "sparql", "worker", "scheduler"]), help="Run one role alone.")
def serve(host: str, port: int, workers: int, demo: bool, only: str | None) -> None:
    """Run the catalogue: the web server, the workers and SPARQL."""
    from fairline.cli.serve import run_service

    run_service(host, port, workers, demo=demo, only=only)


@click.command(hidden=True)
@click.argument("descriptor", type=int)
def sparql_process(descriptor: int) -> None:
    start_django()
    from fairline.provenance.sparql.server import serve as serve_sparql

    serve_sparql(socket.socket(fileno=descriptor))


@click.group()
def user() -> None:
    """Manage users."""


@user.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them maintain every dataset.")
@click.option("--email", default="", help="For notices, and for resetting their password.")
@click.option("--openid", nargs=2, metavar="PROVIDER SUBJECT", help="Their account at an OpenID provider.")
def add(name: str, admin: bool, email: str, openid: tuple[str, str] | None) -> None:
    """Add a user, and print their generated password."""
    open_catalogue()
    from django.core.exceptions import ValidationError

    from fairline.catalogue.services.accounts import add_user

    try:
        click.echo(add_user(name, admin=admin, email=email, openid=openid)[1])
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error


@click.command()
@click.argument("name")
@click.option("--scope", default="admin", show_default=True, type=click.Choice(["read", "write", "admin"]))
@click.option("--days", default=365, show_default=True, help="How long it lasts.")
def token(name: str, scope: str, days: int) -> None:
    """Print a new API token for a user."""
    open_catalogue()
    from django.conf import settings

    from fairline.catalogue.models import User
    from fairline.catalogue.services.accounts import issue_token

    if (found := User.objects.filter(username=name).first()) is None:
        raise InputError(
            f"There is no user {name} in {settings.HOME}. Check FAIRLINE_HOME, or run: fairline user add NAME"
        )
    click.echo(issue_token(found, scope=scope, days=days))


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's management commands."""
    start_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["fairline manage", *arguments])


COMMANDS = [serve, user, token, manage, sparql_process]
