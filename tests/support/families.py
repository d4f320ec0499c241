"""Families of generated tables whose true parents are known, and strangers that only look like them."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import polars.selectors as cs


def stranger(schema_seed, seed):
    """Tables of one schema seed share their headings, dates, labels and distributions."""
    layout, rng = np.random.default_rng(schema_seed), np.random.default_rng(seed)
    rows, decimals, width = int(layout.integers(150, 600)), int(layout.integers(0, 4)), int(layout.integers(3, 8))
    values = rng.normal(size=(rows, 2)) @ layout.normal(size=(2, width)) * 20 + rng.normal(100, 10, (rows, width))
    columns = {"site": [f"site {i % 4}" for i in range(rows)], "grade": rng.choice(list("ABC"), rows)}
    if layout.random() < 0.6:
        columns = {"day": [date(2020, 1, 1) + timedelta(days=i) for i in range(rows)]} | columns
    return pl.DataFrame(columns | {f"m{i}": column.round(decimals) for i, column in enumerate(values.T)})


def _measure(frame, rng):
    return str(rng.choice(frame.select(cs.float()).columns))


def correct(frame, rng):
    name = _measure(frame, rng)
    return frame.with_columns(
        pl.col(name) + pl.Series((rng.random(frame.height) < 0.1) * rng.integers(1, 9, frame.height))
    )


def sample(frame, rng):
    return frame.filter(pl.Series(rng.random(frame.height) < rng.uniform(0.4, 0.9)))


def filter_rows(frame, rng):
    name = _measure(frame, rng)
    return frame.filter(pl.col(name) > frame[name].quantile(0.3))


def append(frame, rng):
    extra = frame.tail(frame.height // 5).with_columns(cs.float() + pl.Series(rng.integers(1, 30, frame.height // 5)))
    return pl.concat([frame, extra.with_columns(cs.date() + timedelta(days=4000 + int(rng.integers(4000))))])


def add_column(frame, rng):
    return frame.with_columns(
        (pl.col(_measure(frame, rng)) * pl.col(_measure(frame, rng))).alias(f"new{rng.integers(10**6)}")
    )


def drop_column(frame, rng):
    return frame.drop(_measure(frame, rng)) if frame.select(cs.float()).width > 2 else correct(frame, rng)


def rename(frame, rng):
    return correct(frame, rng).rename({_measure(frame, rng): f"renamed{rng.integers(10**6)}"})


def change_units(frame, rng):
    return frame.with_columns(pl.col(_measure(frame, rng)) * round(rng.uniform(1.5, 9), 2))


def shuffle(frame, rng):
    return correct(frame, rng)[rng.permutation(frame.height)]


CHANGES = [correct, sample, filter_rows, append, add_column, drop_column, rename, change_units, shuffle]


def population(count, seed=0):
    """Triples of a name, a table and its parent's name, parents first. Three in ten have no parent."""
    rng = np.random.default_rng(seed)
    for family in range(count // 10):
        schema = seed * 1000 + family // 3
        roots = [stranger(schema, [seed, family, i]) for i in range(3)]
        members = [(f"{family}-0", roots[0], None)]
        for i in range(1, 8):
            name, frame, _ = members[rng.integers(len(members))]
            members.append((f"{family}-{i}", CHANGES[rng.integers(len(CHANGES))](frame, rng), name))
        yield from members
        yield from ((f"{family}-stranger-{i}", roots[i], None) for i in (1, 2))
