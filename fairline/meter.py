"""What a piece of work costs. Time and CPU are measured; energy and CO₂ are estimated from the CPU time."""

import csv
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fairline.errors import InputError

TYPICAL_WATTS_PER_CORE = 10.0


@dataclass
class Cost:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    joules: float = 0.0
    grams_co2: float = 0.0


@contextmanager
def metered() -> Iterator[Cost]:
    cost, started, cpu = Cost(), time.perf_counter(), _cpu_seconds()
    yield cost
    cost.seconds, cost.cpu_seconds = time.perf_counter() - started, _cpu_seconds() - cpu
    cost.joules = cost.cpu_seconds * watts_per_core()
    cost.grams_co2 = cost.joules / 3.6e6 * grams_per_kilowatt_hour(os.environ.get("FAIRLINE_COUNTRY") or "WORLD")


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _eco2ai(name: str) -> list[dict[str, str]]:
    """Its data files only. Importing eco2ai fails, and its tracker would look the machine up online."""
    path = Path(str(distribution("eco2ai").locate_file(f"eco2ai/data/{name}")))
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@cache
def watts_per_core() -> float:
    if given := os.environ.get("FAIRLINE_WATTS_PER_CORE"):
        return float(given)
    listing = Path("/proc/cpuinfo")
    found = (
        re.search(r"model name\s*:(.*)(?s:.*?)cpu cores\s*: (\d+)", listing.read_text()) if listing.exists() else None
    )
    return watts_of(found[1], int(found[2])) if found else TYPICAL_WATTS_PER_CORE


def watts_of(processor: str, cores_seen: int) -> float:
    """The processor's design power over its cores. Virtual machines often do not say which it is."""
    words = set(re.findall(r"[a-z0-9]+", processor.lower()))
    known = [row for row in _eco2ai("cpu_names.csv") if row["TDP"] and re.search(r"\d{3}", row["Model"])]
    fitting = [row for row in known if set(re.findall(r"[a-z0-9]+", row["Model"].lower())) <= words]
    best = max(fitting, key=lambda row: len(row["Model"]), default=None)
    if best is None:
        return TYPICAL_WATTS_PER_CORE
    # A virtual machine sees only some of the cores, which would overstate each one's share.
    return min(float(best["TDP"]) / float(best["Cores"] or cores_seen), 2 * TYPICAL_WATTS_PER_CORE)


@cache
def grams_per_kilowatt_hour(country: str) -> float:
    for row in _eco2ai("carbon_index.csv"):
        if row["alpha_2_code"] == country.upper() and row["region"] == "Whole country":
            return float(row["Emission intensity, kg/MWh"])
    raise InputError(f"FAIRLINE_COUNTRY must be a two-letter country code, not {country}.")
