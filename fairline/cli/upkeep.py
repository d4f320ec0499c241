"""Commands that look after an installation."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairline.cli.admin import open_catalogue, start_django
from fairline.cli.local import printable
from fairline.errors import InputError
from fairline.phrases import counted

if TYPE_CHECKING:
    from fairline.catalogue.upkeep.verifying import Report

_DAMAGE = 1


@contextmanager
def _in_one_line() -> Iterator[None]:
    from django.db import Error

    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise InputError(f"Stopped before the end: {error.strerror or error}{where}.") from error
    except Error as error:
        raise InputError(f"Stopped before the end, by the database: {str(error).strip().splitlines()[0]}") from error


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild what is derived, and delete files that nothing uses.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@_in_one_line()
def verify(repair: bool, as_json: bool) -> None:
    """Check every stored file against its checksum. The exit status is 1 if damage remains."""
    open_catalogue()
    from fairline.catalogue.upkeep import verifying

    report = verifying.verify()
    if repair:
        from fairline.worker import repairing

        repairing.repair(report)
    click.echo(json.dumps(report.to_json(), indent=2) if as_json else "\n".join(map(printable, _lines(report))))
    sys.exit(0 if report.clean else _DAMAGE)


def _lines(report: "Report") -> Iterator[str]:
    for one in report.damage:
        subject = " ".join(filter(None, [one.what, one.dataset and f"of {one.dataset}", ", ".join(one.used_as)]))
        yield " ".join(filter(None, [f"{one.problem}: {subject}", one.key and f"({one.key})", one.note]))
    repaired = sum(one.repaired for one in report.damage)
    outcome = f"{len(report.damage):,} damaged, {repaired:,} repaired" if report.damage else "no damage"
    yield f"Checked {counted(report.checked, 'file')}: {outcome}."
    if report.without_checksum:
        yield f"Only looked for, as no checksum was recorded: {report.without_checksum:,}."
    if report.unreferenced or report.collected:
        yield f"Files that nothing uses: {report.collected:,} deleted, {report.unreferenced:,} left."


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@_in_one_line()
def backup(folder: Path) -> None:
    """Copy the catalogue into a folder, or bring the copy there up to date. The service may be running."""
    open_catalogue()
    from fairline.catalogue.upkeep.backup import back_up

    manifest, copied = back_up(folder)
    click.echo(f"Backed up the database and {counted(len(manifest.keys), 'file')}, of which {copied:,} were copied.")
    _exit_if_lacking(manifest.lacking)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_in_one_line()
def restore(folder: Path) -> None:
    """Load a backup into an empty installation, on any database and store."""
    start_django()
    from fairline.catalogue.upkeep.restore import restore as restore_from

    manifest = restore_from(folder)
    click.echo(f"Restored the database and {counted(len(manifest.keys), 'file')}, as of {manifest.made}.")
    _exit_if_lacking(manifest.lacking)


def _exit_if_lacking(keys: list[str]) -> None:
    if keys:
        click.echo(f"The backup lacks {counted(len(keys), 'damaged file')}. Run: fairline verify --repair", err=True)
        sys.exit(_DAMAGE)


COMMANDS = [verify, backup, restore]
