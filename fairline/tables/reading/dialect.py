"""The encoding and the separator of a text file."""

import re
from collections import Counter
from pathlib import Path

import chardet

from fairline.tables.reading.grid import NotATableError
from fairline.tables.reading.numbers import plain_number
from fairline.tables.reading.records import Records

# In order of preference: of two that split the rows equally well, the rarer in ordinary text is meant.
SEPARATORS = ("\t", ";", "|", ",")
# Among all the encodings there are, a few accented letters pass for almost anything.
_ENCODINGS = [
    *["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"],
    *["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"],
    *["cp932", "euc-jp", "gb18030", "big5", "cp949"],
]
# A lone é or £ says next to nothing, and most files that have one are Western European.
_PRIORS: dict[str | None, float] = {"Windows-1252": 0.015}
_SAMPLE_BYTES = 100_000
_TELLING_LINE = re.compile(rb"(?m)^[^\x00\n\x80-\xff]*+[^\n].*\n?")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n')
_R_HEADINGS = re.compile(r'"[^"]+"(?:([ \t])"[^"]+")+\n')


def detect_encoding(path: Path) -> str:
    guesses = chardet.detect_all(_telling_bytes(path), ignore_threshold=True, include_encodings=_ENCODINGS)
    encoding = max(guesses, key=lambda guess: guess["confidence"] + _PRIORS.get(guess["encoding"], 0))["encoding"]
    if encoding is None:
        raise NotATableError("The file is not text, nor a table in a format that Fairline reads.")
    return "utf-8" if encoding.lower() in ("ascii", "utf-8-sig") else encoding.lower()


def _telling_bytes(path: Path) -> bytes:
    """The first lines that are more than ASCII, wherever they stand: the others fit every encoding."""
    with path.open("rb") as file:
        if b"\x00" in (start := file.read(_SAMPLE_BYTES)):
            return start
        file.seek(0)
        while block := file.read(10 * _SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES):
            if not block.isascii():
                return b"".join(_TELLING_LINE.findall(block))
    return start


def declared_separator(text: str) -> str | None:
    """The separator that a first line such as `sep=;` announces to a spreadsheet."""
    line = _SEPARATOR_LINE.match(text)
    return line[1] if line and line[1].isascii() else None


def detect_separator(lines: list[str], earlier: str | None) -> tuple[str, float]:
    """The likeliest separator, and the share of rows that it splits into the usual number of cells."""
    if len(lines) > 1 and lines[1].startswith('"') and (headings := _R_HEADINGS.fullmatch(lines[0])):
        return headings[1], 1  # spaces divide cells for certain only between quotes
    candidates = dict.fromkeys(filter(None, [earlier, *SEPARATORS]))
    scores = {separator: _regularity(lines, separator) for separator in candidates}
    best = max(scores, key=lambda separator: scores[separator])
    if scores[best] == 0 or _is_one_column(lines, best):
        text = "".join(lines)
        return next((separator for separator in ",;\t|\x1f" if separator not in text), "\x1f"), 0
    return best, scores[best]


def _regularity(lines: list[str], separator: str) -> float:
    records = Records(lines, separator, ends_file=True)
    widths = [len(cells) for cells in records if any(cell.strip() for cell in cells)]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0
    usual, count = split.most_common(1)[0]
    # Headings hold no decimal commas, so the first row has the most to say about the separator.
    return (count + (widths[0] == usual) + 0.25 * (split.total() - count) - len(records.strays)) / (len(widths) + 1)


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether the separator only happens to occur in the values of a single column."""
    rows = [cells for cells in Records(lines, separator, ends_file=True) if cells]
    if len(rows[0]) > 1:
        return False
    split = [cells for cells in rows if len(cells) > 1]
    numbers = all(plain_number(",".join(cells).strip(), ",") for cells in split)
    ragged = len({len(cells) for cells in rows[rows.index(split[0]) :]}) > 1
    return (separator == "," and numbers) or (ragged and 2 * len(split) < len(rows))
