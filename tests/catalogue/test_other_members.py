"""What is left of an archive once a recipe has taken its tables."""

import gzip
from zipfile import ZipFile

import pytest

from fairline.catalogue.models import Upload
from fairline.catalogue.storage import local_path
from fairline.tables.options import Precedent
from fairline.worker.other_members import other_members
from fairline.worker.storing import Store
from tests.anonymisation.test_documents import zipped
from tests.catalogue.test_erasure import delimited, workbook

TABLE, NOTES = delimited(), b"Dry.\n"
UNTOUCHED = zipped({"b.md": NOTES})
# A file's name and bytes, and what is left of it.
FILES = {
    "a table": ("a.csv", TABLE, None),
    "a workbook": ("a.xlsx", workbook(), None),
    "only tables": ("a.zip", zipped({"t.csv.gz": gzip.compress(TABLE), "w.xlsx": workbook()}), None),
    "beside": ("a.zip", zipped({"t.csv": TABLE, "t.csv.md": NOTES, "in.zip": UNTOUCHED}), ["t.csv.md", "in.zip"]),
    "nested": (
        "a.zip.gz",
        gzip.compress(zipped({"in.zip": zipped({"t.csv": TABLE, "d/b.md": NOTES})})),
        ["in.zip/d/b.md"],
    ),
}


@pytest.mark.parametrize("case", FILES)
def test_members_that_are_no_tables_are_packed_as_they_were(owner, case):
    name, content, left = FILES[case]
    owner.send(owner.create(), content, name)
    upload = Upload.objects.get()
    store, file = Store(upload.dataset), upload.files.get().file
    tables = [table.name for table in store.read(file, name, Precedent())[0]]
    packed = other_members(upload, store, file, name, tables)
    assert [one.name for one in packed] == ["a-other-files.zip"] * bool(left)
    for one in packed:
        with ZipFile(local_path(one.file.key)) as archive:
            assert {member: archive.read(member) for member in archive.namelist()} == {
                member: UNTOUCHED if member == "in.zip" else NOTES for member in left
            }
