"""Deciding which candidate pairs are the same thing, without any labels."""

from collections.abc import Sequence

import numpy as np

from fairline.quality.curation.duplicates.fields import Field
from fairline.quality.curation.duplicates.indexing import Pairs
from fairline.tables.operation import Context
from fairline.tables.table import Floats, Mask, Rows

_LEVELS = np.array([0.5, 0.65, 0.8, 0.9, 1.0])  # and one more for a missing cell
_MISSING = len(_LEVELS) + 1
_PLAINLY_ALIKE = 0.88
_PLAINLY_UNLIKE = 0.5
_DISCOUNT = 0.8
_OTHER_NAME, _BEYOND_DOUBT = 5, 14  # in log odds
_RIVALRY = 0.05
_ROUNDS = 15
_LEAST_EXAMPLES = 10
_LEARNED_FROM = 100_000


def match_pairs(fields: Sequence[Field], pairs: Pairs, rows: int, context: Context) -> Mask:
    """The plainly alike pairs seed a Fellegi–Sunter model, which then learns what else marks a match here.

    Its non-matches are the other candidates, not random pairs, so what look-alikes share counts for little.
    """
    similarities = []
    for done, field in enumerate(fields):
        context.progress(done / len(fields))
        similarities.append(field.similarity(*pairs))
    alike = np.array(similarities)
    weights = np.array([[field.bits] for field in fields]) * ~np.isnan(alike)
    overall = (np.nan_to_num(alike) * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    # Agreement proves nothing unless it is enough to single a row out.
    telling = (weights * (alike > 0.8)).sum(axis=0) > np.log2(rows)
    seeds = (overall > _PLAINLY_ALIKE) & telling
    if seeds.sum() < _LEAST_EXAMPLES or (~seeds).sum() < _LEAST_EXAMPLES:
        return np.asarray(seeds)
    levels = np.where(np.isnan(alike), _MISSING, np.searchsorted(_LEVELS, np.nan_to_num(alike), "right"))
    possible = (overall > _PLAINLY_UNLIKE) & telling
    # Neighbours and relatives share an address and a telephone. Only the name tells them apart.
    names = np.nan_to_num(alike[_naming_field(fields)], nan=1)
    odds = np.where(
        possible, _log_odds(levels, seeds, possible, context) - _OTHER_NAME * (names < _PLAINLY_UNLIKE), -np.inf
    )
    return np.asarray((odds > 0) & (_unrivalled(pairs, np.where(odds > 0, names, 0), rows) | (odds > _BEYOND_DOUBT)))


def _naming_field(fields: Sequence[Field]) -> int:
    """Tables start with what a row is called: the first column of words that mostly differ."""
    wordlike = (
        i
        for i, field in enumerate(fields)
        if field.bits > 5 and field.text.head(200).str.contains(r"^\D+$").median() == 1
    )
    return next(wordlike, 0)


def _unrivalled(pairs: Pairs, strengths: Floats, rows: int) -> Mask:
    """A pair fails if both of its rows have partners with clearly closer names: it would chain two things into one."""
    best = np.zeros(rows)
    for side in pairs:
        np.maximum.at(best, side, strengths)
    return np.asarray(strengths >= np.minimum(best[pairs[0]], best[pairs[1]]) - _RIVALRY)


def _log_odds(levels: Rows, seeds: Mask, possible: Mask, context: Context) -> Floats:
    some = np.random.default_rng(context.seed).permutation(levels.shape[1])[:_LEARNED_FROM]
    sample, chance = levels[:, some], seeds[some].astype(float)
    for _ in range(_ROUNDS):
        tables = [_evidence(column, chance) for column in sample]
        prior = np.log((chance.sum() + 1) / (len(chance) - chance.sum() + 1))
        odds = prior + sum(table[column] for table, column in zip(tables, sample, strict=True))
        chance = possible[some] / (1 + np.exp(-np.clip(odds, -50, 50)))
    return np.asarray(prior + sum(table[column] for table, column in zip(tables, levels, strict=True)))


def _evidence(levels: Rows, chance: Floats) -> Floats:
    """For each level of agreement, the log of how much likelier it is among matches."""
    among = [np.bincount(levels, weights, _MISSING + 1)[:_MISSING] + 0.1 for weights in (chance, 1 - chance)]
    evidence = np.log(among[0] / among[0].sum() / (among[1] / among[1].sum()))
    # Columns agree together, as a street and a telephone number do, so each agreement counts for less.
    return np.append(np.where(evidence > 0, _DISCOUNT * evidence, evidence), 0)


def groups_of(pairs: Pairs, rows: int) -> Rows:
    """For each row, the first row that it is linked to, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(coo_array((np.ones(len(pairs[0]), bool), pairs), shape=(rows, rows)), directed=False)[
        1
    ]
    return np.asarray(np.unique(labels, return_index=True)[1][labels])
