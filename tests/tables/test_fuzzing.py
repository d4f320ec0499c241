"""The first seeds of benchmarks/fuzz.py, and a case for each kind of fault that it has found."""

import errno

import pytest

from fairline.errors import InputError
from fairline.tables.reading.archives import unpacking
from fairline.tables.reading.files import read_file
from tests.support.fuzzing import READERS, is_read, ods, valid_files, with_edit, xlsx

SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_file_is_read_or_refused(reader, tmp_path):
    for name, content in valid_files(reader).items():
        (tmp_path / name).write_bytes(content)
        READERS[reader][1](tmp_path / name)
    assert {is_read(reader, seed, tmp_path) for seed in range(25)} == {True, False}


@pytest.mark.parametrize(
    ("name", "make", "member", "old", "new"),
    [
        ("a.xlsx", xlsx, SHEET, b'r="C7"', b'r="XFD1048576"'),
        ("a.xlsx", xlsx, SHEET, b'r="C7"', b"s='0' r='c4000000000'"),
        ("a.ods", ods, "content.xml", b'rows-repeated="1"', b'rows-repeated="4000000000"'),
    ],
)
def test_a_small_sheet_that_spans_too_much_is_refused(name, make, member, old, new, tmp_path):
    (tmp_path / name).write_bytes(with_edit(make(), member, old, new))
    with pytest.raises(InputError, match="cells that a sheet spans"):
        read_file(tmp_path / name)


def test_empty_cells_at_the_far_corner_span_nothing(tmp_path):
    empty = b'<table:table-row table:number-rows-repeated="1048000">'
    empty += b'<table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>'
    (tmp_path / "a.ods").write_bytes(with_edit(ods(), "content.xml", b"</table:table>", empty))
    assert read_file(tmp_path / "a.ods")[0].rows == 6


def test_a_date_that_panics_the_workbook_reader_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(with_edit(xlsx(), SHEET, b"<v>45352</v>", b"<v>-inf</v>"))
    with pytest.raises(InputError, match="cannot be read"):
        read_file(tmp_path / "a.xlsx")


def test_one_line_of_json_is_a_table_though_it_is_stored_without_its_name(tmp_path):
    (tmp_path / "stored").write_text('{"a": 1, "b": 2}')
    assert read_file(tmp_path / "stored", "a.jsonl")[0].rows == 1


def test_a_full_disk_is_not_blamed_on_the_archive():
    with pytest.raises(OSError, match="No space"), unpacking():
        raise OSError(errno.ENOSPC, "No space left on device")
