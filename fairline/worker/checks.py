"""The checks that follow a release. They only mark rows."""

from fairline.catalogue.models import StoredTable, VersionFile
from fairline.catalogue.parts import open_table
from fairline.quality.outliers import find_outliers

MARKED_ROWS_KEPT = 1_000


def check_version(version_id: int) -> None:
    readings = VersionFile.objects.filter(version=version_id).values("reading")
    for stored in StoredTable.objects.filter(reading__in=readings).exclude(marks__kind="outliers"):
        if found := find_outliers(open_table(stored)):
            rows, scores = found.rows[:MARKED_ROWS_KEPT].tolist(), found.scores[:MARKED_ROWS_KEPT].tolist()
            marks = {"method": found.method, "count": len(found.rows), "rows": rows, "scores": scores}
            stored.marks.get_or_create(kind="outliers", defaults=marks)
