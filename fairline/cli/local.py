"""Commands on local files. They need no server or database."""

import json
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

import fairline
from fairline.cli import reports
from fairline.cli.reports import printable
from fairline.plain import Json
from fairline.tables.options import ReadOptions

__all__ = ["COMMANDS", "printable"]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
table_option = click.option("--table", help="The sheet, or the member of an archive, to read.")


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(fields(ReadOptions)):
        many = option.default == ()
        command = click.option(
            f"--{option.name.replace('_', '-')}",
            type=int if option.name == "header" else str,
            multiple=many,
            help=option.metadata["help"] + " May be repeated." * many,
        )(command)
    return command


def _show(result: Json, as_json: bool, report: Callable[[Json], list[str]]) -> None:
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(map(printable, report(result))))


@click.command()
@click.argument("file")
@json_option
@table_option
@reading_options
def profile(file: str, as_json: bool, **options: Any) -> None:
    """Describe a table and each of its columns."""
    _show(fairline.profile(file, **options), as_json, reports.profile)


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
@table_option
@reading_options
def compare(old: str, new: str, as_json: bool, **options: Any) -> None:
    """Say what changed between two tables, and how much it matters."""
    _show(fairline.compare(old, new, **options), as_json, reports.comparison)


@click.command()
@click.argument("path")
@json_option
@reading_options
def scan(path: str, as_json: bool, **options: Any) -> None:
    """Look for personal data in a file."""
    _show(fairline.scan(path, **options), as_json, reports.scan)


COMMANDS = [profile, compare, scan]
