"""The demo: generated sensor readings and tables that scikit-learn ships, sent through the real pipeline."""

from datetime import date, datetime, timedelta
from io import BytesIO

import numpy as np
import polars as pl
import polars.selectors as cs
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from sklearn import datasets

from fairline.catalogue.models import Organisation, User
from fairline.catalogue.services.datasets import create_dataset
from fairline.catalogue.services.organisations import add_organisation
from fairline.catalogue.services.uploads import submit_upload
from fairline.catalogue.streams import append_batch, configure_stream

ORGANISATION = "Fairline demo"

Files = list[tuple[str, pl.DataFrame]]


@transaction.atomic
def load_demo(user: User) -> None:
    if Organisation.objects.filter(name=ORGANISATION, personal_to=None).exists():
        return
    organisation = add_organisation(user, ORGANISATION)
    _start_stream(user, organisation)
    for metadata, files in (_sign_ups(), _scratch(), _nuclei(), _air_quality(), _wine(), _polluted_hours()):
        dataset = create_dataset(user, organisation=organisation, **metadata)
        for name, frame in files:
            submit_upload(user, dataset.slug, [ContentFile(_encoded(name, frame), name)], confirm=True)


def _encoded(name: str, frame: pl.DataFrame) -> bytes:
    if name.endswith(".csv"):
        return frame.write_csv(datetime_format="%F %T").encode()
    frame.write_parquet(content := BytesIO())
    return content.getvalue()


def _about(
    title: str, description: str, keywords: str, visibility: str = "public", **more: object
) -> dict[str, object]:
    licence = "CC0-1.0" if "generated" in keywords else "CC-BY-4.0" if visibility == "public" else ""
    basics = {"title": title, "description": description, "keywords": keywords.split()}
    return basics | {"visibility": visibility, "license": licence} | more


def _readings(start: datetime, days: int) -> pl.DataFrame:
    rng = np.random.default_rng(start.month)
    hours = np.arange(24 * days)

    def noise(size: float) -> np.ndarray:
        return rng.normal(0, size, len(hours))

    weather = np.convolve(rng.normal(size=len(hours) + 47), np.ones(48) / 7, "valid")
    traffic = 1 + np.sin(np.pi * (hours % 24) / 24) ** 4 + noise(0.1)
    temperature = 6 + 2 * weather - 3 * np.cos(2 * np.pi * (hours - 3) / 24) + noise(0.3)
    columns = {
        "temperature": temperature,
        "humidity": np.clip(90 - 2.5 * temperature + noise(3), 20, 100),
        "no2": 22 * traffic + noise(3),
        "pm10": np.abs(12 * traffic - 2 * weather + noise(2)),
        "ozone": 60 - 14 * traffic + 1.5 * temperature + noise(3),
        "noise_db": 42 + 11 * traffic + noise(1.5),
    }
    times = [start + timedelta(hours=int(hour)) for hour in hours]
    return pl.DataFrame({"time": times} | {name: values.round(1) for name, values in columns.items()})


def _air_quality() -> tuple[dict[str, object], Files]:
    january = _readings(datetime(2024, 1, 1), 31)
    spiked = january.with_columns(no2=pl.when(pl.int_range(pl.len()) % 200 == 99).then(999.0).otherwise("no2"))
    two_months = pl.concat([january, _readings(datetime(2024, 2, 1), 29)])
    fahrenheit = two_months.with_columns((pl.col("temperature") * 1.8 + 32).round(2))
    march = _readings(datetime(2024, 3, 1), 31).with_columns((pl.col("temperature") * 1.8 + 32).round(2))
    files = [("readings.csv", frame) for frame in (spiked, january, january, two_months, fahrenheit)]
    description = "Generated hourly readings from an imaginary roadside station: corrected, extended and continued."
    about = _about("Roadside air quality", description, "air sensors generated", themes=["ENVI", "TRAN"]) | {
        "starts": date(2024, 1, 1),
        "ends": date(2024, 3, 31),
        "frequency": "MONTHLY",
        "temporal_resolution": "PT1H",
        "provenance": "Drawn from a model of traffic and weather, with noise.",
        "units": dict.fromkeys(["no2", "pm10", "ozone"], "µg/m³") | {"humidity": "%", "noise_db": "dB"},
        "column_notes": {"no2": "Nitrogen dioxide", "pm10": "Particles of up to 10 µm"},
    }
    return about, [*files, ("march.csv", march)]


