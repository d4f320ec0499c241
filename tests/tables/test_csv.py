"""Ordinary tables that other tools mangle."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pytest

import fairline
from fairline.tables.options import Precedent, ReadOptions
from fairline.tables.reading import delimited
from fairline.tables.reading.columns import type_grid
from fairline.tables.reading.grid import Grid


@pytest.fixture(params=["one block", "many blocks"], autouse=True)
def _blocks(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 3000)


@pytest.fixture
def read(saved):
    return lambda content, **options: fairline.read(saved(content), **options)


@pytest.fixture
def column(read):
    """Read some cells as the column `x`, beside a row number."""

    def read_column(*cells, separator=",", **options):
        rows = "".join(f'{i}{separator}"{cell}"\n' for i, cell in enumerate(cells))
        table = read(f"n{separator}x\n{rows}", **options)
        return table.types["x"], table["x"].to_list(), " ".join(table.notes)

    return read_column


NUMBERS = [str(i) for i in range(3000)]


@pytest.mark.parametrize("blank", [" ", " NA ", "n/a", "NULL", "#N/A", "NaN", "-"])
def test_one_blank_after_thousands_of_numbers_is_one_missing_value(column, blank):
    assert column(*NUMBERS, blank)[:2] == ("integer", [*range(3000), None])


@pytest.mark.parametrize(
    ("late", "kind", "value"),
    [
        ("1.7", "number", 1.7),
        ("007", "text", "007"),
        ("many", "text", "many"),
        ("1,200", "text", "1,200"),
        ("1,200.5", "number", 1200.5),
    ],
)
def test_a_late_value_decides_the_type_of_the_whole_column(column, late, kind, value):
    found, values, _ = column(*NUMBERS, late)
    assert (found, values[-1], values[5]) == (kind, value, "5" if kind == "text" else 5)


def test_values_that_come_only_late_are_typed(column):
    assert column(*[""] * 3000, "NA", "2.5")[:2] == ("number", [None] * 3001 + [2.5])


@pytest.mark.parametrize(
    "cells",
    [
        ["DE", "NA", "FR"],
        ["NA", "NA"],
        ["01569", "1569"],
        ["+353871234567", "+4420794600"],
        ["Wednesday", "Friday"],
        ["t", "f"],
        ["NO", "NO"],
        ["March", "May"],
        ["1-2", "3-4"],
        ["1.2.10", "1.3.11"],
        ["2010-11", "2011-12"],
        ["2024-02-30", "2024-02-28"],
        ["2024-01-01T10:00Z", "2024-01-01T11:00"],
        ["1e999", "2"],
        ["1" * 50, "2"],
        ["2"] * 30 + ["2,2"],
    ],
)
def test_text_stays_text(column, cells):
    assert column(*cells)[:2] == ("text", cells)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["9223372036854775807", "1234567890123456789"], "integer", [2**63 - 1, 1234567890123456789]),
        (["9999999999999999999", "1"], "integer", [Decimal("9999999999999999999"), 1]),
        (["53.34980412345678901234", "-6.2"], "number", [Decimal("53.34980412345678901234"), Decimal("-6.2")]),
        (["9007199254740993", "0.5"], "number", [Decimal("9007199254740993"), Decimal("0.5")]),
        (["18.5799999999999982946974341757595539093017578125", "0.10000000000000001"], "number", [18.58, 0.1]),
        (["1.000000000000000056e-01", "0.30000000000000004", "-inf"], "number", [0.1, 0.1 + 0.2, -float("inf")]),
        (["1,234.5", "12", "1,000,000"], "number", [1234.5, 12, 1e6]),
        (["1.234,5", "0,25"], "number", [1234.5, 0.25]),
        (["1\u00a0234,5", "7"], "number", [1234.5, 7]),
        (["1'234", "12,34,567", "+5"], "integer", [1234, 1234567, 5]),
        (["−3", "(4)", "5-", "６"], "integer", [-3, -4, -5, 6]),
        (["1.234", "5.678"], "number", [1.234, 5.678]),
        (["TRUE", "false", ""], "boolean", [True, False, None]),
    ],
)
def test_numbers_keep_every_digit(column, cells, kind, values):
    assert column(*cells)[:2] == (kind, values)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31 Jan 2024",
        "January 31, 2024",
        "31-JAN-24",
    ],
)
def test_date_spellings(column, cell):
    assert column(cell, cell)[:2] == ("date", [date(2024, 1, 31)] * 2)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2024-01-31", "2024-01-31 18:05", "2024-01-31T18:05:07.25"], [(0, 0), (18, 5), (18, 5, 7, 250000)]),
        (["Jan 31, 2024 12:00 AM", "Jan 31, 2024 6:05 PM"], [(0, 0), (18, 5)]),
        (["31/01/2024 18.05.00"], [(18, 5)]),
    ],
)
def test_timestamp_spellings(column, cells, values):
    assert column(*cells)[:2] == ("datetime", [datetime(2024, 1, 31, *clock) for clock in values])


def test_zones_become_utc_and_nanoseconds_are_kept(column, read):
    _, values, notes = column("2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00", "2024-03-31T02:30:00Z")
    assert values == [datetime(2024, 3, 31, hour, 30, tzinfo=UTC) for hour in (0, 1, 2)]
    assert "UTC" in notes
    precise = read("t\n" + "2024-01-01 00:00:00.5\n" * 500 + "2024-01-01 00:00:00.123456789\n")["t"]
    assert precise.dt.nanosecond()[-1] == 123456789


def test_times_of_day(column):
    assert column("9:05", "18:05:30", "6:05 PM")[:2] == ("time", [time(9, 5), time(18, 5, 30), time(18, 5)])


@pytest.mark.parametrize(
    ("cells", "flag", "option", "values"),
    [
        (["01/02/2024", "03/04/2024"], "--date-order", {"date_order": "dmy"}, [date(2024, 2, 1), date(2024, 4, 3)]),
        (["01/02/2024", "03/04/2024"], "--date-order", {"date_order": "mdy"}, [date(2024, 1, 2), date(2024, 3, 4)]),
        (["1,200", "15"], "--decimal", {"decimal": "."}, [1200, 15]),
        (["1,200", "15"], "--decimal", {"decimal": ","}, [1.2, 15]),
    ],
)
def test_the_truly_ambiguous_stays_text_and_names_the_option_that_settles_it(column, cells, flag, option, values):
    kind, texts, notes = column(*cells)
    assert (kind, texts) == ("text", cells)
    assert flag in notes
    assert column(*cells, **option)[1] == values


def test_one_telling_value_anywhere_settles_an_ambiguity(column, read):
    assert column(*["01/02/2024"] * 1000, "13/02/2024")[1][0] == date(2024, 2, 1)
    assert column(*["01/01/2024"] * 1000, "01/02/2024")[0] == "text"
    assert column(*["1.200"] * 1000, "1.200,5")[1][0] == 1200
    assert read("a;b\n1.200;0,5\n").to_polars().row(0) == (1200, 0.5)


def test_semicolons_with_decimal_commas(column):
    kind, values, notes = column("2,6", "-200", "0,7578", separator=";")
    assert (kind, values) == ("number", [2.6, -200, 0.7578])
    assert "comma as the decimal mark" in notes


def test_a_marker_is_missing_only_once_declared(column):
    cells = ("2,6", "-200", "-200,0", "unknown")
    assert column(*cells[:3], separator=";")[1] == [2.6, -200, -200]
    assert column(*cells, separator=";", missing=["-200", "unknown"])[1] == [2.6, None, None, None]


CLEAN = [("Oslo", date(2024, 1, 15), 1.5), ("Bern", date(2024, 1, 16), 20.25), ("Riga", date(2024, 1, 17), 3.0)]
BODY = "Oslo,2024-01-15,1.5\nBern,2024-01-16,20.25\nRiga,2024-01-17,3\n"
HEAD = "city,day,rain\n"


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Rainfall\n\n" + HEAD + BODY, "Rainfall"),
        ("Rainfall,,\n,,\n" + HEAD + BODY + ",,\n,,\n", "Rainfall"),
        ("Exported,2024-02-01\nRows,3\n\n" + HEAD + BODY, "Exported"),
        ("# by the gauge, daily, in mm\n" + HEAD + BODY, "gauge"),
        (",measured,measured\n" + HEAD + BODY, "measured"),
        (HEAD + ",,mm\n" + BODY, "units"),
        (HEAD + BODY + "(3 rows)\n", "footnote"),
        (HEAD + BODY + "\n(3 rows affected)\n", "footnote"),
        (HEAD + BODY + "Total,,24.75\n\nSource: the gauge\n", "totals"),
        (HEAD + BODY.replace("Riga", HEAD + "Riga"), "repeat"),
        ("".join(f",{line},,\n" for line in (HEAD + BODY).splitlines()), "empty columns"),
        (HEAD + BODY.replace("\n", "\n  \n", 1), "empty row"),
        ("sep=;\n" + (HEAD + BODY).replace(",", ";"), ""),
        ((HEAD + BODY).replace(",", ", "), ""),
        ((HEAD + BODY).replace(",", "|").replace("\n", "\r"), ""),
        ("\ufeff" + (HEAD + BODY).replace(",", "\t").rstrip(), ""),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text, noted):
    table = read(text)
    assert (table.names, table.to_polars().rows()) == (["city", "day", "rain"], CLEAN)
    assert noted in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 3),
        ("1,5;2,5\n3,5;4,5\n", ["column_1", "column_2"], 2),
        ("rain\n1,5\n2,25\n3\n", ["rain"], 3),
        ("name\nOslo\nBern, BE\nRiga\n", ["name"], 3),
        ("country,2019,2020\nNO,1,2\nCH,3,4\n", ["country", "2019", "2020"], 2),
        ("0,1,2\n0.5,0.1,0.7\n0.2,0.3,0.9\n", ["0", "1", "2"], 2),
        (",a\n0,5\n1,6\n", ["column_1", "a"], 2),
        ("a,a,,a_2\n1,2,3,4\n", ["a", "a_3", "column_3", "a_2"], 1),
        ("*,^a.*$,ab\n1,2,3\n", ["*_", "^a.*$_", "ab"], 1),
        ("a,empty,b\n1,,2\n", ["a", "empty", "b"], 1),
        ("city,land\nOslo,NO\nBern,CH\n", ["city", "land"], 2),
        ("a,b\n", ["a", "b"], 0),
        ("site,level\nA,pending\nB,1\nC,2\nD,3\n", ["site", "level"], 4),
        ("site,level\nA,1\nB,2\nTotal,9\n", ["site", "level"], 3),
    ],
)
def test_headings(read, text, names, rows):
    table = read(text)
    assert (table.names, table.rows) == (names, rows)


def test_the_header_option_overrules_the_guess(read):
    assert read("10,20\n1,2\n3,4\n", header=1).names == ["10", "20"]
    assert read("a,b\nc,d\n", header=0).rows == 2


@pytest.mark.parametrize("heading", ["CO(GT) [mg]", "a.b", 'say "hi"', "h" * 300, "a*", "\ufeffMarked"])
def test_a_heading_is_kept_as_written_through_every_function(saved, heading):
    quoted = '"' + heading.replace('"', '""') + '"'
    path, name = saved(f"\ufeffid,{quoted},ab\n1,2.5,3\n2,-9,4\n"), heading.lstrip("\ufeff")
    assert [column["name"] for column in fairline.profile(path, missing="-9")["columns"]] == ["id", name, "ab"]
    changed = saved(f"id,{quoted},ab\n1,2.5,3\n2,7,4\n", "new.csv")
    assert fairline.compare(path, changed)["cells"]["by_column"] == {name: 1}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_line_break_inside_a_cell(read, ending):
    table = read(f"id,note{ending}" + "".join(f'{i},"one\ntwo, ""three"""{ending}' for i in range(500)))
    assert table["note"].to_list() == ['one\ntwo, "three"'] * 500
    assert table.notes == []


