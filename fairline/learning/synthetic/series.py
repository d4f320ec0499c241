"""One series: a smooth trend and the mean season are kept, and the rest is redrawn with random Fourier phases.

All columns get the same phases, which keeps their correlations at every lag.
"""

from collections import Counter

import numpy as np
from numpy.random import Generator

from fairline.learning.synthetic.columns import CROWD, Codec, Numbers
from fairline.learning.synthetic.gaussian import normal_scores
from fairline.quality.dynamics import find_period
from fairline.quality.structure import autoscaled
from fairline.tables.table import Floats, Mask, Rows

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


def twin(codec: Codec, levels: Floats, real_gaps: Mask, rows: int, periods: list[int], rng: Generator) -> Floats:
    """`rows` rows of levels, from at most as many at equal steps, in which an absent step is a row of NaN."""
    scores = normal_scores(levels, rng)
    phases = np.exp(2j * np.pi * rng.random((-(-rows // len(levels)), len(levels) // 2 + 1)))
    gaps = _shuffled_gaps(real_gaps, rows, periods[-1], rng)
    made = np.full((rows, levels.shape[1]), np.nan)
    for place, column in enumerate(codec.columns):
        real, shown = levels[:, place], np.flatnonzero(~gaps[:, place])
        own = np.sort(real[~np.isnan(real)])
        if len(own) < CROWD or not len(shown):
            continue
        if isinstance(column, Numbers):
            real = np.interp(real, np.linspace(0, 1, len(column.ordered)), autoscaled(column.ordered[:, None])[:, 0])
        expected, rest = _split(scores[:, place], rows, periods)
        made[shown[_order(real, expected, rest, phases, shown)], place] = _spread(own, len(shown))
    return made


def _spread(ordered: Floats, count: int) -> Floats:
    return np.take(ordered, ((np.arange(count) + 0.5) * len(ordered) / count).astype(int))


def _split(scores: Floats, rows: int, periods: list[int]) -> tuple[Floats, Floats]:
    """The trend and seasons over `rows` steps, and what they leave of the real scores."""
    count, known = len(scores), np.flatnonzero(~np.isnan(scores))
    trend = np.polynomial.Polynomial.fit(known, scores[known], min(3, len(known) // _ROWS_PER_TERM))
    expected = trend(np.linspace(0, count - 1, rows).clip(known[0], known[-1]))
    rest = np.zeros(count)
    rest[known] = scores[known] - trend(known)
    for period in periods:
        slots = known % period
        members = np.bincount(slots, minlength=period)
        season = np.bincount(slots, rest[known], period) / members.clip(1) * (members >= CROWD)
        rest[known] -= season[slots]
        expected += season[np.arange(rows) % period]
    return expected, rest * np.sqrt(count / len(known))


def _order(real: Floats, expected: Floats, rest: Floats, phases: np.ndarray, shown: Rows) -> Rows:
    """The shown rows, from the lowest value to the highest.

    Going back from normal scores to a skewed column weakens its memory, so the spectrum is corrected for that.
    """
    count, spectrum = len(real), np.fft.rfft(rest)
    edges = np.unique(np.geomspace(4, len(spectrum), _BANDS).astype(int))[:-1]
    bands = edges.searchsorted(np.arange(len(spectrum)), "right")
    wanted, values = _power(real, bands), _spread(np.sort(real[~np.isnan(real)]), len(shown))

    def drawn() -> Rows:
        return np.argsort((expected + np.fft.irfft(spectrum * phases, count).ravel()[: len(expected)])[shown])

    for _ in range(_CORRECTIONS if shown[0] < count else 0):
        trial = np.full(len(expected), np.nan)
        trial[shown[drawn()]] = values
        spectrum *= np.sqrt(wanted / _power(trial[:count], bands)).clip(0.7, 1.4)[bands]
    return drawn()


def _power(values: Floats, bands: Rows) -> Floats:
    """Each band's share of the variance."""
    power = np.bincount(bands, np.abs(np.fft.rfft(np.nan_to_num(values - np.nanmean(values)))) ** 2) + 1e-12
    return np.asarray(power / power.sum())


def _shuffled_gaps(gaps: Mask, rows: int, period: int, rng: Generator) -> Mask:
    """Outages as long as the real ones and in the same columns together, at other times."""
    size = period * max(1, len(gaps) // (_GAP_BLOCKS * period))
    blocks = np.split(gaps[np.arange(-(-len(gaps) // size) * size) % len(gaps)], -(-len(gaps) // size))
    order = np.resize(rng.permutation(len(blocks)), -(-rows // size))
    return np.vstack([blocks[place] for place in order])[:rows]
