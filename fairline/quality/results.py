"""The shape of a profile. `fairline profile --json` prints exactly this."""

from dataclasses import dataclass, field

from fairline.plain import Json
from fairline.quality.columns import ColumnProfile
from fairline.quality.measures import Measures
from fairline.quality.regularity import Timing
from fairline.quality.relations import ClassOverlap, Correlation, StructureSummary
from fairline.quality.rules import Violation
from fairline.quality.series import ColumnSeries

SEVERITIES = ("problem", "warning", "note")


@dataclass
class Finding:
    kind: str
    severity: str
    message: str
    columns: list[str]
    share: float  # of the rows that it concerns
    fix: Json | None = None  # a step for a recipe


@dataclass
class Profile:
    rows: int
    columns: list[ColumnProfile]
    notes: list[str]
    findings: list[Finding] = field(default_factory=list)
    quality: Measures = field(default_factory=Measures)
    duplicates: int = 0
    violations: list[Violation] = field(default_factory=list)
    structure: StructureSummary | None = None
    correlation: Correlation | None = None
    class_overlap: list[ClassOverlap] = field(default_factory=list)
    time: Timing | None = None
    series: list[ColumnSeries] = field(default_factory=list)
    missing_map: dict[str, list[float]] = field(default_factory=dict)
    # Which figures come from only some of the rows or columns. All the others are exact.
    approximations: list[str] = field(default_factory=list)