def test_ragged_rows_keep_every_value_and_are_named(read):
    table = read("a,b,c\n" + "1,2,3\n" * 1000 + "4,5,6,7\n" + "1,2,3\n" * 1000 + "8")
    assert table.to_polars().rows()[1000::1001] == [(4, 5, 6, 7), (8, None, None, None)]
    assert any("More values" in note and "line 1002" in note for note in table.notes)
    assert any("Fewer values" in note and "line 2003" in note for note in table.notes)


@pytest.mark.parametrize(("cell", "plain"), [('"open', "part"), ('"open', '"a, b"'), ('"5" nail"', '"part"')])
def test_one_stray_quote_swallows_no_rows_and_its_line_is_named(read, cell, plain):
    table = read("id,name,n\n" + "".join(f"{i},{cell if i == 700 else plain},1\n" for i in range(20_000)))
    assert table["id"].to_list() == list(range(20_000))
    assert table["n"].null_count() == 0
    assert "line 702" in " ".join(table.notes)


def test_an_inch_mark_is_just_a_character(read):
    assert read('size,n\n5" nail,1\n6" nail,2\n')["size"].to_list() == ['5" nail', '6" nail']


def test_two_stray_quotes_that_pair_up_are_pointed_out(read):
    table = read('id,name,n\n1,a,1\n2,"open,1\n3,b,1\n4,c,1\n5,shut",1\n6,d,1\n')
    assert "line 3 runs over lines that look like rows" in " ".join(table.notes)


