"""Commands on local files. They need no server or database."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import fairline
from fairline.cli import reports
from fairline.cli.reports import printable
from fairline.errors import InputError
from fairline.plain import Json
from fairline.quality.schema import propose_schema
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


def _save(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


@click.command()
@click.argument("file")
@json_option
@click.option("--html", type=Path, metavar="OUT", help="Also write the report as one HTML file.")
@click.option("--rules", metavar="SCHEMA", help="A Frictionless Table Schema to check the table against.")
@click.option("--propose-rules", type=Path, metavar="OUT", help="Write a Table Schema that this table keeps.")
@click.option("--reference", metavar="FILE", help="A table of true values, to measure accuracy by.")
@click.option("--tolerance", type=click.FloatRange(0), default=0, help="How far a number may be from its reference.")
@click.option("--valid-days", type=click.FloatRange(0, 10**6), help="How long the data stays current, for timeliness.")
@table_option
@reading_options
def profile(file: str, as_json: bool, html: Path | None, propose_rules: Path | None, **options: Any) -> None:
    """Describe a table and say how good it is."""
    result = fairline.profile(file, **options)
    if html:
        from fairline.toolkit.report import report_page

        _save(html, report_page(result, Path(file).name))
    if propose_rules:
        _save(propose_rules, json.dumps(propose_schema(result), indent=2, ensure_ascii=False) + "\n")
    _show(result, as_json, reports.profile)


@click.command()
@click.argument("file")
@click.argument("out")
@json_option
@table_option
@reading_options
def convert(file: str, out: str, as_json: bool, **options: Any) -> None:
    """Write a table as it was read. OUT ends in .csv, .tsv, .parquet, .jsonl or .xlsx."""
    table = fairline.convert(file, out, **options)
    _show({"rows": table.rows, "columns": table.types, "notes": table.notes}, as_json, reports.conversion)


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


COMMANDS = [profile, convert, compare, scan]
