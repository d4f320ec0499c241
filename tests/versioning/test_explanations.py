import csv
from datetime import datetime

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairline
from tests.support.needs import public_data
from tests.support.samples import readings


def shop(seed, rows=300):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": range(100, 100 + rows),
            "at": pl.Series(
                np.datetime64("2023-01-01", "us") + rng.integers(10**6, size=rows) * np.timedelta64(1, "m")
            ),
            "kind": rng.choice(["tea-green", "coffee-dark", "juice-red", "water-still"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "code": [f"{rng.choice(['AB', 'CDE'])}/{rng.integers(1000)}" for _ in range(rows)],
            "x": rng.uniform(1, 100, rows).round(2),
            "y": rng.lognormal(2, 0.5, rows).round(3),
            "z": rng.integers(1, 60, rows),
            "t": rng.normal(10, 12, rows).round(1),
        }
    )


def run(sql, frame):
    """With DuckDB alone, as someone would who checks a formula."""
    numbered = frame.with_row_index("place")  # noqa: F841
    return duckdb.sql(f"SELECT ({sql}) AS v, place FROM numbered").df().sort_values("place")["v"].reset_index(drop=True)


def equal(found, wanted):
    if pd.api.types.is_numeric_dtype(wanted):
        return np.isclose(found.astype(float), wanted.astype(float), rtol=1e-6, equal_nan=True)
    return (found.astype(str) == wanted.astype(str)).to_numpy()


FORMULAS = [
    *["t * 1.8 + 32", "round((t - 32) * 5 / 9, 2)", "x / 2.54", "round(x * 0.3048, 1)", "round(y, 1)", "floor(x)"],
    *["ln(x)", "ln(1 + z)", "log10(y)", "sqrt(x)", "t * t", "pow(x, 1.5)", "1 / y", "abs(t)", "least(x, 80)"],
    *[
        "x + y + z",
        "2 * x - 0.5 * t + 3",
        "(x + y) / 2",
        "x * y",
        "x * t",
        "round(x / y, 3)",
        "x / (y * y)",
        "sqrt(x * z)",
    ],
    *["(x - y) / y * 100", "greatest(x, z)", "100 * x / (x + y + z)"],
    *["(x - avg(x) OVER ()) / stddev_samp(x) OVER ()", "(y - min(y) OVER ()) / (max(y) OVER () - min(y) OVER ())"],
    *["y / sum(y) OVER ()", "x / sum(x) OVER (PARTITION BY kind)", "x - avg(x) OVER (PARTITION BY kind)"],
    "x * CASE kind WHEN 'tea-green' THEN 1.1 WHEN 'coffee-dark' THEN 0.95 ELSE 2 END",
    "CASE WHEN z < 18 THEN 'low' WHEN z < 40 THEN 'middle' ELSE 'high' END",
    "CASE WHEN y <= quantile_cont(y, 0.25) OVER () THEN 1 WHEN y <= median(y) OVER () THEN 2"
    " WHEN y <= quantile_cont(y, 0.75) OVER () THEN 3 ELSE 4 END",
    *["x > 50 AND kind = 'tea-green'", "CAST(z >= 50 OR t < 0 AS INT)", "x > z", "CAST(kind = 'juice-red' AS INT)"],
    *["dense_rank() OVER (ORDER BY kind) - 1", "count(*) OVER (PARTITION BY kind) / count(*) OVER ()"],
    *[
        "avg(y) OVER (PARTITION BY kind)",
        "median(x) OVER (PARTITION BY kind)",
        "sum(z) OVER (ROWS UNBOUNDED PRECEDING)",
    ],
    *["length(code)", "upper(kind)", "split_part(code, '/', 1)", "left(kind, 3)", "kind || ':' || code"],
    *['year("at")', 'hour("at")', 'dayname("at")', 'CAST("at" AS DATE)', '"at" + INTERVAL 2 HOUR'],
    "CASE kind WHEN 'tea-green' THEN 'hot' WHEN 'coffee-dark' THEN 'hot' WHEN 'juice-red' THEN 'cold' ELSE 'any' END",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_found_formula_holds_and_also_on_other_rows(formula):
    old = shop(0)
    new = old.with_columns(made=pl.from_pandas(run(formula, old)))
    (found,) = fairline.compare(old, new)["explanations"]
    assert (found["column"], found["match"]) == ("made", 1)
    assert equal(run(found["sql"], shop(1)), run(formula, shop(1))).mean() > 0.98, found["sql"]


@pytest.mark.parametrize("rows", [12, 40, 300])
@pytest.mark.parametrize("seed", range(4))
def test_random_columns_stay_unexplained(rows, seed):
    rng = np.random.default_rng(seed + 100)
    noise = {
        "real": rng.normal(size=rows),
        "whole": rng.integers(5, size=rows),
        "coin": rng.permutation(rows) % 2,
        "rare": rng.permutation(rows) < 2,
        "word": rng.choice(list("abc"), rows),
        "blurred": shop(seed, rows)["x"] + rng.normal(0, 2, rows),
    }
    found = fairline.compare(
        shop(seed, rows), shop(seed, rows).with_columns(**{n: pl.Series(v) for n, v in noise.items()})
    )
    assert (found["explanations"], found["unexplained"]) == ([], list(noise))


def test_match_is_the_share_of_rows_that_hold():
    old = shop(0).rename({"x": 'the "x"; --'})
    new = old.with_columns(made=pl.when(pl.col("id") < 115).then(-1).otherwise(pl.col('the "x"; --') * 3))
    (found,) = fairline.compare(old, new)["explanations"]
    assert (found["sql"], found["match"]) == ('"the ""x""; --" * 3', 0.95)


@pytest.mark.parametrize(
    ("fill", "words"),
    [
        (pl.col("x").fill_null(pl.col("x").mean()), "its mean"),
        (pl.col("x").fill_null(0), "with 0"),
        (pl.col("x").forward_fill(), "the previous value"),
        (pl.col("x").interpolate(), "interpolation along id"),
        (pl.col("x").fill_null(pl.col("x").median().over("kind")), "the median of its kind"),
    ],
)
def test_filled_gaps(fill, words):
    old = shop(0).with_columns(x=pl.when(pl.col("id") % 7 != 5).then("x"))
    assert words in fairline.compare(old, old.with_columns(fill))["summary"]


GAPPY = shop(0).with_columns(x=pl.when(pl.col("id") % 7 != 5).then("x"))


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        (shop(0), shop(0).filter(pl.col("z") <= 50), "filter", "those where z > 50"),
        (shop(0), shop(0).filter(pl.col("kind") != "water-still"), "filter", "those where kind = 'water-still'"),
        (GAPPY, GAPPY.drop_nulls(), "blanks", "those without x"),
        (pl.concat([shop(0), shop(0)[5:20]]), shop(0), "duplicates", "duplicates"),
        (readings(), readings()[48:], "date cut", "those before 2024-01-03"),
    ],
)
def test_removed_rows(old, new, kind, words):
    found = fairline.compare(old, new)
    assert (found["removed_rows"]["kind"], found["removed_rows"]["words"]) == (kind, words)
    assert run(found["removed_rows"]["sql"], old).fillna(False).sum() == old.height - new.height


