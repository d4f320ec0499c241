"""Workbooks, JSON, Parquet, archives and frames; and writing them."""

import gzip
import json
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
import xlwt
from polars.testing import assert_frame_equal

import fairline
from fairline.tables import limits
from tests.support.needs import public_data
from tests.support.samples import csv, readings

SHEET = [
    ["Rainfall"],
    [],
    ["city", "code", "rain", "n"],
    ["Oslo", "0150", 0.123456789012345, 1],
    ["NA", "3000", "n/a", 2],
]
SHEET_ROWS = [("Oslo", "0150", 0.123456789012345, 1), ("NA", "3000", None, 2)]


def write_workbook(path, sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for i, j, cell in [(i, j, cell) for i, row in enumerate(rows) for j, cell in enumerate(row)]:
                sheet.write(i, j, cell)
        book.save(path)
        return
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            pd.DataFrame([row + [None] * (4 - len(row)) for row in rows]).to_excel(
                writer, sheet_name=name, header=False, index=False
            )


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_each_sheet_is_a_table(tmp_path, suffix):
    write_workbook(path := tmp_path / f"book{suffix}", {"Blank": [], "Rain": SHEET, "Other": [["a"], [1]]})
    first = fairline.read(path)
    assert (first.name, first.to_polars().rows()) == ("Rain", SHEET_ROWS)
    assert "“Other”" in first.notes[-1]
    assert fairline.read(path, table="Other").names == ["a"]
    with pytest.raises(fairline.InputError, match="has “Rain” and “Other”"):
        fairline.read(path, table="Snow")


def test_a_file_is_what_its_bytes_say_not_its_name(tmp_path, saved):
    write_workbook(tmp_path / "book.xlsx", {"Rain": SHEET})
    assert fairline.read((tmp_path / "book.xlsx").rename(tmp_path / "book.csv")).to_polars().rows() == SHEET_ROWS
    assert fairline.read(saved("a\tb\n1\t2\n", "export.XLS")).names == ["a", "b"]
    assert fairline.read(saved("PAR1,PAR2\n1,2\n", "light[1]*.csv")).names == ["PAR1", "PAR2"]


RECORDS = [{"id": 1, "at": {"lat": 1.5}, "tags": ["a", 2]}, {"id": 12345678901234567890123, "day": "2024-01-31"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"count": 2, "result": {"items": RECORDS}})),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.json", "\r\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_json_records(saved, name, text):
    assert fairline.read(saved(text, name)).to_polars().to_dict(as_series=False) == {
        "id": [1, Decimal("12345678901234567890123")],
        "at.lat": [1.5, None],
        "tags": ['["a", 2]', None],
        "day": [None, date(2024, 1, 31)],
    }


@pytest.mark.parametrize("orient", ["records", "split", "columns", "index", "table"])
def test_json_as_pandas_writes_it(saved, orient):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]})
    assert fairline.read(saved(frame.to_json(orient=orient), "a.json")).select(["a", "b"]).rows() == [
        (1, "x"),
        (2, "y"),
        (3, "z"),
    ]


def test_a_key_that_first_comes_late_is_a_column(saved):
    table = fairline.read(saved('{"a": 1}\n' * 25_000 + '{"a": 2, "b": true}\n', "late.jsonl"))
    assert (table.rows, table.to_polars().row(-1)) == (25_001, (2, True))


def test_ngsi_ld_entities(saved):
    moments = ["2024-01-01T10:00:00Z", "2024-01-01T11:00:00Z"]
    entities = [
        {
            "id": "urn:a",
            "type": "Station",
            "@context": ["https://example.org/context"],
            "no2": {"type": "Property", "value": 21.5, "unitCode": "GQ", "observedAt": moments[0]},
            "owner": {"type": "Relationship", "object": "urn:city"},
        },
        {"id": "urn:b", "type": "Station", "no2": {"type": "Property", "values": [[1, moments[0]], [2, moments[1]]]}},
    ]
    table = fairline.read(saved(json.dumps(entities), "entities.jsonld"))
    ten, eleven = (datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (10, 11))
    assert table.select(["id", "observedAt", "no2", "no2.unitCode", "owner"]).rows() == [
        ("urn:a", ten, 21.5, "GQ", "urn:city"),
        ("urn:b", ten, 1, None, None),
        ("urn:b", eleven, 2, None, None),
    ]


