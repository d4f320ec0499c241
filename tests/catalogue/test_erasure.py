"""Erasing a person from every place in a file where they can be named."""

import gzip
import io
import zipfile

import openpyxl
import polars as pl
import pytest
from django.apps import apps
from openpyxl.comments import Comment
from PIL import Image
from pypdf.generic import NameObject

from fairline.anonymisation.traces import rows_with, traces_of
from fairline.catalogue.models import Dataset
from fairline.provenance.renderings import render_missing
from fairline.tables.table import Table
from fairline.worker.runner import work
from tests.anonymisation.test_documents import W, paragraph, pdf_saying, zipped
from tests.support.catalogue import DATASETS, body_of
from tests.support.stored import stored_under

pytestmark = pytest.mark.django_db(transaction=True)

PERSON, CANARY = "Zoë Quillfeather", "quillfeather"
ROWS = [[f"plot {i}", i * 7 % 11, i * 5 % 13] for i in range(12)]
HEADINGS = ["plot", "height", "width"]


def delimited(headings=HEADINGS, above="", below=""):
    return (above + "".join(",".join(map(str, row)) + "\n" for row in [headings, *ROWS]) + below).encode()


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def workbook(sheet="more", rows=(HEADINGS, *ROWS), state="visible", author="openpyxl", comment=""):
    book = openpyxl.Workbook()
    book.properties.creator, second = author, book.create_sheet(sheet)
    second.sheet_state = state
    for target, content in ((book.active, [HEADINGS, *ROWS]), (second, rows)):
        for row in content:
            target.append(row)
    book.active["A1"].comment = Comment(comment, "user") if comment else None
    return written(book.save)


def word(*runs, **parts):
    body = f"<w:document {W}><w:body>{paragraph(*runs)}</w:body></w:document>"
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": body} | parts)


def pdf(*, picture=False):
    writer = pdf_saying("Measured by Zo\\353 Quillfeather.")
    writer.pages[0]["/Resources"]["/Font"]["/F"][NameObject("/Encoding")] = NameObject("/WinAnsiEncoding")
    if picture:
        writer.append(io.BytesIO(written(lambda stream: Image.new("RGB", (9, 9)).save(stream, "PDF"))))
    return written(writer.write)


SHEETS = ["a-sheet.xlsx", "a-more.xlsx"]
# A file's name and bytes, and the files that are left of it.
PLACES = {
    "pdf": ("a.pdf", pdf(), []),
    "pdf with a picture": ("a.pdf", pdf(picture=True), []),
    "word": ("a.docx", word("By Zoë Quill", "feather's team"), []),
    "word with a picture": ("a.docx", word(PERSON, **{"word/media/a.png": ""}), []),
    "heading": ("a.csv", delimited(["plot", "height", f"score_{PERSON}"]), ["a.csv"]),
    "title": ("a.csv", delimited(above=f"Measured by {PERSON}\n\n"), ["a.csv"]),
    "footnote": ("a.csv", delimited(below=f"Source: {PERSON}\n"), ["a.csv"]),
    "sheet name": ("a.xlsx", workbook(PERSON), SHEETS[:1]),
    "empty sheet's name": ("a.xlsx", workbook(PERSON, rows=[]), ["a.xlsx"]),
    "hidden sheet": ("a.xlsx", workbook(rows=[HEADINGS, *ROWS, [PERSON, 1, 2]], state="hidden"), SHEETS),
    "comment": ("a.xlsx", workbook(comment=f"Ask {PERSON}"), SHEETS),
    "property": ("a.xlsx", workbook(author=PERSON), SHEETS),
    "file name": ("plots_zoë-quillfeather.csv", delimited(), []),
    "utf-16": ("a.md", f"Thanks to {PERSON}.\n".encode("utf-16"), []),
    "cp1252": ("a.md", f"Merci à {PERSON}, qui a mesuré les données cet été.\n".encode("cp1252"), []),
    "wrapped line": ("a.md", "Thanks to Zoë\nQuillfeather.\n".encode(), []),
    "around records": ("a.json", f'{{"by": "{PERSON}", "data": [{{"a": 1}}, {{"a": 2}}]}}'.encode(), ["a.csv"]),
    "member": ("a.zip", zipped({"t.csv": delimited(), "in.zip": zipped({"b.docx": word(PERSON)})}), ["a.csv"]),
    "member's name": ("a.zip", zipped({"t.csv": delimited(), f"{PERSON}/notes.md": "Dry."}), ["a.csv"]),
    "gzip": ("a.xlsx.gz", gzip.compress(workbook(author=PERSON)), SHEETS),
}


def released(owner, slug, files):
    upload = owner.upload(slug, files, confirm=True)
    upload = owner.release(upload, reason="They agreed.") if upload["state"] == "held" else upload
    assert upload["state"] == "ready"


def matches(owner, slug, value=PERSON):
    found = owner.post(f"{DATASETS}{slug}/erasures/matches/", value=value).json()["matches"]
    return [(one["version"], one["file"]) for one in found]


def erase(owner, slug, value=PERSON):
    owner.post(f"{DATASETS}{slug}/erasures/", value=value)
    work()
    return owner.api.get(f"{DATASETS}{slug}/erasures/").json()["results"][0]["erased"]