def _start_stream(user: User, organisation: Organisation) -> None:
    description = "Generated readings from two imaginary gauges, sent as a stream: with a spike, an outage and a shift."
    units = {"level": "m", "temperature": "°C"}
    about = _about("River gauges", description, "water stream generated", themes=["ENVI"], units=units)
    slug = create_dataset(user, organisation=organisation, **about).slug
    configure_stream(user, slug, time_column="time", sensor_column="sensor", interval_seconds=600)
    readings = pl.concat([_gauge("bridge", troubled=True), _gauge("weir", troubled=False)])
    append_batch(user, slug, _encoded("readings.csv", readings), "text/csv")


def _gauge(name: str, *, troubled: bool) -> pl.DataFrame:
    """A week of readings, ten minutes apart, that ends now."""
    rng, steps = np.random.default_rng(len(name)), np.arange(7 * 144)
    now = timezone.now().replace(second=0, microsecond=0)
    level = 1.2 + rng.normal(0, 0.02, len(steps)) + troubled * (0.25 * (steps >= 800) + 0.5 * (steps == 600))
    temperature = 9 + 1.5 * np.sin(2 * np.pi * steps / 144) + rng.normal(0, 0.1, len(steps))
    times = [now - timedelta(minutes=10 * int(step)) for step in steps[::-1]]
    frame = pl.DataFrame({"time": times, "sensor": name, "level": level.round(3), "temperature": temperature.round(2)})
    return frame.filter(~(troubled & (steps >= 300) & (steps < 340)))


def _polluted_hours() -> tuple[dict[str, object], Files]:
    hourly = _readings(datetime(2024, 1, 1), 31)
    rush = hourly.filter(pl.col("no2") > 35).select(
        "time", "no2", "pm10", "ozone", ratio=(pl.col("no2") / pl.col("pm10")).round(3)
    )
    description = "The generated hours with the most nitrogen dioxide. Nobody told the catalogue where they came from."
    return _about("Polluted hours", description, "air generated", themes=["ENVI"]), [("polluted.csv", rush)]


def _bundled(name: str) -> pl.DataFrame:
    bunch = getattr(datasets, f"load_{name}")()
    return pl.DataFrame(bunch.data, schema=list(bunch.feature_names), orient="row")


def _wine() -> tuple[dict[str, object], Files]:
    wine = _bundled("wine")
    shares = wine.select(cs.numeric() / pl.sum_horizontal(cs.numeric()) * 100)
    description = (
        "The chemistry of 178 Italian wines (Aeberhard and Forina, UCI Machine Learning Repository), "
        "saved as Parquet and then turned into row percentages."
    )
    files = [("wine.csv", wine), ("wine.parquet", wine), ("wine.parquet", shares)]
    return _about("Wine chemistry", description, "wine chemistry", themes=["AGRI"]), files


def _nuclei() -> tuple[dict[str, object], Files]:
    description = (
        "The shapes of cell nuclei in 569 images, from Breast Cancer Wisconsin (Diagnostic) by Wolberg, Mangasarian, "
        "Street and Street (UCI Machine Learning Repository). It is restricted here to show how access is granted."
    )
    about = _about("Cell nuclei", description, "health imaging", "restricted", themes=["HEAL"], lists_columns=True)
    return about | {"license": "CC-BY-4.0"}, [("nuclei.csv", _bundled("breast_cancer"))]


def _scratch() -> tuple[dict[str, object], Files]:
    description = "Fisher's irises (UCI Machine Learning Repository), then an unrelated table under the same name."
    files = [("table.csv", _bundled("iris")), ("table.csv", _bundled("wine"))]
    return _about("Teaching table", description, "teaching", themes=["EDUC"]), files


def _sign_ups() -> tuple[dict[str, object], Files]:
    frame = pl.DataFrame({"seat": range(1, 41)}).with_columns(
        contact=pl.format("seat-{}@example.org", "seat"), session=pl.col("seat") % 3 + 1
    )
    description = "Generated sign-ups. The upload has e-mail addresses, so it is held for a maintainer."
    return _about("Workshop sign-ups", description, "generated", "private"), [("sign-ups.csv", frame)]
