"""How regularly a table's times come, and where they are missing (SEDIMARK D3.1, 3.5.2.4 and 3.5.2.5)."""

from dataclasses import dataclass, field
from datetime import datetime
from statistics import median_low
from typing import Any

import numpy as np

from fairline.phrases import counted
from fairline.quality.timeline import MICROSECONDS, Timeline
from fairline.tables.table import Rows, Table

REGULAR = 0.5  # with fewer steps than this of the usual length, the times are events, and have no gaps
_LISTED = 50
_JITTER = 0.1
_SECONDS_PER_TICK = {"microsecond": 1e-6, "working day": 86_400.0, "month": 86_400 * 365.2425 / 12}


@dataclass
class Gap:
    after: datetime
    before: datetime
    missing: int
    series: str


@dataclass
class SeriesTiming:
    name: str
    observations: int
    repeated: int
    step: str | None = None
    step_ticks: int = field(default=0, repr=False)
    regular_steps: int = field(default=0, repr=False)
    elapsed: int = field(default=0, repr=False)
    gaps: int = 0
    missing: int = 0
    completeness: float | None = None


@dataclass
class Timing:
    columns: list[str]
    series_columns: list[str]
    start: Any
    end: Any
    step: str | None
    step_seconds: float
    mean_step_seconds: float
    regularity: float
    repeated: int
    gaps: int
    missing: int
    completeness: float | None
    series_count: int
    series: list[SeriesTiming]  # the least complete first
    largest_gaps: list[Gap]


def usual_step(ticks: Rows) -> int:
    """The median step between distinct times, or 0 if there is only one."""
    steps = np.diff(ticks)
    steps = steps[steps > 0]
    return int(np.partition(steps, (len(steps) - 1) // 2)[(len(steps) - 1) // 2]) if len(steps) else 0


def step_in_words(ticks: int, unit: str) -> str:
    if unit == "month" and ticks % 12 == 0:
        return counted(ticks // 12, "year")
    if unit != "microsecond":
        return counted(ticks, unit)
    name, size = next(((name, size) for name, size in MICROSECONDS.items() if ticks % size == 0), ("", 0))
    return counted(ticks // size, name) if size else f"{ticks / 1e6:g} seconds"


def measure_timing(table: Table, timeline: Timeline) -> Timing:
    labels = table.take(timeline.rows[timeline.starts], timeline.series).rows()
    names = [", ".join(map(str, label)) for label in labels] or [""]
    gaps: list[tuple[int, int, str]] = []
    series = [_measure(name, timeline, span, gaps) for name, span in zip(names, timeline.spans, strict=True)]
    steps = max(1, sum(one.observations - 1 for one in series))
    step = median_low([one.step_ticks for one in series if one.step_ticks] or [0])
    regular = [one for one in series if one.completeness is not None]
    observed, missing = sum(one.observations for one in regular), sum(one.missing for one in regular)
    regularity = sum(one.regular_steps for one in series) / steps
    seconds = _SECONDS_PER_TICK[timeline.unit]
    return Timing(
        timeline.columns,
        timeline.series,
        start=timeline.moments.min(),
        end=timeline.moments.max(),
        step=step_in_words(step, timeline.unit) if step else None,
        step_seconds=step * seconds,
        mean_step_seconds=sum(one.elapsed for one in series) / steps * seconds,
        regularity=regularity,
        repeated=sum(one.repeated for one in series),
        gaps=sum(one.gaps for one in series),
        missing=missing,
        completeness=observed / (observed + missing) if observed and regularity >= REGULAR else None,
        series_count=len(series),
        series=sorted(series, key=lambda one: (one.completeness or 1, one.name))[:_LISTED] if timeline.series else [],
        largest_gaps=[_gap(timeline, *gap) for gap in sorted(gaps, key=lambda gap: -gap[0])[:10]],
    )


def _measure(name: str, timeline: Timeline, span: slice, gaps: list[tuple[int, int, str]]) -> SeriesTiming:
    ticks = timeline.ticks[span]
    steps = np.diff(ticks)
    repeated = len(steps) - int(np.count_nonzero(steps))
    found = SeriesTiming(name, len(ticks) - repeated, repeated, elapsed=int(ticks[-1] - ticks[0]))
    if step := usual_step(ticks):
        found.step, found.step_ticks = step_in_words(step, timeline.unit), step
        found.regular_steps = int(np.count_nonzero(np.abs(steps - step) <= int(_JITTER * step)))
    if step and found.regular_steps >= REGULAR * (found.observations - 1):
        places = np.flatnonzero(steps > step + step // 2)
        missing = np.rint(steps[places] / step).astype(int) - 1
        found.gaps, found.missing = len(places), int(missing.sum())
        found.completeness = found.observations / (found.observations + found.missing)
        gaps += [(int(missing[i]), span.start + int(places[i]), name) for i in np.argsort(-missing, kind="stable")[:10]]
    return found


def _gap(timeline: Timeline, missing: int, place: int, name: str) -> Gap:
    after, before = (timeline.moments[int(row)] for row in timeline.rows[place : place + 2])
    return Gap(after, before, missing, name)
