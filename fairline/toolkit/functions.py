"""The public functions. Each takes a path, a pandas or Polars frame, or a table that `read` returned."""

import filecmp
from os import PathLike
from pathlib import Path
from typing import Any

from fairline.plain import Json, plain
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import pick_table, read_file
from fairline.tables.reading.frames import from_frame
from fairline.tables.reading.markers import blank_declared
from fairline.tables.table import Table


def read(source: Any, *, table: str | None = None, **options: Any) -> Table:
    """Read a table. `table` picks a sheet or a member of an archive; docs/reading.md lists the options."""
    return _read(source, table, ReadOptions.parse(options), Precedent())


def profile(source: Any, **options: Any) -> Json:
    """Describe a table and each of its columns."""
    from fairline.quality.profile import profile_table

    return _json(profile_table(read(source, **options)))


def compare(old: Any, new: Any, *, table: str | None = None, **options: Any) -> Json:
    """Say what changed from `old` to `new`, and which relation and bump that makes."""
    from fairline.versioning.compare import compare_tables

    given = ReadOptions.parse(options)
    before = _read(old, table, given, Precedent())
    after = _read(new, table, given, Precedent(before.read_as, before.types))
    identical = _is_path(old) and _is_path(new) and filecmp.cmp(old, new, shallow=False)
    return _json(compare_tables(before, after, identical=identical))


def scan(source: Any, **options: Any) -> Json:
    """Look for personal data in a file or a table."""
    from fairline.anonymisation.scan import Scan

    found = Scan()
    if _is_path(source):
        tables = read_file(Path(source), options=ReadOptions.parse(options), other=found.add_other)
    else:
        tables = [read(source, **options)]
    for table in tables:
        found.add_table(table)
    return _json(found)


def _read(source: Any, table: str | None, options: ReadOptions, precedent: Precedent) -> Table:
    if isinstance(source, Table):
        return source
    if _is_path(source):
        return pick_table(read_file(Path(source), options=options, precedent=precedent), table)
    return blank_declared(from_frame(source, options))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def _json(result: object) -> Json:
    converted: Json = plain(result)
    return converted