def test_a_huge_cell_is_read_whole(column):
    assert column("a", "é\n," * 200_000 + "z", "b")[1] == ["a", "é\n," * 200_000 + "z", "b"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["Zürich", "Genève", "São Paulo"], "cp1252"),
        (["café 3 €", "thé"], "cp1252"),
        (["20 µg/m³", "15 °C"], "latin-1"),
        (["£5", "£6"], "cp1252"),
        (["Köln"], "cp1252"),
        (["Łódź", "Gdańsk", "Wrocław"], "cp1250"),
        (["Москва", "Казань"], "cp1251"),
        (["東京都", "大阪府", "ひらがな"], "shift_jis"),
        (["Zürich", "東京"], "utf-16"),
        (["Zürich", "東京"], "utf-16-le"),
        (["Zürich", "東京"], "utf-8-sig"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 30_000])
def test_encodings(read, words, encoding, plain_rows):
    text = "city,n\n" + "Oslo,1\n" * plain_rows + "".join(f"{word},2\n" for word in words)
    assert read(text.encode(encoding))["city"].to_list()[plain_rows:] == words


def test_a_wrong_encoding_is_an_error_not_a_misread(read):
    with pytest.raises(fairline.InputError, match="--encoding"):
        read("city\nKöln\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("names", [("r1", "r2", "r3"), (1, 2, 3)])
def test_row_names_are_the_first_column(saved, separator, names):
    text = '"a"|"b"\n' + "".join(f'"{name}"|"x y"|2.5\n' for name in names)
    table = fairline.read(saved(text.replace("|", separator), "r.txt" if separator.isspace() else "r.csv"))
    assert (table.names, table.to_polars().rows()) == (["column_1", "a", "b"], [(name, "x y", 2.5) for name in names])
    assert "row names" in table.notes[0]


@pytest.mark.parametrize(
    ("body", "options"),
    [("1,2,\n3,4,\n", {}), ("1,2,x\n1,4,y\n", {}), ("1,2,x\n3,4\n", {}), ("1,2,x\n3,4,y\n", {"header": 1})],
)
def test_other_extra_values_are_no_row_names(read, body, options):
    assert read("a,b\n" + body, **options).select(["a", "b"]).row(0) == (1, 2)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("version", ["1.10", "1.1", "2.20"]),
        ("diagnosisCode", ["250.1", *["401.9"] * 3000, "250.10"]),
        ("x", [f"{chapter}.{part}" for chapter in (1, 2) for part in range(1, 12)]),
        ("x", ["1E5", "2E10", "3E2"]),
        ("x", [*NUMBERS, "1E3"]),
    ],
)
def test_codes_that_would_merge_stay_text(read, heading, cells):
    table = read(f"site,{heading}\n" + "".join(f"a,{cell}\n" for cell in cells))
    assert (table[heading].to_list(), table.read_as.text) == (cells, (heading,))
    assert "code" in table.notes[-1]


