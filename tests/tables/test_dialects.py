"""Random tables, written in random dialects by Python's own csv module, read back as they were."""

import csv
import io
from datetime import date, datetime
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairline
from fairline.tables import table as table_module
from fairline.tables.reading import delimited
from tests.support.samples import readings

WORDS = st.text("abcé東 ,;|\t\"'\n.", max_size=12).map(lambda middle: f"w{middle}z")
# Each column starts with a value that leaves no doubt about its spelling.
KINDS = {
    "integer": (st.integers(-(2**63) + 1, 2**63 - 1), 7),
    "number": (st.floats(allow_nan=False, allow_infinity=False), 0.25),
    "money": (st.integers(-(10**10), 10**10).map(lambda cents: cents / 100), 1234567.25),
    "boolean": (st.booleans(), True),
    "date": (st.dates(date(1000, 1, 1)), date(2024, 1, 31)),
    "datetime": (
        st.datetimes(datetime(1900, 1, 1)).map(lambda at: at.replace(microsecond=0)),
        datetime(2024, 1, 31, 9),
    ),
    "text": (WORDS, "word"),
}
DIALECTS = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "marks": st.sampled_from([".,", ",.", ", ", ".'"]),
        "dates": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
        "missing": st.sampled_from(["", "NA", "null"]),
        "title": st.sampled_from(["", "A report\n\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "block": st.sampled_from([40, 10**6]),
    }
)


@st.composite
def tables(draw):
    kinds, rows = draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5)), draw(st.integers(0, 12))
    cells = [
        [KINDS[kind][1], *draw(st.lists(st.none() | KINDS[kind][0], min_size=rows, max_size=rows))] for kind in kinds
    ]
    return ["integer", *kinds], list(zip(range(10, 11 + rows), *cells, strict=True))


def spelt(value, kind, dialect):
    if value is None:
        return "" if kind == "text" else dialect["missing"]
    if kind in ("date", "datetime"):
        return value.strftime(dialect["dates"] + " %H:%M:%S" * (kind == "datetime"))
    if kind in ("number", "money"):
        return (f"{value:,.2f}" if kind == "money" else repr(value)).translate(str.maketrans(".,", dialect["marks"]))
    return str(value)


@settings(max_examples=300)
@given(tables(), DIALECTS)
def test_any_table_in_any_dialect(tmp_path_factory, table, dialect):
    kinds, rows = table
    names = [f"{kind} {i}" for i, kind in enumerate(kinds)]
    writer = csv.writer(
        text := io.StringIO(), **{name: dialect[name] for name in ("delimiter", "lineterminator", "quoting")}
    )
    writer.writerows([names, *([spelt(*cell, dialect) for cell in zip(row, kinds, strict=True)] for row in rows)])
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes((dialect["title"] + text.getvalue()).encode(dialect["encoding"]))

    with patch.object(delimited, "BLOCK_CHARACTERS", dialect["block"]):
        found = fairline.read(path)

    assert (found.names, found.to_polars().rows()) == (names, rows)


@settings(max_examples=300)
@given(st.text('a1-,;"\n .\t/:é', max_size=60), st.sampled_from([".csv", ".json", ".xlsx", ".txt"]))
def test_any_text_gives_a_profile_or_a_clear_error(tmp_path_factory, text, suffix):
    (path := tmp_path_factory.getbasetemp() / f"noise{suffix}").write_text(text, encoding="utf-8")
    try:
        outcome = len(fairline.profile(path)["columns"])
    except fairline.InputError as error:
        outcome = len(str(error))
    assert outcome > 0


def test_a_table_too_large_for_memory_gives_the_same_results(saved, monkeypatch):
    frame = readings(3000).with_columns(site=pl.lit("a"), late=pl.when(pl.int_range(3000) == 2999).then(0.5))
    old, new = saved(frame, "old.csv"), saved(frame[100:], "new.csv")
    in_memory = fairline.profile(old), fairline.compare(old, new)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 20_000)
    monkeypatch.setattr(table_module, "MEMORY_BYTES", 50_000)

    assert isinstance(fairline.read(old).data, pl.LazyFrame)
    assert fairline.compare(old, new) == in_memory[1]
    for part in ("findings", "correlation", "time", "missing_map"):
        assert fairline.profile(old)[part] == in_memory[0][part]
    assert fairline.profile(old)["quality"] == pytest.approx(in_memory[0]["quality"])
