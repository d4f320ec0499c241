import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from odf import dc, office, opendocument, table, text
from openpyxl.comments import Comment
from PIL import Image
from PIL.ExifTags import Base
from pypdf import PdfWriter
from pypdf.annotations import Text
from pypdf.generic import ContentStream, DictionaryObject, NameObject
from python_calamine import CalamineWorkbook

import fairline
from fairline.anonymisation.documents import document_text, strip_unseen, unchecked_parts, unseen
from fairline.anonymisation.files import anonymise_file
from fairline.errors import InputError
from fairline.tables.reading.files import files_in
from tests.support.needs import public_data

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def people(path, name):
    return {field.text for field in unseen(path, name) if field.personal}


def cells(path):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    return {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in workbook.sheet_names
    }


def stripped(path, name, target, *secrets):
    strip_unseen(path, name, target)
    assert unseen(target, name) == []
    with zipfile.ZipFile(target) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    assert [secret for secret in secrets if secret.encode() in everything] == []
    return target


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def zipped(parts):
    write_zip(stream := io.BytesIO(), parts)
    return stream.getvalue()


def paragraph(*runs):
    return "<w:p>" + "".join(f"<w:r><w:t>{run}</w:t></w:r>" for run in runs) + "</w:p>"


def word_parts():
    cells = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("left", "right"))
    deleted = '<w:p><w:del w:author="Edith Editor"><w:r><w:delText>struck out</w:delText></w:r></w:del></w:p>'
    body = f"{paragraph('ada@exam', 'ple.org')}<w:tbl><w:tr>{cells}</w:tr></w:tbl>{deleted}"
    comment = f'<w:comment w:author="Rita Reader">{paragraph("ring Tom")}</w:comment>'
    return {
        "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
        "word/header1.xml": f"<w:hdr {W}>{paragraph('above')}</w:hdr>",
        "word/footer1.xml": f"<w:ftr {W}>{paragraph('below')}</w:ftr>",
        "word/comments.xml": f"<w:comments {W}>{comment}</w:comments>",
    }


def pdf_saying(words):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = DictionaryObject({NameObject("/Subtype"): NameObject("/Type1")})
    font[NameObject("/BaseFont")] = NameObject("/Helvetica")
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject({NameObject("/F"): font})})
    content = ContentStream(None, writer)
    content.set_data(f"BT /F 12 Tf 20 200 Td ({words}) Tj ET".encode())
    page.replace_contents(content)
    return writer


@pytest.mark.parametrize("name", ["AirQualityUCI.xlsx", "pedestrian-count-dcc-2022.xlsx"])
def test_public_workbooks_are_flagged_for_their_properties_only(name, path):
    original = public_data("sensors") / name
    assert people(original, name)
    assert all(field.where.startswith("document properties") for field in unseen(original, name))
    assert unchecked_parts(original, name) == []
    assert cells(stripped(original, name, path, "pirelli.com", *people(original, name))) == cells(original)


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter", "odf", "polars"])
def test_a_program_is_no_author(engine, path):
    with path.open("wb") as file:
        if engine == "polars":
            pl.DataFrame({"a": [1]}).write_excel(file)
        else:
            pd.DataFrame({"a": [1]}).to_excel(file, engine=engine)
    assert unseen(path, "a.ods" if engine == "odf" else "a.xlsx") == []


def test_cell_comments_are_found_and_stripped(path, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "kept"
    workbook.active["A1"].comment = Comment("ask tom@example.org", "Rita Reader")
    workbook.active["A1"].hyperlink = "mailto:ada@example.org"
    workbook.save(path)
    assert people(path, "a.xlsx") == {"Rita Reader"}
    assert {"ask tom@example.org", "mailto:ada@example.org"} < {field.text for field in unseen(path, "a.xlsx")}
    copy = stripped(path, "a.xlsx", tmp_path / "copy.xlsx", "Rita", "tom@", "ada@")
    assert openpyxl.load_workbook(copy).active["A1"].value == "kept"


def test_comments_and_properties_of_an_ods(path, tmp_path):
    document = opendocument.OpenDocumentSpreadsheet()
    document.meta.addElement(dc.Creator(text="Ada Author"))
    note, cell = office.Annotation(), table.TableCell(valuetype="string")
    row, sheet = table.TableRow(), table.Table(name="s")
    for parent, child in [
        (note, dc.Creator(text="Rita Reader")),
        (note, text.P(text="ring Tom")),
        (cell, note),
        (cell, text.P(text="kept")),
        (row, cell),
        (sheet, row),
        (document.spreadsheet, sheet),
    ]:
        parent.addElement(child)
    document.save(str(path))
    assert people(path, "a.ods") == {"Ada Author", "Rita Reader"}
    assert cells(stripped(path, "a.ods", tmp_path / "copy", "Ada", "Rita", "Tom")) == {"s": [["kept"]]}


def test_word_text_is_whole_and_its_comments_and_changes_are_stripped(path, tmp_path):
    write_zip(path, word_parts())
    lines = {line.strip() for line in document_text(path, "a.docx").splitlines()}
    assert lines >= {"ada@example.org", "left", "right", "above", "below", "ring Tom", "struck out"}
    assert people(path, "a.docx") == {"Edith Editor", "Rita Reader"}
    copy = stripped(path, "a.docx", tmp_path / "copy", "Edith", "Rita", "Tom", "struck")
    assert "ada@example.org" in document_text(copy, "a.docx")


def test_pdf_text_properties_and_comments(path):
    writer = pdf_saying("write to ada@example.org")
    writer.add_metadata({"/Author": "Ada Author", "/Title": "Visits"})
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="ring Tom"))
    writer.write(path)
    assert document_text(path, "a.PDF").splitlines() == ["write to ada@example.org", "ring Tom"]
    assert people(path, "a.pdf") == {"Ada Author"}