@pytest.mark.parametrize(
    "cells",
    [["1.10", "1.1", "2.05"], ["1.1", "1.9", "1.20"], ["2", "2.0", "2.00"], ["1E5", "2.5"], ["1E+05", "3"]],
)
def test_uneven_decimals_are_no_codes(column, cells):
    assert column(*cells) == ("number", list(map(float, cells)), "")


@pytest.mark.parametrize(
    "cells", [["1.10", "1.1", "2.20"], ["1.1", "1.9", "1.10", "1.90"], ["1.1", *["2.3"] * 3000, "1.10", "4.2", "4.7"]]
)
def test_spellings_that_merge_and_could_be_a_numbering_are_pointed_out(column, cells):
    kind, values, notes = column(*cells)
    assert (kind, values) == ("number", list(map(float, cells)))
    assert "“1.10” and “1.1” as one number" in notes


def test_a_numbering_whose_last_zero_comes_in_a_later_batch_stays_text():
    batches = [pl.DataFrame({"0": [f"1.{part}" for part in parts]}) for parts in (range(1, 10), [10])]
    table = type_grid(Grid(["x"], lambda _: iter(batches)), ReadOptions(), Precedent())
    assert table["x"].to_list() == [f"1.{part}" for part in range(1, 11)]


def test_unquoted_row_names_are_words_or_row_numbers(read):
    assert read("a\tb\nTP53\t1\t2\n1007_at\t3\t4\n").names == ["column_1", "a", "b"]
    assert read("month,level\n1990-03,1.5,7\n1990-04,2.5,8\n").names == ["month", "level", "column_3"]


