"""One column's profile, computed from all of its values."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fairline.quality.labels import shared_pattern, spelling_variants
from fairline.quality.markers import SuspectedMarker, suspected_marker
from fairline.tables.table import NUMERIC_TYPES, Floats, Rows, type_name

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
BINS = 20
MOST_FREQUENT = 10
_MANY_LABELS = 100_000


@dataclass
class Histogram:
    edges: list[Any]
    counts: list[int]


@dataclass
class Distribution:
    min: Any
    max: Any
    mean: Any
    quantiles: dict[str, Any]
    histogram: Histogram
    std: float | None = None
    skewness: float | None = None
    kurtosis: float | None = None
    mean_absolute_deviation: float | None = None


@dataclass
class Balance:
    """How evenly the rows spread over the distinct values."""

    imbalance_ratio: float
    entropy: float
    lrid: float
    unalikeability: float


@dataclass
class ColumnProfile:
    name: str
    type: str
    missing: int
    distinct: int
    bytes: int
    frequent: list[dict[str, Any]] = field(default_factory=list)
    balance: Balance | None = None
    distribution: Distribution | None = None
    lengths: Distribution | None = None
    zeros: int | None = None
    negatives: int | None = None
    infinite: int | None = None
    suspected_marker: SuspectedMarker | None = None
    pattern: str | None = None  # of codes that all have one form
    variants: list[list[str]] = field(default_factory=list)  # labels that differ only in case or punctuation


def profile_column(values: pl.Series) -> ColumnProfile:
    kind = type_name(values.dtype)
    profile = ColumnProfile(values.name, kind, values.null_count(), 0, int(values.estimated_size()))
    if profile.missing == len(values):
        return profile
    if kind in NUMERIC_TYPES and not values.dtype.is_decimal():
        _describe_numbers(profile, np.sort(_present(values)))
    elif values.dtype.is_temporal():
        _describe_moments(profile, np.sort(_present(values.to_physical())), values.dtype)
    else:
        _describe_labels(profile, values)
    return profile


def _present(values: pl.Series) -> NDArray[Any]:
    return (values.drop_nulls() if values.null_count() else values).to_numpy()


def _describe_numbers(profile: ColumnProfile, ordered: NDArray[Any]) -> None:
    _count(profile, *_tally(ordered))
    _measure(profile, ordered)


def _measure(profile: ColumnProfile, ordered: NDArray[Any]) -> None:
    finite = ordered[np.isfinite(ordered)] if np.isinf(ordered[[0, -1]]).any() else ordered
    profile.infinite = len(ordered) - len(finite)
    profile.negatives = int(ordered.searchsorted(0))
    profile.zeros = int(ordered.searchsorted(0, side="right")) - profile.negatives
    if len(finite):
        profile.distribution, profile.suspected_marker = distribution(finite), suspected_marker(finite)


def _describe_moments(profile: ColumnProfile, ticks: NDArray[Any], dtype: pl.DataType) -> None:
    def moments(numbers: Any) -> list[Any]:
        return pl.Series([round(number) for number in numbers], dtype=pl.Int64).cast(dtype).to_list()

    commonest, counts, top = _tally(ticks)
    _count(profile, moments(commonest), counts, top)
    found = distribution(ticks)
    low, high, mean = moments([found.min, found.max, found.mean])
    edges = moments(np.clip(found.histogram.edges, found.min, found.max).tolist())
    quantiles = dict(zip(found.quantiles, moments(found.quantiles.values()), strict=True))
    profile.distribution = Distribution(low, high, mean, quantiles, Histogram(edges, found.histogram.counts))


def _describe_labels(profile: ColumnProfile, values: pl.Series) -> None:
    if len(values) > _MANY_LABELS and values.gather_every(len(values) // 1000).n_unique() > 900:
        labels = _count_by_hash(profile, values)
    else:
        tally = values.alias("value").value_counts().drop_nulls().sort("value")
        labels, counts = tally["value"], tally["count"].to_numpy().astype(np.int64)
        top = _largest(counts)
        _count(profile, labels.gather(top).to_list(), counts, top)
    if profile.type == "text":
        profile.lengths = distribution(np.sort(_present(values.str.len_chars())))
        profile.pattern = shared_pattern(labels) if profile.lengths.min == profile.lengths.max else None
        profile.variants = spelling_variants(labels)
    elif profile.type in NUMERIC_TYPES:
        _measure(profile, np.sort(_present(values.cast(pl.Float64))))


def _count_by_hash(profile: ColumnProfile, values: pl.Series) -> pl.Series:
    """For mostly distinct text: sorting 64-bit hashes takes a fraction of the memory of grouping the strings."""
    commonest, counts, top = _tally(np.sort(values.hash().filter(values.is_not_null()).to_numpy()))
    hashes = values.hash()  # again, so that they are not held while counting
    _count(profile, [values[hashes.index_of(found) or 0] for found in commonest], counts, top)
    return values


def _tally(ordered: NDArray[Any]) -> tuple[list[Any], Rows, Rows]:
    """The commonest of sorted values; how often each distinct one comes; and the places of the commonest in that."""
    starts, counts = _runs(ordered)
    top = _largest(counts)
    return ordered[starts[top]].tolist(), counts, top


def _brief(value: Any) -> Any:
    return value[:199] + "…" if isinstance(value, str) and len(value) > 200 else value


def _runs(ordered: NDArray[Any]) -> tuple[Rows, Rows]:
    """Where each distinct value starts in sorted values, and how often it comes."""
    bounds = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    return bounds[:-1], bounds[1:] - bounds[:-1]


def _largest(counts: Rows) -> Rows:
    """The places of the largest counts; of equal ones, the first."""
    # Most counts are 1 in the columns that have the most of them, so those are left out of the sorting.
    repeated = np.flatnonzero(counts > 1)
    places = np.concatenate([repeated, np.flatnonzero(counts[: len(repeated) + MOST_FREQUENT] == 1)])
    leading: Rows = places[counts[places] >= np.sort(counts[places])[-MOST_FREQUENT:][0]]
    return leading[np.argsort(-counts[leading], kind="stable")][:MOST_FREQUENT]


def _count(profile: ColumnProfile, top_values: list[Any], counts: Rows, top: Rows) -> None:
    profile.distinct, profile.balance = len(counts), balance(counts)
    profile.frequent = [{"value": _brief(v), "count": n} for v, n in zip(top_values, counts[top].tolist(), strict=True)]


def balance(counts: Rows) -> Balance:
    total, classes = int(counts.sum()), len(counts)
    repeated = counts[counts > 1].astype(float)  # a count of 1 adds nothing to the sum of n·ln n
    entropy = max(0.0, float(np.log(total) - (repeated * np.log(repeated)).sum() / total))
    return Balance(
        imbalance_ratio=float(counts.max() / counts.min()),
        entropy=min(1.0, entropy / np.log(classes)) if classes > 1 else 0.0,
        lrid=max(0.0, 2 * total * float(np.log(classes) - entropy)),
        unalikeability=1 - float((repeated**2).sum() + classes - len(repeated)) / total**2,
    )


def distribution(ordered: NDArray[Any]) -> Distribution:
    """Of sorted, finite values. The deviation is the population's, and a normal curve's kurtosis is 3."""
    floats = ordered.astype(float, copy=False)
    places = np.array(QUANTILES) * (len(floats) - 1)
    below, above = floats[np.floor(places).astype(int)], floats[np.ceil(places).astype(int)]
    with np.errstate(all="ignore"):  # values near the largest double overflow, and are reported as null
        quantiles = {
            f"{share:.0%}": float(v) for share, v in zip(QUANTILES, below + (above - below) * (places % 1), strict=True)
        }
        found = Distribution(
            ordered[0].item(), ordered[-1].item(), float(floats.mean()), quantiles, _histogram(ordered)
        )
        _add_moments(found, floats)
    return found


def _add_moments(found: Distribution, floats: Floats) -> None:
    if found.min == found.max:
        found.std = found.mean_absolute_deviation = 0.0
        return
    sums = np.zeros(4)
    for start in range(0, len(floats), 1 << 15):  # pieces that stay in the processor's cache
        centred = floats[start : start + (1 << 15)] - found.mean
        squared = centred * centred
        sums += (np.abs(centred).sum(), squared.sum(), (squared * centred).sum(), (squared * squared).sum())
    deviation, second, third, fourth = sums / len(floats)
    found.mean_absolute_deviation, found.std = float(deviation), float(np.sqrt(second))
    found.skewness, found.kurtosis = float(third / second**1.5), float(fourth / second**2)


def _histogram(ordered: NDArray[Any]) -> Histogram:
    low, high = ordered[0].item(), ordered[-1].item()
    if isinstance(low, int) and high - low < BINS:
        edges = list(range(low, high + 2))  # a bar for each whole number
    else:
        edges = [low + (high / BINS - low / BINS) * step for step in range(BINS if high > low else 1)] + [high]
    inner = np.ceil(edges[1:-1]) if isinstance(low, int) else np.array(edges[1:-1])
    bounds = np.concatenate([[0], ordered.searchsorted(inner.astype(ordered.dtype)), [len(ordered)]])
    return Histogram(edges, np.diff(bounds).tolist())
