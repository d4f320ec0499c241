"""The public functions. Each takes a path, a pandas or Polars frame, or a table that `read` returned."""

import filecmp
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from fairline.plain import Json, plain, read_json
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import pick_table, read_file
from fairline.tables.reading.frames import from_frame
from fairline.tables.reading.markers import blank_declared
from fairline.tables.table import Table


def read(source: Any, *, table: str | None = None, **options: Any) -> Table:
    """Read a table. `table` picks a sheet or a member of an archive; docs/reading.md lists the options."""
    return _read(source, table, ReadOptions.parse(options), Precedent())


def convert(source: Any, target: str | PathLike[str], **options: Any) -> Table:
    """Write a table as it was read. The target's suffix picks the format."""
    from fairline.tables.writing import write_table, writer_for

    writer_for(Path(target).suffix)  # refuses an unknown one before any reading
    table = read(source, **options)
    write_table(table, Path(target))
    return table


def profile(
    source: Any,
    *,
    rules: Any = None,
    reference: Any = None,
    tolerance: float = 0,
    valid_days: float | None = None,
    **options: Any,
) -> Json:
    """Describe a table and say how good it is.

    `rules` is a Table Schema or its path. `reference` is a table of true values, which a number must come
    within `tolerance` of. `valid_days` is how long the data stays current.
    """
    from fairline.quality.profile import profile_table
    from fairline.quality.schema import checked_schema, declared_markers

    schema = checked_schema(read_json(Path(rules)) if _is_path(rules) else rules or {})
    markers = [*ReadOptions.parse({"missing": options.get("missing")}).missing, *declared_markers(schema)]
    options["missing"] = markers
    table = read(source, **options)
    found = _json(profile_table(table, schema, timedelta(days=valid_days) if valid_days else None))
    if reference is not None:
        from fairline.versioning.accuracy import measure_accuracy

        truth = _read(reference, None, ReadOptions(), Precedent(table.read_as, table.types))
        found["accuracy"] = _json(measure_accuracy(table, truth, tolerance))
        found["quality"]["accuracy"] = found["accuracy"]["share"]
    return found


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
