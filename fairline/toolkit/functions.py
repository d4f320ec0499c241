"""The public functions. Each takes a path, a pandas or Polars frame, or a table that `read` returned."""

import filecmp
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError
from fairline.plain import Json, plain, read_json, read_text
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading.files import TABLE_SUFFIXES, pick_table, read_file, show_labels
from fairline.tables.reading.frames import from_frame
from fairline.tables.reading.labels import LABEL_SUFFIXES, names_a_collection, suffix_of
from fairline.tables.reading.markers import blank_declared
from fairline.tables.table import Table

if TYPE_CHECKING:
    from fairline.anonymisation.media.batch import Copies
    from fairline.anonymisation.scan import Scan
    from fairline.toolkit.images import Augmented
    from fairline.toolkit.recipes import Recipe, Run
    from fairline.versioning.compare import Comparison
    from fairline.versioning.similarity.fingerprint import Fingerprint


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
    """Describe a table or an image collection, and say how good it is.

    `rules` is a Table Schema or its path. `reference` is a table of true values, which a number must come
    within `tolerance` of. `valid_days` is how long the data stays current.
    """
    from fairline.quality.profile import profile_table
    from fairline.quality.schema import checked_schema, declared_markers

    if _means_images(source, options.get("table")):
        from fairline.toolkit.images import profile_images

        _refuse_for_images(rules=rules, reference=reference, valid_days=valid_days)
        return profile_images(Path(source))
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


def compare(
    old: Any, new: Any, *, changes: str | PathLike[str] | None = None, table: str | None = None, **options: Any
) -> Json:
    """Say what changed from `old` to `new`, and which relation and bump that makes.

    Either may be a fingerprint, or its path. `changes` is a file to write the changed rows to. Both may
    be image collections.
    """
    from fairline.versioning.compare import compare_tables
    from fairline.versioning.estimate import estimate_comparison

    if any(collections := [_means_images(side, table) for side in (old, new)]):
        from fairline.toolkit.images import compare_images

        if not all(collections):
            other = new if collections[0] else old
            raise InputError(f"{other if _is_path(other) else 'A table'} is no image collection, but the other is.")
        _refuse_for_images(changes=changes)
        return compare_images(Path(old), Path(new))
    given = ReadOptions.parse(options)
    before = _fingerprint_in(old) or _read(old, table, given, Precedent())
    precedent = Precedent(before.read_as if isinstance(before, Table) else ReadOptions(), before.types)
    after = _fingerprint_in(new) or _read(new, table, given, precedent)
    if isinstance(before, Table) and isinstance(after, Table):
        identical = _is_path(old) and _is_path(new) and filecmp.cmp(old, new, shallow=False)
        comparison = compare_tables(before, after, identical=identical)
    else:
        comparison = estimate_comparison(before, after)
    if changes:
        _write_changes(comparison, Path(changes))
    return _json(comparison)


def _means_images(source: Any, table: str | None) -> bool:
    """Naming a table picks that from among the pictures."""
    from fairline.learning.images.archives import is_collection

    return table is None and _is_path(source) and is_collection(Path(source))


