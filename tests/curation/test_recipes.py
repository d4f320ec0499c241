import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from fairline import meter
from fairline.toolkit.operations import OPERATIONS
from fairline.toolkit.recipes import Recipe, run_recipe
from tests.support.people import people
from tests.support.samples import readings

RECIPE = """
effort: frugal
seed: 3
steps:
  - missing: {values: -200}
  - impute
  - operation: outliers
    method: isolation-forest
"""
RAW = readings().with_columns(pl.when(pl.int_range(400) % 9 == 0).then(-200).otherwise("sensor_0").alias("sensor_0"))


def test_a_recipe_gives_the_same_table_again_from_its_own_record(command, saved, tmp_path):
    done = command(
        "apply", saved(RAW), "--recipe", saved(RECIPE, "recipe.yaml"), "-o", tmp_path / "out.parquet", "--json"
    )
    steps = json.loads(done.stdout)["steps"]
    record = {
        "steps": [{step["operation"]: step["parameters"]} for step in steps],
        "effort": "frugal",
        "seed": steps[0]["seed"],
    }

    assert_frame_equal(
        fairline.apply(RAW, recipe=record).table.to_polars(),
        pl.read_parquet(tmp_path / "out.parquet"),
        check_exact=True,
    )
    assert (
        not fairline.apply(RAW, recipe=record, seed=4)
        .table["outlier_score"]
        .equals(pl.read_parquet(tmp_path / "out.parquet")["outlier_score"])
    )


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["polish"], "no operation “polish”"),
        ([{"impute": {"method": "magic"}}], "impute: method: Input should be"),
        ([{"impute": {"colour": 1}}], "impute: colour: There is no such parameter"),
        ([{"winsorise": {"lower": 0.9}}], "winsorise: lower:"),
        ([{"deduplicate": {"indexing": "block"}}], "deduplicate: on:"),
        (
            ["impute", {"drop-columns": {"columns": "sensor_0"}}, {"scale": {"columns": "sensor_0"}}],
            r"Step 3 \(scale\): columns:",
        ),
        ([], "steps:"),
        ("a: &a [1]\nsteps: *a", "aliases"),
    ],
)
def test_bad_parameters_are_refused_by_name_before_any_work(steps, message):
    started = []
    with pytest.raises(fairline.InputError, match=message):
        run_recipe(Recipe.parse(steps), fairline.read(RAW), lambda step, _: started.append(step))
    assert started == []


def test_a_failed_step_names_itself_and_writes_nothing(command, saved, tmp_path):
    done = command("apply", saved(RAW), "filter", "where=absent > 1", "-o", tmp_path / "out.csv")
    assert (done.returncode, done.stderr.startswith("fairline: Step 1 (filter): ")) == (2, True)
    assert not (tmp_path / "out.csv").exists()


def test_parameters_on_the_command_line(command, saved, tmp_path):
    command(
        "apply",
        saved("2020,b,c\n1,2,x\n3,4,y\n"),
        "drop-columns",
        'columns=["2020", "c"]',
        "effort=frugal",
        "-o",
        tmp_path / "out.csv",
    )
    assert (tmp_path / "out.csv").read_text() == "b\n2\n4\n"
    listed = json.loads(command("operations", "--json").stdout)["operations"]
    assert [operation["name"] for operation in listed] == [*OPERATIONS, "augment"]


AWKWARD = [
    readings(30),
    readings(2),
    people(40),
    pl.DataFrame({"a": [None] * 30, "b": [1] * 30, "c": [float("inf"), None, 1.5] * 10, "d": [True, None, False] * 10}),
    readings(60).with_columns(pl.when(pl.int_range(60) % 7 != 3).then(pl.col("time", "sensor_0"))),
    readings(60).with_columns(
        pl.col("time").dt.replace_time_zone("UTC"), pl.col("sensor_0").cast(pl.Decimal(30, 2)).shift()
    ),
]


@pytest.mark.parametrize("frame", AWKWARD)
@pytest.mark.parametrize("name", [name for name in OPERATIONS if name not in ("cast", "rename", "filter")])
def test_with_no_settings_every_operation_gives_a_table_or_says_what_it_lacks(name, frame):
    try:
        outcome = fairline.apply(frame, name).table.rows
    except fairline.InputError as error:
        lacks = ("a numeric column that varies", "to resample along", "quasi_identifiers:", "too few for a group")
        lacks += ("target: Field required", "no column of dates", "give at most")
        outcome = any(words in str(error) for words in lacks)
    assert outcome


def test_every_finding_suggests_a_step_that_cures_it():
    frame = pl.concat([RAW[:100], RAW[110:], RAW[:3]]).with_columns(
        empty=None,
        city=pl.Series(["New York", "new york", "Oslo"] * 131),
        remark=pl.Series(["n/a", "fine", "quite fine"] * 131),
        level=pl.when(pl.int_range(393) % 50 == 0).then(None).otherwise(pl.col("sensor_1") * 2),
    )
    rules = {"fields": [{"name": "sensor_2", "constraints": {"maximum": 70}}]}
    findings = fairline.profile(frame, rules=rules)["findings"]
    assert len({finding["kind"] for finding in findings}) >= 8
    for finding in findings:
        left = fairline.profile(fairline.apply(frame, recipe=[finding["fix"]]).table, rules=rules)["findings"]
        assert (finding["kind"], finding["columns"]) not in [(one["kind"], one["columns"]) for one in left]


def test_energy_is_cpu_time_by_watts_by_the_grid(monkeypatch):
    monkeypatch.setenv("FAIRLINE_COUNTRY", "ie")
    with meter.metered() as cost:
        sum(range(3_000_000))
    assert cost.cpu_seconds > 0.005
    assert cost.joules == cost.cpu_seconds * meter.watts_per_core()
    assert cost.grams_co2 == pytest.approx(cost.joules / 3.6e6 * 312.812)
    assert meter.watts_of("Intel(R) Core(TM) i7-8700 CPU @ 3.20GHz", 6) == pytest.approx(65 / 6)
    assert meter.watts_of("Some virtual processor", 2) == meter.TYPICAL_WATTS_PER_CORE
