"""Search, refit each family's best on all training rows, score them on the held-out rows, and explain the winner."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from fairline.errors import InputError
from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.explaining import column_importances, leaks, window_importances
from fairline.learning.baselines.families import fit_family
from fairline.learning.baselines.lesson import Fitted, Lesson
from fairline.learning.baselines.model import Model
from fairline.learning.baselines.problem import Problem, pose
from fairline.learning.baselines.ranges import BLEND, RANGES, SEQUENCE_FAMILIES, checked_members, checked_parameters
from fairline.learning.baselines.search import Searcher
from fairline.learning.baselines.settings import Search
from fairline.learning.extra import from_extra
from fairline.meter import metered
from fairline.phrases import listed
from fairline.plain import Json, plain
from fairline.tables.table import Rows, Table

Progress = Callable[[float], None]

# Shares of the budget by which each stage ends. The rest is for storing the model.
_SEARCHED, _REFITTED, _EXPLAINED = 0.88, 0.92, 0.96


@dataclass
class Baseline:
    report: Json
    model: bytes = field(repr=False)
    held_out: Rows = field(repr=False)  # row numbers in the table
    outputs: Matrix = field(repr=False)  # the winner's numbers or class probabilities for those rows


@dataclass
class _Clock:
    budget: float
    progress: Progress
    started: float = field(default_factory=time.perf_counter)
    told: float = 0.0

    def at(self, share: float) -> float:
        return self.started + share * self.budget

    def pulse(self) -> None:
        if (now := time.perf_counter()) > self.told + 0.25:
            self.told = now
            self.progress(min(0.99, (now - self.started) / self.budget))


@dataclass
class _Entry:
    """A line of the leaderboard."""

    model: str
    parameters: Json
    outputs: Matrix
    seconds: float = 0.0
    joules: float = 0.0
    members: list[tuple[Fitted, float]] = field(default_factory=list)

    def predict(self, inputs: Inputs) -> Matrix:
        return np.asarray(sum(weight * fitted.predict(inputs) for fitted, weight in self.members))


def fit_baseline(table: Table, search: Search, progress: Progress = lambda share: None) -> Baseline:
    """`progress` is told the share of the budget that is used. It may raise to cancel the search."""
    clock = _Clock(search.budget, progress)
    problem = pose(table, search)
    families = _families(problem, search)
    for module in ("safetensors", "lightgbm"):  # a missing extra is named before any work
        from_extra(module)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        problem.inputs.flat  # noqa: B018 (made once, for all folds to share)
        problem.warnings += leaks(problem, time.perf_counter() + 0.1 * search.budget)
        if search.mode == "manual":
            entries, trials = [_manual(problem, search, clock)], 1
        else:
            entries, trials = _searched(problem, search, families, clock)
        baseline = _conclude(problem, search, entries, clock)
    baseline.report |= {"trials": trials, "seconds": time.perf_counter() - clock.started}
    progress(1.0)
    return baseline


def recheck(table: Table, report: Json, progress: Progress = lambda share: None) -> Baseline:
    """Refit a report's winner on another version of its table."""
    return fit_baseline(table, Search.model_validate(report["best"]), progress)


def _families(problem: Problem, search: Search) -> list[str]:
    unfit = dict.fromkeys(() if problem.encoder.channels else SEQUENCE_FAMILIES, "windows over ordered numbers")
    unfit |= {} if problem.aggregate else {"combinatorial": "a disaggregation task"}
    asked: list[str] = list(search.families or [])
    if search.mode == "manual" and asked == [BLEND]:
        asked = [member["model"] for member in checked_members(search.parameters)]
    if refused := [family for family in asked if family in unfit]:
        raise InputError(f"The {refused[0]} model needs {unfit[refused[0]]}.")
    return [family for family in RANGES if family in (asked or RANGES) and family not in unfit]


def _manual(problem: Problem, search: Search, clock: _Clock) -> _Entry:
    (family,) = search.families or []
    if family != BLEND:
        return _refit(problem, search, family, checked_parameters(family, search.parameters), clock)
    members = checked_members(search.parameters)
    entries = [_refit(problem, search, member["model"], member["parameters"], clock) for member in members]
    return _blend(entries, [member["weight"] for member in members])


