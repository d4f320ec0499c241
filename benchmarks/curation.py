"""The quality of the default curation operations on public data, and their time beside the peers'."""

from collections.abc import Iterator

import polars as pl

import fairline
from benchmarks.harness import WORK, Peer, Row, duration, race, typical_seconds
from tests.support import scoring
from tests.support.needs import public_data
from tests.support.people import people

PYOD = Peer("pyod", ("pyod==3.6.10", "pandas", "pyarrow"))
SPLINK = Peer("splink", ("splink>=4,<5", "pyarrow"))


def run() -> Iterator[Row]:
    yield _outliers()
    yield {"Job": "Outliers in NAB's series", "Quality": f"standard score {scoring.nab_score():.1f}"}
    for name in ("restaurants", "febrl1", "febrl3", "dblp_acm"):
        yield {"Job": f"Duplicates in {name}", "Quality": f"F1 {scoring.duplicate_quality(name):.3f}"}
    yield _people()
    for name in ("Air Quality", "Footfall"):
        for block, how in ((1, "at random"), (24, "in 24-hour blocks")):
            by_column, pooled = scoring.imputation_error(scoring.sensor_table(name), block, seed=11)
            yield {"Job": f"{name}, hidden {how}", "Quality": f"error {by_column:.3f} by column, {pooled:.3f} pooled"}


def _outliers() -> Row:
    auc, f1 = scoring.outlier_quality()
    frames = [frame for frame, _ in scoring.outlier_sets().values()]
    ours = typical_seconds(lambda: [fairline.apply(frame, "outliers") for frame in frames])
    files = list(public_data("outliers").glob("*.parquet"))
    consensus, single = (PYOD.seconds(method, *files, repeats=3) for method in ("investigate", "detect"))
    return {
        "Job": f"Outliers in {len(frames)} labelled tables",
        "Quality": f"ROC AUC {auc:.3f}, F1 {f1:.3f}",
        "Time": duration(ours),
        "Peer": f"PyOD's ADEngine: {race(ours, consensus)} to `investigate`, {race(ours, single)} to `detect`",
    }


def _people() -> Row:
    records = people(100_000, seed=5)
    truth = records.drop_in_place("entity")
    records.write_parquet(given := WORK / "people.parquet")
    groups = fairline.apply(records, "deduplicate").table["duplicate_group"]
    ours = typical_seconds(lambda: fairline.apply(records, "deduplicate"))
    theirs = SPLINK.seconds(given, found := WORK / "clusters.parquet", repeats=3)
    clusters = pl.read_parquet(found)["cluster_id"]
    return {
        "Job": "Duplicates among 100,000 generated people",
        "Quality": f"F1 {scoring.pairwise_f1(groups, truth):.3f}",
        "Time": duration(ours),
        "Peer": f"Splink: {race(ours, theirs)}, F1 {scoring.pairwise_f1(clusters, truth):.3f}",
    }
