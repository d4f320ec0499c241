import json
from datetime import date

import frictionless
import polars as pl
import pytest

import fairline
from fairline.quality.schema import propose_schema
from fairline.tables import sql
from fairline.tables.sql import sandbox
from tests.support.samples import readings

FRAME = pl.DataFrame(
    {
        "id": [1, 2, 2, 4],
        "code": ["AB1", "CD2", "e", None],
        "low": [1.5, -1.0, 3.0, 4.0],
        "high": [2, 2, 2, 9],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
    }
)


def field(name, kind="any", **constraints):
    return {"fields": [{"name": name, "type": kind, "constraints": constraints}]}


@pytest.mark.parametrize(
    ("rules", "rows"),
    [
        (field("code", required=True), [4]),
        (field("id", unique=True), [3]),
        (field("low", minimum=0), [2]),
        (field("high", maximum=2.5), [4]),
        (field("day", "date", maximum="2024-01-02"), [3, 4]),
        (field("code", pattern="[A-Z]+[0-9]"), [3]),
        (field("code", minLength=2), [3]),
        (field("code", enum=["AB1", "e"]), [2]),
        (field("low", enum=[3, 4]), [1, 2]),
        (field("low", "integer"), [1]),
        (field("absent"), [1, 2, 3, 4]),
        (field("id") | {"primaryKey": "id"}, [3]),
        ({"conditions": ["low <= high -- a comment"]}, [3]),
        ({"conditions": ["absent > 1"]}, [1, 2, 3, 4]),
    ],
)
def test_a_rule_names_the_rows_that_break_it(rules, rows):
    found = fairline.profile(FRAME, rules=rules)
    assert [violation["rows"] for violation in found["violations"]] == [rows]
    assert found["quality"]["consistency"] == 1 - len(rows) / 4
    assert found["findings"][0]["kind"] == "broken_rule"


@pytest.mark.parametrize(
    "rules", [[1], {"fields": [{}]}, field("a", colour=1), field("a", minimum=[]), field("a", pattern="("), {"a": 1}]
)
def test_rules_that_cannot_be_applied_are_refused(rules):
    with pytest.raises(fairline.InputError, match="Table Schema"):
        fairline.profile(FRAME, rules=rules)


def test_frictionless_and_fairline_agree_on_proposed_rules(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = readings(100).with_columns(
        site=pl.Series(["north", "south"] * 50), code=pl.format("S.{}", pl.int_range(100, 200))
    )
    fairline.convert(frame, "good.csv")
    frame[3, "site"], frame[5, "code"], frame[7, "sensor_1"], frame[9, "sensor_2"] = "east", "Sx105", -1, None
    fairline.convert(frame, "bad.csv")
    command("profile", "good.csv", "--propose-rules", "rules.json")

    for name, rows in (("good.csv", []), ("bad.csv", [4, 6, 8, 10])):
        theirs = frictionless.validate(name, schema="rules.json").flatten(["rowNumber"])
        ours = json.loads(command("profile", name, "--rules", "rules.json", "--json").stdout)["violations"]
        assert sorted(row for violation in ours for row in violation["rows"]) == [row - 1 for (row,) in theirs] == rows


def test_the_next_period_keeps_the_rules_that_the_first_proposed():
    rules = propose_schema(fairline.profile(readings()))
    assert fairline.profile(readings(seed=5), rules=rules)["quality"]["consistency"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "COPY data TO '{}'",
        "SELECT * FROM read_text('{}')",
        "FROM '{}'",
        "SELECT 1; SELECT 2",
        "SET threads = 9",
        "DROP VIEW data",
    ],
)
def test_users_sql_can_only_select_from_the_table(saved, text):
    other = saved("secret\n1\n")
    with pytest.raises(fairline.InputError, match="cannot run"):
        sql.select(fairline.read(FRAME), text.format(other))
    assert other.read_text() == "secret\n1\n"


def test_users_sql_has_limits(monkeypatch):
    table = fairline.read(FRAME)
    with pytest.raises(fairline.InputError, match="time limit"):
        sql.select(table, "SELECT sum(a.range * b.range) FROM range(10000000) a, range(10000000) b", seconds=1)
    monkeypatch.setattr(sandbox, "MEGABYTES", 600)
    with pytest.raises(fairline.InputError, match=r"(?i)memory"):
        sql.select(table, "SELECT length(repeat('x', 2000000000) || id) FROM data")
    assert sql.select(table, "SELECT sum(high)::INT FROM data").item() == 15
