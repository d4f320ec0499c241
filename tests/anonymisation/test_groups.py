from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import accumulate, product

import numpy as np
import polars as pl
import pytest

from fairline.anonymisation.groups.operation import KAnonymise
from fairline.anonymisation.groups.roles import roles_of, singled_out
from fairline.errors import InputError
from fairline.tables.operation import Context
from fairline.tables.reading.files import read_file
from fairline.tables.table import Table
from tests.support.needs import public_data

USUAL = ["age", "education", "marital-status", "occupation", "sex", "native-country"]
TOWNS = [["Lyon", "France", "Europe"], ["Nice", "France", "Europe"], ["Bonn", "Germany", "Europe"], ["Lima", "Peru"]]


def anonymised(frame, **parameters):
    return KAnonymise(**parameters).apply(Table(pl.DataFrame(frame)), Context())


def public(name):
    return read_file(public_data(f"people/{name}.csv"))[0].to_polars()


def nameless(frame):
    return frame.rename({name: f"c{place}" for place, name in enumerate(frame.columns, 1)})


def grouped(frame, names, column):
    groups = defaultdict(list)
    for key, value in zip(frame.select(names).rows(), frame[column], strict=True):
        groups[key].append(value)
    return list(groups.values())


def distance(group, everyone):
    """The earth mover's distance, straight from its definition."""
    here, overall = Counter(group), Counter(everyone)
    gaps = [here[value] / len(group) - overall[value] / len(everyone) for value in sorted(overall)]
    if isinstance(everyone[0], str):
        return sum(map(abs, gaps)) / 2
    return sum(map(abs, accumulate(gaps))) / (len(gaps) - 1)


def covers(label, value):
    if label is None or value is None:
        return label == value or str(label).endswith(" or blank")
    if not isinstance(label, str):
        return label == value
    parse = date.fromisoformat if isinstance(value, date) else type(value)
    stretches = [part.split(" to ") for part in label.split(" or ") if part != "blank"]
    return any(parse(ends[0]) <= value <= parse(ends[-1]) for ends in stretches)


def patients(rows, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "sex": random.choice(["F", "M"], rows),
            "town": random.choice([path[0] for path in TOWNS], rows),
            "postcode": [f"P{code}" for code in random.integers(100, 140, rows)],
            "born": [date(1950, 1, 1) + timedelta(int(days)) for days in random.integers(0, 9000, rows)],
            "height": random.normal(0, 1, rows).round(1),
            "diagnosis": random.choice(["asthma", "flu", "diabetes", "gout"], rows, p=[0.5, 0.3, 0.1, 0.1]),
            "income": random.integers(10, 60, rows) * 1000,
        }
    )


@pytest.mark.parametrize("seed", range(40))
def test_promises_hold_and_labels_are_true(seed):
    random = np.random.default_rng(seed)
    frame = patients(int(random.integers(40, 300)), seed)
    names = random.choice(frame.columns[:6], random.integers(1, 5), replace=False).tolist()
    for name in names:
        blanked = np.flatnonzero(random.random(frame.height) < random.choice([0, 0.01, 0.3, 1]))
        frame = frame.with_columns(frame[name].clone().scatter(blanked, None))
    k, secret = int(random.integers(2, 12)), ["diagnosis", "income"][seed % 2]
    fewest, furthest = [None, 2, 3][seed % 3], [None, 0.1, 0.3, None, 0.2][seed % 5]

    outcome = anonymised(frame, k=k, quasi_identifiers=names, sensitive=secret, l=fewest, t=furthest)

    groups = grouped(outcome.frame, names, secret)
    reached = {
        "l": min(len(set(group)) for group in groups),
        "t": max(distance(group, frame[secret].to_list()) for group in groups),
    }
    assert min(map(len, groups)) == outcome.report["after"]["smallest_group"] >= k
    assert reached["l"] >= (fewest or 1)
    assert reached["t"] <= (furthest or 1) + 1e-9
    assert outcome.report["sensitive"][secret] == pytest.approx(reached, abs=1e-9)
    assert outcome.report["after"]["discernibility"] == sum(len(group) ** 2 for group in groups)
    assert outcome.frame.drop(names).equals(frame.drop(names))
    assert all(all(map(covers, outcome.frame[name], frame[name])) for name in names)


@pytest.mark.parametrize("k", [5, 10])
def test_adult_keeps_small_groups(k):
    sizes = [
        len(group) for group in grouped(anonymised(public("adult"), k=k, quasi_identifiers=USUAL).frame, USUAL, "age")
    ]
    assert min(sizes) >= k
    assert sum(size**2 for size in sizes) < 1_000_000


def test_blanks_are_a_value_of_their_own():
    assert anonymised({"age": [1, None, 2, None]}, k=2).frame["age"].to_list() == ["1 to 2", None, "1 to 2", None]
    lone = anonymised({"age": [1.0, 2.0, 3.5, float("nan")]}, k=2)
    assert lone.frame["age"].to_list() == ["1 to 2", "1 to 2", "3.5 or blank", "3.5 or blank"]


def test_reports_risk_before_and_after():
    report = anonymised({"age": [20, 21, 30, 30]}, k=2).report
    assert [report[when]["highest_risk"] for when in ("before", "after")] == [1, 0.5]
    assert [report[when]["rows_at_risk"] for when in ("before", "after")] == [2, 0]
    assert [report[when]["detail_lost"] for when in ("before", "after")] == [0, 0.25]