@pytest.mark.parametrize(("title", "row"), [("", 1), ("People by age\n\n", 3)])
def test_numbers_that_may_be_headings_are_pointed_out(read, title, row):
    text = title + "region,0,5,10\nN,120,130,140\nS,220,230,240\n"
    assert f"--header {row}" in read(text).notes[-1]
    assert read(text, header=row).names == ["region", "0", "5", "10"]


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        ("2024-01-01 00:00:00.1234567", "9999-12-31 23:59:59.9999999"),
        ("2024-01-01 00:00:00.123456789", "2024-01-01 00:00:00.1234567891"),
        ("10:00:00.5", "10:00:00.1234567891"),
    ],
)
def test_times_that_nanoseconds_cannot_hold_stay_text(column, usual, late):
    kind, values, notes = column(*[usual] * 500, late)
    assert (kind, values[-1]) == ("text", late)
    assert "as text" in notes


@pytest.mark.parametrize(
    "cell", ["2024-01-01T00:00:00.123456789", "2024-01-01T00:00:00.123456789Z", "10:00:00.123456789"]
)
def test_nanoseconds_survive_conversion(saved, tmp_path, cell):
    fairline.convert(saved(text := f"t,v\n{cell},1\n"), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text


def test_a_data_loggers_four_heading_rows(read):
    head = "TOA5,Mast,CR300,77,Std.10,CPU:mast.CR3,901,Hourly\n"
    head += "TIMESTAMP,RECORD,Wind_Avg,Rain_Tot\nTS,RN,m/s,mm\n,,Avg,Tot\n"
    table = read(head + "".join(f"2024-01-01 0{hour}:00:00,{hour},3.{hour},0.2\n" for hour in range(9)))
    assert table.types == {"TIMESTAMP": "datetime", "RECORD": "integer", "Wind_Avg": "number", "Rain_Tot": "number"}
    assert table.rows == 9
