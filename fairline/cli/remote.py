"""Commands that talk to a running catalogue."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairline.cli.local import json_option, printable, reading_options
from fairline.errors import InputError
from fairline.phrases import counted
from fairline.plain import Json

if TYPE_CHECKING:
    from fairline.client.files import Progress

_HELD = 3

dataset_argument = click.argument("address", metavar="DATASET")


@contextmanager
def _bar(name: str, size: int) -> Iterator["Progress"]:
    try:
        with click.progressbar(
            length=size, label=printable(name), file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            yield lambda done: bar.update(done - bar.pos)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from error


def _show(result: Any, as_json: bool, lines: list[str]) -> None:
    click.echo(json.dumps(result, indent=2) if as_json else "\n".join(map(printable, lines)))


@click.command()
@dataset_argument
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--remove", multiple=True, metavar="NAME", help="A file to drop. May be repeated.")
@click.option("--append", is_flag=True, help="Keep the earlier files beside a further period.")
@click.option("--confirm", is_flag=True, help="Release it even if it looks like a mistake.")
@json_option
@reading_options
def push(address: str, files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Upload files, and wait for their version. Exits 3 if the upload is held."""
    from fairline.client.pushing import Transfer, outcome, submit
    from fairline.client.server import RemoteDataset

    dataset = RemoteDataset(address)
    dataset.server.get(f"{dataset.path}uploads/", page_size=1)  # a refusal should come before the bytes are sent
    transfers = [Transfer(dataset.server, path) for path in files]
    for transfer in transfers:
        with _bar(transfer.path.name, transfer.size) as progress:
            transfer.send(progress)
    given = {name: value for name, value in choices.items() if value not in (None, ())}
    upload = outcome(dataset.server, submit(dataset, transfers, given))
    if upload["state"] not in ("ready", "held"):
        raise InputError(upload["error"] or "The upload was discarded.")
    _show(upload, as_json, _told(upload))
    if upload["state"] == "held":
        sys.exit(_HELD)


def _told(upload: Json) -> list[str]:
    if upload["state"] == "held":
        return [*(hold["message"] for hold in upload["holds"]), f"It is held. Review it at {upload['page_url']}"]
    if upload["relation"] == "identical":
        return [f"This is the same as version {upload['version']}."]
    return [
        f"Released as version {upload['version']}.",
        *([upload["comparison"]["summary"]] if upload["comparison"] else []),
    ]


@click.command()
@dataset_argument
@click.option("--version", help="Such as 1.2.3 or 1.x. By default, the latest.")
@click.option("-o", "--out", "folder", type=click.Path(file_okay=False, path_type=Path), default=".", help="A folder.")
@click.option("--force", is_flag=True, help="Replace local files that are in no version.")
@json_option
def pull(address: str, version: str | None, folder: Path, force: bool, as_json: bool) -> None:
    """Download a version's files, and check them against their checksums."""
    from fairline.client.pulling import fetch_file, still_to_fetch
    from fairline.client.server import RemoteDataset, readable_files

    dataset = RemoteDataset(address)
    found = dataset.version(version)
    wanted = still_to_fetch(dataset, readable_files(found), folder, force=force)
    for file in wanted:
        with _bar(file["name"], file["size"]) as progress:
            folder.mkdir(parents=True, exist_ok=True)
            fetch_file(dataset.server, file, folder, progress)
    _show(found, as_json, [f"{folder} has version {found['number']}: {counted(len(wanted), 'file')} fetched."])


@click.command()
@dataset_argument
@json_option
def log(address: str, as_json: bool) -> None:
    """List a dataset's versions, and what changed in each."""
    from fairline.client.server import RemoteDataset

    versions = list(RemoteDataset(address).versions())
    _show({"versions": versions}, as_json, list(map(_entry, versions)) or ["There is no version yet."])


def _entry(version: Json) -> str:
    labels = ", ".join(filter(None, [version["relation"], version["bump"]])) or "first version"
    news = version["withdrawn_because"] or version["summary"] or ""
    state = labels if version["state"] == "released" else version["state"]
    return f"{version['number']:<9} {version['released'][:10]}  {state:<20} {news}".rstrip()


@click.command()
@click.argument("words", nargs=-1)
@click.option("--url", help="The catalogue's address. By default, FAIRLINE_URL; or give it as the first word.")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1))
@json_option
def search(words: tuple[str, ...], url: str | None, limit: int, as_json: bool) -> None:
    """Find datasets in a catalogue."""
    from fairline.client.server import Server

    if not url and words and words[0].startswith(("http://", "https://")):
        url, words = words[0], words[1:]
    found = list(islice(Server(url).each("datasets/", q=" ".join(words), page_size=min(limit, 100)), limit))
    lines = [f"{one['page_url']}  {one['latest'] or '-'}  {one['title']}" for one in found]
    _show({"results": found}, as_json, lines or ["Nothing matches."])


COMMANDS = [push, pull, log, search]