@pytest.mark.parametrize(
    ("towns", "expected"),
    [
        (["Lyon", "Bonn", "Nice", "Bonn"], ["France", "Bonn", "France", "Bonn"]),
        (["Lyon", "Lima", "Bonn", "Lima"], ["Europe", "Lima", "Europe", "Lima"]),
        (["Lyon", None, "Nice", None], ["France", None, "France", None]),
        (["Lyon", "Lima", None], ["*", "*", "*"]),
    ],
)
def test_hierarchies_give_the_narrowest_shared_term(towns, expected):
    assert anonymised({"town": towns}, k=2, hierarchies={"town": TOWNS}).frame["town"].to_list() == expected


@pytest.mark.parametrize("seed", range(5))
def test_hierarchies_of_numbers_and_text_together(seed):
    frame = patients(300, seed)
    hierarchies = {"town": TOWNS, "age": [[age, f"{age // 10}0s", "*"] for age in range(100)]}
    result = anonymised(frame, quasi_identifiers=["age", "town", "sex"], hierarchies=hierarchies).frame
    assert min(map(len, grouped(result, ["age", "town", "sex"], "age"))) >= 5
    for name, paths in hierarchies.items():
        allowed = {path[0]: [*map(str, path), "*"] for path in paths}
        assert all(str(label) in allowed[value] for label, value in zip(result[name], frame[name], strict=True))


def test_headings_never_clash_with_working_names():
    frame = {"group": [1, 2, 3, 4], "code": [1, 1, 2, 2], "len": [5, 6, 7, 8]}
    assert anonymised(frame, k=2, quasi_identifiers=list(frame)).report["after"]["groups"] == 2


@pytest.mark.parametrize(
    ("columns", "parameters", "blamed"),
    [
        (["age"], {"k": 51}, "k"),
        (["height"], {}, "quasi_identifiers"),
        (["age"], {"t": 0.2}, "sensitive"),
        (["age"], {"quasi_identifiers": "age", "sensitive": "age"}, "sensitive"),
        (["age", "diagnosis"], {"l": 5}, "l"),
        (["town"], {"hierarchies": {"town": TOWNS[:2]}}, "hierarchies"),
        (["town"], {"hierarchies": {"town": [*TOWNS, ["Lyon", "Spain"]]}}, "hierarchies"),
        (["age", "town"], {"quasi_identifiers": "age", "hierarchies": {"town": TOWNS}}, "hierarchies"),
    ],
)
def test_refusals_name_the_parameter(columns, parameters, blamed):
    with pytest.raises(InputError, match=f"^{blamed}: "):
        anonymised(patients(50).select(columns), **parameters)


@pytest.mark.parametrize("rename", [pl.DataFrame.clone, nameless])
@pytest.mark.parametrize("name", ["adult", "titanic"])
def test_people_are_singled_out_until_anonymised(name, rename):
    frame = rename(public(name))
    assert singled_out(Table(frame)) == roles_of(Table(frame))
    assert singled_out(Table(anonymised(frame).frame)) is None


def test_roles_come_from_values_without_headings():
    roles = roles_of(Table(nameless(public("adult"))))
    assert {"c1", "c4", "c5", "c6", "c7", "c9", "c10", "c14"} <= set(roles.quasi_identifiers)
    assert roles.sensitive == ["c15"]


@pytest.mark.parametrize("rows", [12, 200, 5000])
def test_patients_are_singled_out(rows):
    frame = patients(rows).with_columns(platelet_count=pl.col("income"))
    assert singled_out(Table(frame)).sensitive == ["diagnosis", "income"]
    assert singled_out(Table(frame.lazy()))
    assert singled_out(Table(frame.drop("diagnosis", "income"))) is None


@pytest.mark.parametrize("folder", ["sensors", "histories", "outliers", "energy"])
def test_public_data_about_things_is_not_singled_out(folder):
    paths = [path for path in public_data(folder).rglob("*") if path.suffix in (".csv", ".parquet")]
    assert paths
    assert not any(singled_out(table) for path in paths for table in read_file(path))


@pytest.mark.parametrize("figure", ["count", "mean_income", "income", "c5"])
@pytest.mark.parametrize("share", [1, 0.4])
def test_statistics_are_not_singled_out(figure, share):
    cells = product(range(18, 90), ["Female", "Male"], ["North", "South", "East"], ["asthma", "flu"])
    frame = pl.DataFrame(list(cells), ["age", "sex", "region", "diagnosis"], orient="row").sample(
        fraction=share, seed=1
    )
    figures = pl.Series(figure, np.random.default_rng(0).integers(0, 900, frame.height))
    assert singled_out(Table(frame.with_columns(figures))) is None


@pytest.mark.parametrize(
    "giveaway",
    [
        {"breed": pl.lit("Collie")},
        {"kind": pl.lit("horse")},
        {"age": pl.col("age") // 6, "coat": pl.col("sex").replace({"F": "black", "M": "white"})},
    ],
)
def test_animals_are_not_singled_out(giveaway):
    assert singled_out(Table(patients(200).select("age", "sex", "diagnosis").with_columns(**giveaway))) is None


@pytest.mark.parametrize("oldest", ["90+", "unknown", "85-89"])
def test_ages_count_when_one_of_them_makes_the_column_text(oldest):
    frame = patients(200).select(pl.col("age").cast(pl.String).replace("89", oldest), "sex", "diagnosis")
    assert singled_out(Table(frame)).quasi_identifiers == ["age", "sex"]