def test_archives(tmp_path, saved):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        archive.writestr("README.md", "Words, and more words.")
        archive.writestr("../../data/one.csv.gz", gzip.compress(csv(readings())))
        archive.writestr("__MACOSX/._one.csv", b"\x00\x05")
    for source in (path, saved(gzip.compress(csv(readings())), "one.csv.gz")):
        assert_frame_equal(fairline.read(source).to_polars(), readings())


def test_frames_keep_their_own_types():
    frame = pd.DataFrame(
        {
            "code": ["007", "8"],
            "small": pd.Series([0.1, None], dtype="float32"),
            "kind": pd.Categorical(["a", "b"]),
            "day": ["2024-01-31", "2024-02-01"],
            "mixed": [1, "a"],
            5: [[1], [2, 3]],
        }
    ).set_index("code")
    assert fairline.read(frame).to_polars().rows() == [
        ("007", 0.1, "a", date(2024, 1, 31), "1", "[1]"),
        ("8", None, "b", date(2024, 2, 1), "a", "[2, 3]"),
    ]


AWKWARD = pl.DataFrame(
    {
        "=heading": ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "'=kept", "+44 (0)20", "http://example.org", None],
        "number": [0.1 + 0.2, 1e-300, -5.0, None, 1e22, 2.5, 3.0],
        "id": [2**62 + 1, 1, 2, 3, 4, 5, None],
        "flag": [True, False, None, True, True, True, True],
        "day": [date(1850, 1, 2)] + [date(2024, 1, 31)] * 6,
        "at": [datetime(2024, 1, 31, 18, 5, 7)] * 6 + [datetime(2024, 2, 1)],
        "utc": [datetime(2024, 1, 31, 18, 5, 7, 123456, tzinfo=UTC)] * 7,
        "clock": [time(18, 5)] * 7,
    }
)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".jsonl", ".xlsx"])
def test_every_written_format_reads_back_the_same(tmp_path, suffix):
    fairline.convert(AWKWARD, tmp_path / f"out{suffix}")
    assert_frame_equal(fairline.read(tmp_path / f"out{suffix}").to_polars(), AWKWARD, check_exact=True)


def test_formula_like_text_stays_text_in_a_spreadsheet(tmp_path):
    for name in ("out.xlsx", "out.csv"):
        fairline.convert(AWKWARD, tmp_path / name)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][:7]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * 7
    starts = [line[:2] for line in (tmp_path / "out.csv").read_text().splitlines()]
    assert starts[:6] == ["'=", "'=", "'@", "'-", "''", "+4"]


