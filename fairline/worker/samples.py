"""Making a synthetic sample, and looking for reasons not to offer it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from django.utils import timezone

from fairline.anonymisation.scan import Scan
from fairline.catalogue.models import SyntheticSample
from fairline.catalogue.outages import refusal
from fairline.catalogue.parts import open_table
from fairline.catalogue.services import learning
from fairline.catalogue.services.samples import OPERATION
from fairline.errors import InputError
from fairline.meter import metered
from fairline.phrases import counted, quoted
from fairline.plain import Json, plain
from fairline.tables.operation import Context
from fairline.tables.table import Table
from fairline.tables.writing import writer_for
from fairline.toolkit.operations import make_operation
from fairline.worker.baselines import while_wanted

_ROWS_SHOWN = 10
# These find rows that single a person out, and a made-up row is nobody's.
_HARMLESS_ROLES = ("quasi_identifier", "sensitive")


def make_sample(sample_id: int) -> None:
    waiting = SyntheticSample.objects.filter(pk=sample_id, **learning.UNFINISHED)
    if (sample := waiting.select_related("table", "dataset").first()) is None:
        return
    started = timezone.now()
    context = Context(seed=sample.seed, progress=while_wanted(waiting), secret=sample.dataset.key)
    try:
        with metered() as cost:
            outcome = make_operation(OPERATION, sample.parameters).apply(open_table(sample.table), context)
    except InputError as error:
        waiting.update(error=refusal(error))
        return
    table, report = Table(outcome.frame), plain(outcome.report)
    found = {
        "rows": table.rows,
        "first_rows": {"columns": table.names, "rows": plain(outcome.frame.head(_ROWS_SHOWN).rows())},
        "objections": _copies(report) + _personal_data(table),
    }
    content = _as_csv(table)
    with transaction.atomic():
        learning.keep(sample, content, report=report, cost=plain(cost), started=started, **found)


def _copies(report: Json) -> list[str]:
    copies = report["privacy"]["copies"]
    return [f"It has {counted(copies, 'copy', 'copies')} of real rows."] if copies else []


def _personal_data(table: Table) -> list[str]:
    """What a maintainer let stay in the dataset counts too: that was decided for its readers, not for everyone."""
    scan = Scan()
    scan.add_table(table)
    places = [(f"column {quoted(one.name)}", one.kind) for one in scan.columns if one.role not in _HARMLESS_ROLES]
    places += [(span.where, span.kind) for span in scan.spans]
    found = [f"Personal data in {place}: {kind.replace('_', ' ')}." for place, kind in dict.fromkeys(places)]
    return found + [f"Not checked for personal data. {cause}" for cause in scan.unchecked]


def _as_csv(table: Table) -> bytes:
    with TemporaryDirectory(prefix="fairline-") as folder:
        writer_for("csv")(table, path := Path(folder, "sample"))
        return path.read_bytes()
