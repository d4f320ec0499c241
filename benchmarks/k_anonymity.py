"""k-anonymise on Adult's six usual quasi-identifiers beside anjana. Lower discernibility is better."""

import csv
import json
from collections.abc import Iterator

import polars as pl

from benchmarks.harness import WORK, Peer, Row, duration, race, typical_seconds
from fairline.anonymisation.groups.operation import KAnonymise
from fairline.tables.operation import Context
from fairline.tables.table import Table
from tests.support.needs import public_data

ANJANA = Peer("anjana", ("anjana==1.2.3",))
HIERARCHY_FILES = {
    "age": "age",
    "education": "education",
    "marital-status": "marital",
    "occupation": "occupation",
    "sex": "sex",
    "native-country": "country",
}
NAMES = list(HIERARCHY_FILES)


def run() -> Iterator[Row]:
    adult = pl.read_csv(public_data("people/adult.csv"))
    for k in (5, 10):
        theirs = _anjana(k, adult.height)
        yield _row(f"Adult, k = {k}", adult, theirs, k=k)
        yield _row(f"Adult, k = {k}, anjana's hierarchies", adult, theirs, k=k, hierarchies=adult_hierarchies())
    yield _row("Adult, k = 5, l = 2, t = 0.2", adult, sensitive="salary-class", l=2, t=0.2)
    # Columns drawn separately, since copies of whole rows would be anonymous already.
    drawn = [adult[name].sample(10**6, with_replacement=True, seed=seed) for seed, name in enumerate(NAMES)]
    yield _row("A million rows, k = 5", pl.DataFrame(drawn))


def adult_hierarchies() -> dict[str, list[list[str]]]:
    files = {name: public_data(f"people/hierarchies/{stem}.csv") for name, stem in HIERARCHY_FILES.items()}
    return {name: [row for row in csv.reader(path.read_text().splitlines()) if row] for name, path in files.items()}


def _discernibility(result: pl.DataFrame, rows: int) -> int:
    """Each row costs the size of its group, and a dropped one the size of the table."""
    return sum(size**2 for size in result.group_by(NAMES).len()["len"]) + (rows - result.height) * rows


def _anjana(k: int, rows: int) -> tuple[float, pl.DataFrame]:
    """Its time and result with the allowance of dropped rows that gives it the lowest discernibility."""
    WORK.mkdir(exist_ok=True)
    (hierarchies := WORK / "hierarchies.json").write_text(json.dumps(adult_hierarchies()))
    runs = []
    for percent in (0, 1, 2, 5, 10, 50):
        seconds = ANJANA.seconds(
            public_data("people/adult.csv"), hierarchies, k, percent, result := WORK / "anjana.csv"
        )
        runs.append((seconds, pl.read_csv(result, infer_schema=False)))
    return min(runs, key=lambda run: _discernibility(run[1], rows))


def _row(job: str, frame: pl.DataFrame, peer: tuple[float, pl.DataFrame] | None = None, **parameters: object) -> Row:
    operation = KAnonymise.model_validate({"quasi_identifiers": NAMES, **parameters})
    loss = _discernibility(operation.apply(Table(frame), Context()).frame, frame.height)
    ours = typical_seconds(lambda: operation.apply(Table(frame), Context()))
    row = {"Job": job, "Time": duration(ours), "Discernibility": f"{loss:,}"}
    if not peer:
        return row
    seconds, result = peer
    theirs, kept = _discernibility(result, frame.height), _discernibility(result, result.height)
    return row | {
        "anjana's time": race(ours, seconds),
        "anjana's discernibility": f"{theirs:,} ({theirs / loss:.0f}×)",
        "Without its dropped rows": f"{kept:,} ({kept / loss:.0f}×; {frame.height - result.height:,} dropped)",
    }
