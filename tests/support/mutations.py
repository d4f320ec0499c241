"""Seeded damage to valid files: to their bytes, their words, their JSON values, and the members of a zip."""

import json
import re
from io import BytesIO
from zipfile import ZipFile

from tests.support.pictures import zipped

_BYTES = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\r", b"\n", b'"', b"\\", b",", b";", b"\t", b"{", b"[", b"<"]
_WORDS = [
    "", "-1", "0", "1e999", "nan", "-inf", "9" * 20, "9" * 5000, "4294967295", "1048576", "1e-999", "0000-00-00",
    "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+14:00", "2024-02-30", "24:00:60", "²", "٣", "İ", "\\ud800",
    "\\u0000", "^.*$", "*", "../x", "XFD1048576", "ZZZZZZZZ1", "A0", "&x;", "http://[", "null", "a" * 300,
]  # fmt: skip
_VALUES = [None, True, -1, 2**64, 10**400, 1e308, float("nan"), "\ud800", "\0", [], {}, [[]], [None], {"": {}}, *_WORDS]


def mutated(content, rng):
    """One to three changes. Most changes to a zip go inside it, as its checksums would stop them at the door."""
    if content.startswith(b"PK") and rng.random() < 0.7:
        return _in_member(content, rng)
    for _ in range(rng.randint(1, 3)):
        content = rng.choice([_of_bytes, _of_word, _of_value])(content, rng)
    return content


def _in_member(content, rng):
    with ZipFile(BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([name for name in members if not name.endswith((".jpg", "theme1.xml"))])
    if rng.random() < 0.05:
        del members[name]
    else:
        members[name] = mutated(members[name], rng)
    return zipped(members)


def _of_bytes(content, rng):
    start = rng.randrange(len(content) + 1)
    end = start + rng.choice([1, 1, 2, 4, 30])
    before, piece, after = content[:start], content[start:end], content[end:]
    choices = [rng.randbytes(len(piece)), b"\xff" * len(piece), bytes(len(piece)), b"", piece * 50, rng.choice(_BYTES)]
    return before if rng.random() < 0.1 else before + rng.choice(choices) + after


def _of_word(content, rng):
    pattern = rng.choice([rb"[\w.:-]+", rb"\d+", rb'(?<==")[^"]*'])
    if not (words := list(re.finditer(pattern, content))):
        return _of_bytes(content, rng)
    word, other = rng.choice(words), rng.choice([rng.choice(words)[0], *[rng.choice(_WORDS).encode()] * 3])
    return content[: word.start()] + other + content[word.end() :]


def _of_value(content, rng):
    try:
        holder = [json.loads(content)]
    except ValueError:
        return _of_word(content, rng)
    parent, key = rng.choice(list(_places(holder)))
    if isinstance(parent, dict) and rng.random() < 0.3:
        parent[rng.choice(_WORDS)] = parent.pop(key)
    else:
        parent[key] = rng.choice([rng.choice(_VALUES[:14]), rng.choice(_VALUES), [parent[key]]])
    return json.dumps(holder[0]).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
