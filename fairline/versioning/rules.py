"""The rules that turn the evidence into a relation and a bump. docs/versioning.md states them in words."""

from dataclasses import dataclass
from functools import cached_property

from fairline.tables.table import Table
from fairline.versioning.diff.keys import is_counter
from fairline.versioning.diff.shapes import (
    aligned_matrices,
    is_row_wise,
    measurements,
    numeric_names,
    same_values,
    stay_together,
)
from fairline.versioning.diff.table import Diff
from fairline.versioning.diff.values import changed_kind
from fairline.versioning.explain.columns import Explanation
from fairline.versioning.explain.reshaping import Reshaping
from fairline.versioning.labels import Bump, Relation
from fairline.versioning.rewrites import SAMPLE_ROWS, Rewrite
from fairline.versioning.similarity.fingerprint import Fingerprint, Sample
from fairline.versioning.similarity.measure import Similarity, measure_similarity

_ALMOST_NO_ROWS = 0.1
SAME_COLUMNS = 0.6
_MINOR_CELLS = 0.01
_ROW_WISE_KINDS = ("share of the row", "sum", "product", "combination")


@dataclass
class Verdict:
    relation: Relation
    reason: str = ""  # for any relation that the counts alone do not explain
    breaking: bool = False


def similarity_of(diff: Diff, stored: Fingerprint | None = None, *, aligned_only: bool = False) -> Similarity:
    new_names = {diff.pairing.old_names[name]: name for name in numeric_names(diff.pairing)}
    names = {name: new_names[name] for name in diff.old.names if name in new_names}  # in its stored model's order
    old, new = diff.old, diff.new
    if aligned_only:
        rows = diff.rows.sample(SAMPLE_ROWS)
        old, new = Table(old.take(rows.old, list(names))), Table(new.take(rows.new, list(names.values())))
    before = Sample.of(old, list(names))
    before.columns = [names[name] for name in before.columns]
    return measure_similarity(before, Sample.of(new, list(names.values())), None if diff.renamed_columns else stored)


