"""The checks that follow a release. They only mark rows; the profile has already looked for gaps."""

from fairline.catalogue.models import StoredTable, VersionFile
from fairline.catalogue.outages import outage_behind
from fairline.catalogue.parts import open_table, save_marks
from fairline.errors import InputError
from fairline.tables.limits import MAX_CELLS_HELD
from fairline.tables.operation import Context
from fairline.toolkit.operations import make_operation

_CHECKS = [make_operation(name, {}) for name in ("outliers", "deduplicate")]


def check_version(version_id: int) -> None:
    readings = VersionFile.objects.filter(version=version_id).values("reading")
    for stored in StoredTable.objects.filter(reading__in=readings, rows__gt=1).exclude(marks__kind="duplicates"):
        table, marks = open_table(stored).loaded(), []
        for check in _CHECKS if table.cells <= MAX_CELLS_HELD else ():  # a larger one is checked if someone asks
            try:
                marks += check.apply(table, Context("frugal")).marks
            except InputError as error:  # nothing in the table for this check to go by
                if outage_behind(error):
                    raise
        save_marks(stored, marks)
