"""Preparing anonymised copies of an upload's files, and using those that earlier decisions already cover."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction

from fairline.anonymisation.files import anonymise_file
from fairline.anonymisation.masking import masked
from fairline.anonymisation.operation import usual_treatment
from fairline.anonymisation.scan import PROPERTY
from fairline.catalogue.models import Copy, Reading, Upload, UploadFile, VersionFile
from fairline.catalogue.outages import refusal
from fairline.catalogue.parts import open_table
from fairline.catalogue.services.review import IN_GROUPS, KEEP, TREATMENTS, adopt
from fairline.catalogue.storage import local_path
from fairline.errors import InputError
from fairline.meter import metered
from fairline.phrases import counted, listed
from fairline.plain import Json, plain
from fairline.quality.rules import rules_sparing
from fairline.tables.limits import MAX_CELLS_HELD, check_limit
from fairline.tables.options import Precedent
from fairline.tables.table import Table
from fairline.toolkit.recipes import Recipe, Run, run_recipe
from fairline.worker.findings import Finding, findings_in, treated_before
from fairline.worker.storing import Store, names_beside, result_name

_PREVIEWED_CELLS = 3


def prepare_copies(upload: Upload, store: Store) -> dict[str, str]:
    """For each file that needs a copy but could not get one, the reason."""
    refusals = {}
    for file in upload.files.filter(superseded=False, anonymised=False, copies=None).select_related("reading__file"):
        if file.reading and not upload.reason and (findings := open_findings(upload, file.name, file.reading)):
            try:
                _keep(upload, file, list(_Copier(upload, store, file, file.reading, findings).copies()), findings)
            except InputError as error:
                refusals[file.name] = refusal(error)
    return refusals


def open_findings(upload: Upload, name: str, reading: Reading) -> list[Finding]:
    """A run starts from released data, in which every decision has already been carried out."""
    decisions = (upload.source.version if upload.source else upload).dataset.decisions
    found = [
        finding
        for finding in findings_in(name, reading)
        if not (finding.key in decisions if upload.recipe else decisions.get(finding.key) == KEEP)
    ]
    if decisions and _is_raw(upload, reading):
        # A short file may have too little for the scan to know a column again.
        known = {(finding.table, finding.column) for finding in found}
        found += [one for one in treated_before(name, reading, upload) if (one.table, one.column) not in known]
    return found


def _is_raw(upload: Upload, reading: Reading) -> bool:
    """Whether it is neither an anonymised copy, nor something that has been released, nor made from that."""
    released = VersionFile.objects.filter(reading=reading, version=upload.dataset.latest_id)
    return not (upload.recipe or upload.files.filter(reading=reading, anonymised=True).exists() or released.exists())


@transaction.atomic
def _keep(upload: Upload, file: UploadFile, copies: list[Copy], findings: list[Finding]) -> None:
    if (
        UploadFile.objects.select_for_update().filter(pk=file.pk, superseded=False).exists()
        and not file.copies.exists()
    ):
        Copy.objects.bulk_create(copies)
        if not upload.treatments and all(finding.key in upload.dataset.decisions for finding in findings):
            adopt(upload, file.copies.all())


@dataclass
class _Copier:
    upload: Upload
    store: Store
    original: UploadFile
    reading: Reading
    findings: list[Finding]

    def copies(self) -> Iterator[Copy]:
        tables = list(self.reading.tables.all())
        if not tables or all(finding.kind == PROPERTY for finding in self.findings):
            yield self._of_file()
            return
        check_limit(max(stored.rows * len(stored.columns) for stored in tables), MAX_CELLS_HELD, "a copy's cells")
        taken = names_beside(self.upload, self.original)
        for stored in tables:
            name = result_name(self.original.name, stored.name if len(tables) > 1 else "", taken)
            yield self._of_table(open_table(stored).loaded(), name)

    def _of_file(self) -> Copy:
        name, source = self.original.name, local_path(self.reading.file.key)
        with metered() as cost:
            file, summary = self.store.written(name, lambda target: anonymise_file(source, name, target))
        reading = self.store.keep(file, *self.store.read(file, name, Precedent()), self.upload.dataset.rules)
        step = {"operation": "anonymise", "parameters": {}, "effort": "balanced", "seed": 0, "summary": summary}
        return self._copy(name, reading, {}, [plain(step | {"report": {}, "cost": cost})], [])

    def _of_table(self, table: Table, name: str) -> Copy:
        chosen = {
            one.column: self._treatment(one, table) for one in self.findings if one.column and one.table == table.name
        }
        # Redacting can miss something, so its result is scanned again.
        treated = [column for column, how in chosen.items() if how not in (KEEP, "redact")]
        steps: list[Json] = [{"anonymise": {"treatments": {n: how for n, how in chosen.items() if how in TREATMENTS}}}]
        if grouped := [column for column, how in chosen.items() if how == IN_GROUPS]:
            coarsened = [column for column, how in chosen.items() if how == "generalise"]  # a year of birth still tells
            steps.append({IN_GROUPS: {"quasi_identifiers": grouped + coarsened}})
        run = run_recipe(Recipe.parse(steps), table, secret=self.upload.dataset.key)
        preview = [_previewed(table, run, column, how) for column, how in chosen.items()]
        # Sensitive columns are what the others are treated for.
        protected = [
            one.column for one in self.findings if one.role == "sensitive" and one.column not in self.upload.treatments
        ]
        rules = rules_sparing(self.upload.dataset.rules, run.table, table.names)
        reading = self.store.made(run, name, rules, [*treated, *protected])
        return self._copy(name, reading, chosen, list(map(_publishable, run.steps)), preview)

    def _treatment(self, finding: Finding, table: Table) -> str:
        decided = self.upload.treatments.get(finding.column) or self.upload.dataset.decisions.get(finding.key)
        by_role = {"quasi_identifier": IN_GROUPS, "sensitive": "unchanged"}.get(finding.role)
        return str(decided or by_role or usual_treatment(table, finding.column, finding.kind, finding.role))

    def _copy(
        self, name: str, reading: Reading, chosen: dict[str, str], steps: list[Json], preview: list[Json]
    ) -> Copy:
        """A column that is to stay is left out of the treatments: only a reason can decide that."""
        treatments = {
            one.key: chosen.get(one.column, "remove")
            for one in self.findings
            if (one.column in chosen and chosen[one.column] != KEEP) or one.kind == PROPERTY
        }
        details = {"treatments": treatments, "steps": steps, "preview": preview}
        return Copy(original=self.original, name=name, file=reading.file, reading=reading, **details)


def _publishable(step: Json) -> Json:
    """A step's own summary and report describe the original, so the published one is told from its parameters alone."""
    asked = step["parameters"]
    if step["operation"] == IN_GROUPS:
        summary = f"Generalised {listed(asked['quasi_identifiers'])} into groups of at least {asked['k']} rows."
    else:
        summary = f"Anonymised {counted(len(asked['treatments']), 'column')}."
    return step | {"summary": summary, "report": {}}


def _previewed(before: Table, run: Run, column: str, treatment: str) -> Json:
    rows = before[column].is_not_null().arg_true().head(_PREVIEWED_CELLS)
    shown = column in run.table.types and treatment != KEEP and run.table.rows == before.rows
    return {
        "column": column,
        "treatment": treatment,
        "before": [masked(str(cell)) for cell in before[column].gather(rows)],
        "after": [str(cell)[:200] for cell in run.table[column].gather(rows)] if shown else [],
    }
