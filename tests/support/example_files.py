"""Small generated files, under the names that the manual's examples read."""

from datetime import datetime

import numpy as np
import polars as pl

from tests.support import pictures
from tests.support.samples import readings, with_cell

ROWS = 120


def _weather():
    low = readings(ROWS)["sensor_0"]
    return readings(ROWS).select("time", humidity=pl.col("sensor_1").clip(0, 100), low=low, high=low + 5)


def _raw():
    marked = with_cell(readings(ROWS), 7, "sensor_0", -200)
    return with_cell(marked, 9, "sensor_1", None).rename({"sensor_5": "NMHC(GT)"})


def _people():
    rng = np.random.default_rng(0)
    age, sex = rng.integers(18, 80, ROWS), rng.choice(["female", "male"], ROWS)
    columns = {"age": age, "sex": sex, "hours": rng.normal(38, 6, ROWS).round(1)}
    return pl.DataFrame(columns | {"salary-class": np.where(age + rng.normal(0, 9, ROWS) > 50, "high", "low")})


def _house(month):
    rng, times = np.random.default_rng(month), readings(400, start=datetime(2024, month, 1))["time"]
    kettle = 2000 * (rng.random(400) < 0.1)
    return pl.DataFrame({"time": times, "Aggregate": kettle + rng.integers(100, 300, 400), "Kettle": kettle})


def _demand():
    sites = (readings(ROWS, seed).with_columns(site=pl.lit(site)) for seed, site in enumerate(["north", "south"]))
    return pl.concat(sites).rename({"sensor_0": "demand"})


_PLAIN = ["data.csv", "export.csv", "levels.csv", "old.csv", "ours.csv"]
FILES = dict.fromkeys(_PLAIN, lambda: readings(ROWS)) | {
    "new.csv": lambda: with_cell(readings(ROWS), 3, "sensor_0", 1.5),
    "theirs.csv": lambda: readings(ROWS, seed=1),
    "readings.csv": _weather,
    "calibrated.csv": _weather,
    "book.xlsx": _raw,
    "raw.csv": _raw,
    "customers.csv": lambda: _people().with_columns(mail=pl.format("c{}@example.org", pl.int_range(ROWS))),
    "survey.csv": _people,
    "adult.csv": _people,
    "passengers.csv": lambda: _people().rename({"salary-class": "Survived"}),
    "house.csv": lambda: _house(1),
    "next-month.csv": lambda: _house(2),
    "demand.csv": _demand,
    "album": lambda: pictures.shots({"": (1, 0, 0)})[0].encoded(),
    "birds.zip": lambda: pictures.zipped(pictures.folders(pictures.shots(pictures.SKEWED))),
}


def write_file(name, folder):
    content, path = FILES[name](), folder / name
    if path.suffix == ".csv":
        content.write_csv(path)
    elif path.suffix == ".xlsx":
        content.write_excel(path, worksheet="Rain")
    elif path.suffix:
        path.write_bytes(content)
    else:
        path.mkdir()
        (path / "picture.jpg").write_bytes(content)