def test_convert_on_the_command_line(command, saved, tmp_path):
    done = command("convert", saved("a;b\n1,5;-200\n"), tmp_path / "out.csv", "--missing", "-200")
    assert "decimal mark" in done.stdout
    assert (tmp_path / "out.csv").read_text() == "a,b\n1.5,\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["profile", "absent.csv"],
        ["profile", "."],
        ["profile"],
        ["convert", "{}", "out.doc"],
        ["convert", "{}", "no/such/out.csv"],
        ["profile", "{}", "--decimal", "x"],
        ["profile", "{}", "--header", "9"],
        ["profile", "{}", "--rules", "{}"],
        ["profile", "{}", "--text", "absent"],
    ],
)
def test_bad_input_exits_2_with_one_line(command, saved, arguments):
    done = command(*[saved("a,b\n1,2\n") if word == "{}" else word for word in arguments])
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def bomb(path):
    with gzip.open(path, "wb", compresslevel=9) as file:
        for _ in range(limits.ALWAYS_UNPACKED_BYTES // 10**6 + 20):
            file.write(b"0\n" * 500_000)


def sparse_sheet(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def oversized(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)


@pytest.mark.parametrize(
    ("name", "make", "limit"),
    [
        ("big.csv", oversized, "file's bytes"),
        ("wide.csv", lambda path: path.write_text("a," * 30_000 + "\n" + "1," * 30_000), "columns"),
        ("long.csv", lambda path: path.write_text("a\n" + "x" * 17_000_000), "characters in a row"),
        ("deep.json", lambda path: path.write_text("[" * 100_000), "nesting"),
        ("deep.jsonl", lambda path: path.write_text(('{"a":' * 100 + "1" + "}" * 100 + "\n") * 2), "nesting"),
        ("bomb.csv.gz", bomb, "unpacked bytes"),
        (
            "onion.gz",
            lambda path: path.write_bytes(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a"))))),
            "inside",
        ),
        ("sparse.xlsx", sparse_sheet, "cells"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, name, make, limit):
    make(tmp_path / name)
    with pytest.raises(fairline.InputError, match=f"The limit on .*{limit}"):
        fairline.read(tmp_path / name)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_both_forms_of_the_sensor_files(suffix):
    air = fairline.profile(public_data(f"sensors/AirQualityUCI.{suffix}"))
    kinds = [column["type"] for column in air["columns"]]
    assert (air["rows"], len(kinds), kinds[:2]) == (9357, 15, ["date", "time"])
    assert set(kinds[2:]) == {"integer", "number"}
    assert (air["time"]["columns"], air["time"]["step"], air["time"]["completeness"]) == (["Date", "Time"], "1 hour", 1)
    assert air["findings"][0]["message"] == "NMHC(GT) is -200 in 90% of rows: probably a missing marker."
    footfall = fairline.read(public_data(f"sensors/pedestrian-count-dcc-2022.{suffix}"))
    assert (footfall.rows, len(footfall.names), footfall.types["Time"]) == (2232, 103, "datetime")


def test_every_file_of_the_real_histories():
    pairs = json.loads(public_data("histories/truth.json").read_text())["pairs"]
    for name, side in [(name, side) for name in pairs for side in ("old", "new")]:
        table, facts = fairline.read(public_data(f"histories/{name}/{side}.csv")), pairs[name][side]
        unnamed = facts["ragged_rows"] == facts["rows"]
        assert (table.rows, len(table.names)) == (facts["rows"], facts["columns"] + unnamed), (name, side)


@pytest.mark.parametrize(
    ("index", "columns"),
    [
        (pd.RangeIndex(2000, 2003, name="year"), {"year": [2000, 2001, 2002]}),
        (pd.RangeIndex(5, -10, -5, name="depth"), {"depth": [5, 0, -5]}),
        (pd.RangeIndex(3, name="v"), {"v_2": [0, 1, 2]}),
        (pd.Index([1, 2, 9], name="id"), {"id": [1, 2, 9]}),
        (pd.RangeIndex(3), {}),
    ],
)
def test_a_named_index_in_parquet_is_a_column(tmp_path, index, columns):
    pd.DataFrame({"v": [7, 8, 9]}, index=index).to_parquet(path := tmp_path / "a.parquet")
    assert fairline.read(path).to_polars().to_dict(as_series=False) == columns | {"v": [7, 8, 9]}


def test_parquet_that_is_cut_short_is_refused(saved):
    with pytest.raises(fairline.InputError, match="damaged"):
        fairline.read(saved(pd.DataFrame({"v": [1]}).to_parquet()[:-20], "a.parquet"))


@pytest.mark.parametrize(("suffix", "write"), [(".xlsx", "to_excel"), (".json", "to_json")])
def test_codes_in_text_cells_stay_text(tmp_path, suffix, write):
    frame = pd.DataFrame({"a": ["1.10", "1.1", "3.2"], "b": ["1E5", "2E3", "7"], "price": ["1.10", "1.1", "2.50"]})
    getattr(frame, write)(path := tmp_path / f"a{suffix}")
    assert fairline.read(path).select(frame.columns).rows() == [
        ("1.10", "1E5", 1.1),
        ("1.1", "2E3", 1.1),
        ("3.2", "7", 2.5),
    ]


def test_json_numbers_are_never_codes(saved):
    table = fairline.read(saved('[{"id": 1.10, "n": 1E5}, {"id": 1.1, "n": 2}]', "a.json"))
    assert table.to_polars().rows() == [(1.1, 1e5), (1.1, 2)]


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
@pytest.mark.parametrize("other", [["p", "q", "r"], [0.5, 1.0, 2.5]])
def test_json_with_a_text_index(saved, orient, other):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": other}, index=["x", "y", "z"])
    table = fairline.read(saved(frame.to_json(orient=orient), "a.json"))
    assert (table.names, table.to_polars().rows()) == (["key", "a", "b"], list(frame.itertuples(name=None)))


def test_json_that_could_be_either_way_round_says_how_it_was_read(saved):
    table = fairline.read(saved('{"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}', "a.json"))
    assert table.names == ["key", "x", "y"]
    assert "each outer key of the JSON as a row" in table.notes[0]


@pytest.mark.parametrize("zone", ["+05:30", "-03:00", "Asia/Kolkata"])
def test_parquet_with_any_zone(tmp_path, zone):
    moments = pd.date_range("2024-01-01", periods=2, tz=zone)
    frame = pd.DataFrame({"t": moments, "month": pd.period_range("2024-01", periods=2, freq="M")})
    frame.assign(nested=[[{"at": moment}] for moment in moments]).to_parquet(path := tmp_path / "a.parquet")
    assert fairline.read(path)["t"].to_list() == fairline.read(frame)["t"].to_list() == list(moments)
    assert fairline.read(path)["month"][1] == date(2024, 2, 1)


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s"])
def test_a_period_is_read_as_its_start(tmp_path, frequency):
    periods = pd.PeriodIndex(["1965-02-03 04:05:06", "2024-11-30 10:00:00", None], freq=frequency)
    (frame := pd.DataFrame({"p": periods})).to_parquet(path := tmp_path / "a.parquet")
    for table in map(fairline.read, (path, frame)):
        assert table["p"].cast(pl.Datetime).to_list() == [*periods[:2].start_time, None]
        assert "its start" in table.notes[0]


def test_other_pandas_types_in_parquet_are_read_as_stored(tmp_path):
    pd.DataFrame({"span": pd.interval_range(0, 1)}).to_parquet(path := tmp_path / "a.parquet")
    assert fairline.read(path)["span"].to_list() == ['{"left": 0, "right": 1}']


def test_formulas_without_results_are_pointed_out(tmp_path):
    with xlsxwriter.Workbook(calculated := tmp_path / "calculated.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "twice"])
        sheet.write(1, 0, 2)
        sheet.write_formula(1, 1, "=A2*2", None, 4)
    assert (fairline.read(calculated)["twice"][0], fairline.read(calculated).notes) == (4, [])

    book = openpyxl.Workbook()
    book.active.append(["plain"])
    sheet = book.create_sheet("Sums & more")
    for row in [["a", "b", "sum"], [1, 2, "=A2+B2"], [3, 4, "=A3+B3"]]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert "2 formulas with no saved result as missing in “sum”" in fairline.read(path, table=sheet.title).notes[0]
    assert "formula" not in " ".join(fairline.read(path).notes)


@pytest.mark.parametrize("between", [", ", ",\n"])
def test_records_beside_their_paging(saved, between):
    parts = [{"page": 1, "pages": 1}, [{"country": {"id": "FR"}, "value": 1}, {"country": {"id": "DE"}, "value": None}]]
    table = fairline.read(saved(f"[{between.join(map(json.dumps, parts))}]", "a.json"))
    assert (table.names, table.to_polars().rows()) == (["country.id", "value"], [("FR", 1), ("DE", None)])
    assert "page" in table.notes[0]


@pytest.mark.parametrize("suffix", [".xlsx", ".json", ".jsonl"])
def test_a_stored_fraction_keeps_its_point_beside_decimal_commas(tmp_path, suffix):
    records = pd.DataFrame({"mixed": ["1,5", 1.234], "stored": [1.234, 2.345], "typed": ["1.234,5", 2]})
    path = tmp_path / f"weights{suffix}"
    if suffix == ".xlsx":
        records.to_excel(path, index=False)
    else:
        records.to_json(path, orient="records", lines=suffix == ".jsonl")
    for options in ({}, {"decimal": ","}):
        assert fairline.read(path, **options).to_polars().rows() == [("1,5", 1.234, 1234.5), ("1.234", 2.345, 2)]
