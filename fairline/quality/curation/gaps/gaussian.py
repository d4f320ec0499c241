"""Filling all of a matrix's gaps at once, under a vector autoregression. Without lags it is a plain Gaussian.

Predicting one column at a time from already filled ones counts guesses as observations, and is far too sure
where several sensors fail together. Solving for every gap jointly does not.
"""

from dataclasses import dataclass

import numpy as np

from fairline.tables.operation import Context
from fairline.tables.table import Floats, Mask, Rows

_FITTED_CELLS = 400_000
_SOLVED_ROWS = 10_000  # at a time, so that the work stays in the processor's cache
_MARGIN = 500
_TOLERANCE = 1e-5
_CROSS_PENALTY = 8.0


def complete(values: Floats, series: Rows, lags: list[int], context: Context) -> Floats:
    """`values` are centred, and `series` numbers each row's series."""
    missing, filled = np.isnan(values), np.nan_to_num(values)
    rows = max(2_000, _FITTED_CELLS // values.shape[1])
    fitted = (
        np.arange(min(rows, len(values)))
        if lags
        else np.random.default_rng(context.seed).permutation(len(values))[:rows]
    )
    model = _fit(filled[fitted], missing[fitted], series[fitted], lags, context)
    for start in range(0, len(values), _SOLVED_ROWS):
        context.progress(start / len(values))
        part = slice(max(0, start - _MARGIN), start + _SOLVED_ROWS + _MARGIN)
        solved = model.solve(filled[part], missing[part], series[part], steps=context.by_effort(25, 60, 200))
        filled[start : start + _SOLVED_ROWS] = solved[start - part.start :][:_SOLVED_ROWS]
    return filled


@dataclass
class _Model:
    """A row times `weights[0]`, plus each earlier row times its own weights, is white noise."""

    lags: list[int]
    weights: list[Floats]

    def solve(self, start: Floats, missing: Mask, series: Rows, steps: int, noise: Floats | float = 0.0) -> Floats:
        """The likeliest values of the missing cells, by conjugate gradients. With noise, a random draw of them."""
        links = [(series[lag:] == series[:-lag])[:, None] for lag in self.lags]
        stiffness = sum((weights**2).sum(axis=1) for weights in self.weights)
        values = start.copy()
        slope = -self._backward(self._forward(values, links) - noise, links) * missing
        direction = slope / stiffness
        size = np.vdot(slope, direction)
        for _ in range(steps):
            if size <= _TOLERANCE * missing.sum():
                break
            bend = self._backward(self._forward(direction, links), links) * missing
            stride = size / np.vdot(direction, bend)
            values += stride * direction
            slope -= stride * bend
            size, before = np.vdot(slope, scaled := slope / stiffness), size
            direction = scaled + size / before * direction
        return values

    def _forward(self, values: Floats, links: list[Mask]) -> Floats:
        errors = values @ self.weights[0]
        for lag, weights, linked in zip(self.lags, self.weights[1:], links, strict=True):
            errors[lag:] += (values[:-lag] @ weights) if linked.all() else (values[:-lag] @ weights) * linked
        return errors

    def _backward(self, errors: Floats, links: list[Mask]) -> Floats:
        slopes = errors @ self.weights[0].T
        for lag, weights, linked in zip(self.lags, self.weights[1:], links, strict=True):
            slopes[:-lag] += (errors[lag:] if linked.all() else errors[lag:] * linked) @ weights.T
        return slopes


def _fit(values: Floats, missing: Mask, series: Rows, lags: list[int], context: Context) -> _Model:
    """Stochastic EM. The gaps get random draws, since best guesses would make the data look tidier than it is."""
    rng, rounds, products = np.random.default_rng(context.seed), context.by_effort(4, 10, 24), []
    for done in range(rounds):
        context.progress(0)
        earlier = [
            np.pad(values[:-lag] * (series[lag:] == series[:-lag])[:, None], ((min(lag, len(values)), 0), (0, 0)))
            for lag in lags
        ]
        products.append((stacked := np.hstack([values, *earlier])).T @ stacked)
        # The last rounds are averaged, which cancels the draws' own noise.
        model = _estimate(np.mean(products[-1 if done < rounds - 1 else rounds // 2 :], axis=0), lags, len(values))
        values = model.solve(values, missing, series, steps=15, noise=rng.normal(size=values.shape))
    return model


def _estimate(products: Floats, lags: list[int], rows: int) -> _Model:
    """Ridge regression, which shrinks the effect of other columns' past more than that of a column's own."""
    width = len(products) // (len(lags) + 1)
    past, cross = products[width:, width:], products[width:, :width]
    penalty = _CROSS_PENALTY * width
    inverse = np.linalg.inv(past + penalty * np.eye(len(past)))
    effects = inverse @ cross
    for j in range(width if lags else 0):  # Woodbury's identity lifts the penalty from each column's own lags
        own = np.arange(j, len(past), width)
        effects[:, j] += inverse[:, own] @ np.linalg.solve(
            np.eye(len(own)) / (penalty - 1) - inverse[np.ix_(own, own)], effects[own, j]
        )
    errors = (products[:width, :width] - cross.T @ effects - effects.T @ cross + effects.T @ past @ effects) / rows
    shrinkage = min(0.5, 2 * width / rows)
    covariance = (1 - shrinkage) * errors + np.diag(shrinkage * np.diag(errors) + 1e-6)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    return _Model(lags, [whitening, *(-effects[i * width : (i + 1) * width] @ whitening for i in range(len(lags)))])
