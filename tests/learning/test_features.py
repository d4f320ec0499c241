"""Operations that prepare a table for learning."""

import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import rdflib
from polars.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression
from sklearn.metrics import silhouette_score

import fairline
from fairline.tables.operation import Context
from fairline.tables.table import Table
from fairline.toolkit.operations import describe_operations, make_operation
from tests.support.catalogue import DATASETS

START = datetime(2024, 2, 28, 22)


def mixed(rows=120):
    rng = np.random.default_rng(0)
    rare = np.arange(rows) % 6 == 0
    return pl.DataFrame(
        {
            "time": [START + timedelta(hours=hour) for hour in range(rows)],
            "size": rng.normal(size=rows) + 8 * rare,
            "count": rng.integers(100, size=rows),
            "colour": np.where(rare, "red", rng.choice(["green", "blue"], rows)),
            "serial": [f"unit {row}" for row in range(rows)],
            "constant": 1.5,
            "kind": np.where(rare, "rare", "common"),
        }
    )


def awkward():
    frame = mixed(60).with_columns(pl.col("time").dt.replace_time_zone("Europe/Dublin"))
    frame = frame.with_columns(pl.when(pl.int_range(60) % 7 != 3).then(pl.col("time", "size", "colour", "kind")))
    return frame.with_columns(
        empty=pl.lit(None, pl.Float64),
        blank=pl.lit(None, pl.String),
        wild=pl.Series([float("inf"), None, 1e200, float("nan"), 2.5] * 12),
        price=(pl.col("size") * 3).cast(pl.Decimal(30, 2)),
        open=pl.Series([True, None, False] * 20),
        day=pl.col("time").dt.date(),
        clock=pl.col("time").dt.time(),
    ).rename({"size": "^größe (m²)", "count": "0", "colour": "label", "price": "row"})


def applied(frame, name, /, **parameters):
    return fairline.apply(frame, name, **parameters).table.to_polars()


STEPS = [
    *(("balance", {"target": "kind", "method": method, "flag": True}) for method in ("smote", "repeat", "undersample")),
    ("jitter", {}),
    ("jitter", {"copies": 2, "flag": True}),
    ("select-features", {}),
    *(
        ("select-features", {"target": target, "method": method})
        for method in ("correlation", "information-gain", "recursive-elimination")
        for target in ("kind", "^größe (m²)")
    ),
    *(
        ("reduce", {"method": method, "keep": "kind"})
        for method in ("pca", "incremental-pca", "random-projection", "hashing", "tsne")
    ),
    *(("coreset", {"target": target}) for target in (None, "kind", "0")),
    ("calendar", {"cyclic": True}),
    ("calendar", {"time": "day", "parts": ["week", "hour"]}),
    ("lags", {}),
    ("lags", {"columns": ["0", "^größe (m²)", "row"], "windows": 3, "by": "label", "time": "time", "every": "1h"}),
]


@pytest.mark.parametrize(("name", "parameters"), STEPS)
def test_an_awkward_table_gives_the_promised_columns_and_the_same_result_twice(name, parameters):
    frame, step = awkward(), make_operation(name, parameters)
    first, second = (step.apply(Table(frame), Context("frugal", seed=3)).frame for _ in range(2))
    assert first.write_csv() == second.write_csv()
    assert set(step.columns_after(frame.columns)) <= set(first.columns)
    assert all(frame.schema.get(column, kind) == kind for column, kind in first.schema.items())
    assert all(column.is_finite().all() for column in first if column.name.startswith("component"))


@pytest.mark.parametrize(("name", "parameters"), STEPS)
@pytest.mark.parametrize("rows", [1, 2, 4])
def test_a_tiny_table_works_or_is_refused(name, parameters, rows):
    try:
        assert make_operation(name, parameters).apply(Table(awkward().head(rows)), Context("frugal")).frame.height
    except fairline.InputError as error:
        refusal = str(error)
    else:
        refusal = "."
    assert refusal.endswith(".")


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("balance", {"target": "size"}, "too many different values"),
        ("balance", {"target": "constant"}, "at least two"),
        ("balance", {"target": "absent"}, "target: there is no column"),
        ("jitter", {"columns": "colour"}, "must be of type"),
        ("select-features", {"method": "information-gain"}, "needs one"),
        ("coreset", {"target": "kind", "task": "quantity"}, "not a quantity"),
        ("reduce", {"components": 50}, "at most 8"),
        ("reduce", {"method": "tsne", "components": 4}, "at most 3"),
        ("reduce", {"columns": ["serial", "constant"]}, "that varies"),
        ("calendar", {"parts": "season"}, "there is no “season”"),
        ("calendar", {"time": "size"}, "must be of type"),
        ("lags", {"steps": 0}, "greater than or equal to 1"),
        ("lags", {"time": "count", "every": "1h"}, "dates or timestamps"),
    ],
)
def test_bad_settings_are_explained(name, parameters, words):
    with pytest.raises(fairline.InputError, match=words):
        applied(mixed(), name, **parameters)


