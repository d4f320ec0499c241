import json
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairline
from tests.support.needs import DATA, public_data
from tests.support.samples import readings, with_cell

HISTORIES = sorted(path.name for path in (DATA / "histories").glob("*/")) or ["none"]


def counts(found):
    return found["rows"]["added"], found["rows"]["removed"], found["rows"]["changed"], found["cells"]["changed"]


@pytest.mark.parametrize("name", HISTORIES)
def test_real_histories(name):
    pair = json.loads(public_data("histories/truth.json").read_text())["pairs"][name]
    found = fairline.compare(*(public_data(f"histories/{name}/{side}.csv") for side in ("old", "new")))
    truth, expected = pair["truth"], pair["expected"]
    assert found["relation"] in expected["relation"]
    assert found["bump"] in expected["bump"]
    if expected["exact_counts"]:
        assert counts(found) == tuple(
            truth[part] for part in ("rows_added", "rows_removed", "rows_changed", "cells_changed")
        )
        for part in ("added", "removed", "renamed"):
            assert found["columns"][part] == truth[f"columns_{part}"]


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["time", "pair", "none"]), st.booleans(), *[st.integers(0, 15)] * 3)
def test_planted_changes_are_counted_exactly(seed, key, shuffled, added, removed, changed):
    rng = np.random.default_rng(seed)
    whole = readings(120 + added, seed)
    if key != "time":
        layout = {"site": pl.format("s{}", pl.int_range(pl.len()) % 6), "year": 2000 + pl.int_range(pl.len()) // 6}
        whole = whole.drop("time").with_columns(**(layout if key == "pair" else {}))
    old, new, rows = whole.head(120), whole.clone(), rng.permutation(120)
    for row in rows[:changed]:
        new[int(row), f"sensor_{rng.integers(6)}"] += 100
    kept = np.setdiff1d(np.arange(new.height), rows[changed : changed + removed])

    found = fairline.compare(old, new[rng.permutation(kept) if shuffled else kept])

    assert counts(found) == (added, removed, changed, changed)
    assert found["key"] == {"time": ["time"], "pair": ["site", "year"], "none": []}[key]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("id,v\n1,a\n1,b\n2,c\n", "id,v\n1,a\n1,x\n2,c\n", (0, 0, 1, 1)),
        ("k,v\nx,1\nx,1\ny,2\n", "k,v\nx,5\nx,6\ny,2\n", (0, 0, 2, 2)),
        ("k,v\nx,1\nx,1\ny,2\n", "k,v\nx,5\nx,1\ny,2\n", (0, 0, 1, 1)),
        ("k,v\nx,1\nx,1\ny,2\n", "k,v\ny,2\nx,1\n", (0, 1, 0, 0)),
        ("id,v\n7,1.0\n9,2.50\n", "v;id\n2,5;9\n1;7\n", (0, 0, 0, 0)),
        ("id,v\n1,1\n", "id,v\n", (0, 1, 0, 0)),
        ("id,v\n", "id,v\n1,1\n", (1, 0, 0, 0)),
    ],
)
def test_small_and_repeated_rows(saved, old, new, expected):
    assert counts(fairline.compare(saved(old, "old.csv"), saved(new, "new.csv"))) == expected


def test_a_renumbered_index_is_not_taken_for_the_key():
    old = readings().drop("time")
    found = fairline.compare(old.with_row_index("n"), pl.concat([old[:10], old[11:]]).with_row_index("n"))
    assert (found["rows"]["removed"], set(found["cells"]["by_column"])) == (1, {"n"})


def test_reissued_identifiers_do_not_hide_that_the_rows_are_the_same():
    old, new = (readings().drop("time").with_columns(id=pl.format(form, pl.int_range(400))) for form in ("a{}", "b{}"))
    found = fairline.compare(old, new)
    assert (found["relation"], counts(found)) == ("revision", (0, 0, 400, 400))


def test_blank_keys_in_another_order_are_still_the_same_rows():
    old = readings().with_columns(pl.when(pl.int_range(400) > 2).then("time").alias("time"))
    assert fairline.compare(old, old.reverse())["relation"] == "alternate"


@pytest.mark.parametrize(
    "renames",
    [
        {"time": "at"},
        {"sensor_0": "sensor_1", "sensor_1": "sensor_0"},
        {name: f"c{i}" for i, name in enumerate(readings().columns)},
    ],
)
def test_renames_are_found_from_the_values(renames):
    found = fairline.compare(
        readings(), with_cell(readings(), 3, "sensor_0", 1)[5::-1].vstack(readings()[6:390]).rename(renames)
    )
    assert (found["columns"]["renamed"], counts(found), found["bump"]) == (renames, (0, 10, 1, 1), "major")


def test_rounding_is_counted_apart():
    old = pl.DataFrame({"id": [1, 2, 3], "v": [1.26, 2.5, 3.14159]})
    cells = fairline.compare(old, pl.DataFrame({"id": [1, 2, 3], "v": [1.3, 2.7, 3.14]}))["cells"]
    assert (cells["changed"], cells["rounded"]) == (3, 2)


@pytest.mark.parametrize(
    ("before", "after", "retyped"),
    [
        ([1, 2], [1.0, 2.0], False),
        ([date(2024, 1, 1)] * 2, [datetime(2024, 1, 1)] * 2, False),
        ([1, 2], ["1", "two"], True),
        ([1, 2], [None] * 2, False),
    ],
)
def test_only_another_kind_of_type_is_a_retyping(before, after, retyped):
    found = fairline.compare(*(pl.DataFrame({"id": ["a", "b"], "v": values}) for values in (before, after)))
    assert (bool(found["columns"]["retyped"]), found["bump"] == "major") == (retyped, retyped)


def test_the_changed_rows_as_a_table_and_the_gate(command, saved, tmp_path):
    old, new = saved("id,v,w\na,1,x\nb,2,y\nc,3,z\n", "old.csv"), saved("id,v,w\nb,5,y\nc,3,z\nd,4,q\n", "new.csv")
    assert command("compare", old, new, "--changes", tmp_path / "out.csv", "--fail-on", "major").returncode == 0
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "change,old_row,new_row,id,v,v (old),w",
        "changed,2,1,b,5,2,y",
        "added,,3,d,4,,q",
        "removed,1,,a,1,,x",
    ]
    assert command("compare", old, new, "--fail-on", "minor").returncode == 1
    assert command("compare", old, old, "--fail-on", "patch").stdout.startswith("identical (none)")
