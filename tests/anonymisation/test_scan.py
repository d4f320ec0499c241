import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest

import fairline
from tests.support.needs import public_data

EXAMPLES = {
    "email": "Someone.Else@example.co.uk",
    "phone": "+44 20 7946 0958",
    "card": "4111 1111 1111 1111",
    "iban": "GB82 WEST 1234 5698 7654 32",
    "ip_address": "203.0.113.77",
    "national_id": "536-22-8147",
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_one_value_among_many_is_found_and_shown_masked(kind):
    remarks = ["nothing to report"] * 50_000
    remarks[45_000] = f"ask at {EXAMPLES[kind]} today"
    found = fairline.scan(pl.DataFrame({"c1": remarks}))
    assert [(column["name"], column["kind"]) for column in found["columns"]] == [("c1", kind)]
    assert EXAMPLES[kind][2:8] not in str(found)


@pytest.mark.parametrize("kind", EXAMPLES)
def test_text_gives_exact_spans(saved, kind):
    text = f"Für Fragen: {EXAMPLES[kind]}, danke."
    spans = fairline.scan(saved(text, "letter.txt"))["spans"]
    assert (kind, EXAMPLES[kind]) in [(span["kind"], text[span["start"] : span["end"]]) for span in spans]


@pytest.mark.parametrize(
    "text",
    [
        "Exported by someone@example.org\n\na,b\n1,2\n3,4\n",
        "a,someone@example.org\n1,2\n",
        "a,b\n1,2\n3,4\nSource: someone@example.org,\n",
        "n,c\n1,4111111111111111\n2,5555555555554444\n3,4012888888881881\n",
        "n,c\n1,+442079460958\n",
        "n,LastName\n1,x\n",
    ],
)
def test_personal_data_is_found_wherever_it_stands(saved, text):
    assert fairline.scan(saved(text))["personal"]


def test_chance_checksums_among_measurements_are_no_evidence():
    numbers = np.random.default_rng(0).integers(4 * 10**15, 5 * 10**15, 5000)
    assert not fairline.scan(pl.DataFrame({"bytes": numbers, "code": numbers.astype(str)}))["personal"]


@pytest.mark.parametrize(
    ("numbers", "personal"),
    [
        ([4111111111111111] * 50, True),
        ([378282246310005, 5555555555554444, None] * 20, True),
        ([4111111111111112] * 50, False),
        ([4006381333023] * 50, False),  # a barcode that passes both checksums
        ([*range(50), 4111111111111111], False),
    ],
)
def test_a_column_of_one_or_two_cards_as_integers(numbers, personal):
    found = fairline.scan(pl.DataFrame({"c": numbers}))["columns"]
    assert [(column["kind"], column["role"]) for column in found] == [("card", "direct")] * personal


def test_members_of_an_archive_are_scanned_or_listed_as_unchecked(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("notes/readme.md", "Write to someone@example.org")
        archive.writestr("scan.bin", b"\x00\x01")
    found = fairline.scan(tmp_path / "all.zip")
    assert found["spans"][0]["where"] == "notes/readme.md"
    assert found["unchecked"][0].startswith("scan.bin")


@pytest.mark.parametrize("pattern", ["sensors/*.csv", "histories/*/*.csv", "outliers/*", "energy/*"])
def test_public_tables_raise_no_false_alarm(pattern):
    folder, _, names = pattern.partition("/")
    results = {path: fairline.scan(path) for path in public_data(folder).glob(names)}
    assert results
    assert {path: found for path, found in results.items() if found["personal"] or found["unchecked"]} == {}


def test_workbooks_are_flagged_for_their_properties_only():
    books = list(public_data("sensors").glob("*.xlsx"))
    assert books
    for found in map(fairline.scan, books):
        assert (found["columns"], {span["kind"] for span in found["spans"]}) == ([], {"document_property"})


def test_without_its_model_free_text_is_unchecked(monkeypatch, tmp_path):
    monkeypatch.setenv("FAIRLINE_NAME_MODEL", str(tmp_path))
    assert "is not available" in fairline.scan(pl.DataFrame({"note": ["The pump was loud again"]}))["unchecked"][0]


def kinds_in(columns):
    return {column["name"]: column["kind"] for column in fairline.scan(pl.DataFrame(columns))["columns"]}


@pytest.mark.parametrize(
    ("heading", "values", "kind"),
    [
        ("Vorname", ["Wiebke", "Jost"], "name"),
        ("user.lastName", ["Okonjo", "Quill"], "name"),
        ("What is your name?", ["Tunde", "Wren"], "name"),
        ("Date of Birth (DD/MM/YYYY)", ["03/04/1981", "unknown"], "birth_date"),
        ("Fecha de nacimiento", [date(1981, 4, 3)], "birth_date"),
        ("Tél. portable", ["06 39 98 12 34", "aucun"], "phone"),
        ("Teléfono de contacto", [612345678, 698765432], "phone"),
        ("NHS Number", ["943 476 5919"], "national_id"),
        ("PESEL", [44051401359], "national_id"),
        ("from", ["jq@corp.local"], "email"),
        ("note", ["ok", "late", "tel 07700 900123"], "phone"),
        ("note", ["Bitte um Rückruf unter 030 2312501 am Montag"], "phone"),
        ("note", ["Showed passport no C01X00478 at the desk"], "national_id"),
        ("contacts", ['[{"home_phone_number":"07700900123"}]'], "phone"),
        ("contacts", ['[{"mobilePhone":"07700900123"}]'], "phone"),
        ("owner", ["Maria Schmidt", "Thomas Becker", "ask Anna Weber", *(f"Team {n}" for n in range(9))], "name"),
        ("stop", ["Victoria Park", *(f"Stop {n}" for n in range(9))], None),
        ("soc_sec_id", [5304218, 1551941], "national_id"),
        ("mobile", [5304218, 1551941], None),
        ("phone", [120, 87], None),
        ("phone", ["Pixel 8", "Galaxy S24"], None),
        ("mobile subscriptions", [61234567, 69876543], None),
        ("passport", ["yes", "no"], None),
        ("May we print your name?", ["Yes, please", "No", "Maybe"], None),
        ("DNI", [812, 640], None),
        ("firmware", ["2.4.1.7", "3.0.0.12"], None),
        ("Commune", ["Anna Maria", "Jean Martin", "Marie Laurent"], None),
    ],
)
def test_a_column_is_told_by_its_heading_and_values_together(heading, values, kind):
    assert kinds_in({heading: values}).get(heading) == kind


def test_a_bare_name_is_a_surname_beside_a_given_name():
    surnames = {"Name": ["Zwiebelhuber", "Quandel"]}
    assert kinds_in(surnames) == {}
    assert kinds_in(surnames | {"Vorname": ["Wiebke", "Jost"]}) == {"Name": "name", "Vorname": "name"}


@pytest.mark.parametrize(
    "headings", [("Âge", "Sexe", "Code postal", "Salaire"), ("Leeftijd", "Geslacht", "Woonplaats", "Inkomen")]
)
def test_rows_about_people_are_known_in_other_languages(headings):
    columns = [range(20, 60), ["1", "2"] * 20, [f"{75000 + n}" for n in range(40)], range(2000, 2040)]
    found = kinds_in(dict(zip(headings, columns, strict=True)))
    assert list(found.values()) == ["quasi_identifier"] * 3 + ["sensitive"]


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("week,Maria Schmidt,Thomas Becker\n1,sick,in\n2,in,leave\n", True),
        ("Maria Schmidt,a,b,c,d,e\nThomas Becker,f,g,h,i,j\nAnna Weber,k,l,m,n,o\n", True),
        ("day,Harbour,Airport,Centre,North,Victoria Park\n1,2,3,4,5,6\n", False),
    ],
)
def test_people_as_headings(saved, text, personal):
    spans = fairline.scan(saved(text))["spans"]
    assert {(span["where"], span["kind"]) for span in spans} == ({("headings", "name")} if personal else set())


