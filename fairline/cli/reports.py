"""Results as lines for people to read."""

import re
from collections.abc import Sequence

from fairline.phrases import cost_in_words, counted, figure, moment, percent
from fairline.plain import Json
from fairline.quality.measures import DESCRIPTIONS

_WIDEST_CELL = 40
_FILES_SHOWN = 10


def printable(text: str) -> str:
    """One line, without the control characters by which a file's text could command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _table(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [
        [text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…" for text in map(str, row)]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title, *(f"  {line}" for line in lines)] if lines else []


def profile(result: Json) -> list[str]:
    rows: list[Sequence[object]] = [("Column", "Type", "Missing", "Distinct", "Min", "Median", "Max")]
    for column in result["columns"]:
        found = column["distribution"]
        spread = (found["min"], found["quantiles"]["50%"], found["max"]) if found else ("", "", "")
        rows.append((column["name"], column["type"], *map(figure, (column["missing"], column["distinct"], *spread))))
    measures = [
        (about["label"], percent(value))
        for name, about in DESCRIPTIONS.items()
        if (value := result["quality"][name]) is not None
    ]
    lines = [_size(result), "", *_table(rows), *_section("Quality", _table(measures))]
    lines += _section("Findings", [f"{found['severity']}: {found['message']}" for found in result["findings"]])
    if time := result["time"]:
        step = "irregular" if time["completeness"] is None else f"every {time['step']}"
        series = f", for each {' and '.join(time['series_columns'])}" * bool(time["series_columns"])
        lines += _section(
            "Time",
            [f"{' with '.join(time['columns'])}: {moment(time['start'])} to {moment(time['end'])}, {step}{series}"],
        )
    if structure := result["structure"]:
        shares = ", ".join(f"{share:.4%}" for share in structure["cumulative_variance"][:5])
        lines += _section(
            "Structure", [f"{counted(structure['components'], 'component')}; cumulative variance {shares}"]
        )
    return lines + _section("How it was read", result["notes"]) + _section("Approximate", result["approximations"])


def collection(result: Json) -> list[str]:
    splits = "".join(f", {count:,} for {split}" for split, count in result["splits"].items())
    boxes = f"; {counted(result['boxes'], 'box', 'boxes')}" * bool(result["boxes"])
    rows = [(one["name"], one["count"], *one["splits"].values()) for one in result["classes"]]
    findings = []
    for found in result["findings"]:
        findings.append(f"{found['severity']}: {found['message']}")
        findings += [f"  {file['name']}: {file['detail']}" for file in found["files"][:_FILES_SHOWN] if file["detail"]]
    return [
        f"{counted(result['images'], 'image')}{splits}{boxes} (layout: {result['layout']})",
        *_section("Classes", _table([("Class", "All", *result["splits"]), *rows]) if rows else []),
        *_section("Findings", findings),
    ]


def image_comparison(result: Json) -> list[str]:
    lines = [f"{result['relation']} ({result['bump']})", result["summary"]]
    for kind, names in result["names"].items():
        more = result["images"][kind] - _FILES_SHOWN
        lines += _section(kind.capitalize(), names[:_FILES_SHOWN] + [f"and {more:,} more"] * (more > 0))
    return lines


def _size(result: Json) -> str:
    return f"{counted(result['rows'], 'row')}, {counted(len(result['columns']), 'column')}"


def conversion(result: Json) -> list[str]:
    return [f"Wrote {_size(result)}.", *_section("How it was read", result["notes"])]


def comparison(result: Json) -> list[str]:
    formulas = [
        f"{found['column']} = {found['sql'][:300]}  ({percent(found['match'])} of rows)"
        for found in result["explanations"]
    ]
    return [
        f"{result['relation']} ({result['bump']})",
        result["summary"],
        *_section("Differences", [] if result["estimated"] else _counts(result)),
        *_section("Formulas", formulas + [f"{name}: unexplained" for name in result["unexplained"]]),
        *_section("Similarity", _similarity(result["similarity"])),
    ]


def _counts(result: Json) -> list[str]:
    rows, cells = result["rows"], result["cells"]
    return [
        f"Rows: {rows['added']:,} added, {rows['removed']:,} removed, {rows['changed']:,} changed",
        f"Cells: {cells['changed']:,} changed, of which {cells['rounded']:,} only by rounding",
        f"Matched by {'the key ' + ', '.join(result['key']) if result['key'] else rows['matched_by']}",
    ]


def lineage(result: Json) -> list[str]:
    edges = [f"{edge['parent']} → {edge['child']}: {edge['relation']}. {edge['summary']}" for edge in result["edges"]]
    skipped = [f"{name}: {cause}" for name, cause in result["skipped"].items()]
    return (edges or [f"No links among {counted(len(result['tables']), 'table')}."]) + _section("Skipped", skipped)


def _similarity(similarity: Json) -> list[str]:
    lines = []
    for name, label in (("pca", "PCA"), ("autoencoder", "Autoencoder")):
        if found := similarity[name]:
            components = ", ".join("–" if value is None else f"{value:.3f}" for value in found["components"])
            lines.append(f"{label}: {found['overall']:.3f} (components {components})")
    if pca := similarity["pca"]:
        lines.insert(1, f"Sampling noise alone keeps the PCA value above {pca['noise_floor']:.3f}")
    moved = [
        f"{found['column']} ({percent(found['distance'])})" for found in similarity["drift"] if found["substantial"]
    ]
    return lines + [f"Drift: {', '.join(moved)}"] * bool(moved) + list(filter(None, [similarity["reason"]]))


def scan(result: Json) -> list[str]:
    columns = [(found["name"], found["kind"], found["example"]) for found in result["columns"]]
    spans = [
        (found["where"], f"{found['start']}–{found['end']}", found["kind"], found["example"])
        for found in result["spans"]
    ]
    return [
        "Personal data found." if result["personal"] else "No personal data found.",
        *_section("Columns", _table(columns)),
        *_section("Text", _table(spans)),
        *_section("Not checked", result["unchecked"]),
        *_section("Sampled", result["sampled"]),
    ]


def operations(result: Json) -> list[str]:
    lines = []
    for operation in result["operations"]:
        parameters = []
        for one in operation["parameters"]:
            default = (
                " (required)" if one["required"] else "" if one["default"] is None else f" (default {one['default']})"
            )
            parameters.append(
                f"{one['name']}={'|'.join(one['choices'] or [one['type'].upper()])}{default}  {one['description']}"
            )
        lines += _section(f"{operation['name']}: {operation['description']}", parameters)
    return lines[1:]


def run(result: Json) -> list[str]:
    return [f"{step['operation']}: {step['summary']} ({cost_in_words(step['cost'])})" for step in result["steps"]]
