"""Profiling a table."""

from datetime import UTC, datetime, timedelta
from functools import partial

from fairline.plain import Json
from fairline.quality import series
from fairline.quality.columns import profile_column
from fairline.quality.coverage import artificiality, find_holes, repeated_rows
from fairline.quality.findings import list_findings
from fairline.quality.fixes import suggest_fix
from fairline.quality.regularity import Timing, measure_timing
from fairline.quality.relations import MOST_CLASSES, measure_relations
from fairline.quality.results import Profile
from fairline.quality.rules import check_rules
from fairline.quality.timeline import find_timeline
from fairline.tables.parallel import map_columns
from fairline.tables.table import NUMERIC_TYPES, Table

SAMPLE_ROWS = 50_000
RELATED_COLUMNS = 200
_CLASS_COLUMNS = 20


def profile_table(table: Table, rules: Json | None = None, valid_for: timedelta | None = None) -> Profile:
    """`valid_for` is how long the data stays current. By default that is as long as the period it covers."""
    columns = map_columns(lambda name: profile_column(table[name]), table.names, table.rows)
    profile = Profile(table.rows, columns, table.notes)
    if table.rows:
        parts = [
            _add_relations,
            partial(_add_time, valid_for=valid_for),
            _add_coverage,
            partial(_add_rules, rules=rules),
        ]
        remarks = map_columns(lambda add: add(profile, table), parts, table.rows)  # type: ignore[operator]
        profile.approximations = [remark for some in remarks for remark in some]
        profile.quality.add_score()
    profile.findings = list_findings(profile)
    for finding in profile.findings:
        finding.fix = suggest_fix(finding, profile, rules)
    return profile


def _add_coverage(profile: Profile, table: Table) -> list[str]:
    columns, quality = profile.columns, profile.quality
    holes = find_holes(table, columns)
    profile.missing_map, profile.duplicates = holes.bands, len(repeated_rows(table, columns))
    values = table.cells - sum(column.missing for column in columns)
    invalid = sum((c.infinite or 0) + (c.suspected_marker.count if c.suspected_marker else 0) for c in columns)
    quality.cell_completeness = values / table.cells
    quality.row_completeness = 1 - holes.incomplete_rows / table.rows
    quality.validity = 1 - invalid / values if values else None
    quality.uniqueness = 1 - profile.duplicates / table.rows
    quality.artificiality = artificiality(table, columns)
    return []


def _add_rules(profile: Profile, table: Table, rules: Json | None) -> list[str]:
    if rules:
        consistency = check_rules(table, rules)
        profile.quality.consistency, profile.violations = consistency.share, consistency.violations
    return []


def _add_relations(profile: Profile, table: Table) -> list[str]:
    numeric = [column.name for column in profile.columns if column.type in NUMERIC_TYPES and column.distinct > 1]
    classes = [
        column.name
        for column in profile.columns
        if column.type in ("text", "boolean", "integer") and 2 <= column.distinct <= min(MOST_CLASSES, table.rows // 3)
    ]
    if not numeric:
        return []
    found = measure_relations(
        table.sample(SAMPLE_ROWS, numeric[:RELATED_COLUMNS]), table.sample(SAMPLE_ROWS, classes[:_CLASS_COLUMNS])
    )
    profile.structure, profile.correlation, profile.class_overlap = (
        found.structure,
        found.correlation,
        found.class_overlap or [],
    )
    limits = {
        f"a random {SAMPLE_ROWS:,} rows": table.rows > SAMPLE_ROWS,
        f"the first {RELATED_COLUMNS} numeric columns": len(numeric) > RELATED_COLUMNS,
    }
    return [f"Structure, correlation and class overlap are from {part}." for part, used in limits.items() if used]


def _add_time(profile: Profile, table: Table, valid_for: timedelta | None) -> list[str]:
    if (timeline := find_timeline(table)) is None:
        return []
    profile.time = timing = measure_timing(table, timeline)
    profile.series = series.describe_series(table, timeline, regular=timing.completeness is not None)
    profile.quality.time_completeness = timing.completeness
    profile.quality.timeliness = _timeliness(timing, valid_for)
    measured = len(set(table.names_of(*NUMERIC_TYPES)) - {*timeline.columns, *timeline.series})
    length = timeline.longest.stop - timeline.longest.start
    limits = {
        f"Plots and dynamics are of the longest of {timing.series_count:,} series.": timeline.series,
        f"Plots and dynamics cover {series.MOST_COLUMNS} of the numeric columns.": measured > series.MOST_COLUMNS,
        f"Dynamics are from the last {series.DYNAMICS_STEPS:,} steps.": length > series.DYNAMICS_STEPS,
        f"Plots are from a random {series.PLOTTED_ROWS:,} rows.": length > series.PLOTTED_ROWS,
    }
    return [remark for remark, used in limits.items() if used and profile.series]


def _timeliness(timing: Timing, valid_for: timedelta | None) -> float:
    recency = datetime.now(UTC).replace(tzinfo=None) - timing.end
    return float(min(1, max(0, 1 - recency / (valid_for or timing.end - timing.start))))