def test_a_recipe_may_name_only_the_columns_that_are_sure_to_be_there():
    steps = [
        {"calendar": {"parts": "hour"}},
        {"lags": {"columns": "size"}},
        {"reduce": {"columns": ["calendar_hour", "size_lag_1"], "components": 1}},
        {"select-features": {"target": "kind", "keep": "component_1"}},
    ]
    assert fairline.apply(mixed(), recipe=[*steps, {"jitter": {"columns": "component_1"}}]).table.rows == 120
    with pytest.raises(fairline.InputError, match=r"Step 5.*no column “size”"):
        fairline.apply(mixed(), recipe=[*steps, {"jitter": {"columns": "size"}}])
    with pytest.raises(fairline.InputError, match="already a column"):
        fairline.apply(mixed(), recipe=["calendar", "calendar"])


def test_smote_makes_new_rows_within_the_rare_class_and_counts_them():
    frame = mixed()
    run = fairline.apply(frame, "balance", target="kind")
    result, rare = run.table.to_polars(), frame.filter(kind="rare")
    new = result[120:]
    assert_frame_equal(result[:120], frame)
    assert new.select("kind", "colour", "serial", "constant").rows() == [("rare", "red", None, 1.5)] * 80
    assert new["size"].is_between(rare["size"].min(), rare["size"].max()).all()
    assert not set(new["size"]) & set(rare["size"])
    assert (run.marks[0].kind, run.marks[0].rows.tolist()) == ("synthetic", list(range(120, 200)))
    assert run.table.artificial_cells == 80 * 6
    assert not applied(frame, "balance", target="kind", seed=1).equals(result)
    flagged = fairline.apply(frame, "balance", target="kind", flag=True).table
    assert (flagged["synthetic"].sum(), flagged.artificial_cells) == (80, 0)


def test_smote_copes_with_tiny_classes_and_never_mixes_codes():
    frame = pl.DataFrame({"code": [5] * 20 + [10, 90, 7], "kind": ["a"] * 20 + ["b", "b", "c"]})
    run = fairline.apply(frame, "balance", target="kind", labels="code")
    assert set(run.table["kind"].unique_counts()) == {20}
    assert set(run.table["code"]) == {5, 10, 90, 7}
    assert "1 class had a single row" in run.steps[0]["summary"]
    fewer = applied(mixed(), "balance", target="kind", method="undersample", ratio=0.5)
    assert fewer["kind"].unique_counts().to_list() == [20, 40]


