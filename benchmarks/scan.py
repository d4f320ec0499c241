"""Scanning and anonymising a table of generated people with an e-mail column."""

from collections.abc import Iterator

import polars as pl

import fairline
from benchmarks.harness import WORK, Peer, Row, duration, race, typical_seconds
from tests.support.people import people

PRESIDIO = Peer("presidio", ("presidio-analyzer==2.2.366", "presidio-anonymizer", "pandas", "pyarrow"))
JOBS = {"scan": fairline.scan, "anonymise": lambda table: fairline.apply(table, "anonymise")}


def run() -> Iterator[Row]:
    small, large = _customers(2_000), _customers(200_000)
    small.write_parquet(path := WORK / "customers.parquet")
    for job, action in JOBS.items():
        ours = typical_seconds(lambda action=action: action(small))
        yield {
            "Job": job,
            "2,000 rows": duration(ours),
            "Presidio's batch engine": race(ours, PRESIDIO.seconds(job, path)),
            "200,000 rows": duration(typical_seconds(lambda action=action: action(large), 1)),
        }


def _customers(rows: int) -> pl.DataFrame:
    return people(rows).drop("entity").with_columns(mail=pl.format("{}.{}@example.org", "given_name", "surname"))
