"""The checks that follow a release. They only mark rows; the profile has already looked for gaps."""

from contextlib import suppress

from fairline.catalogue.models import StoredTable, VersionFile
from fairline.catalogue.parts import open_table, save_marks
from fairline.errors import InputError
from fairline.quality.curation.duplicates.operation import Deduplicate
from fairline.quality.curation.outliers.operation import Outliers
from fairline.tables.operation import Context

# Both checks hold the whole table in memory. A larger one is checked only if someone asks.
MOST_CELLS = 50_000_000


def check_version(version_id: int) -> None:
    readings = VersionFile.objects.filter(version=version_id).values("reading")
    for stored in StoredTable.objects.filter(reading__in=readings, rows__gt=1).exclude(marks__kind="duplicates"):
        table, marks = open_table(stored).loaded(), []
        for check in (Outliers(), Deduplicate()) if table.cells <= MOST_CELLS else ():
            with suppress(InputError):  # nothing in the table for this check to go by
                marks += check.apply(table, Context("frugal")).marks
        save_marks(stored, marks)