def test_jitter_scales_its_noise_to_each_series_and_marks_the_cells():
    levels = np.random.default_rng(0).normal(size=1000) * np.tile([1, 100], 500)
    frame = pl.DataFrame({"time": mixed(500)["time"].gather(np.arange(1000) // 2), "site": ["a", "b"] * 500})
    frame = frame.with_columns(level=pl.Series(levels).scatter(0, None), alarm=pl.int_range(1000) % 3 // 2)
    run = fairline.apply(frame, "jitter", strength=0.1)
    noise = run.table["level"] - frame["level"]
    assert [noise[::2].std(), noise[1::2].std()] == pytest.approx([0.1, 10], rel=0.15)
    assert_frame_equal(run.table.to_polars().drop("level"), frame.drop("level"))
    assert run.marks[0].rows.tolist() == (noise != 0).arg_true().to_list()
    assert run.table.artificial_cells == (noise != 0).sum()


@pytest.mark.parametrize(
    ("method", "outcome", "kept"),
    [
        ("correlation", pl.col("a") + (pl.col("label") == "x"), ["a", "label"]),
        ("information-gain", pl.col("b") ** 2 + 2 * (pl.col("label") == "x"), ["b", "label"]),
        ("recursive-elimination", pl.col("b") * pl.col("c") > 0, ["b", "c"]),
    ],
)
def test_selection_finds_the_columns_that_matter(method, outcome, kept):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.normal(size=800) for name in "abcde"}).with_columns(
        twin=pl.col("a") * -3,
        label=pl.Series(rng.choice(list("xyz"), 800)),
        many=pl.Series(rng.integers(200, size=800)).cast(pl.String),
    )
    result = applied(frame.with_columns(y=outcome), "select-features", target="y", method=method, count=2)
    assert result.columns == [*kept, "y"]


def test_without_a_target_selection_drops_what_repeats_or_says_nothing():
    frame = mixed().drop("kind").with_columns(feet=pl.col("count") * 3.3, hue=pl.col("colour").str.to_uppercase())
    assert applied(frame, "select-features", threshold=0.99).columns == ["time", "size", "count", "colour"]


@pytest.mark.parametrize("method", ["pca", "incremental-pca", "random-projection", "hashing", "tsne"])
def test_reduction_keeps_groups_apart(method, monkeypatch):
    monkeypatch.setattr("fairline.learning.features.reduction._BATCH_CELLS", 400)
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    frame = pl.DataFrame(rng.normal(size=(3, 20))[groups] * 10 + rng.normal(size=(90, 20))).with_columns(group=groups)
    result = applied(frame, "reduce", method=method, keep="group")
    assert result.columns == ["group", "component_1", "component_2"]
    assert silhouette_score(result.drop("group").to_numpy(), groups) > 0.4


def test_a_row_hashes_alike_in_any_table():
    whole, part = (applied(rows, "reduce", method="hashing", components=16) for rows in (mixed(), mixed()[5:7]))
    assert_frame_equal(whole[5:7], part)


@pytest.mark.parametrize(("method", "most"), [("tsne", 10_000), ("umap", 50_000)])
def test_the_slow_maps_refuse_large_tables(method, most):
    with pytest.raises(fairline.InputError, match=f"to {most:,} rows"):
        applied(pl.DataFrame({"a": range(most + 1), "b": range(most + 1)}), "reduce", method=method)


def test_a_coreset_is_real_rows_with_every_class_in_proportion():
    frame = mixed(1200)
    frame[1, "kind"] = "lone"
    result = applied(frame, "coreset", target="kind")
    assert dict(result["kind"].value_counts().rows()) == {"common": 99, "rare": 20, "lone": 1}
    assert_frame_equal(result, frame.filter(pl.col("serial").is_in(result["serial"].implode())))


def test_a_coreset_trains_better_than_random_samples():
    rng = np.random.default_rng(0)
    inputs, slopes = rng.normal(size=(1000, 5)), np.arange(5)
    frame = pl.DataFrame(inputs).with_columns(y=inputs @ slopes + 3 * rng.normal(size=1000))

    def error(rows):
        return np.linalg.norm(LinearRegression().fit(rows.drop("y").to_numpy(), rows["y"]).coef_ - slopes)

    assert error(applied(frame, "coreset", target="y", share=0.05)) < np.mean(
        [error(frame.sample(50, seed=seed)) for seed in range(20)]
    )


def test_calendar_columns_follow_a_date_with_its_clock():
    frame = mixed(60).select(day=pl.col("time").dt.date(), clock=pl.col("time").dt.time())
    assert applied(frame, "calendar").row(51)[2:] == (2024, 3, 2, 6, True, 1)
    late = pl.DataFrame({"at": [datetime(2024, 1, 1, 6, tzinfo=UTC)]})
    assert applied(late, "calendar", parts="hour", cyclic=True).row(0)[1:] == (6, 1, 0)


def test_lags_go_by_time_and_entity_and_leave_the_rows_in_place():
    days = [date(2024, 1, day) if day else None for day in (4, 1, 2, 2, 1, 2, None)]
    frame = pl.DataFrame({"day": days, "shop": list("aaaabba"), "sold": [4.0, 1, 2, 3, 10, 20, 99]})
    settings = {"columns": "sold", "by": "shop", "windows": 2}
    by_reading, by_day = applied(frame, "lags", **settings), applied(frame, "lags", every="1d", **settings)
    assert by_reading["sold_lag_1"].to_list() == [3, None, 1, 1, None, 10, None]
    assert by_reading["sold_mean_2"].to_list() == [2, None, 1, 1, None, 10, None]
    assert by_day["sold_lag_1"].to_list() == [None, None, 1, 1, None, 10, None]
    assert by_day["sold_mean_2"].to_list() == [3, None, 1, 1, None, 10, None]


def test_a_month_before_a_months_end_is_the_previous_end():
    frame = pl.DataFrame({"day": [date(2024, 1, 31), date(2024, 2, 29), date(2024, 4, 30)], "sold": [1.0, 2, 3]})
    assert applied(frame, "lags", every="1mo", steps=[1, 2]).drop("day", "sold").rows()[1:] == [(1, None), (None, 2)]


@pytest.mark.parametrize("every", [None, "1h"])
def test_lags_never_see_the_present_or_the_future(every):
    rng = np.random.default_rng(0)
    frame = mixed(50).select("time").join(pl.DataFrame({"site": ["a", "b", "c"]}), how="cross")
    frame = frame.with_columns(level=rng.normal(size=150)).sample(130, shuffle=True, seed=0)
    later = pl.col("time") >= START + timedelta(hours=25)
    altered = frame.with_columns(level=pl.when(later).then(1e9).otherwise("level"))
    runs = [fairline.apply(one, "lags", steps=[1, 3], windows=4, every=every) for one in (frame, altered)]
    known = [run.table.to_polars().filter(pl.col("time") <= START + timedelta(hours=25)).drop("level") for run in runs]
    assert_frame_equal(*known)
    assert runs[0].steps[0]["report"]["by"] == ["site"]
    assert known[0]["level_mean_4"].count() > 50


@pytest.fixture
def slug(owner):
    owner.upload(slug := owner.create(), mixed().drop("serial"))
    return slug


def test_a_run_in_the_catalogue_records_each_operation_in_prov(owner, slug, client):
    steps = {
        "calendar": {},
        "lags": {"columns": "size"},
        "select-features": {"target": "kind"},
        "reduce": {"keep": "kind"},
        "coreset": {"target": "kind", "share": 0.5},
        "jitter": {},
        "balance": {"target": "kind"},
    }
    recipe = {"steps": [{name: parameters} for name, parameters in steps.items()], "seed": 7}
    upload = owner.outcome(owner.post(f"{DATASETS}{slug}/versions/latest/runs/", recipe=recipe).json()["url"])
    upload = upload if upload["state"] == "ready" else owner.release(upload)
    page = client.get(f"/datasets/{slug}/versions/{upload['version']}", HTTP_ACCEPT="text/turtle")
    query = """SELECT ?name ?parameters ?seed { ?step a prov:Activity ; fl:operation ?name ; fl:position ?position ;
        fl:parameters ?parameters ; fl:seed ?seed } ORDER BY ?position"""
    found = list(rdflib.Graph().parse(data=page.content, format="turtle").query(query))
    assert [(str(name), int(seed)) for name, _, seed in found] == [(name, 7) for name in steps]
    assert json.loads(found[4][1])["share"] == 0.5
    marks = owner.api.get(upload["files"][0]["profile_url"]).json()["marks"]
    assert ("synthetic", 40) in [(mark["kind"], mark["count"]) for mark in marks]


def test_the_cleaning_page_has_every_form_and_runs_a_learning_step(owner, slug, client):
    client.force_login(owner.user)
    address = f"/datasets/{slug}/versions/1.0.0/clean"
    cleaning, learning = client.get(address).text.split("<summary>Prepare for learning</summary>")
    for operation in describe_operations():
        group = learning if f'name="{operation["name"]}-use"' in learning else cleaning
        assert all(f'name="{operation["name"]}-{one["name"]}"' in group for one in operation["parameters"])
    assert ('name="impute-use"' in cleaning, 'name="coreset-use"' in learning) == (True, True)
    form = {"effort": "frugal", "apply": "", "lags-use": "on", "lags-columns": "size"}
    refused = client.post(address, form | {"lags-steps": "0"}).text
    assert "greater than or equal to 1" in refused
    assert "<details open>\n    <summary>Prepare for learning" in refused
    assert client.post(address, form | {"lags-steps": "1; 2"}).status_code == 302