def unpacked(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(unpacked(archive.read(name)) for name in archive.namelist())


def stored_files(slug):
    return list(stored_under(Dataset.objects.get(slug=slug).uuid).values())


def is_anywhere(slug):
    rows = str([list(model.objects.values()) for model in apps.get_models()]).encode()
    return any(CANARY.encode() in content.lower() for content in [rows, *map(unpacked, stored_files(slug))])


@pytest.mark.parametrize("place", PLACES)
def test_a_person_is_found_erased_and_kept_out(owner, place):
    (name, content, left), slug = PLACES[place], owner.create()
    released(owner, slug, {name: content, "README.md": b"Plots.\n"})
    assert (matches(owner, slug), matches(owner, slug, "Zoë Otherwise")) == ([("1.0.0", name)], [])

    assert erase(owner, slug) == ["1.0.0"]
    assert sorted(owner.file_names(slug)) == sorted(["README.md", *left])
    assert (is_anywhere(slug), content in stored_files(slug), matches(owner, slug)) == (False, False, [])

    again = owner.upload(slug, content, name, confirm=True)
    assert (again["state"], "someone who was erased" in str(again["holds"])) == ("held", True)


def test_only_the_column_that_is_named_after_the_person_goes(owner):
    slug = owner.create()
    owner.edit(slug, units={PERSON: "m", "height": "cm"})
    released(owner, slug, {"a.csv": delimited(["plot", "height", PERSON])})
    erase(owner, slug)
    lines = body_of(owner.api.get(f"{DATASETS}{slug}/versions/latest/files/a.csv")).decode().splitlines()
    assert lines == ["plot,height", *(f"{plot},{height}" for plot, height, _ in ROWS)]
    dataset = Dataset.objects.get(slug=slug)
    assert ([field["name"] for field in dataset.rules["fields"]], dataset.units) == (HEADINGS[:2], {"height": "cm"})
    assert not is_anywhere(slug)


def test_the_same_bytes_stay_under_a_harmless_name(owner):
    slug, name = owner.create(), f"{PERSON}.csv"
    released(owner, slug, {name: delimited()})
    renamed = owner.upload(slug, {"a.csv": delimited(), "README.md": b"Plots.\n"}, remove=[name], confirm=True)
    assert erase(owner, slug) == ["1.0.0"]
    assert (sorted(owner.file_names(slug, renamed["version"])), is_anywhere(slug)) == (["README.md", "a.csv"], False)
    assert owner.upload(slug, delimited(), name)["version"] == renamed["version"]  # no change, so no new name
    again = owner.upload(slug, {name: delimited(), "README.md": b"More plots.\n"}, confirm=True)
    assert f"{name} mentions someone who was erased" in str(again["holds"])


def test_a_value_that_was_allowed_to_stay_is_forgotten(owner):
    slug = owner.create()
    Dataset.objects.update(kept_values=[{"value": value, "reason": "Staff"} for value in (PERSON, "Ada")])
    erase(owner, slug)
    assert [kept["value"] for kept in Dataset.objects.get().kept_values] == ["Ada"]


def test_recipes_and_history_are_blanked_and_what_is_in_use_is_reported(owner, client):
    slug, erasures = owner.create(description=f"Measured by {PERSON}."), f"{DATASETS}readings/erasures/"
    recipe = [{"missing": {"values": [PERSON]}}, {"drop-columns": {"columns": "width"}}]
    released(owner, slug, {"a.csv": delimited()})
    for kind in ("previews", "runs"):
        owner.outcome(owner.post(f"{DATASETS}{slug}/versions/latest/{kind}/", recipe=recipe).json()["url"])
    owner.edit(slug, standing_recipe=recipe, keywords=[PERSON])
    owner.edit(slug, keywords=[])
    render_missing(0)
    assert client.get("/catalog.ttl").text.count("Quillfeather") > client.get("/catalog.ttl").text.count(" by Zoë")
    assert [place for _, place in matches(owner, slug)] == [
        "Records of recipes, reasons and edits",
        "Not changed by erasing: description",
        "Not changed by erasing: standing_recipe",
    ]

    assert erase(owner, slug) == []
    assert client.get("/catalog.ttl").text.count("Quillfeather") == client.get("/catalog.ttl").text.count(" by Zoë")
    assert owner.api.get(erasures).json()["results"][0]["still_in"] == ["description", "standing_recipe"]
    assert "still mentioned in: description, standing_recipe" in owner.browser.get(f"/datasets/{slug}/erase").text
    owner.edit(slug, description="Measured.", standing_recipe={})
    work()
    assert (owner.api.get(erasures).json()["results"][0]["still_in"], is_anywhere(slug)) == ([], False)


@pytest.mark.parametrize("asked", ["+491712345678", "+49 171 2345678", "49-171-234.56.78"])
def test_a_long_number_is_found_however_it_is_grouped(asked):
    cells = ["+491712345678", "call +49 (171) 2 34 56 78 now", "+49 171 23456789", "171 2345678", None]
    found = rows_with(Table(pl.DataFrame({"note": cells})), traces_of(asked, b"key", []), b"key")
    assert found.tolist() == [True, True, False, False, False]
