"""`fairline.compare`, `fingerprint` and `lineage`."""

import filecmp
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError
from fairline.plain import Json, as_json, plain, read_json
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import TABLE_SUFFIXES
from fairline.tables.table import Table
from fairline.toolkit.inputs import files_below, is_path, means_images, read, read_with, refuse_for_images

if TYPE_CHECKING:
    from fairline.versioning.compare import Comparison
    from fairline.versioning.similarity.fingerprint import Fingerprint


def compare(
    old: Any, new: Any, *, changes: str | PathLike[str] | None = None, table: str | None = None, **options: Any
) -> Json:
    """Say what changed from `old` to `new`, and which relation and bump that makes.

    Either may be a fingerprint, or its path. `changes` is a file to write the changed rows to. Both may
    be image collections.
    """
    from fairline.versioning.compare import compare_tables
    from fairline.versioning.estimate import estimate_comparison

    if any(collections := [means_images(side, table) for side in (old, new)]):
        from fairline.toolkit.images import compare_images

        if not all(collections):
            other = new if collections[0] else old
            raise InputError(f"{other if is_path(other) else 'A table'} is no image collection, but the other is.")
        refuse_for_images(changes=changes)
        return compare_images(Path(old), Path(new))
    given = ReadOptions.parse(options)
    before = _fingerprint_in(old) or read_with(old, table, given, Precedent())
    precedent = Precedent(before.read_as if isinstance(before, Table) else ReadOptions(), before.types)
    after = _fingerprint_in(new) or read_with(new, table, given, precedent)
    if isinstance(before, Table) and isinstance(after, Table):
        identical = is_path(old) and is_path(new) and filecmp.cmp(old, new, shallow=False)
        comparison = compare_tables(before, after, identical=identical)
    else:
        comparison = estimate_comparison(before, after)
    if changes:
        _write_changes(comparison, Path(changes))
    return as_json(comparison)


def _fingerprint_in(source: Any) -> "Fingerprint | None":
    from fairline.versioning.similarity.fingerprint import Fingerprint, is_fingerprint_file

    if is_path(source) and is_fingerprint_file(Path(source)):
        source = read_json(Path(source))
    return Fingerprint.from_json(source) if isinstance(source, dict) else None


def _write_changes(comparison: "Comparison", target: Path) -> None:
    from fairline.tables.writing import write_table
    from fairline.versioning.diff.changes import both_sides, change_index, changes_table

    if (diff := comparison.diff) is None:
        raise InputError("A fingerprint has no rows, so there are no changed rows to write.")
    index = change_index(diff)
    write_table(
        changes_table(both_sides(diff.old, diff.new, diff.renamed_columns, diff.removed_columns, index), index), target
    )


def fingerprint(source: Any, **options: Any) -> Json:
    """A table's fitted parameters, by which someone else can compare with it without seeing its rows."""
    from fairline.versioning.similarity.fingerprint import LEAST_SHARED_ROWS, Fingerprint

    table = read(source, **options)
    if table.rows < LEAST_SHARED_ROWS:
        raise InputError(f"The fingerprint of fewer than {LEAST_SHARED_ROWS} rows would give their values away.")
    return Fingerprint.of(table).to_json()


def lineage(folder: str | PathLike[str], **options: Any) -> Json:
    """Which of the tables in a folder, and in the folders below it, came from which."""
    from fairline.versioning.lineage.family import family_tree

    if not (root := Path(folder)).is_dir():
        raise InputError(f"{root} is not a folder.")
    tables, ages, skipped = {}, {}, {}
    for name in files_below(root):
        if (path := root / name).suffix.lower() in TABLE_SUFFIXES:
            try:
                tables[name], ages[name] = read(path, **options), path.stat().st_mtime
            except InputError as error:
                skipped[name] = str(error)
    return {"edges": plain(family_tree(ages, tables.__getitem__)), "tables": list(tables), "skipped": skipped}
