import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

import fairline
from fairline.versioning.similarity import autoencoder
from tests.support.experiments import EXPECTED, EXPERIMENTS, changed
from tests.support.needs import public_data
from tests.support.samples import readings, row_percentages, with_cell

OLD = readings()
NUMBERS = cs.numeric()


def labels(old, new):
    found = fairline.compare(old, new)
    return found["relation"], found["bump"]


def noisy(frame, size):
    rng = np.random.default_rng(0)
    return frame.with_columns(
        pl.col(name) + rng.normal(0, size, frame.height) for name in frame.select(NUMBERS).columns
    )


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (OLD.reverse().select(reversed(OLD.columns)), ("alternate", "patch")),
        (with_cell(OLD, 0, "sensor_1", 0.5), ("revision", "patch")),
        (OLD.with_columns(NUMBERS.round(0)), ("revision", "minor")),
        (noisy(OLD, 0.3), ("revision", "minor")),
        (OLD.with_columns(extra=1), ("revision", "minor")),
        (OLD.filter(pl.col("sensor_0").is_between(40, 45)), ("revision", "minor")),
        (OLD.drop("sensor_3"), ("revision", "major")),
        (OLD.with_columns(pl.col("sensor_3") + 0.5), ("revision", "major")),
        (noisy(OLD.with_columns(NUMBERS * 1000), 50), ("revision", "major")),
        (OLD.with_columns(NUMBERS.log()).reverse(), ("revision", "major")),
        (readings(seed=1, start=datetime(2025, 1, 1)), ("continuation", "minor")),
        (row_percentages(OLD).with_columns(NUMBERS.round(2)), ("derivation", "major")),
        (OLD.with_columns(NUMBERS - pl.mean_horizontal(NUMBERS)), ("derivation", "major")),
        (OLD.with_columns(pl.col(f"sensor_{i}").shuffle(i) for i in range(6)), ("derivation", "major")),
        (
            OLD.select("time", rain=pl.col("sensor_0").shuffle(1), sun=pl.col("sensor_1").shuffle(2) + 1000),
            ("unrelated", "major"),
        ),
    ],
)
def test_kinds_of_change(keyed, new, expected):
    assert labels(*(frame if keyed else frame.drop("time") for frame in (OLD, new))) == expected


def test_another_sample_numbered_from_the_start_again_is_a_continuation():
    assert labels(*(readings(seed=seed).drop("time").with_row_index("id") for seed in (0, 1))) == (
        "continuation",
        "minor",
    )


def test_tables_with_one_numeric_column_or_none_get_their_labels_from_the_diff():
    one = OLD.select("time", "sensor_0")
    words = pl.DataFrame({"code": [f"c{i}" for i in range(300)], "size": ["small", "large", "huge"] * 100})
    found = fairline.compare(one, one.with_columns(NUMBERS * 10))
    assert (found["relation"], found["bump"], found["similarity"]["pca"]) == ("revision", "major", None)
    assert "2 shared numeric columns" in found["similarity"]["reason"]
    assert labels(words, with_cell(words, 0, "size", "tiny")) == ("revision", "patch")
    assert labels(words, words.with_columns(pl.col("size").str.head(1))) == ("revision", "major")


def test_removing_rows_is_drift_however_much_the_structure_moves():
    outages = OLD.with_columns(
        pl.when(pl.int_range(400) % 10 == 0).then(-200).otherwise(name).alias(name) for name in OLD.columns[1:4]
    )
    found = fairline.compare(outages, outages.filter(pl.col("sensor_0") > 0))
    assert found["similarity"]["pca"]["substantial"]
    assert (found["relation"], found["bump"]) == ("revision", "minor")


def test_drift_sees_the_change_of_scale_that_the_pca_cannot():
    similarity = fairline.compare(OLD, OLD.with_columns(pl.col("sensor_2") * 1000))["similarity"]
    assert similarity["pca"]["overall"] == pytest.approx(1)
    assert [(d["column"], d["scale"]) for d in similarity["drift"] if d["substantial"]] == [
        ("sensor_2", pytest.approx(1000))
    ]


def test_the_similarity_is_seeded_and_copes_with_a_gap_in_nearly_every_row():
    holed = pl.from_pandas(
        OLD.drop("time").to_pandas().mask(np.random.default_rng(0).random((400, 6)) < 0.3)
    ).with_columns(OLD["time"])
    first, second = (fairline.compare(OLD, holed)["similarity"] for _ in range(2))
    assert first == second
    assert first["pca"]["interval"][0] <= first["pca"]["overall"] > 0.99
    assert not first["pca"]["substantial"]