def test_rows_removed_at_random_get_no_reason_but_a_warning():
    found = fairline.compare(shop(0), shop(0).sample(150, seed=1))
    assert found["removed_rows"] is None
    assert "Warning" in found["summary"]


def test_the_changelog():
    whole = readings(24 * 62, start=datetime(2023, 12, 1)).rename({"sensor_0": "T"})
    new = whole.with_columns((pl.col("T") * 1.8 + 32).round(2))
    new[3, "sensor_1"] = new[9, "sensor_1"] = 1
    assert fairline.compare(whole.head(24 * 31), new)["summary"] == (
        "Added January 2024 (744 rows). Corrected 2 values in sensor_1. T changed from °C to °F: T × 1.8 + 32."
    )


def test_a_new_base():
    rng = np.random.default_rng(0)
    old = pl.DataFrame(
        {
            "land": np.repeat(list("ABCDE"), 20),
            "year": np.tile(np.arange(2000, 2020), 5),
            "cpi": rng.uniform(50, 150, 100),
        }
    )
    new = old.with_columns(pl.col("cpi") / pl.col("cpi").filter(pl.col("year") == 2015).first().over("land") * 100)
    found = fairline.compare(old, new)
    assert (found["relation"], found["bump"]) == ("revision", "major")
    assert found["summary"] == "cpi got a new base: year 2015 = 100, for each land."


LONG = readings().unpivot(index="time", variable_name="sensor")


@pytest.mark.parametrize(
    ("old", "new", "reshaped"),
    [
        (readings(), LONG, "wide to long"),
        (LONG, readings(), "long to wide"),
        (LONG, LONG.group_by("sensor").agg(pl.col("value").max().alias("top"), pl.len()), "aggregate"),
        (
            readings(),
            readings().group_by(pl.col("time").dt.date()).mean().with_columns(pl.selectors.float().round(2)),
            "aggregate",
        ),
        (readings(), readings()[::24], None),
    ],
)
def test_reshaping_and_aggregates(old, new, reshaped):
    found = fairline.compare(old, new)
    assert (found["reshaped"], found["relation"]) == (reshaped, "derivation" if reshaped else "revision")


def test_the_semantic_data_versioning_benchmark():
    """Of the 55 added columns: how many are explained exactly, and how many of those formulas hold on other rows."""
    added = exact = general = 0
    for row in csv.DictReader(public_data("explanations/problem_sets.csv").read_text().splitlines()):
        old, new, other_old, other_new = (
            public_data(f"explanations/{name.split('/')[-1]}") for name in list(row.values())[:4]
        )
        added += len(set(pd.read_csv(new)) - set(pd.read_csv(old)) - {"orig_index"})
        for found in fairline.compare(old, new)["explanations"]:
            if found["column"] not in [*pd.read_csv(old), "orig_index"] and holds(found, old, new):
                exact += 1
                general += holds(found, other_old, other_new)
    assert (added, exact >= 50, general >= 46) == (55, True, True), (exact, general)


def holds(found, old, new):
    before, after = pd.read_csv(old), pd.read_csv(new)
    before["guess"] = run(found["sql"], pl.from_pandas(before))
    shared = [name for name in after if name in before and name != "orig_index"]
    both = after.merge(before.drop_duplicates(shared)[[*shared, "guess"]], on=shared)
    return len(both) > 0 and bool(equal(both["guess"], both[found["column"]]).all())
