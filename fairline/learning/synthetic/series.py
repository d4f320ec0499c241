"""One series: a smooth trend and the mean season are kept, and the rest is redrawn with random Fourier phases.

All columns get the same phases, which keeps their correlations at every lag.
"""

from collections import Counter

import numpy as np
from numpy.random import Generator

from fairline.learning.synthetic.columns import CROWD, Codec, Numbers
from fairline.learning.synthetic.gaussian import evened, normal_scores
from fairline.quality.dynamics import find_period
from fairline.quality.structure import autoscaled
from fairline.tables.table import Floats, Mask

_ROWS_PER_TERM = 25  # of the trend, which must be too stiff to follow single rows
_CORRECTIONS = 5
_BANDS = 24
_GAP_BLOCKS = 8
_ROWS_JUDGED = 20_000


def _bridged(values: Floats) -> Floats:
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))


def common_period(levels: Floats) -> int | None:
    periods = Counter(filter(None, (find_period(_bridged(column)) for column in levels[:_ROWS_JUDGED].T)))
    return periods.most_common(1)[0][0] if periods else None


def lagged_correlation(matrix: Floats, lag: int) -> Floats:
    """For each column, over the pairs that are both present."""
    gaps = np.isnan(matrix[lag:]) | np.isnan(matrix[:-lag])
    later, earlier = (autoscaled(np.where(gaps, np.nan, part)) for part in (matrix[lag:], matrix[:-lag]))
    found: Floats = np.nansum(later * earlier, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return found


def twin(codec: Codec, levels: Floats, real_gaps: Mask, rows: int, period: int, rng: Generator) -> Floats:
    """`rows` rows of levels, from at most as many at equal steps, in which an absent step is a row of NaN."""
    scores = normal_scores(levels, rng)
    runs = -(-rows // len(levels))
    phases = np.exp(2j * np.pi * rng.random((runs, len(levels) // 2 + 1)))
    gaps = _shuffled_gaps(real_gaps, rows, period, rng)
    made = np.full((rows, levels.shape[1]), np.nan)
    for place, column in enumerate(codec.columns):
        own = np.sort(levels[~np.isnan(levels[:, place]), place])
        if len(own) < CROWD:
            continue
        real = levels[:, place]
        if isinstance(column, Numbers):
            real = np.interp(real, np.linspace(0, 1, len(column.ordered)), autoscaled(column.ordered[:, None])[:, 0])
        drawn = _column(scores[:, place], real, phases, rows, period)
        ranks = evened(np.where(gaps[:, place], np.nan, drawn), rng)
        made[~gaps[:, place], place] = own[(ranks[~gaps[:, place]] * len(own)).astype(int)]
    return made


def _column(scores: Floats, real: Floats, phases: np.ndarray, rows: int, period: int) -> Floats:
    count, known = len(scores), np.flatnonzero(~np.isnan(scores))
    trend = np.polynomial.Polynomial.fit(known, scores[known], min(3, len(known) // _ROWS_PER_TERM))
    slots = known % period
    members = np.bincount(slots, minlength=period)
    season = np.bincount(slots, scores[known] - trend(known), period) / members.clip(1) * (members >= CROWD)

    def pattern(length: int) -> Floats:
        stretched = np.linspace(0, count - 1, length).clip(known[0], known[-1])
        return np.asarray(trend(stretched) + np.resize(season, length))

    expected = pattern(count)
    spectrum = np.fft.rfft(np.nan_to_num(scores - expected)) * np.sqrt(count / len(known))
    # Going back from normal scores to a skewed column weakens its memory, so the spectrum is corrected for that.
    edges = np.unique(np.geomspace(4, len(spectrum), _BANDS).astype(int))[:-1]
    bands = edges.searchsorted(np.arange(len(spectrum)), "right")
    wanted, ordered = _power(real, bands), np.sort(real[known])
    for _ in range(_CORRECTIONS):
        trial = np.full(count, np.nan)
        drawn = expected + np.fft.irfft(spectrum * phases[0], count)
        trial[known[np.argsort(drawn[known])]] = ordered
        spectrum *= np.sqrt(wanted / _power(trial, bands)).clip(0.7, 1.4)[bands]
    return pattern(rows) + np.fft.irfft(spectrum * phases, count).ravel()[:rows]


def _power(values: Floats, bands: np.ndarray) -> Floats:
    return np.bincount(bands, np.abs(np.fft.rfft(np.nan_to_num(values - np.nanmean(values)))) ** 2) + 1e-12


def _shuffled_gaps(gaps: Mask, rows: int, period: int, rng: Generator) -> Mask:
    """Outages as long as the real ones and in the same columns together, at other times."""
    size = period * max(1, len(gaps) // (_GAP_BLOCKS * period))
    blocks = np.split(gaps[np.arange(-(-len(gaps) // size) * size) % len(gaps)], -(-len(gaps) // size))
    order = np.resize(rng.permutation(len(blocks)), -(-rows // size))
    return np.vstack([blocks[place] for place in order])[:rows]
