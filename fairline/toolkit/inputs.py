"""What the public functions take: a path, a pandas or Polars frame, or a table that `read` returned."""

from os import PathLike
from pathlib import Path
from typing import Any

from fairline.errors import InputError
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import pick_table, read_file
from fairline.tables.reading.frames import from_frame
from fairline.tables.reading.markers import blank_declared
from fairline.tables.table import Table


def read(source: Any, *, table: str | None = None, **options: Any) -> Table:
    """Read a table. `table` picks a sheet or a member of an archive; docs/reading.md lists the options."""
    return read_with(source, table, ReadOptions.parse(options), Precedent())


def read_with(source: Any, table: str | None, options: ReadOptions, precedent: Precedent) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        raise InputError("This reads local files. Fetch a dataset first, with `fairline pull` or `fairline.load`.")
    if is_path(source):
        return pick_table(read_file(Path(source), options=options, precedent=precedent), table)
    return blank_declared(from_frame(source, options))


def convert(source: Any, target: str | PathLike[str], **options: Any) -> Table:
    """Write a table as it was read. The target's suffix picks the format."""
    from fairline.tables.writing import write_table, writer_for

    writer_for(Path(target).suffix)  # refuses an unknown one before any reading
    table = read(source, **options)
    write_table(table, Path(target))
    return table


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def files_below(root: Path, *, hidden: bool = False) -> list[str]:
    """Their paths from the root, at any depth."""
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return [path.as_posix() for path in paths if hidden or not any(part.startswith(".") for part in path.parts)]


def means_images(source: Any, table: str | None) -> bool:
    """Naming a table picks that from among the pictures."""
    from fairline.learning.images.archives import is_collection

    return table is None and is_path(source) and is_collection(Path(source))


def refuse_for_images(**options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{given[0]} is for tables, and this is an image collection.")
