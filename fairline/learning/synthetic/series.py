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
        scales = [scores[:, place]]
        if isinstance(column, Numbers):
            places = np.linspace(0, 1, len(column.ordered))
            scales += [np.interp(real, places, scale) for scale in _scales(column.ordered).T]
            real = scales[1]
        expected, rest = min((_split(scale, rows, periods) for scale in scales), key=lambda both: _unevenness(both[1]))
        made[shown[_order(real, expected, rest, phases, shown)], place] = _spread(own, len(shown))
    return made


def _scales(ordered: Floats) -> Floats:
    """The values themselves; and their logarithms, in which growth and a season that grows with it are steady."""
    return autoscaled(np.column_stack([ordered, np.log(ordered)] if ordered[0] > 0 else [ordered]))


def _spread(ordered: Floats, count: int) -> Floats:
    return np.take(ordered, ((np.arange(count) + 0.5) * len(ordered) / count).astype(int))


def _split(scores: Floats, rows: int, periods: list[int]) -> tuple[Floats, Floats]:
    """The trend and seasons over `rows` steps, and what they leave of the real scores."""
    count, known = len(scores), np.flatnonzero(~np.isnan(scores))
    trend = np.polynomial.Polynomial.fit(known, scores[known], min(3, len(known) // _ROWS_PER_TERM))
    expected = trend(np.linspace(0, count - 1, rows).clip(known[0], known[-1]))
    rest = np.full(count, np.nan)
    rest[known] = scores[known] - trend(known)
    for period in periods:
        slots = known % period
        members = np.bincount(slots, minlength=period)
        season = np.bincount(slots, rest[known], period) / members.clip(1) * (members >= CROWD)
        rest[known] -= season[slots]
        expected += season[np.arange(rows) % period]
    return expected, rest


def _unevenness(rest: Floats) -> float:
    """The kurtosis of the steps. New phases spread the steps evenly, so they must be even on the scale that is used.

    Normal scores even out a skewed column, but magnify the steps at both ends of a trend.
    """
    steps = steps_of(rest)
    return float(len(steps) * np.sum(steps**4) / max(np.sum(steps**2) ** 2, 1e-300))


def steps_of(values: Floats) -> Floats:
    """Between neighbours that are both present."""
    steps = np.diff(values)
    return steps[~np.isnan(steps)]


def _order(real: Floats, expected: Floats, rest: Floats, phases: np.ndarray, shown: Rows) -> Rows:
    """The shown rows, from the lowest value to the highest.

    Going back to the column's own values changes its memory and its steps, so the spectrum is corrected for that.
    """
    count, spectrum = len(real), np.fft.rfft(np.nan_to_num(rest)) / np.sqrt(np.isfinite(rest).mean())
    edges = np.unique(np.geomspace(4, len(spectrum), _BANDS).astype(int))[:-1]
    bands = edges.searchsorted(np.arange(len(spectrum)), "right")
    wanted, values = _power(real, bands), _spread(np.sort(real[~np.isnan(real)]), len(shown))

    def drawn() -> Rows:
        return np.argsort((expected + _joined(np.fft.irfft(spectrum * phases, count))[: len(expected)])[shown])

    for _ in range(_CORRECTIONS if shown[0] < count else 0):
        trial = np.full(len(expected), np.nan)
        trial[shown[drawn()]] = values
        spectrum *= np.sqrt(wanted / _power(trial[:count], bands)).clip(0.7, 1.4)[bands]
    return drawn()


def _joined(pieces: Floats) -> Floats:
    """End to end, without a jump: each piece is a loop, so its start continues it, and fades into the next."""
    turn = np.linspace(0, np.pi / 2, pieces.shape[1] // 10)
    pieces[1:, : len(turn)] = np.cos(turn) * pieces[:-1, : len(turn)] + np.sin(turn) * pieces[1:, : len(turn)]
    return pieces.ravel()


def _power(values: Floats, bands: Rows) -> Floats:
    """Each band's part in the steps. In the values themselves, a trend would leak into every band and drown it."""
    steps = np.diff(values, prepend=np.nan)
    known = ~np.isnan(steps)
    centred = np.where(known, steps - steps[known].sum() / max(known.sum(), 1), 0)
    return np.asarray(np.bincount(bands, np.abs(np.fft.rfft(centred)) ** 2) / max(known.sum(), 1) + 1e-12)


def _shuffled_gaps(gaps: Mask, rows: int, period: int, rng: Generator) -> Mask:
    """Outages as long as the real ones and in the same columns together, at other times."""
    size = period * max(1, len(gaps) // (_GAP_BLOCKS * period))
    blocks = np.split(gaps[np.arange(-(-len(gaps) // size) * size) % len(gaps)], -(-len(gaps) // size))
    order = np.resize(rng.permutation(len(blocks)), -(-rows // size))
    return np.vstack([blocks[place] for place in order])[:rows]
