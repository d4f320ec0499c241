"""Comparing two sets of files: which file replaces which, and what that makes of the whole version."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

import polars as pl

from fairline.phrases import counted, listed, percent, quoted
from fairline.plain import Json, plain
from fairline.tables.table import Table
from fairline.versioning.compare import compare_tables
from fairline.versioning.diff.changes import change_index
from fairline.versioning.images import CollectionRef, compare_collections
from fairline.versioning.labels import Bump, Relation, severity
from fairline.versioning.similarity.fingerprint import Fingerprint
from fairline.versioning.summary import LARGE_LOSS

_CANDIDATES = 4
_SUMMARISED_FILES = 8


@dataclass(eq=False)
class TableRef:
    """A table that is loaded only if it has to be compared."""

    name: str
    columns: list[str]
    load: Callable[[], Table]
    fingerprint: Callable[[], Fingerprint | None] = lambda: None
    handle: int = 0  # for the caller to recognise it by


@dataclass(eq=False)
class FileRef:
    name: str
    sha256: str
    tables: list[TableRef]
    images: Callable[[], CollectionRef] | None = None  # if it is an image collection

    @cached_property
    def columns(self) -> set[str]:
        return {name for table in self.tables for name in table.columns}


@dataclass
class FileChange:
    name: str
    replaces: str | None
    relation: Relation
    bump: Bump
    summary: str
    tables: list[Json] = field(default_factory=list)
    images: Json | None = None
    unrelated: bool = field(default=False, repr=False)
    # For each of `tables`: the two that were compared, and which rows differ, unless one had to be reshaped.
    indexes: list[tuple[TableRef, TableRef, pl.DataFrame | None]] = field(default_factory=list, repr=False)

    @property
    def severity(self) -> tuple[int, int]:
        return severity(self.bump, self.relation)

    @property
    def losses(self) -> list[str]:
        """A sentence for each table or collection that a revision cut by so much that it may be a mistake."""
        counts = [(table["rows"], "row") for table in self.tables if table["relation"] == Relation.REVISION]
        if self.images and self.images["relation"] == Relation.REVISION:
            counts.append((self.images["images"], "image"))
        return [
            f"{quoted(self.name)} loses {rows['removed']:,} of {counted(rows['old'], noun)} "
            f"({percent(rows['removed'] / rows['old'])})."
            for rows, noun in counts
            if rows["removed"] > LARGE_LOSS * rows["old"]
        ]


@dataclass
class VersionChange:
    files: dict[str, FileRef]  # of the new version
    changes: list[FileChange]  # the largest first

    @property
    def summary(self) -> str:
        changed = [change for change in self.changes if change.bump != Bump.NONE] or self.changes[:1]
        if len(changed) == 1 and (len(self.files) == 1 or not changed[0].replaces or changed[0].bump == Bump.NONE):
            return changed[0].summary
        lines = [f"{c.name}: {c.summary}" if c.replaces else c.summary for c in changed[:_SUMMARISED_FILES]]
        more = len(changed) - len(lines)
        return " ".join(lines + [f"{counted(more, 'more file')} changed."] * bool(more))


def compare_files(
    old: Sequence[FileRef], sent: Sequence[FileRef], remove: Sequence[str], *, append: bool
) -> VersionChange:
    """Each sent file replaces the old one of its name, or else the one with its content. The rest are kept."""
    files = {file.name: file for file in old if file.name not in remove}
    names = {file.name for file in sent}
    spare = {name: file for name, file in files.items() if name not in names}
    changes = [_removal(name) for name in remove if name not in names]
    by_name = {file.name: file for file in old}
    for file in sent:
        namesake = by_name.get(file.name)
        change = _with_namesake(namesake, file, old) if namesake else _by_content(file, spare, old, append=append)
        if append and change.relation == Relation.CONTINUATION and change.replaces:
            change.name, change.replaces = _free_name(file.name, {*files, *names}), None
        spare.pop(change.replaces or "", None)
        if change.bump != Bump.NONE:
            files.pop(change.replaces or "", None)
            files[change.name] = file
        elif namesake:
            files[namesake.name] = namesake
        changes.append(change)
    return VersionChange(files, sorted(changes, key=lambda change: change.severity, reverse=True))


def compare_versions(old: Sequence[FileRef], new: Sequence[FileRef]) -> VersionChange:
    """Two complete sets of files. Whatever the new one lacks was removed."""
    found = compare_files(old, new, [], append=False)
    present = {file.sha256 for file in new}
    changes = found.changes + [_removal(name) for name, file in found.files.items() if file.sha256 not in present]
    return VersionChange({file.name: file for file in new}, sorted(changes, key=lambda c: c.severity, reverse=True))


def _removal(name: str) -> FileChange:
    return FileChange(name, None, Relation.REVISION, Bump.MAJOR, f"Removed file {name}.")


def _with_namesake(namesake: FileRef, file: FileRef, old: Sequence[FileRef]) -> FileChange:
    change = _compare(namesake, file)
    if change.relation == Relation.UNRELATED:
        change.unrelated = _closest(file, [earlier for earlier in old if earlier is not namesake]) is None
    return change


def _by_content(file: FileRef, spare: dict[str, FileRef], old: Sequence[FileRef], *, append: bool) -> FileChange:
    closest = _closest(file, list(spare.values()))
    if closest and closest.relation == Relation.CONTINUATION:
        # It stands beside the earlier periods, whose columns are all still there.
        closest.replaces, closest.bump = None, Bump.MINOR
        return closest
    if closest and (not append or closest.bump == Bump.NONE):
        return closest
    added = FileChange(file.name, None, Relation.REVISION, Bump.MINOR, f"Added file {file.name}.")
    if closest is None and file.tables and any(earlier.tables for earlier in old):
        added.unrelated = _closest(file, [earlier for earlier in old if earlier.name not in spare]) is None
    return added


def _closest(file: FileRef, others: Sequence[FileRef]) -> FileChange | None:
    """The change from the most closely related of the likeliest few, or None if all are unrelated."""
    same_bytes = [other for other in others if other.sha256 == file.sha256]
    tabular = [other for other in reversed(others) if other.tables and file.tables]
    pictorial = [
        other for other in reversed(others) if other.images and file.images and not (other.tables and file.tables)
    ]
    likely = same_bytes[:1] or [*pictorial, *sorted(tabular, key=lambda one: -_shared_columns(one, file))][:_CANDIDATES]
    related = [change for other in likely if (change := _compare(other, file)).relation != Relation.UNRELATED]
    # Rows in common outrank columns in common.
    return min(related, key=lambda c: (c.relation == Relation.CONTINUATION, c.severity[::-1]), default=None)


def _shared_columns(one: FileRef, other: FileRef) -> float:
    return len(one.columns & other.columns) / len(one.columns | other.columns)


def _compare(old: FileRef, new: FileRef) -> FileChange:
    unchanged = FileChange(new.name, old.name, Relation.IDENTICAL, Bump.NONE, "Nothing changed.")
    if old.sha256 == new.sha256 and old.tables == new.tables:
        return unchanged
    if (old.images or new.images) and old.sha256 != new.sha256:
        return _with_images(old, new)
    if not old.tables and not new.tables:
        return FileChange(new.name, old.name, Relation.REVISION, Bump.PATCH, f"Edited {new.name}.")
    change = _of_tables(old, new)
    return unchanged if change.relation == Relation.ALTERNATE and old.sha256 == new.sha256 else change


def _with_images(old: FileRef, new: FileRef) -> FileChange:
    """A collection may have tables too. The larger of the two changes gives the labels."""
    found = compare_collections(*(file.images() if file.images else CollectionRef([], {}) for file in (old, new)))
    if not old.tables and not new.tables:
        return FileChange(new.name, old.name, found.relation, found.bump, found.summary, images=plain(found))
    change = _of_tables(old, new)
    change.images, change.summary = plain(found), f"{found.summary} {change.summary}"
    if Relation.UNRELATED in (change.relation, found.relation) and change.relation != found.relation:
        change.relation, change.bump = Relation.REVISION, Bump.MAJOR  # the other part still links them
    elif severity(found.bump, found.relation) > change.severity:
        change.relation, change.bump = found.relation, found.bump
    return change


def _of_tables(old: FileRef, new: FileRef) -> FileChange:
    pairs, removed, added = _pair_tables(old.tables, new.tables)
    compared = [(*_compare_tables(before, after), before, after) for before, after in pairs]
    compared.sort(key=lambda found: severity(found[0]["bump"], found[0]["relation"]), reverse=True)
    tables = [found[0] for found in compared]
    labels = [(Bump(table["bump"]), Relation(table["relation"])) for table in tables]
    labels += [(Bump.MAJOR, Relation.REVISION if pairs else Relation.UNRELATED)] * bool(removed)
    labels += [(Bump.MINOR, Relation.REVISION)] * bool(added)
    bump, relation = max(labels, key=lambda label: severity(*label))
    indexes = [(before, after, index) for _, index, before, after in compared]
    return FileChange(new.name, old.name, relation, bump, _summary(tables, removed, added), tables, indexes=indexes)


def _pair_tables(
    old: list[TableRef], new: list[TableRef]
) -> tuple[list[tuple[TableRef, TableRef]], list[TableRef], list[TableRef]]:
    """By name, then by columns; and if one is left on each side, those two."""
    pairs, old, new = [], list(old), list(new)
    for mark in (
        lambda table: table.name,
        lambda table: tuple(table.columns),
        lambda _: len(old) == len(new) == 1 or None,
    ):
        for after in list(new):
            before = next((table for table in old if mark(table) == mark(after) is not None), None)
            if before:
                pairs.append((before, after))
                old.remove(before)
                new.remove(after)
    return pairs, old, new


def _compare_tables(old: TableRef, new: TableRef) -> tuple[Json, pl.DataFrame | None]:
    found = compare_tables(old.load(), new.load(), old.fingerprint())
    index = change_index(found.diff) if found.diff and not found.reshaped else None
    return {"table": new.name, "old_table": old.name} | plain(found), index


def _summary(tables: list[Json], removed: list[TableRef], added: list[TableRef]) -> str:
    changed = [table for table in tables if table["relation"] != Relation.ALTERNATE]
    shown = changed or ([] if removed or added else tables[:1])
    lines = [f"{table['table']}: " * (len(tables) > 1 and bool(changed)) + table["summary"] for table in shown]
    for verb, found in (("Removed", removed), ("Added", added)):
        if found:
            lines.append(f"{verb} {listed(f'table {t.name}' if t.name else 'its table' for t in found)}.")
    return " ".join(lines)


def _free_name(name: str, taken: set[str]) -> str:
    path = PurePosixPath(name)
    suffixes = "".join(path.suffixes[-2:] if path.suffix == ".gz" else path.suffixes[-1:])
    stem = name.removesuffix(suffixes)[:230]
    return next(free for i in range(2, len(taken) + 3) if (free := f"{stem}-{i}{suffixes}") not in taken)
