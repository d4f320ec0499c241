import os
import subprocess
import sys

import polars as pl
import pytest
from faker import Faker

from fairline.anonymisation.text.columns import kind_of_values
from fairline.anonymisation.text.finding import find_personal
from fairline.anonymisation.text.model import SETTING, ModelUnavailableError, load_model
from tests.support.needs import lacking, public_data
from tests.support.pii import labelled_texts, scores

HARMLESS = [
    "Sunny",
    "Misty at first, then heavy rain from Storm Eunice.",
    "Henry Street, Mary st and Santo Domingo",
    "French Short",
    "mean wind speed, max gust",
    "Temperature in Kelvin, pressure in Pascal. Missing values are nan.",
    "We report the Pearson correlation, smoothed with a Kalman filter.",
    "Licensed under Creative Commons Attribution 4.0.",
    "Version 1.2.3.4, DOI 10.1016/j.snb.2007.09.060, ISBN 978-3-16-148410-0, cell D3",
    "Call fit on 1234567 rows. Contact us on 2024-03-15.",
    "+53.3498053 +12.5 13.2 14.1 0.4111111111111111 100 200 3000",
    "",
]


@pytest.fixture
def _with_model(monkeypatch):
    if os.environ.get(SETTING) == "none":
        monkeypatch.delenv(SETTING)
    try:
        load_model()
    except ModelUnavailableError as error:
        lacking(str(error))


def found_in(text, *, model=False):
    return [(found.kind, text[found.start : found.end]) for found in find_personal([text], model=model)[0]]


def run_python(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("before", "kind", "value"),
    [
        ("Für Fragen 😀 \ud800", "email", "someone@example.co.uk"),
        ("On", "phone", "+44 20 7946 0958"),
        ("Tel.:", "phone", "020 7946 0958"),
        ("You can reach me on", "phone", "06 12 34 56 78"),
        ("Paid with", "card", "2223 0031 2200 3222"),
        ("Send it to", "iban", "BE68 5390 0754 7034"),
        ("From", "ip_address", "2001:db8::8a2e:370:7334"),
        ("See", "national_id", "536-22-8147"),
        ("Passport number:", "national_id", "C01X00478"),
        ("Ask", "name", "MARIA SCHMIDT"),
        ("ask", "name", "giuseppe esposito"),
        ("Ask", "name", "Agnieszka K. Kowalska"),
        ("At", "address", "221B Baker Street, London NW1 6XE"),
        ("In der", "address", "Goethestraße 12, 10623 Berlin"),
        ("Au", "address", "8 rue de la Paix, 75002 Paris"),
    ],
)
def test_each_kind_is_found_exactly_without_the_model(before, kind, value):
    assert found_in(f"{before} {value} and so on.") == [(kind, value)]


def test_a_full_name_before_a_verb_is_no_method():
    assert found_in("Maria Schmidt tests the pump.") == [("name", "Maria Schmidt")]


def test_a_card_is_found_before_its_expiry_date():
    assert found_in("4111 1111 1111 1111 12/29") == [("card", "4111 1111 1111 1111")]


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_gives_nothing_without_the_model(text):
    assert found_in(text) == []


def test_the_lists_and_patterns_load_no_torch():
    code = (
        "import sys; from fairline.anonymisation.text.finding import find_personal;"
        "print(len(find_personal(['Maria Schmidt, a@example.org'])[0]), 'torch' in sys.modules)"
    )
    assert run_python(code, **{SETTING: "none"}) == "2 False"


@pytest.mark.parametrize("files", [[], ["config.json"], ["config.json", "tokenizer.json", "model.safetensors"]])
def test_a_folder_without_a_sound_model_is_explained(monkeypatch, tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("damaged")
    monkeypatch.setenv(SETTING, str(tmp_path))
    with pytest.raises(ModelUnavailableError, match=SETTING):
        find_personal(["Some text"])


def test_a_model_that_cannot_be_fetched_is_explained(tmp_path):
    code = (
        "from fairline.anonymisation.text.model import *\n"
        "try: load_model()\nexcept ModelUnavailableError as error: print(error)"
    )
    assert "is not available" in run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), **{SETTING: ""})


@pytest.mark.usefixtures("_with_model")
class TestWithTheModel:
    def test_unlisted_names_and_places_are_found(self):
        found = found_in("Yesterday Oluwaseun Adeyinka flew to Lisbon.", model=True)
        assert found == [("name", "Oluwaseun Adeyinka"), ("place", "Lisbon")]

    @pytest.mark.parametrize(
        ("before", "name"),
        [("Ring ", "Maria Lopez"), ("Dear ", "Maria Lopez"), ("", "Ring Lardner"), ("", "Rose Maria Lopez")],
    )
    def test_a_word_of_address_is_no_part_of_a_full_name(self, before, name):
        assert found_in(f"{before}{name}, please.", model=True) == [("name", name)]

    def test_a_long_sentence_is_read_to_its_end(self):
        text = "the pump ran and " * 200 + "then Oluwaseun Adeyinka stopped it"
        assert found_in(text, model=True) == [("name", "Oluwaseun Adeyinka")]

    def test_ordinary_text_gives_nothing_but_places(self):
        assert {found.kind for spans in find_personal(HARMLESS) for found in spans} <= {"place"}

    def test_spans_are_in_order_and_apart(self):
        for spans in find_personal([record["text"] for record in labelled_texts("presidio_synth")[:60]]):
            edges = [edge for found in spans for edge in (found.start, found.end)]
            assert edges == sorted(edges)

    def test_most_names_in_a_sample_of_the_public_texts_are_found(self):
        recall, precision = scores(labelled_texts("presidio_synth")[::5])["names"]
        assert recall >= 0.92
        assert precision >= 0.78


def test_forms_in_the_public_texts_need_no_model():
    found = scores(labelled_texts("presidio_synth"), model=False)
    for group, least in {"e-mail": 0.99, "IBAN": 0.99, "cards": 0.99, "phones": 0.9}.items():
        assert min(found[group]) >= least, group


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("people/titanic.csv", {"Name": "name"}),
        ("people/adult.csv", {}),
        ("duplicates/febrl1.csv", {"given_name": "name", "surname": "name", "address_1": "address"}),
        ("duplicates/febrl3.csv", {"given_name": "name", "surname": "name", "address_1": "address"}),
    ],
)
def test_columns_of_public_tables(file, expected):
    columns = pl.read_csv(public_data(file), infer_schema=False)
    assert {values.name: kind for values in columns if (kind := kind_of_values(values))} == expected


@pytest.mark.parametrize("locale", ["en_GB", "de_DE", "es_ES", "pl_PL"])
def test_columns_in_several_languages(locale):
    fake = Faker(locale)
    fake.seed_instance(3)
    expected = {"name": "name", "last_name": "name", "street_address": "address"}
    expected |= dict.fromkeys(["country", "color_name", "month_name", "job"])
    columns = {field: pl.Series([getattr(fake, field)().upper() for _ in range(150)]) for field in expected}
    assert {field: kind_of_values(values) for field, values in columns.items()} == expected


@pytest.mark.parametrize(
    "values",
    [
        ["Adelie", "Gentoo", "Chinstrap"],
        ["robin", "wren", "finch", "swift", "martin", "jay", "crow", "raven", "sparrow", "hawk", "eagle", "heron"],
        [f"Station {number}" for number in range(50)],
        [1, 2],
        [None, ""],
    ],
)
def test_labels_are_no_names(values):
    assert kind_of_values(pl.Series(values * 20)) is None
