"""Looking for personal data in tables and files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from pathlib import Path

import polars as pl

from fairline.anonymisation.columns import Identifier, identifiers_in, is_free_text, name_among_labels
from fairline.anonymisation.documents import document_text, unchecked_parts, unseen
from fairline.anonymisation.groups.roles import singled_out
from fairline.anonymisation.headings import address_part, is_telling
from fairline.anonymisation.labelled import labelled_identifier
from fairline.anonymisation.masking import masked
from fairline.anonymisation.media import inspect_media, is_media
from fairline.anonymisation.text.columns import may_be_a_full_name
from fairline.anonymisation.text.finding import Found, find_personal
from fairline.anonymisation.text.model import ModelUnavailableError
from fairline.anonymisation.text.names import find_names_in_labels
from fairline.errors import InputError
from fairline.phrases import counted, quoted
from fairline.tables.parallel import map_columns
from fairline.tables.reading.dialect import detect_encoding
from fairline.tables.reading.files import files_in
from fairline.tables.reading.text import open_text
from fairline.tables.table import Table, sample_rows

PROPERTY = "document_property"
_TEXT_SUFFIXES = {".txt", ".md", ".rst", ".json", ".jsonld", ".geojson", ".xml", ".yaml", ".yml", ".log", ".dat", ""}
_CELLS_FOR_NAMES = 500
_FEW_LABELS = 10
_CHANCE_HITS = 0.05
_NAMED_SHARE = 0.2
# The model reads some thousands of characters a second.
_MODEL_CHARACTERS = {"column": 4_000, "file": 50_000}


@dataclass
class PersonalColumn:
    name: str
    kind: str
    table: str
    example: str
    role: str = "direct"  # or free_text, quasi_identifier or sensitive


@dataclass
class Span:
    start: int
    end: int
    kind: str
    where: str
    example: str


@dataclass
class Face:
    file: str
    box: list[int]


@dataclass
class Scan:
    credited: InitVar[Sequence[str]] = ()  # names and addresses that the dataset publishes anyway
    personal: bool = False
    columns: list[PersonalColumn] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    faces: list[Face] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    sampled: list[str] = field(default_factory=list)

    def __post_init__(self, credited: Sequence[str]) -> None:
        self._credited = {_words(one) for one in credited}

    def _is_credited(self, text: str) -> bool:
        return _words(text) in self._credited

    def add_table(self, table: Table, skipping: Sequence[str] = ()) -> None:
        searched = set(table.names_of("text", "integer", "date", "datetime"))
        searched.update(filter(is_telling, table.names_of("number")))
        names = [name for name in table.names if name in searched and name not in skipping]
        found = map_columns(lambda name: identifiers_in(table[name], self._is_credited, names), names, table.rows)
        for name, kinds in zip(names, found, strict=True):
            if not kinds and (labelled := labelled_identifier(table, name, self._is_credited)):
                kinds.append(labelled)
            direct = any(whole for _, _, whole in kinds)
            if not direct and (person := self._person_in(table[name])):
                kinds.append(person)
            for kind, value, _ in kinds:
                self._add(PersonalColumn(name, kind, table.name, masked(value), "direct" if direct else "free_text"))
        self._add_address_parts(table, names)
        self._add_roles(table, skipping)
        self._add_headings(table)
        self.add_text("\n".join(table.set_aside), "titles")

    def _add_headings(self, table: Table) -> None:
        """A rota has people for headings, as has a list without a header. A few among many are places."""
        self.add_label(table.name, "headings")
        named = {name for name in table.names if any(find_names_in_labels(name))}
        heads_a_list = any(column.name in named for column in self.columns)
        add = self.add_label if heads_a_list or len(named) >= _NAMED_SHARE * len(table.names) else self._add_forms
        add("\n".join(table.names), "headings")
        lists = {one.name for one in self.columns if (one.table, one.kind, one.role) == (table.name, "name", "direct")}
        for name in sorted(lists - named):  # above other names, less evidence will do
            if may_be_a_full_name(name) and not is_telling(name) and not self._is_credited(name):
                self._add(Span(0, len(name), "name", "headings", masked(name)))

    def add_label(self, label: str, where: str) -> None:
        """The name of a file or a sheet is too terse for the model, so only listed full names count."""
        self._add_forms(label, where)
        for one in find_names_in_labels(label):
            if not self._is_credited(name := re.sub("[_-]", " ", label[one.start : one.end])):
                self._add(Span(one.start, one.end, one.kind, where, masked(name)))

    def _add_forms(self, labels: str, where: str) -> None:
        for one in self._find([labels], model=False)[0] if labels.strip() else ():
            if one.kind not in ("name", "address"):
                self._add(Span(one.start, one.end, one.kind, where, masked(labels[one.start : one.end])))

    def _add_address_parts(self, table: Table, names: list[str]) -> None:
        found = {column.name: column for column in self.columns if column.table == table.name}
        if any((column.kind, column.role) == ("address", "direct") for column in found.values()):
            for name in (name for name in names if name not in found):
                if (kind := address_part(name)) and table[name].count():
                    self._add(PersonalColumn(name, kind, table.name, masked(str(table[name].drop_nulls().first()))))

    def _add_roles(self, table: Table, skipping: Sequence[str]) -> None:
        roles = singled_out(table)
        taken = {*skipping, *(column.name for column in self.columns if column.table == table.name)}
        if roles and set(roles.quasi_identifiers) - taken:
            for role, names in (("quasi_identifier", roles.quasi_identifiers), ("sensitive", roles.sensitive)):
                for name in (name for name in names if name not in taken):
                    example = masked(str(table[name].drop_nulls().first()))
                    self._add(PersonalColumn(name, role, table.name, example, role))

    def _person_in(self, values: pl.Series) -> Identifier | None:
        return self._in_prose(values) if is_free_text(values) else name_among_labels(values, self._is_credited)

    def _in_prose(self, values: pl.Series) -> Identifier | None:
        some = values.gather(sample_rows(len(values), _CELLS_FOR_NAMES)).drop_nulls()
        cells = some.unique(maintain_order=True)
        labels = len(cells) <= _FEW_LABELS and len(some) > 10 * len(cells)  # the model takes species for people
        first = 0 if labels else max(1, int((cells.str.len_chars().cum_sum() <= _MODEL_CHARACTERS["column"]).sum()))
        if len(values) > _CELLS_FOR_NAMES or first < len(cells):
            self.sampled.append(f"Names in {quoted(values.name)}: {len(cells)} cells, {first} of them by the model.")
        texts = cells.to_list()
        found = [*(self._find(texts[:first], model=True) if first else []), *self._find(texts[first:], model=False)]
        hits = [
            (one.kind, text[one.start : one.end], False)
            for text, spans in zip(texts, found, strict=True)
            for one in spans
            if one.kind in ("name", "address")  # patterns have been through every cell already
        ]
        # Over many cells the model always mistakes a word or two. A full name is not so easily mistaken.
        hits = [hit for hit in hits if " " in hit[1] or not hit[1].islower()]
        telling = (hit for hit in hits if len(hits) > _CHANCE_HITS * first or (" " in hit[1] and not hit[1].islower()))
        return next(telling, None)

    def _find(self, texts: Sequence[str], *, model: bool) -> list[list[Found]]:
        try:
            found = find_personal(texts, model=model)
        except ModelUnavailableError as error:
            self.unchecked += [str(error)] * (str(error) not in self.unchecked)
            found = find_personal(texts, model=False)
        return [
            [one for one in some if one.kind != "place" and not self._is_credited(text[one.start : one.end])]
            for text, some in zip(texts, found, strict=True)
        ]

    def add_text(self, text: str, where: str, offset: int = 0) -> None:
        cut = _line_end(text, _MODEL_CHARACTERS["file"]) if not offset else 0
        if 0 < cut < len(text):
            self.sampled.append(f"Names in {where}: the model read the first {cut:,} characters, and name lists all.")
        for start, part, model in ((0, text[:cut], True), (cut, text[cut:], False)):
            for one in self._find([part], model=model)[0] if part.strip() else ():
                example = masked(part[one.start : one.end])
                self._add(Span(offset + start + one.start, offset + start + one.end, one.kind, where, example))

    def add_unseen(self, name: str, path: Path) -> None:
        """What a file, and each file packed in it, carries besides its tables or its text."""
        members = []
        for member, part in files_in(path, name):
            members += [member] * (part != path)
            self._add_hidden(member, part, "" if part == path else f"{member}, ")
        self.add_label("\n".join(members), "a member's name")
        self.unchecked = list(dict.fromkeys(self.unchecked))  # a damaged document fails for its text too

    def _add_hidden(self, name: str, path: Path, within: str) -> None:
        try:
            hidden = unseen(path, name)
            self.unchecked += [f"{name}: {part}" for part in unchecked_parts(path, name)]
        except InputError as error:
            self.unchecked.append(f"{name}: {error}")
            return
        for part in hidden:
            if not self._is_credited(part.text) and (part.personal or self._find([part.text], model=False)[0]):
                self._add(Span(0, len(part.text), PROPERTY, within + part.where, masked(part.text)))

    def add_other(self, name: str, path: Path) -> None:
        """A file that is no table. What cannot be looked into is listed as unchecked."""
        try:
            if is_media(name):
                self._add_media(name, path)
            elif is_plain_text(name):
                for offset, block in _blocks(path):
                    self.add_text(block, name, offset)
            elif (text := document_text(path, name)) is not None:
                self.add_text(text, name)
            else:
                raise InputError("this kind of file cannot be scanned.")
        except InputError as error:
            self.unchecked.append(f"{name}: {error}")

    def _add_media(self, name: str, path: Path) -> None:
        seen = inspect_media(path, name)
        self.faces += [Face(name, box) for box in seen.boxes]
        if seen.faces:
            self._add(Span(0, 0, "face", name, counted(seen.faces, "face")))
        if seen.metadata:
            self._add(Span(0, 0, "metadata", name, ", ".join(seen.metadata)))

    def _add(self, found: PersonalColumn | Span) -> None:
        self.personal = True
        if isinstance(found, Span):
            self.spans.append(found)
        else:
            self.columns.append(found)


def is_personal_label(label: str) -> bool:
    scan = Scan()
    scan.add_label(label, "")
    return scan.personal


def is_plain_text(name: str) -> bool:
    return Path(name).suffix.lower() in _TEXT_SUFFIXES


def _words(text: str) -> frozenset[str]:
    return frozenset(text.casefold().replace(",", " ").split())


def _line_end(text: str, near: int) -> int:
    """Cutting between lines, or else words, keeps what is looked for in one piece."""
    if len(text) <= near:
        return len(text)
    return text.rfind("\n", 0, near) + 1 or text.rfind(" ", 0, near) + 1


def _blocks(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path, detect_encoding(path)) as stream:
        offset = 0
        while block := stream.read(4_000_000) + stream.readline(4_000_000):
            yield offset, block
            offset += len(block)
