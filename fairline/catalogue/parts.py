"""Tables as Parquet parts in the store."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.core.files.uploadedfile import TemporaryUploadedFile

from fairline.catalogue.keys import save_with_checksum
from fairline.catalogue.models import Marks, StoredTable
from fairline.catalogue.storage import local_path
from fairline.tables.options import ReadOptions

if TYPE_CHECKING:
    from fairline.tables.operation import Mark
    from fairline.tables.table import Table

# Small enough that a page of rows from the middle of a table decodes little else.
_ROW_GROUP = 50_000
_MARKS_KEPT = 1_000


def save_parts(table: "Table", prefix: str) -> list[str]:
    with TemporaryUploadedFile("part.parquet", None, None, None) as part:
        table.data.lazy().sink_parquet(part.temporary_file_path(), compression="lz4", row_group_size=_ROW_GROUP)
        return [save_with_checksum(f"{prefix}/", part, ".parquet")]


def open_parts(keys: list[str], **details: Any) -> "Table":
    from fairline.tables.table import Table

    return Table.from_parts([local_path(key) for key in keys], **details)


def open_table(stored: StoredTable) -> "Table":
    return open_parts(
        stored.parts,
        name=stored.name,
        artificial_cells=stored.artificial_cells,
        read_as=ReadOptions.parse(stored.read_as),
    )


def save_marks(table: StoredTable, marks: "Iterable[Mark]") -> None:
    found = (
        Marks(table=table, kind=m.kind, column=m.column, count=len(m.rows), rows=m.rows[:_MARKS_KEPT].tolist())
        for m in marks
    )
    Marks.objects.bulk_create(found, ignore_conflicts=True)
