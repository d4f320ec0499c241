"""Fitting a weighted sum of terms, and writing its constants as briefly as the data allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from fairline.tables.table import Floats
from fairline.versioning.explain.problem import Target, Term, number, wrapped

NEARLY_ALL = 0.9
_BITS_PER_CONSTANT = 24


@dataclass
class Line:
    terms: list[Term]
    weights: list[float]
    constant: float

    @property
    def values(self) -> Floats:
        return np.asarray(
            self.constant + sum(w * term.values for w, term in zip(self.weights, self.terms, strict=True))
        )

    @property
    def sql(self) -> str:
        parts = [
            (weight < 0, _scaled(term.sql, abs(weight))) for weight, term in zip(self.weights, self.terms, strict=True)
        ]
        parts += [(self.constant < 0, number(abs(self.constant)))] * bool(self.constant)
        if len(self.terms) > 1 and len(set(self.weights)) == 1 and self.weights[0] > 0:
            parts[: len(self.terms)] = [(False, _scaled(" + ".join(term.sql for term in self.terms), self.weights[0]))]
        parts.sort(key=lambda part: part[0])
        return "".join(f" {'-' if minus else '+'} {sql}" for minus, sql in parts).removeprefix(" + ").strip()


def _scaled(sql: str, factor: float) -> str:
    if factor == 1:
        return sql if " - " not in sql else wrapped(sql)
    ratio = Fraction(factor).limit_denominator(100)
    spellings = [f"* {number(factor)}", f"/ {number(float(f'{1 / factor:.13g}'))}"]
    if float(ratio) == factor and ratio.numerator > 1 and len(spellings[0]) > 10:
        spellings.append(f"* {ratio.numerator} / {ratio.denominator}")
    return f"{wrapped(sql)} {min(spellings, key=len)}"


def solve(columns: Sequence[Floats], wanted: Floats) -> tuple[Floats, Floats] | None:
    """Least squares with a constant, refitted without the worst rows. Gives the weights and their errors."""
    design = np.column_stack([*columns, np.ones(len(wanted))])
    usable = np.isfinite(design).all(axis=1) & np.isfinite(wanted)
    design, wanted = design[usable], wanted[usable]
    if len(wanted) < design.shape[1] + 3:
        return None
    scale = np.maximum(np.abs(design).max(axis=0), 1e-300)
    design = design / scale
    for _ in range(3):
        inverse = np.linalg.pinv(design)
        weights = inverse @ wanted
        errors = np.abs(design @ weights - wanted)
        keep = errors <= 5 * np.median(errors) + 1e-12 * np.abs(wanted).max()
        if keep.all() or keep.sum() < design.shape[1] + 3:
            break
        design, wanted = design[keep], wanted[keep]
    noise = np.sqrt((errors**2).mean()) + 1e-13 * np.abs(wanted).max()
    return weights / scale, noise * np.sqrt((inverse**2).sum(axis=1)) / scale


def fit_line(terms: Sequence[Term], target: Target) -> Line | None:
    """The line through the terms that reproduces the target, without the terms that add nothing."""
    if (solved := solve([term.values for term in terms], target.values)) is None:
        return None
    weights, errors = solved
    needed = [term for term, weight, error in zip(terms, weights, errors, strict=False) if abs(weight) > 5 * error]
    if len(needed) < len(terms):
        return fit_line(needed, target) if needed else None
    line = Line(list(terms), weights[:-1].tolist(), float(weights[-1]))
    if target.fit(line.values) < 0.6 or not is_evidence(target, len(terms)):
        return None
    line = _shortened(line, target, errors)
    return line if target.fit(line.values) >= NEARLY_ALL else None


def is_evidence(target: Target, constants: int) -> bool:
    """Whether hitting so many values so precisely is beyond what this many free constants can do by chance."""
    known = ~np.isnan(target.values)
    precision = np.log2(1 + target.values[known].std() / max(np.median(target.slack[known]), 1e-300))
    distinct = len(np.unique(target.values[known]))
    return bool(precision > 2 and (min(known.sum(), 3 * distinct) - constants - 1) * precision > _BITS_PER_CONSTANT)


def _shortened(line: Line, target: Target, errors: Floats) -> Line:
    """Each weight in turn, and then the constant, takes the shortest of the values that fit best."""
    for i, weight in enumerate(line.weights):
        options = [
            option for short in short_numbers(weight) if (option := _with_constant(line, i, short, target, errors[i]))
        ]
        line = _best(
            [variant for option in options for variant in (replace(option, constant=0.0), option)], line, target
        )
    return _best([replace(line, constant=short) for short in [0.0, *short_numbers(line.constant)]], line, target)


def _best(options: list[Line], otherwise: Line, target: Target) -> Line:
    best, best_fit = otherwise, -1.0
    for option in [*options, otherwise]:
        if (fit := target.fit(option.values)) > best_fit:
            best, best_fit = option, fit
        if fit == 1:
            break
    return best


def _with_constant(line: Line, i: int, weight: float, target: Target, error: float) -> Line | None:
    if abs(weight - line.weights[i]) > 10 * error + 1e-9 * abs(weight):
        return None
    changed = Line(line.terms, [*line.weights[:i], weight, *line.weights[i + 1 :]], 0.0)
    left = target.values - changed.values
    left = left[np.isfinite(left)]
    # Rounding errors are spread evenly, so the middle of their range finds the constant better than their mean.
    low, high = np.quantile(left, [0, 1] if np.ptp(left) <= 2 * np.nanmax(target.slack) else [0.1, 0.9])
    changed.constant = float(low + high) / 2
    return changed


def short_numbers(value: float) -> Iterator[float]:
    """Numbers ever closer to a value, the shortest to write first: 2, 1/3, 1.8, 1/2.54, 5/9 and so on."""
    for digits in range(1, 16) if value else ():
        yield float(f"{value:.{digits}g}")
        if digits < 8:
            yield 1 / float(f"{1 / value:.{digits}g}")
        if digits == 3 and (ratio := Fraction(value).limit_denominator(100)):
            yield float(ratio)
