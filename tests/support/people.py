"""Generated records of people, some of them entered twice with slips."""

import numpy as np
import polars as pl

_SYLLABLES = [a + b for a in "bcdfghjklmnprstvwz" for b in ("a", "e", "i", "o", "u", "an", "el", "or")]


def _words(rng, rows, vocabulary):
    """A few are common, and most are rare."""
    words = np.array(["".join(rng.choice(_SYLLABLES, rng.integers(2, 5))) for _ in range(vocabulary)])
    weights = 1 / (np.arange(vocabulary) + 10)
    return words[rng.choice(vocabulary, rows, p=weights / weights.sum())].tolist()


def _slip(text, rng):
    i, kind = rng.integers(len(text) - 1), rng.integers(4)
    other = str(rng.integers(10)) if text[i].isdigit() else chr(rng.integers(97, 123))
    return [
        text[:i] + other + text[i + 1 :],
        text[:i] + text[i + 1] + text[i] + text[i + 2 :],
        text[:i] + text[i + 1 :],
        None,
    ][kind]


def people(rows, seed=0, repeated=0.2):
    rng, originals = np.random.default_rng(seed), round(rows * (1 - repeated))
    columns = {
        "given_name": _words(rng, originals, 800),
        "surname": _words(rng, originals, 8000),
        "street": [f"{rng.integers(1, 200)} {word} road" for word in _words(rng, originals, 3000)],
        "town": _words(rng, originals, 600),
        "born": (np.datetime64("1935-01-01") + rng.integers(25_000, size=originals)).astype(str).tolist(),
        "member_number": [f"M{number}" for number in rng.integers(10**6, 10**7, originals)],
    }
    sources = rng.integers(originals, size=rows - originals)
    for cells in columns.values():
        cells += [_slip(cells[source], rng) if rng.random() < 0.25 else cells[source] for source in sources]
    return pl.DataFrame(columns | {"entity": [*range(originals), *sources.tolist()]})[rng.permutation(rows)]
