"""`fairline.scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError
from fairline.plain import Json, as_json
from fairline.tables.options import ReadOptions
from fairline.tables.reading.files import read_file, show_labels
from fairline.tables.reading.labels import LABEL_SUFFIXES, names_a_collection, suffix_of
from fairline.toolkit.inputs import files_below, is_path, read

if TYPE_CHECKING:
    from fairline.anonymisation.scan import Scan


def scan(source: Any, **options: Any) -> Json:
    """Look for personal data in a file, a folder or a table."""
    from fairline.anonymisation.scan import Scan

    found = Scan()
    if not is_path(source):
        found.add_table(read(source, **options))
    elif (path := Path(source)).is_dir():
        _scan_folder(found, path, ReadOptions.parse(options))
    else:
        _scan_file(found, path, path.name, ReadOptions.parse(options))
    return as_json(found)


def _scan_folder(found: "Scan", root: Path, options: ReadOptions) -> None:
    names = files_below(root, hidden=True)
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
