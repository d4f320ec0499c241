"""Small charts as inline SVG. They take their colours from the page, and need no script."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup, escape

from fairline.phrases import counted, figure, moment, percent
from fairline.plain import Json

_WIDTH, _HEIGHT = 240, 48


def svg(body: Sequence[Markup], label: str, kind: str, width: float = _WIDTH, height: float = _HEIGHT) -> Markup:
    start = '<svg class="chart {}" viewBox="0 0 {:g} {:g}" preserveAspectRatio="none" role="img" aria-label="{}">'
    return Markup(start).format(kind, width, height, label) + Markup().join(body) + Markup("</svg>")


def bars(counts: Sequence[float], titles: Sequence[str], kind: str = "bar", top: float = 0) -> list[Markup]:
    width, top = _WIDTH / max(len(counts), 4), top or max(counts) or 1
    heights = [max(1.0, _HEIGHT * count / top) if count else 0.0 for count in counts]
    # A page has hundreds of bars, and Markup.format takes several times as long as str.format.
    bar = '<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>'
    kind = escape(kind)
    drawn = (
        bar.format(kind, i * width, _HEIGHT - height, width - 1, height, escape(title))
        for i, (height, title) in enumerate(zip(heights, titles, strict=True))
    )
    return [Markup("".join(drawn))]


def histogram(column: Json) -> Markup:
    """A column's values: by range if they have an order, or else the most frequent."""
    if column["distribution"]:
        edges, counts = (column["distribution"]["histogram"][part] for part in ("edges", "counts"))
        names = [f"from {_short(edge)}" for edge in edges[:-1]]
    else:
        names, counts = ([entry[part] for entry in column["frequent"]] for part in ("value", "count"))
    if not counts:
        return Markup()
    titles = [f"{name}: {counted(count, 'row')}" for name, count in zip(names, counts, strict=True)]
    return svg(bars(counts, titles), f"Distribution of {column['name']}", "histogram")


def _short(value: object) -> str:
    return moment(value) if isinstance(value, str) else figure(value)


def missing_strip(name: str, shares: Sequence[float]) -> Markup:
    band = Markup('<rect x="{}" width="{}" height="1" opacity="{:.2f}"><title>{} missing</title></rect>')
    body, start = [], 0
    for share, run in groupby(shares):
        length = len(list(run))
        if share:
            body.append(band.format(start, length, 0.2 + 0.8 * share, percent(share)))
        start += length
    return svg(body, f"Where {name} is missing, from the first row to the last", "strip", len(shares), 1)


def line_plot(series: Json) -> Markup:
    """The mean as a line within a band from the lowest value to the highest. Gaps stay gaps."""
    low, high = value_range(series)
    label = f"{series['column']} over time, between {figure(low)} and {figure(high)}"
    return svg(_curve(series, low, high), label, "plot")


def before_and_after(pair: Json) -> Markup:
    lows, highs = zip(value_range(pair["before"]), value_range(pair["after"]), strict=True)
    layer = Markup('<g class="{}">{}</g>')
    body = [
        layer.format(side, Markup().join(_curve(pair[side], min(lows), max(highs)))) for side in ("before", "after")
    ]
    return svg(body, f"{pair['after']['column']} over time, before and after", "plot")


def _curve(series: Json, low: float, high: float) -> list[Markup]:
    def points(values: Sequence[float], places: Sequence[int]) -> str:
        step, span = _WIDTH / max(1, len(values) - 1), (high - low) or 1
        return " ".join(f"{i * step:.1f},{2 + (_HEIGHT - 4) * (high - values[i]) / span:.1f}" for i in places)

    body = []
    for run in _runs(series["mean"]):
        outline = f"{points(series['low'], run)} {points(series['high'], run[::-1])}"
        line = points(series["mean"], run if len(run) > 1 else run * 2)
        body.append(Markup('<polygon points="{}"/><polyline points="{}"/>').format(outline, line))
    return body


def value_range(series: Json) -> tuple[float, float]:
    known = [value for value in series["low"] + series["high"] if value is not None]
    return min(known), max(known)


def _runs(values: Sequence[float | None]) -> Iterator[list[int]]:
    for known, run in groupby(range(len(values)), lambda i: values[i] is not None):
        if known:
            yield list(run)


def overlay(found: Json) -> Markup:
    """The old distribution in grey, and the new one over it."""
    top = max(found["old"] + found["new"])
    titles = [
        f"{figure(label)}: {percent(before)}, now {percent(after)}"
        for label, before, after in zip(found["labels"], found["old"], found["new"], strict=True)
    ]
    body = bars(found["old"], titles, "old", top) + bars(found["new"], titles, "new", top)
    return svg(body, f"The old and new distribution of {found['column']}", "overlay")


def gauge(similarity: Json) -> Markup:
    """A similarity from 0 to 1, with its interval, and the range that sampling noise alone would give."""
    band = Markup('<rect class="{}" x="{:.2f}" y="{}" width="{:.2f}" height="{}"/>')

    def stretch(kind: str, low: float, high: float, height: int) -> Markup:
        return band.format(
            kind, min(low * _WIDTH, _WIDTH - 1.5), (12 - height) // 2, max((high - low) * _WIDTH, 1.5), height
        )

    body = [stretch("track", 0, 1, 4)]
    if "noise_floor" in similarity:
        body.append(stretch("noise", similarity["noise_floor"], 1, 12))
    if similarity.get("interval"):
        body.append(stretch("interval", similarity["interval"][0], similarity["interval"][1], 6))
    body.append(stretch("point", similarity["overall"], similarity["overall"], 12))
    return svg(body, f"Similarity {similarity['overall']:.3f}", "gauge", height=12)
