"""The Bayesian search. It sees training rows only, and scores each trial on folds of those."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from fairline.learning.baselines.encoding import Matrix
from fairline.learning.baselines.families import fit_family
from fairline.learning.baselines.lesson import Lesson
from fairline.learning.baselines.problem import Problem
from fairline.learning.baselines.ranges import RANGES, SEQUENCE_FAMILIES, Choice, checked_parameters
from fairline.learning.baselines.settings import Search
from fairline.learning.extra import from_extra
from fairline.plain import Json

_TORCH_SECONDS = 3  # to import it, which cannot be interrupted
_REFIT_MARGIN = 1.15  # a refit has more rows than a fold, but is spared the validation


@dataclass
class Trial:
    family: str
    parameters: Json
    loss: float
    outputs: Matrix  # for the validation rows of all folds
    refit_seconds: float


@dataclass
class Searcher:
    problem: Problem
    search: Search
    deadline: float  # for the search and the refits that follow it
    pulse: Callable[[], None]
    best: dict[str, Trial] = field(default_factory=dict)
    spent: dict[str, float] = field(default_factory=dict)
    tries: Counter[str] = field(default_factory=Counter)
    studies: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folds = [(rows, checked, self.problem.inputs[checked]) for rows, checked in self.problem.folds]
        self.truth = np.concatenate([self.problem.truth[checked] for _, checked, _ in self.folds])

    @property
    def ranked(self) -> list[Trial]:
        return sorted(self.best.values(), key=lambda trial: trial.loss)

    def run(self, families: list[str]) -> None:
        """Each family gets one try. After that, each gets a third as much time as the one ranked above it."""
        whole = self._left()
        for family in families:
            needed = _TORCH_SECONDS * (family in SEQUENCE_FAMILIES and "torch" not in sys.modules)
            if not self.best or self._left() > needed + 0.05 * whole:
                if needed:  # here, or it would count as the time that this family takes
                    import_module("fairline.learning.baselines.sequences")
                self._try(family, whole * (0.25 if not self.best else min(0.1, 0.35 / len(families))))
        while self.tries.total() < self.search.trials and self._left() > 0.02 * whole:
            turns = {trial.family: self.spent[trial.family] * 3**rank for rank, trial in enumerate(self.ranked)}
            # Or a family that fits in an instant would use up the trials.
            turns = {name: turn for name, turn in turns.items() if self._may_go_on(name)} or turns
            self._try(min(turns, key=lambda name: turns[name]), whole * 0.25)

    def blend(self) -> dict[str, float]:
        """Weights for the families' best, by greedy forward selection; none unless that beats the best alone."""
        trials, loss = self.ranked, self.problem.target.loss
        chosen, total = [trials[0].family], trials[0].outputs
        lowest, kept = trials[0].loss * 0.998, list[str]()
        for count in range(2, 11):
            losses = [loss(self.truth, (total + trial.outputs) / count) for trial in trials]
            pick = trials[int(np.argmin(losses))]
            chosen, total = [*chosen, pick.family], total + pick.outputs
            if min(losses) < lowest:
                lowest, kept = min(losses), chosen
        return {family: count / len(kept) for family, count in Counter(kept).most_common()}

    def _may_go_on(self, family: str) -> bool:
        return family == self.ranked[0].family or self.tries[family] < self.search.trials / 25 * len(RANGES[family])

    def _left(self) -> float:
        return self.deadline - time.perf_counter() - sum(trial.refit_seconds for trial in self.best.values())

    def _try(self, family: str, seconds: float) -> None:
        study = self._study(family)
        asked, started = study.ask(), time.perf_counter()
        parameters = checked_parameters(family, self._suggest(family, asked))
        # What is left must also pay for refitting this trial, should it win.
        seconds = min(seconds, self._left() / (1 + _REFIT_MARGIN / len(self.folds)))
        trial = self._validate(family, parameters, seconds)
        study.tell(asked, trial.loss)
        self.spent[family] = self.spent.get(family, 0) + time.perf_counter() - started
        self.tries[family] += 1
        if family not in self.best or trial.loss < self.best[family].loss:
            self.best[family] = trial

    def _validate(self, family: str, parameters: Json, seconds: float) -> Trial:
        started, outputs, settled = time.perf_counter(), [], []
        for number, (rows, checked, inputs) in enumerate(self.folds, start=1):
            deadline = started + seconds * number / len(self.folds)
            fitted = fit_family(
                family, Lesson(self.problem, self.search, parameters, rows, checked, deadline, self.pulse)
            )
            outputs.append(fitted.predict(inputs))
            settled.append(fitted.settled)
            self.pulse()
        counts = {name: round(float(np.mean([one[name] for one in settled]))) for name in settled[0]}
        joined = np.nan_to_num(np.concatenate(outputs))
        refit_seconds = _REFIT_MARGIN * (time.perf_counter() - started) / len(self.folds)
        return Trial(family, parameters | counts, self.problem.target.loss(self.truth, joined), joined, refit_seconds)

    def _study(self, family: str) -> Any:
        if family not in self.studies:
            optuna = from_extra("optuna")
            optuna.logging.set_verbosity(optuna.logging.WARNING)
            sampler = optuna.samplers.TPESampler(seed=self.search.seed, n_startup_trials=4)
            self.studies[family] = optuna.create_study(sampler=sampler)
            self.studies[family].enqueue_trial(checked_parameters(family, {}))
        return self.studies[family]

    def _suggest(self, family: str, asked: Any) -> Json:
        chosen, idle = {}, {"loss": bool(self.problem.target.classes), "stages": not self.problem.aggregate}
        for name, allowed in RANGES[family].items():
            if isinstance(allowed, Choice):
                if not idle.get(name):
                    chosen[name] = asked.suggest_categorical(name, allowed.options)
            elif allowed.searched:
                suggest = asked.suggest_int if isinstance(allowed.default, int) else asked.suggest_float
                chosen[name] = suggest(name, allowed.low, allowed.high, log=allowed.low > 0)
        return chosen