def test_numbers_that_were_saved_with_a_decimal_point():
    assert kinds_in({"phone": [612345678.0, None], "mobile": [61234567.5, 1.0]}) == {"phone": "phone"}


@pytest.mark.parametrize(
    ("label", "value", "kind"),
    [
        ("Name", "Maria Schmidt", "name"),
        ("Date of birth", "1975-08-07", "birth_date"),
        ("Telefon", "0171 2345678", "phone"),
        ("Name", "River levels", None),
        ("first_name", "The given name of the customer", None),
        ("phone", "Number with 10 digits", None),
    ],
)
def test_a_value_is_told_by_the_label_beside_it(label, value, kind):
    form = {"field": ["Ward", label, "Weight"], "value": ["B2", value, "71"]}
    assert kinds_in(form).get("value") == kind


@pytest.mark.parametrize(("heading", "personal"), [("Xolwiza Schmidt", True), ("Account Manager", False)])
def test_the_first_person_of_a_list_without_a_header(saved, heading, personal):
    rows = [heading, "Thomas Becker", "Anna Weber", "Maria Fischer"]
    spans = fairline.scan(saved("".join(f"{row},Team {n}\n" for n, row in enumerate(rows))))["spans"]
    assert [(span["where"], span["kind"]) for span in spans] == [("headings", "name")] * personal
