"""A self-assessment after F-UJI's metrics, from what the catalogue publishes. It does not run F-UJI."""

from dataclasses import dataclass

from fairline.catalogue.models import Dataset, Stream, Version
from fairline.catalogue.models.files import format_of

PRINCIPLES = {"F": "Findable", "A": "Accessible", "I": "Interoperable", "R": "Reusable"}
_OPEN_FORMATS = {"CSV", "TSV", "PARQUET", "JSON", "JSONL", "NDJSON", "JSONLD", "GEOJSON", "ODS", "XML", "TXT", "MD"}
_OPEN_FORMATS |= {"PDF", "PNG", "JPG", "JPEG", "TIF", "TIFF", "NC", "ZIP"}
_SHORT_DESCRIPTION = 50


@dataclass
class Check:
    metric: str
    label: str
    passed: bool
    fix: str


@dataclass
class Assessment:
    score: float
    principles: dict[str, float]
    next_fix: str | None
    checks: list[Check]


def assess(dataset: Dataset, version: Version | None) -> Assessment:
    checks = _checks(dataset, version)
    shares = {
        name: _share([check for check in checks if check.metric.startswith(f"FsF-{letter}")])
        for letter, name in PRINCIPLES.items()
    }
    return Assessment(_share(checks), shares, next((check.fix for check in checks if not check.passed), None), checks)


def _share(checks: list[Check]) -> float:
    return sum(check.passed for check in checks) / len(checks)


def _formats(dataset: Dataset, version: Version | None) -> set[str]:
    """In which its data can be had. A stream serves readings before its first cut."""
    if version:
        return set(map(format_of, version.files.values_list("name", flat=True)))
    if dataset.remote:
        return {file.get("format", "") for file in dataset.remote.get("files", [])}
    return {"CSV"} if Stream.objects.filter(dataset=dataset, last_received__isnull=False).exists() else set()


def _checks(dataset: Dataset, version: Version | None) -> list[Check]:
    """In the order in which they are best fixed. None looks at the data, so anyone may see the result."""
    formats = _formats(dataset, version)
    listed, terms = dataset.visibility != Dataset.Visibility.PRIVATE, version or dataset
    related = dataset.documentation or dataset.references or dataset.standards or (version and version.previous_id)
    later = " It applies from the next version." if version else ""
    found = [
        ("F3-01M", "The metadata names the files", formats, "Upload the data."),
        ("R1.1-01M", "It has a licence", terms.license, f"Choose a licence.{later}"),
        (
            "F2-01M",
            "It has a description",
            len(dataset.description) >= _SHORT_DESCRIPTION,
            "Describe it in a few sentences.",
        ),
        ("F2-01M", "It names its creators", terms.creators, f"Name its creators.{later}"),
        ("F2-01M", "It has keywords", dataset.keywords, "Add keywords."),
        ("F4-01M", "Harvesters and search engines can list it", listed, "Make it public or restricted."),
        (
            "A1-03D",
            "Anyone can fetch the data over HTTP",
            formats and dataset.openness == "public",
            "Make the data public, if you may.",
        ),
        ("A1-01M", "It says whom to ask about access", dataset.contacts, "Add a contact."),
        ("I2-01M", "It uses a shared vocabulary", dataset.themes, "Choose a theme."),
        (
            "R1-01MD",
            "It says when or where the data is from",
            dataset.starts or dataset.area or dataset.place,
            "Give its time span or place.",
        ),
        (
            "R1-01MD",
            "Its columns are explained",
            dataset.column_notes or dataset.units,
            "Describe its columns, with their units.",
        ),
        ("R1.2-01M", "It says how the data was collected", dataset.provenance, "Describe the method."),
        (
            "R1.3-02D",
            "Its files are in open formats",
            formats and formats <= _OPEN_FORMATS,
            "Use an open format, such as CSV or Parquet.",
        ),
        ("I3-01M", "It links to related work or versions", related, "Link to documentation or a publication."),
        (
            "I3-01M",
            "A creator has an ORCID iD",
            any("orcid" in one for one in terms.creators),
            f"Add a creator's ORCID iD.{later}",
        ),
        ("F1-02D", "It has a persistent identifier", dataset.doi, "Give it a DOI."),
    ]
    return [Check(f"FsF-{metric}", label, bool(passed), fix) for metric, label, passed, fix in found]
