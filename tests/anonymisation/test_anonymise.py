from datetime import date, timedelta

import polars as pl
import pytest

import fairline
from tests.support.needs import public_data
from tests.support.people import people

VISITS = pl.DataFrame(
    {
        "mail": ["ann@example.org", "bob@example.org", None, "ann@example.org"],
        "dob": [date(1980, 3, 1), date(1991, 7, 9), None, date(1980, 3, 1)],
        "note": ["Write to ann@example.org first", "Nothing to add", "Nothing to add", None],
        "weight": [61, 83, 74, 62],
    }
)


def anonymised(frame, **treatments):
    return fairline.apply(frame, "anonymise", treatments=treatments or None).table.to_polars()


def test_with_no_settings_what_the_scan_finds_is_treated():
    result = anonymised(VISITS)
    first, second, blank, again = result["mail"]
    assert (first == again != second, blank, first.endswith("@mail.example")) == (True, None, True)
    assert result.drop("mail").row(0) == (1980, "Write to [EMAIL] first", 61)


@pytest.mark.parametrize(
    ("column", "treatment", "values"),
    [
        ("mail", "category", ["[EMAIL]", "[EMAIL]", None, "[EMAIL]"]),
        ("mail", "mask", ["•••@•••••••.•••", "•••@•••••••.•••", None, "•••@•••••••.•••"]),
        ("weight", "generalise", [60, 80, 70, 60]),
    ],
)
def test_treatments(column, treatment, values):
    assert anonymised(VISITS, **{column: treatment})[column].to_list() == values


def test_shifted_dates_keep_their_intervals_and_noise_stays_small():
    result = anonymised(VISITS.with_columns(pl.col("weight") * 1.0), dob="shift-dates", weight="noise", note="remove")
    (shift,) = set((VISITS["dob"] - result["dob"]).drop_nulls())
    assert timedelta(0) < shift <= timedelta(365)
    assert 0 < (result["weight"] - VISITS["weight"]).abs().max() < 6
    assert "note" not in result
    with pytest.raises(fairline.InputError, match="noise does not suit"):
        anonymised(VISITS, mail="noise")


def test_pseudonyms_follow_the_key_and_keep_values_apart(monkeypatch):
    numbers = people(20_000).select("member_number")
    assert not anonymised(VISITS).equals(anonymised(VISITS))
    monkeypatch.setenv("FAIRLINE_PSEUDONYM_KEY", "a long secret")
    whole = anonymised(numbers, member_number="pseudonymise")
    assert whole.n_unique() == numbers.n_unique()
    assert anonymised(numbers.tail(9), member_number="pseudonymise").equals(whole.tail(9))


@pytest.mark.parametrize("headings", [True, False])
@pytest.mark.parametrize("name", ["people/adult.csv", "people/titanic.csv", "duplicates/febrl1.csv"])
def test_tables_of_people_are_personal_whatever_their_headings(name, headings):
    frame = fairline.read(public_data(name)).to_polars()
    frame.columns = frame.columns if headings else [f"c{i + 1}" for i in range(frame.width)]
    assert fairline.scan(frame)["personal"]


def test_an_address_in_several_columns_is_treated_whole():
    homes = {"Street": ["Acacia Avenue", "Mill Road"], "House no": [12, 3], "Postcode": ["LS1 4AB", "CB1 2AD"]}
    result = anonymised(pl.DataFrame(homes | {"Amount": [5, 7]}))
    assert result.select("Postcode", "Amount").rows() == [("LS1…", 5), ("CB1…", 7)]
    assert not {"12", "3"} & set(result["House no"])
    assert not fairline.scan(pl.DataFrame(homes).drop("Street"))["personal"]


@pytest.mark.parametrize(
    "note", ['[{{"dob": "{}"}}]', "Checked in today, date of birth: {}.", "Termin verschoben, Patient geb. am {}"]
)
@pytest.mark.parametrize("day", ["1975-08-07", "7.8.1975", "7th August 1975"])
def test_a_date_of_birth_in_text_is_redacted(note, day):
    result = anonymised(pl.DataFrame({"note": [note.format(day), "Seen on 2026-03-04"]}))
    assert result["note"].to_list() == [note.format("[BIRTH_DATE]"), "Seen on 2026-03-04"]