def _refuse_for_images(**options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{given[0]} is for tables, and this is an image collection.")


def _fingerprint_in(source: Any) -> "Fingerprint | None":
    from fairline.versioning.similarity.fingerprint import Fingerprint, is_fingerprint_file

    if _is_path(source) and is_fingerprint_file(Path(source)):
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
    for name in _files_in(root):
        if (path := root / name).suffix.lower() in TABLE_SUFFIXES:
            try:
                tables[name], ages[name] = read(path, **options), path.stat().st_mtime
            except InputError as error:
                skipped[name] = str(error)
    return {"edges": plain(family_tree(ages, tables.__getitem__)), "tables": list(tables), "skipped": skipped}


def apply(
    source: Any,
    operation: str | None = None,
    /,
    *,
    out: str | PathLike[str] | None = None,
    recipe: Any = None,
    effort: str | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> "Run | Copies | Augmented":
    """Run one operation with its parameters, or a recipe: a list of steps, a map with `steps`, or its file.

    The result has the new `table`, the `steps` with their reports and costs, and the `marks`. `out` is a file
    to write the table to. `anonymise` also copies a picture, a video, a text or a folder of them to `out`, with
    `style` and `keep_sound`; that result has the `files` and those `skipped`. `augment` writes an image collection
    to `out`, and its result has only the `steps`.
    """
    from fairline.tables.writing import write_table, writer_for
    from fairline.toolkit.recipes import run_recipe

    if recipe is None and operation == "augment":
        return augmented(source, out, parameters, seed)
    if recipe is None and makes_copies(source, operation, out):
        return anonymised_copies(Path(source), out, parameters)
    if out is not None:
        writer_for(Path(out).suffix)
    run = run_recipe(recipe_from(operation, parameters, recipe, effort, seed), read(source))
    if out is not None:
        write_table(run.table, Path(out))
    return run


def augmented(source: Any, out: str | PathLike[str] | None, parameters: Json, seed: int | None) -> "Augmented":
    from fairline.toolkit.images import augment_settings, augment_to

    if out is None or not _is_path(source):
        raise InputError("augment takes the path of an image collection, and out, the zip or folder to write.")
    return augment_to(Path(source), Path(out), augment_settings(parameters | {"seed": seed or 0}))


def makes_copies(source: Any, operation: str | None, out: str | PathLike[str] | None) -> bool:
    """A text file may hold a table, so there the name of the result tells which is meant."""
    if operation != "anonymise" or not _is_path(source):
        return False
    from fairline.anonymisation.media import is_media
    from fairline.anonymisation.scan import is_plain_text

    path = Path(source)
    as_text = out is not None and is_plain_text(path.name) and is_plain_text(Path(out).name)
    return as_text or path.is_dir() or is_media(path.name)


def anonymised_copies(source: Path, out: str | PathLike[str] | None, parameters: Json) -> "Copies":
    from pydantic import ValidationError

    from fairline.anonymisation.media.batch import Covering, copy_file, copy_folder
    from fairline.toolkit.operations import explain

    if out is None:
        raise InputError("Say where to write the copy, with out.")
    try:
        covering = Covering.model_validate(parameters)
    except ValidationError as error:
        raise InputError(f"anonymise: {explain(error)}") from error
    if source.is_dir():
        return copy_folder(source, _files_in(source), Path(out), covering)
    return copy_file(source, Path(out), covering)


def recipe_from(operation: str | None, parameters: Json, recipe: Any, effort: str | None, seed: int | None) -> "Recipe":
    from fairline.toolkit.recipes import Recipe

    if (operation is None) == (recipe is None) or (parameters and operation is None):
        raise InputError("Give either an operation, with its parameters, or a recipe.")
    parsed = Recipe.parse(
        [{operation: parameters}] if operation else read_text(Path(recipe)) if _is_path(recipe) else recipe
    )
    overrides = {name: value for name, value in (("effort", effort), ("seed", seed)) if value is not None}
    return Recipe.parse(parsed.to_json() | overrides)


def scan(source: Any, **options: Any) -> Json:
    """Look for personal data in a file, a folder or a table."""
    from fairline.anonymisation.scan import Scan

    found = Scan()
    if not _is_path(source):
        found.add_table(read(source, **options))
    elif (path := Path(source)).is_dir():
        _scan_folder(found, path, ReadOptions.parse(options))
    else:
        _scan_file(found, path, path.name, ReadOptions.parse(options))
    return _json(found)


def _scan_folder(found: "Scan", root: Path, options: ReadOptions) -> None:
    names = _files_in(root, hidden=True)
    collected = {Path(name).name for name in names} if names_a_collection(names) else set()
    for name in names:
        try:
            if collected and suffix_of(name) in LABEL_SUFFIXES:
                show_labels(name, root / name, collected, found.add_other)
            else:
                _scan_file(found, root / name, name, options)
        except InputError as error:
            found.unchecked.append(f"{name}: {error}")


def _scan_file(found: "Scan", path: Path, name: str, options: ReadOptions) -> None:
    tables = read_file(path, name, options, other=found.add_other)
    found.add_unseen(name, path)
    for table in tables:
        found.add_table(table)


def _files_in(root: Path, *, hidden: bool = False) -> list[str]:
    """Their paths from the root, at any depth."""
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return [path.as_posix() for path in paths if hidden or not any(part.startswith(".") for part in path.parts)]


def _read(source: Any, table: str | None, options: ReadOptions, precedent: Precedent) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        raise InputError("This reads local files. Fetch a dataset first, with `fairline pull` or `fairline.load`.")
    if _is_path(source):
        return pick_table(read_file(Path(source), options=options, precedent=precedent), table)
    return blank_declared(from_frame(source, options))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def _json(result: object) -> Json:
    converted: Json = plain(result)
    return converted
