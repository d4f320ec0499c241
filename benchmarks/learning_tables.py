"""Five public tables to learn from: classes and quantities, numbers and labels, with and without gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

import fairline
from tests.support.needs import DATA


@dataclass(frozen=True)
class Task:
    name: str
    frame: pl.DataFrame
    target: str
    classes: bool  # otherwise the target is a quantity


def tasks() -> Iterator[Task]:
    yield Task("Adult", _read("people/adult.csv"), "salary-class", True)
    yield Task("Titanic", _read("people/titanic.csv").drop("PassengerId", "Name", "Ticket", "Cabin"), "Survived", True)
    yield Task("Digits", _bundled("digits"), "target", True)
    yield Task("Air Quality", _air_quality(), "CO(GT)", False)
    yield Task("Diabetes", _bundled("diabetes"), "target", False)


def _read(name: str) -> pl.DataFrame:
    return fairline.read(DATA / name).to_polars()


def _bundled(name: str) -> pl.DataFrame:
    from sklearn import datasets

    return pl.from_pandas(getattr(datasets, f"load_{name}")(as_frame=True).frame)


def _air_quality() -> pl.DataFrame:
    """The reference analyser's CO from the cheap sensors and the weather, as records without a time."""
    frame = _read("sensors/AirQualityUCI.csv").with_columns(pl.selectors.numeric().replace(-200, None))
    sensors = [name for name in frame.columns if name.startswith("PT08")]
    return frame.select(*sensors, "T", "RH", "AH", "CO(GT)").drop_nulls("CO(GT)")
