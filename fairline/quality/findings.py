"""What is wrong with a table, in plain words, the worst first."""

from collections.abc import Iterator
from itertools import groupby

from fairline.phrases import counted, figure, listed, moment, percent, quoted
from fairline.quality.columns import ColumnProfile
from fairline.quality.results import SEVERITIES, Finding, Profile
from fairline.tables.reading.markers import is_marker

_SHOWN_OF_A_KIND = 15
# Phrases of the reading notes that call for the user to act.
_UNSETTLED = ("in two ways", "most values are numbers", "day numbers")


def list_findings(profile: Profile) -> list[Finding]:
    if not profile.rows:
        return [Finding("no_rows", "problem", "The table has headings, but no rows.", [], 1)]
    found = [*_of_table(profile), *_of_time(profile), *_of_empty_columns(profile)]
    for column in profile.columns:
        if column.distinct:
            found += [*_of_values(column, profile.rows), *_of_spread(column, profile.rows)]
    found.sort(key=lambda finding: (finding.kind, -finding.share))
    brief = [
        finding for _, alike in groupby(found, lambda finding: finding.kind) for finding in _shortened(list(alike))
    ]
    return sorted(brief, key=lambda finding: (SEVERITIES.index(finding.severity), -finding.share))


def _shortened(alike: list[Finding]) -> list[Finding]:
    if len(alike) <= _SHOWN_OF_A_KIND + 1:
        return alike
    shown, rest = alike[:_SHOWN_OF_A_KIND], alike[_SHOWN_OF_A_KIND:]
    names = [name for finding in rest for name in finding.columns]
    message = (
        f"{counted(len(rest), 'more finding')} of the kind {quoted(rest[0].kind.replace('_', ' '))}: {listed(names)}."
    )
    return [*shown, Finding(rest[0].kind, rest[0].severity, message, names, rest[0].share)]


def _of_table(profile: Profile) -> Iterator[Finding]:
    for violation in profile.violations:
        where = f"{counted(violation.count, 'row')}, first in row {violation.rows[0]:,}"
        columns = [violation.column] if violation.column else []
        yield Finding(
            "broken_rule", "problem", f"{violation.rule}: broken in {where}.", columns, violation.count / profile.rows
        )
    if profile.duplicates:
        share = profile.duplicates / profile.rows
        message = f"An earlier row is repeated exactly in {counted(profile.duplicates, 'row')} ({percent(share)})."
        yield Finding("duplicate_rows", "warning", message, [], share)
    for note in profile.notes:
        if any(phrase in note for phrase in _UNSETTLED):
            named = [column.name for column in profile.columns if note.startswith(f"Kept {quoted(column.name)}")]
            yield from (Finding("unsettled_type", "warning", note, [name], 1) for name in named[:1])
    for first, second, correlation in (
        profile.correlation.strongest[:3] if profile.correlation and profile.rows >= 30 else ()
    ):
        if abs(correlation) >= 0.98:
            message = f"{first} and {second} say nearly the same thing: their correlation is {correlation:.3f}."
            yield Finding("correlated", "note", message, [first, second], 0)


def _of_time(profile: Profile) -> Iterator[Finding]:
    if not (time := profile.time) or time.completeness is None:
        return
    if time.gaps:
        gap = time.largest_gaps[0]
        message = (
            f"{counted(time.missing, 'expected time')} ({percent(1 - time.completeness)}) without a row, in "
            f"{counted(time.gaps, 'gap')}. The longest is from {moment(gap.after)} to {moment(gap.before)}"
            f"{f', in {gap.series}' if gap.series else ''}."
        )
        yield Finding("time_gaps", "warning", message, time.columns, 1 - time.completeness)
    if profile.duplicates < time.repeated <= 0.1 * profile.rows:
        message = f"An earlier row's time comes again in {counted(time.repeated, 'row')}."
        yield Finding("repeated_times", "warning", message, time.columns, time.repeated / profile.rows)


def _of_empty_columns(profile: Profile) -> Iterator[Finding]:
    if names := [column.name for column in profile.columns if not column.distinct]:
        yield Finding(
            "empty_column", "problem", f"{listed(names)} {'has' if len(names) == 1 else 'have'} no values.", names, 1
        )


def _of_values(column: ColumnProfile, rows: int) -> Iterator[Finding]:
    def finding(kind: str, severity: str, words: str, count: int) -> Finding:
        return Finding(
            kind,
            severity,
            f"{column.name} {words.replace('{share}', percent(count / rows))}",
            [column.name],
            count / rows,
        )

    if marker := column.suspected_marker:
        words = f"is {marker.value:.12g} in {{share}} of rows: probably a missing marker."
        yield finding("missing_marker", "problem", words, marker.count)
    if column.infinite:
        yield finding("infinite", "problem", "is infinite in {share} of rows.", column.infinite)
    if column.missing:
        severity = "problem" if column.missing > rows / 2 else "warning" if column.missing > rows / 20 else "note"
        yield finding("missing_values", severity, "is missing in {share} of rows.", column.missing)
    if column.variants:
        yield finding(
            "spelling_variants",
            "warning",
            f"spells one label in several ways: {listed(map(quoted, column.variants[0]))}.",
            0,
        )
    for entry in column.frequent if column.type == "text" and column.pattern is None else ():
        if is_marker(entry["value"]):
            words = f"is {quoted(entry['value'])} in {{share}} of rows. That is kept as text unless declared missing."
            yield finding("text_marker", "note", words, entry["count"])


def _of_spread(column: ColumnProfile, rows: int) -> Iterator[Finding]:
    top, names = column.frequent[0], [column.name]
    if column.distinct == 1 and top["count"] > 1:
        yield Finding("constant", "note", f"{column.name} is always {quoted(figure(top['value']))}.", names, 0)
    elif column.type in ("text", "boolean") and top["count"] > 0.95 * (rows - column.missing) and rows >= 100:
        message = f"{column.name} is {quoted(top['value'])} in {percent(top['count'] / rows)} of rows."
        yield Finding("imbalanced", "note", message, names, 0)
