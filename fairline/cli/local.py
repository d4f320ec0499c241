"""Commands on local files. They need no server or database."""

import json
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import fairline
from fairline.cli import reports
from fairline.cli.reports import printable
from fairline.errors import InputError
from fairline.plain import Json, plain
from fairline.quality.schema import propose_schema
from fairline.tables.options import ReadOptions
from fairline.versioning.labels import severity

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
    """Describe a table or an image collection, and say how good it is."""
    result = fairline.profile(file, **options)
    if "layout" in result:
        if html or propose_rules:
            raise InputError("--html and --propose-rules are for tables, and this is an image collection.")
        _show(result, as_json, reports.collection)
        return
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
@click.option("--changes", metavar="OUT", help="Write the added, removed and changed rows as a table.")
@click.option("--fail-on", type=click.Choice(["major", "minor", "patch"]), help="Exit 1 at this bump or a larger one.")
@table_option
@reading_options
def compare(old: str, new: str, as_json: bool, fail_on: str | None, **options: Any) -> int:
    """Say what changed between two tables, fingerprints or image collections, and how much it matters."""
    result = fairline.compare(old, new, **options)
    _show(result, as_json, reports.image_comparison if "images" in result else reports.comparison)
    return int(fail_on is not None and severity(result["bump"]) >= severity(fail_on))


@click.command()
@click.argument("file")
@click.option("-o", "--out", type=Path, help="Write it to this file instead of printing it.")
@click.option("--json", is_flag=True, expose_value=False, help="It is JSON in any case.")
@table_option
@reading_options
def fingerprint(file: str, out: Path | None, **options: Any) -> None:
    """Write a table's fitted parameters, to be compared without its rows."""
    text = json.dumps(fairline.fingerprint(file, **options))
    if out:
        _save(out, text + "\n")
    else:
        click.echo(text)


@click.command()
@click.argument("folder")
@json_option
@reading_options
def lineage(folder: str, as_json: bool, **options: Any) -> None:
    """Find which of a folder's tables came from which."""
    _show(fairline.lineage(folder, **options), as_json, reports.lineage)


@click.command()
@click.argument("name", required=False)
@json_option
def operations(name: str | None, as_json: bool) -> None:
    """List the operations that `apply` can run, with their parameters."""
    from fairline.toolkit.images import describe_augment
    from fairline.toolkit.operations import describe_operations

    if not (found := [one for one in [*describe_operations(), describe_augment()] if name in (None, one["name"])]):
        raise InputError(f"There is no operation {name}.")
    _show({"operations": found}, as_json, reports.operations)


@click.command()
@click.argument("file")
@click.argument("operation", required=False)
@click.argument("settings", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--recipe", help="A YAML or JSON file of steps, in place of one operation.")
@click.option("-o", "--out", required=True, type=Path, help="Where to write the result.")
@click.option("--effort", help="frugal, balanced or thorough: accuracy against energy.")
@click.option("--seed", type=int, help="For the methods that draw at random.")
@json_option
@table_option
@reading_options
def apply(
    file: str,
    operation: str | None,
    settings: tuple[str, ...],
    recipe: str | None,
    out: Path,
    as_json: bool,
    **options: Any,
) -> None:
    """Run an operation or a recipe on a table. Write a list or a map as JSON.

    `anonymise` also copies a picture, a video, a text or a folder of them. It then takes style=pixelate, blur or
    mask, and keep_sound=true. `augment` takes an image collection, and writes a zip or a folder.
    """
    from fairline.tables.writing import write_table, writer_for
    from fairline.toolkit.applying import anonymised_copies, augmented, makes_copies, recipe_from
    from fairline.toolkit.recipes import run_recipe

    parameters = dict(map(_setting, settings))
    effort, seed = (parameters.pop(name, options.pop(name)) for name in ("effort", "seed"))
    if recipe is None and operation == "augment":
        _show(plain(augmented(file, out, parameters, seed)), as_json, reports.run)
        return
    if recipe is None and makes_copies(file, operation, out):
        _show(plain(anonymised_copies(Path(file), out, parameters)), as_json, _copies_report)
        return
    writer_for(out.suffix)
    run = run_recipe(
        recipe_from(operation, parameters, recipe, effort, seed), fairline.read(file, **options), _show_progress
    )
    _show_progress("", 0)
    write_table(run.table, out)
    _show(run.to_json(), as_json, reports.run)


def _copies_report(result: Json) -> list[str]:
    skipped = [f"{name}: Not copied. {reason}" for name, reason in result["skipped"].items()]
    return [*(f"{name}: {summary}" for name, summary in result["files"].items()), *skipped]


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"Write each parameter as NAME=VALUE, not {text}.")
    try:
        return name.replace("-", "_"), json.loads(value) if value.startswith(("[", "{")) else value
    except ValueError as error:
        raise InputError(f"{name}: that is not JSON: {error}.") from error


def _show_progress(step: str, done: float) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{step and f'{step}: {done:.0%}'}", nl=False, err=True)


@click.command()
@click.argument("path")
@json_option
@reading_options
def scan(path: str, as_json: bool, **options: Any) -> None:
    """Look for personal data in a file or a folder."""
    _show(fairline.scan(path, **options), as_json, reports.scan)


COMMANDS = [profile, convert, compare, fingerprint, lineage, scan, operations, apply]
