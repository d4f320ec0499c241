import json
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairline
from fairline.plain import plain
from fairline.tables import table as table_module
from fairline.tables.table import Table
from fairline.versioning.compare import compare_tables
from fairline.versioning.diff import pairs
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


def survey(rows, questions, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame({f"q{i}": rng.choice(5, rows, p=rng.dirichlet([9] * 5)) + 1 for i in range(questions)})


@pytest.mark.parametrize(("unit", "sql"), [("s", 'epoch("time")'), ("ms", 'epoch_ms("time")')])
@pytest.mark.parametrize("kind", [pl.Datetime("us"), pl.Datetime("us", "UTC"), pl.Date])
def test_times_as_epoch_counts_are_re_expressed(unit, sql, kind):
    days = pl.date_range(date(2024, 1, 1), date(2024, 4, 9), eager=True)
    times = survey(100, 1).with_columns(time=days.cast(kind))
    counted = times.with_columns(pl.col("time").dt.epoch(unit))[::-1]
    found, back = fairline.compare(times[:95], counted), fairline.compare(counted, times)
    assert (counts(found), found["key"], found["explanations"][0]["sql"]) == ((5, 0, 95, 95), ["time"], sql)
    for one in (found, back):
        assert (one["relation"], one["columns"]["rewritten"]) == ("revision", {"time": "re-expressed"})


@pytest.mark.parametrize(("rows", "questions"), [(60, 3), (500, 4)])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_reversed_scale_invents_no_rows(rows, questions, shuffled):
    old = survey(rows, questions)
    new = old.with_columns(q1=6 - pl.col("q1")).sample(fraction=1, shuffle=shuffled, seed=0)
    found = fairline.compare(old, new)
    assert (counts(found)[:2], list(found["cells"]["by_column"])) == ((0, 0), ["q1"])
    assert (found["relation"], found["columns"]["rewritten"]) == ("revision", {"q1": "re-expressed"})


def test_a_reversed_scale_is_seen_among_new_rows_and_where_its_counts_are_even():
    whole = survey(210, 4).with_columns(q1=pl.Series(np.random.default_rng(0).permutation(210) % 5 + 1))
    new = whole.with_columns(q1=6 - pl.col("q1"))
    assert counts(fairline.compare(whole, new)) == (0, 0, 168, 168)
    assert counts(fairline.compare(whole[:200], new))[:2] == (10, 0)


@pytest.mark.parametrize("factor", [2.54, 0.4536])
@pytest.mark.parametrize("order", ["size", "q0"])
def test_another_unit_in_another_order_invents_no_rows(factor, order):
    old = survey(300, 2).with_columns(size=np.random.default_rng(1).normal(70, 9, 300).round(1))
    found = fairline.compare(old, old.with_columns((pl.col("size") * factor).round(1)).sort(order))
    assert (counts(found), found["columns"]["rewritten"]) == ((0, 0, 300, 300), {"size": "re-expressed"})


def test_columns_that_are_nearly_unique_by_chance_do_not_mix_up_their_repeats():
    answers = survey(80, 6).unique(maintain_order=True)
    old = pl.concat([answers, answers[:1]]).with_columns(size=(70 - pl.int_range(pl.len()) * 37 % 81) / 8)
    found = fairline.compare(old, old.with_columns(pl.col("size") * 2.5).sort("size"))
    assert (counts(found)[:2], found["explanations"][0]["match"]) == ((0, 0), 1)


def test_another_sample_is_not_taken_for_another_scale():
    old, new = (
        survey(200, 1).with_columns(size=np.random.default_rng(seed).uniform(0, 9, 200).round(4)) for seed in (1, 2)
    )
    assert fairline.compare(old, new)["columns"]["rewritten"].get("size") != "re-expressed"


def panel(lands, seed=0):
    layout = {"land": np.repeat(lands, 20), "year": np.tile(np.arange(2000, 2020), len(lands))}
    return pl.DataFrame(layout).hstack(readings(20 * len(lands), seed).select("sensor_0", "sensor_1"))


def test_a_relabelled_key_value_changes_its_rows_and_a_replaced_one_does_not(tmp_path):
    old, new = panel(list("ABCDE")), with_cell(panel(list("ABXDE")), 45, "sensor_0", 1)
    found = fairline.compare(old, new, changes=tmp_path / "out.csv")
    assert (counts(found), found["removed_rows"], found["key"]) == ((0, 0, 20, 21), None, ["land", "year"])
    assert pl.read_csv(tmp_path / "out.csv").select("land", "land (old)").unique().rows() == [("X", "C")]
    assert counts(fairline.compare(old, pl.concat([old[:80], panel(["X"], seed=1)]))) == (20, 20, 0, 0)


def test_a_moving_window_over_steady_values_is_no_relabelling():
    whole = panel(list("ABCDE")).with_columns(pl.col("sensor_0", "sensor_1").first().over("land"))
    old, new = whole.filter(pl.col("year") < 2019), whole.filter(pl.col("year") > 2000)
    assert counts(fairline.compare(old, new)) == (5, 5, 0, 0)


def test_blanks_that_pair_up_do_not_make_a_key_the_better_one():
    blank = pl.int_range(400).is_in([0, 1, 2, 397, 398, 399])
    whole = readings().with_columns(label=pl.when(~blank).then(pl.format("n{}", pl.int_range(400))))
    found = fairline.compare(whole[:397], whole[3:])
    assert (found["key"], counts(found)) == (["time"], (3, 3, 0, 0))


@pytest.mark.parametrize("keyed", [True, False])
def test_tables_that_stay_on_disk_compare_as_those_in_memory(keyed, tmp_path, monkeypatch):
    notes = pl.Series([None if i % 9 == 0 else f"A note that is too long to be inlined, {i}" for i in range(3000)])
    old = readings(3000).with_columns(note=notes).drop([] if keyed else ["time"])
    new = with_cell(with_cell(with_cell(old, 9, "note", "Filled"), 10, "note", None), 11, "note", "Other").slice(5)
    expected = plain(compare_tables(Table(old), Table(new)))
    assert (expected["cells"]["by_column"], expected["cells"]["filled"]) == ({"note": 3}, 1)
    monkeypatch.setattr(table_module, "CELLS_AT_ONCE", 100)
    monkeypatch.setattr(pairs, "_FEW", 1)
    for name, frame in (("old", old), ("new", new)):
        frame.write_parquet(tmp_path / name, row_group_size=500)
    assert plain(compare_tables(Table.from_parts([tmp_path / "old"]), Table.from_parts([tmp_path / "new"]))) == expected


@pytest.mark.parametrize(
    "spell",
    [
        lambda i: f"{i},5",
        lambda i: f"1.{i:03}.000",
        lambda i: f"{i % 28 + 1:02}/01/2024",
        lambda i: f"{i % 24}:{i:02}",
        lambda i: f"2024-01-01 10:{i:02}",
        lambda i: f"2024-01-01T10:{i:02}:00+01:00",
        lambda i: str(i) if i % 3 else "NA",
        lambda i: str(10**17 + i),
    ],
)
def test_a_stray_word_changes_only_its_own_cell(tmp_path, spell):
    cells = [spell(i) for i in range(30)]
    paths = tmp_path / "typed.csv", tmp_path / "text.csv"
    for path, values in zip(paths, (cells, [cells[1], "pending", *cells[2:]]), strict=True):
        pl.DataFrame({"id": range(100, 130), "value": values}).write_csv(path, separator=";")
    assert counts(fairline.compare(*paths)) == counts(fairline.compare(*reversed(paths))) == (0, 0, 2, 2)