def _searched(problem: Problem, search: Search, families: list[str], clock: _Clock) -> tuple[list[_Entry], int]:
    """The entries in the order of their validation, which alone decides the winner."""
    searcher = Searcher(problem, search, clock.at(_SEARCHED), clock.pulse)
    searcher.run(families)
    weights = searcher.blend() if not search.families or BLEND in search.families else {}
    entries: dict[str, _Entry] = {}
    needed = list(weights) or [searcher.ranked[0].family]
    others = sorted(searcher.ranked, key=lambda trial: trial.refit_seconds)
    for trial in [searcher.best[family] for family in needed] + [one for one in others if one.family not in needed]:
        affordable = time.perf_counter() + trial.refit_seconds / 2 < clock.at(_REFITTED)
        if trial.family in needed or affordable or trial.refit_seconds < 0.01 * search.budget:
            entries[trial.family] = _refit(problem, search, trial.family, trial.parameters, clock)
    if untried := [family for family in families if family not in entries]:
        problem.warnings.append(f"The budget left no time for {listed(untried, 10)}.")
    ranked = [entries[trial.family] for trial in searcher.ranked if trial.family in entries]
    if weights:
        ranked.insert(0, _blend([entries[family] for family in weights], list(weights.values())))
    return ranked, searcher.tries.total()


def _refit(problem: Problem, search: Search, family: str, parameters: Json, clock: _Clock) -> _Entry:
    lesson = Lesson(problem, search, parameters, problem.training, None, clock.at(_REFITTED), clock.pulse)
    with metered() as cost:
        fitted = fit_family(family, lesson)
        outputs = fitted.predict(problem.inputs[problem.held_out])
    if parameters | fitted.settled != parameters:
        problem.warnings.append(f"The budget cut the training of the {family} model short.")
    return _Entry(family, parameters | fitted.settled, outputs, cost.seconds, cost.joules, [(fitted, 1.0)])


def _blend(entries: list[_Entry], weights: list[float]) -> _Entry:
    pairs = [(entry, weight / sum(weights)) for entry, weight in zip(entries, weights, strict=True)]
    members = [{"model": entry.model, "parameters": entry.parameters, "weight": weight} for entry, weight in pairs]
    return _Entry(
        BLEND,
        {"members": members},
        np.asarray(sum(weight * entry.outputs for entry, weight in pairs)),
        sum(entry.seconds for entry in entries),
        sum(entry.joules for entry in entries),
        [(entry.members[0][0], weight) for entry, weight in pairs],
    )


def _conclude(problem: Problem, search: Search, entries: list[_Entry], clock: _Clock) -> Baseline:
    target, winner = problem.target, entries[0]
    parts, weights = [fitted.export() for fitted, _ in winner.members], [weight for _, weight in winner.members]
    content = Model(problem.encoder, target, parts, weights, problem.clock).to_bytes()
    trivial = _Entry("trivial", {}, target.trivial(problem.truth[problem.training], len(problem.held_out)))
    board = [_line(problem, entry) for entry in (*entries, trivial)]
    score, plain_guess = board[0]["score"], board[-1]["score"]
    if score <= plain_guess if target.higher_is_better else score >= plain_guess:
        problem.warnings.append("The best model does no better than the trivial predictor.")
    report = {
        "target": target.name,
        "task": target.task,
        "metric": target.metric,
        "higher_is_better": target.higher_is_better,
        "model": winner.model,
        "score": score,
        "trivial": plain_guess,
        "metrics": board[0]["metrics"],
        "leaderboard": board,
        "warnings": problem.warnings,
        **_explanations(problem, winner, clock),
        "rows": len(problem.training) + len(problem.held_out),
        "held_out_rows": len(problem.held_out),
        "ordered": problem.ordered,
        "best": _repeating(problem, search, winner).model_dump(mode="json"),
    }
    return Baseline(plain(report), content, problem.source_rows[problem.held_out], target.decode(winner.outputs))


def _line(problem: Problem, entry: _Entry) -> Json:
    metrics = problem.target.metrics(problem.truth[problem.held_out], entry.outputs)
    line = {"model": entry.model, "parameters": entry.parameters, "score": metrics[problem.target.metric]}
    return line | {"seconds": entry.seconds, "joules": entry.joules, "metrics": metrics}


def _explanations(problem: Problem, winner: _Entry, clock: _Clock) -> Json:
    def predict(inputs: Inputs) -> Matrix:
        return problem.target.decode(winner.predict(inputs))

    deadline = clock.at(_EXPLAINED)
    by_stretch = window_importances(problem, predict, (time.perf_counter() + deadline) / 2)
    return {"importances": column_importances(problem, predict, deadline), "window_importances": by_stretch}


def _repeating(problem: Problem, search: Search, winner: _Entry) -> Search:
    """With all that was judged from this table spelt out, so that the next version is treated alike."""
    settled = {
        "mode": "manual",
        "families": [winner.model],
        "parameters": winner.parameters,
        "features": list(problem.encoder.places),
        "task": problem.target.task,
        "ordered": problem.ordered,
        "window": problem.encoder.window,
        "seconds": search.budget,
    }
    return Search.model_validate(search.model_dump() | settled)
