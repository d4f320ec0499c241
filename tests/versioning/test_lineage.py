import json

import polars as pl

import fairline
from tests.support.families import stranger
from tests.support.samples import readings, row_percentages, with_cell


def edges_in(folder, tables):
    for name, frame in reversed(tables.items()):  # so that the times of writing mislead
        frame.write_csv(folder / f"{name}.csv")
    return {(edge["parent"][:-4], edge["child"][:-4], edge["relation"]) for edge in fairline.lineage(folder)["edges"]}


def test_a_family_among_strangers(tmp_path):
    raw = readings(500)
    high = raw.filter(pl.col("sensor_0") > 45)
    tables = {
        "raw": raw,
        "high": high,
        "enriched": high.with_columns(ratio=pl.col("sensor_1") / pl.col("sensor_2")),
        "longer": pl.concat([raw, readings(700, seed=9)[500:]]),
        "daily": raw.group_by(pl.col("time").dt.date()).mean(),
        "twin": readings(500, seed=1),
        "other": stranger(1, 1),
    }
    found = edges_in(tmp_path, tables)
    assert found >= {("raw", "high", "revision"), ("high", "enriched", "revision"), ("raw", "longer", "revision")}
    assert not {name for edge in found for name in edge[:2]} & {"twin", "other"}


def test_numbered_names_order_what_the_content_cannot(tmp_path):
    second = with_cell(readings(), 1, "sensor_0", 1)
    found = edges_in(tmp_path, {"v2": readings(), "v9": second, "v10": with_cell(second, 2, "sensor_0", 2)})
    assert found == {("v2", "v9", "revision"), ("v9", "v10", "revision")}


def test_unions_and_joins_have_several_parents(tmp_path):
    whole, wide = readings(600), readings(300, seed=3)
    left, right = wide.select(wide.columns[:4]), wide.select("time", *wide.columns[4:])
    tables = {"a": whole[:300], "b": whole[300:], "union": whole, "left": left, "right": right, "join": wide}
    assert {edge[:2] for edge in edges_in(tmp_path, tables)} == {
        ("a", "union"),
        ("b", "union"),
        ("left", "join"),
        ("right", "join"),
    }


def test_transformed_copies_are_found(tmp_path):
    found = edges_in(
        tmp_path,
        {
            "raw": readings(),
            "logs": readings().with_columns(pl.selectors.float().log()),
            "shares": row_percentages(readings()),
        },
    )
    assert found == {("raw", "logs", "revision"), ("raw", "shares", "derivation")}


def test_the_command_names_what_it_skipped(command, saved, tmp_path):
    saved(b"", "empty.csv")
    assert json.loads(command("lineage", tmp_path, "--json").stdout)["skipped"] == {
        "empty.csv": "The file is empty: it has no rows."
    }
    assert command("lineage", tmp_path / "absent").returncode == 2


def test_a_choice_of_columns_comes_from_the_whole(tmp_path):
    whole = readings(300).with_row_index("id").with_columns(twice=pl.col("sensor_0") * 2)
    assert edges_in(tmp_path, {"whole": whole, "few": whole.select("id", "sensor_0")}) == {("whole", "few", "revision")}