def test_pictures_in_documents_are_not_passed_over(path):
    Image.new("RGB", (50, 50)).save(path, "PDF")
    with pytest.raises(InputError, match="scanned"):
        document_text(path, "a.pdf")
    write_zip(path, word_parts() | {"word/media/image1.png": b""})
    with pytest.raises(InputError, match="pictures"):
        document_text(path, "a.docx")


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
@pytest.mark.parametrize("read", [document_text, unseen])
def test_damage_is_reported(read, name, path):
    path.write_bytes(b"not what its name says")
    with pytest.raises(InputError, match="damaged"):
        read(path, name)


def test_a_zip_bomb_is_refused(path, monkeypatch):
    monkeypatch.setattr("fairline.anonymisation.documents.package.MAX_WORKBOOK_BYTES", 10_000)
    write_zip(path, {"word/document.xml": " " * 20_000})
    with pytest.raises(InputError, match="unpacked bytes"):
        document_text(path, "a.docx")


def test_other_kinds_are_left_alone(path):
    assert (document_text(path, "a.csv"), unseen(path, "a.csv")) == (None, [])


def test_the_copy_of_a_word_file_is_redacted_wherever_it_has_text(path, tmp_path):
    said = paragraph("Write to ada@exam", "ple.", "org today")
    code = "".join(f"<w:r><w:instrText>{run}</w:instrText></w:r>" for run in ('HYPERLINK "mailto:ada@ex', 'ample.org"'))
    body = (
        f"{said}<w:tbl><w:tr><w:tc>{said}</w:tc></w:tr></w:tbl>"
        f"<w:p><w:r><w:t>Box</w:t></w:r><w:r><w:txbxContent>{paragraph('ada@example.org')}</w:txbxContent></w:r></w:p>"
        f'<w:p>{code}<w:r><w:fldChar/></w:r></w:p><w:p><w:fldSimple w:instr="HYPERLINK mailto:ada@example.org"/></w:p>'
    )
    targets = ["mailto:ada@example.org", "https://example.org/?to=ada%40example.org", "https://example.org/data"]
    links = "".join(f'<Relationship Target="{target}" TargetMode="External"/>' for target in targets)
    parts = {f"word/{part}.xml": f"<w:part {W}>{said}</w:part>" for part in ("header1", "footer1", "footnotes")} | {
        "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>",
        "customXml/item1.xml": "<form><to>ada@example.org</to></form>",
    }
    write_zip(path, parts)
    anonymise_file(path, "a.docx", copy := tmp_path / "copy")
    lines = [line.strip() for line in document_text(copy, "a.docx").splitlines()]
    assert lines.count("Write to [EMAIL] today") == 5
    assert {"Box", "[EMAIL]", 'HYPERLINK "mailto:[EMAIL]"'} < set(lines)
    with zipfile.ZipFile(copy) as archive:
        assert archive.namelist() == list(parts)
        everything = b"".join(map(archive.read, parts))
    assert (b"ada" in everything, b"https://example.org/data" in everything) == (False, True)
    assert b'<w:t xml:space="preserve"> today</w:t>' in everything


PACKINGS = {
    "zip": lambda name, content: ("a.zip", zipped({f"folder/{name}": content})),
    "gzip": lambda name, content: (f"{name}.gz", gzip.compress(content)),
    "nested": lambda name, content: ("a.zip", zipped({f"{name}.gz": gzip.compress(content)})),
}


def with_unseen_parts(name):
    stream = io.BytesIO()
    if name == "a.xlsx":
        workbook = openpyxl.Workbook()
        workbook.properties.creator = "Ada Author"
        workbook.active["A1"], workbook.active["A1"].comment = "kept", Comment("ask tom@example.org", "user")
        hidden = workbook.create_sheet()
        hidden.sheet_state, hidden["A1"], hidden["A2"] = "hidden", "email", "ada@example.org"
        workbook.save(stream)
    elif name == "a.pdf":
        (writer := pdf_saying("nothing")).add_metadata({"/Author": "Ada Author"})
        writer.write(stream)
    elif name == "a.jpg":
        (exif := Image.Exif())[Base.Artist] = "Ada Author"
        Image.new("RGB", (50, 50)).save(stream, "JPEG", exif=exif)
    else:
        write_zip(stream, word_parts() | {"[Content_Types].xml": "<Types/>"})
    return stream.getvalue()


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", ["a.xlsx", "a.docx", "a.pdf", "a.jpg"])
def test_packing_a_file_hides_nothing_from_the_scan(name, packing, saved, monkeypatch):
    monkeypatch.setattr("fairline.anonymisation.media.images.find_faces", lambda _: np.empty((0, 5)))

    def found(name, content):
        scan = fairline.scan(saved(content, name))
        return sorted((one["kind"], one["example"]) for one in scan["spans"] + scan["columns"])

    content = with_unseen_parts(name)
    assert found(*PACKINGS[packing](name, content)) == found(name, content) != []


def test_what_cannot_be_checked_in_a_member_is_listed(saved):
    parts = {"bad.pdf": "damaged", "a.pdf": with_unseen_parts("a.pdf"), "ada@example.org/notes.md": "Dry."}
    scan = fairline.scan(saved(zipped(parts), "a.zip"))
    assert [cause.partition(":")[0] for cause in scan["unchecked"]] == ["bad.pdf"]
    assert [one["where"] for one in scan["spans"]] == ["a.pdf, document properties (author)", "a member's name"]


def test_the_limits_on_archives_hold_for_their_unseen_parts(saved):
    content = b"deep"
    for _ in range(4):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="archives inside archives"):
        list(files_in(saved(content, "a.gz"), "a.gz"))