@dataclass
class Evidence:
    diff: Diff
    stored: Fingerprint | None
    rewrites: dict[str, Rewrite]
    explanations: dict[str, Explanation]
    reshaping: Reshaping | None

    @cached_property
    def similarity(self) -> Similarity:
        return similarity_of(self.diff, self.stored)

    def verdict(self) -> Verdict:
        if self.reshaping:
            return Verdict(Relation.DERIVATION, self.reshaping.words)
        if self.diff.rows_in_common < 0.5 and self._scrambled():
            return Verdict(Relation.DERIVATION, "each column keeps its values, but not in the same rows")
        if self.diff.rows_in_common < _ALMOST_NO_ROWS or not self.diff.columns:
            return self._without_common_rows()
        if self._shares_only_the_key():
            if any(found.inputs for found in self.explanations.values() if set(found.inputs) - set(self.diff.rows.key)):
                return Verdict(Relation.DERIVATION, "its columns are computed from the old ones")
            return Verdict(Relation.UNRELATED, "only the key is shared")
        return self._of_rewrites() or Verdict(Relation.REVISION if self._differs() else Relation.ALTERNATE)

    def bump(self, verdict: Verdict) -> Bump:
        diff = self.diff
        reshaped = diff.removed_columns or diff.renamed_columns or any(c.retyped for c in diff.columns.values())
        re_expressed = verdict.relation != Relation.CONTINUATION and Rewrite.RE_EXPRESSED in self.rewrites.values()
        if (
            verdict.relation in (Relation.DERIVATION, Relation.UNRELATED)
            or verdict.breaking
            or reshaped
            or re_expressed
        ):
            return Bump.MAJOR
        grown = diff.added_columns or len(diff.added_rows) or len(diff.removed_rows)
        widely = diff.changed_cells > _MINOR_CELLS * diff.old.cells or any(
            2 * len(column.changed) > len(diff.rows) for column in diff.columns.values()
        )
        return Bump.MINOR if verdict.relation == Relation.CONTINUATION or grown or widely else Bump.PATCH

    def _differs(self) -> bool:
        diff = self.diff
        columns = diff.added_columns or diff.removed_columns or diff.renamed_columns
        retyped = any(column.retyped for column in diff.columns.values())
        return bool(columns or retyped or diff.changed_cells or len(diff.rows) < diff.pairing.more_rows)

    @cached_property
    def _values(self) -> list[str]:
        return [name for name in self.diff.columns if name not in self.diff.rows.key]

    def _shares_only_the_key(self) -> bool:
        aligned_by_its_only_column = len(self.diff.columns) == 1
        return (aligned_by_its_only_column or not self._values) and bool(
            self.diff.added_columns and self.diff.removed_columns
        )

    def _scrambled(self) -> bool:
        pairing = self.diff.pairing
        if pairing.old.rows != pairing.new.rows or pairing.old.rows < 10:
            return False
        names = (measurements(pairing) or pairing.names)[:12]
        kept = [name for name in names if same_values(*pairing.columns(name))]
        return 2 * len(kept) > len(names) and not (len(kept) > 1 and stay_together(pairing, kept))

    def _without_common_rows(self) -> Verdict:
        diff = self.diff
        alike = [
            name for name in diff.columns if not changed_kind(diff.old[diff.pairing.old_names[name]], diff.new[name])
        ]
        if len(alike) < SAME_COLUMNS * max(len(diff.old.names), len(diff.new.names)):
            return Verdict(Relation.UNRELATED, "it shares neither its rows nor its columns")
        measured = set() if diff.rows.key else set(measurements(diff.pairing))
        moved = [found for found in self.similarity.drift if found.column in measured and found.distance > 0.95]
        if len(moved) >= 3 and len(moved) > 0.8 * len(measured):
            # No period or sample moves nearly every column clear of its old range.
            if self.similarity.substantial:
                return Verdict(Relation.DERIVATION, "its values have another scale and another structure")
            return Verdict(Relation.REVISION, "its values have another scale, but the same structure", breaking=True)
        return Verdict(Relation.CONTINUATION)

    def _of_rewrites(self) -> Verdict | None:
        numeric = [name for name in numeric_names(self.diff.pairing) if name not in self.diff.rows.key]
        open_questions = [name for name in numeric if name in self.rewrites and self.rewrites[name] != Rewrite.ROUNDED]
        shares = [name for name, found in self.explanations.items() if found.kind == "share of the row"]
        if len(set(shares) & set(open_questions)) > 1 or (
            not self._each_from_itself(open_questions) and self._row_wise(open_questions)
        ):
            return Verdict(Relation.DERIVATION, "each row was rescaled on its own, as in row percentages")
        if self._mostly(Rewrite.SHUFFLED, among=numeric or self._values):
            return Verdict(Relation.DERIVATION, "each column keeps its values, but not in the same rows")
        if self._mostly(Rewrite.FILLED, among=self._values):
            return Verdict(Relation.DERIVATION, "most of its values were filled in")
        if self._mostly(Rewrite.REPLACED, Rewrite.SHUFFLED, among=self._values):
            return self._of_replacement()
        estimated = self._mostly(Rewrite.RE_ESTIMATED, Rewrite.REPLACED, Rewrite.FILLED, among=numeric)
        if estimated and self._aligned_similarity.substantial:
            return Verdict(Relation.DERIVATION, "most values changed, and the structure with them")
        return None

    def _each_from_itself(self, names: list[str]) -> bool:
        """A factor for each group scales whole rows too, but it is a change of base."""
        found = [self.explanations.get(name) for name in names]
        return all(one and one.kind not in _ROW_WISE_KINDS for one in found)

    def _row_wise(self, names: list[str]) -> bool:
        return is_row_wise(*aligned_matrices(self.diff.pairing, names[:64], self.diff.rows.sample(SAMPLE_ROWS)))

    def _mostly(self, *rewrites: Rewrite, among: list[str]) -> bool:
        return 2 * sum(self.rewrites.get(name) in rewrites for name in among) > len(among)

    def _of_replacement(self) -> Verdict:
        only_by_place = not self.diff.rows.key or is_counter(self.diff.pairing, self.diff.rows.key)
        if only_by_place and not self._aligned_similarity.substantial:
            return Verdict(Relation.CONTINUATION)  # another sample, numbered from the start again
        return Verdict(Relation.DERIVATION, "most of its values were replaced")

    @cached_property
    def _aligned_similarity(self) -> Similarity:
        """Rows that came or went can change the structure too, but that is drift, and no derivation."""
        if len(self.diff.rows) > 0.98 * self.diff.pairing.more_rows:
            return self.similarity
        return similarity_of(self.diff, aligned_only=True)