def test_the_components_are_the_papers_correlations_of_loading_vectors():
    new = row_percentages(OLD)
    loadings = [np.linalg.svd(((m := f.drop("time").to_numpy()) - m.mean(0)) / m.std(0))[2] for f in (OLD, new)]
    expected = [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(*loadings, strict=True)]
    found = fairline.compare(OLD, new)["similarity"]["pca"]["components"]
    assert found == pytest.approx(expected[: len(found)])


@pytest.mark.filterwarnings("ignore:The pynvml package")
def test_the_autoencoders_gradients_are_those_of_its_error():
    import torch

    rng = np.random.default_rng(0)
    values, present = rng.normal(size=(30, 4)), rng.random((30, 4)) < 0.8
    weights = autoencoder.fit(values, 2)
    tensors = [torch.tensor(part, requires_grad=True) for part in weights]
    signal = torch.tensor(values)
    for layer in range(4):
        signal = signal @ tensors[2 * layer] + tensors[2 * layer + 1]
        signal = signal if layer % 2 else signal.relu()
    ((signal - torch.tensor(values)) * torch.tensor(present)).square().mean().backward()
    for ours, theirs in zip(autoencoder.gradients(weights, values, present), tensors, strict=True):
        assert ours == pytest.approx(theirs.grad.numpy())


def test_a_plain_comparison_loads_no_heavy_library(saved):
    paths = saved(readings().write_csv(), "old.csv"), saved(readings()[1:].write_csv(), "new.csv")
    code = "import sys, fairline; fairline.compare(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, *paths], text=True).split()
    assert not {"torch", "scipy", "sklearn", "pandas", "duckdb"} & set(loaded)


def test_the_autoencoder_sees_a_lost_curve_that_the_pca_misses():
    """Readings on a curve, and a Gaussian stand-in with the very same correlations."""

    def curve(seed):
        rng = np.random.default_rng(seed)
        t = rng.uniform(-2, 2, 2000)
        return np.column_stack([t, t**2, np.sin(3 * t), np.cos(3 * t)]) + rng.normal(0, 0.05, (2000, 4))

    old = curve(0)
    gaussian = np.random.default_rng(1).multivariate_normal(old.mean(axis=0), np.cov(old.T), 2000)
    frames = [pl.DataFrame(values, orient="row").with_row_index("id") for values in (old, curve(2), gaussian)]

    found = fairline.compare(frames[0], frames[2])

    assert not found["similarity"]["pca"]["substantial"]
    assert found["similarity"]["autoencoder"]["overall"] < 0.8
    assert found["relation"] == "derivation"
    assert labels(frames[0], frames[1]) == ("continuation", "minor")


@pytest.mark.parametrize("name", ["air-quality", "footfall"])
@pytest.mark.parametrize(("experiment", "level"), [key for key in EXPECTED if key[1] in (None, 0.05, 0.4, 0.6, 1)])
def test_the_experiments_of_the_versioning_paper(name, experiment, level):
    old = fairline.read(public_data(f"paper/{name}.csv")).to_polars()
    assert labels(old, changed(old, EXPERIMENTS[experiment], level, seed=99)) == EXPECTED[experiment, level]


def test_fingerprints_compare_without_rows(command, saved, tmp_path):
    frames = {
        "old": OLD,
        "sample": OLD[::2],
        "shares": row_percentages(OLD),
        "scaled": OLD.with_columns(NUMBERS * 1000),
    }
    prints = {name: fairline.fingerprint(frame) for name, frame in frames.items()}
    assert labels(prints["old"], prints["sample"]) == ("revision", "minor")
    assert labels(prints["old"], prints["scaled"]) == ("revision", "major")
    assert labels(prints["old"], prints["shares"]) == ("derivation", "major")
    assert labels(prints["old"], fairline.fingerprint(OLD.drop("sensor_0"))) == ("revision", "major")

    command("fingerprint", saved(OLD), "-o", tmp_path / "old.json")
    found = json.loads(command("compare", tmp_path / "old.json", saved(frames["shares"]), "--json").stdout)
    with_rows = fairline.compare(OLD, frames["shares"])["similarity"]
    assert (found["estimated"], found["rows"]["changed"]) == (True, None)
    for model in ("pca", "autoencoder"):
        assert found["similarity"][model]["overall"] == pytest.approx(with_rows[model]["overall"])


def test_a_fingerprint_that_would_reveal_rows_or_is_damaged_is_refused():
    with pytest.raises(fairline.InputError, match="give their values away"):
        fairline.fingerprint(OLD.head(20))
    with pytest.raises(fairline.InputError, match="damaged"):
        fairline.compare(fairline.fingerprint(OLD) | {"weights": [[1]]}, OLD)


def countries(period, seed):
    sizes = np.arange(1, 51) * np.random.default_rng(seed).normal(100, 3, 50)
    return pl.DataFrame({"land": [f"L{i}" for i in range(50)], "area": range(50, 100), "output": sizes, **period})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"year": 2020}, {"year": 2021}),
        ({"Quarter": "2020-Q4"}, {"Quarter": "2021-Q1"}),
        ({"stichtag": datetime(2020, 1, 1)}, {"stichtag": datetime(2021, 1, 1)}),
    ],
)
def test_the_next_period_is_a_continuation_but_a_new_stamp_or_estimate_is_not(first, second):
    assert labels(countries(first, 0), countries(second, 1)) == ("continuation", "minor")
    assert labels(countries(first, 0), countries(second, 0))[0] == "revision"
    assert labels(countries(first, 0), countries(first, 1))[0] == "revision"


@pytest.mark.parametrize("seed", range(5))
def test_dry_days_of_another_month_are_other_rows(seed):
    rng = np.random.default_rng(seed)

    def month(number):
        days = [datetime(2024, number, day) for day in range(1, 31)]
        return pl.DataFrame({"day": days, "station": "north", "rain": rng.choice([0, 0, 0, 0, 1.5, 2.2], 30)})

    assert labels(month(4), month(6)) == ("continuation", "minor")


@pytest.mark.parametrize("line", ["{i:02}/02/2024,{i}.5", "02/{i:02}/2024,{i}.5", 'row{i},"{thousands}"'])
def test_rows_that_settle_a_spelling_extend_the_table(line, tmp_path):
    lines = [line.format(i=i, thousands=f"{1234 * i ** (1 if i < 13 else 4):,}") for i in range(1, 20)]
    (old := tmp_path / "old.csv").write_text("\n".join(["at,level", *lines[:12]]))
    (new := tmp_path / "new.csv").write_text("\n".join(["at,level", *lines]))
    found = fairline.compare(old, new)
    assert (found["relation"], found["rows"]["added"], found["cells"]["changed"]) == ("revision", 7, 0)


def stations(year, seed):
    places = np.random.default_rng(0).uniform(0, 60, (2, 40)).round(3)
    rain = np.random.default_rng(seed).uniform(500, 1500, 40).round(1)
    return pl.DataFrame(
        {"id": [f"S{i}" for i in range(40)], "lat": places[0], "lon": places[1], "rain": rain}
    ).with_columns(year=year)


def test_the_next_year_at_the_same_places_is_not_scrambled():
    assert labels(stations(2023, 1), stations(2024, 2)) == ("continuation", "minor")


def test_an_export_date_is_no_period_where_rows_have_their_own():
    old = pl.concat([stations(2023, 1), stations(2024, 2)]).with_columns(exported=datetime(2025, 1, 6))
    new = old.with_columns(noisy(old.select("rain"), 5)["rain"], exported=datetime(2025, 2, 3))
    found = fairline.compare(old, new)
    assert (found["relation"], found["rows"]["matched"]) == ("revision", 80)
    assert found["cells"]["by_column"] == {"rain": 80, "exported": 80}


def test_a_new_year_column_is_not_the_dropped_one_renamed():
    sizes = np.random.default_rng(0).lognormal(10, 1, 40)
    years = {
        f"pop_{year}": (sizes * np.random.default_rng(year).normal(1, 0.02, 40)).round() for year in range(2020, 2024)
    }
    wide = stations(0, 0).select("id", **years)
    found = fairline.compare(wide.drop("pop_2023"), wide.drop("pop_2020"))["columns"]
    assert (found["added"], found["removed"], found["renamed"]) == (["pop_2023"], ["pop_2020"], {})


@pytest.mark.parametrize("shift", ["1h", "-5h"])
def test_times_moved_to_another_zone_are_a_breaking_revision(shift):
    old = readings(300)
    found = fairline.compare(old, old.with_columns(pl.col("time").dt.offset_by(shift)))
    assert (found["relation"], found["bump"], found["cells"]["changed"]) == ("revision", "major", 300)
    assert (found["rows"]["added"], found["rows"]["removed"]) == (0, 0)


def test_a_window_that_moved_on_is_no_change_of_zone():
    found = fairline.compare(readings(305).head(300), readings(305).tail(300))
    assert (found["bump"], found["rows"]["added"], found["cells"]["changed"]) == ("minor", 5, 0)
