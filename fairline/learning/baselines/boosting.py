"""Gradient boosting, by LightGBM."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.lesson import Fitted, Lesson
from fairline.learning.baselines.parts import Arrays, Part, joined_trees
from fairline.learning.extra import from_extra
from fairline.plain import Json

_MOST_ROUNDS = 3000


def fit_boosting(lesson: Lesson) -> Fitted:
    if lesson.problem.aggregate and lesson.parameters["stages"] == "gated" and (fitted := _fit_gated(lesson)):
        return fitted
    booster, rounds = _boost(lesson, lesson.problem.truth, lesson.classes)

    def predict(inputs: Inputs) -> Matrix:
        outputs = _outputs(booster, rounds, inputs)
        return np.hstack([1 - outputs, outputs]) if lesson.classes == 2 else outputs

    def export() -> Part:
        trees = _trees(booster, rounds)  # one for each class in turn
        return joined_trees(trees, lesson.link, np.arange(len(trees)) % booster.num_model_per_iteration())

    return Fitted(predict, export, {"rounds": rounds})


def _fit_gated(lesson: Lesson) -> Fitted | None:
    """One model says whether the appliance is on, and another what it then draws: in doubt, a mean is always wrong."""
    truth, target = lesson.problem.truth, lesson.problem.target
    on = truth * target.scale + target.centre > target.on_above
    if on[lesson.rows].sum() < 10:
        return None
    given = lesson.parameters | {"rounds": round(15 / lesson.parameters["learning_rate"])}
    halfway = (time.perf_counter() + lesson.deadline) / 2
    while_on = replace(lesson, rows=lesson.rows[on[lesson.rows]], validation=None, parameters=given, deadline=halfway)
    power = _boost(while_on, truth, 0)
    gate = _boost(lesson, on, 2)
    off = (target.standby - target.centre) / target.scale

    def export() -> Part:
        gates, powers = _trees(*gate), _trees(*power)
        part = joined_trees(gates + powers, "gate", np.repeat([0, 1], [len(gates), len(powers)]))
        part.settings["off"] = off
        return part

    def predict(inputs: Inputs) -> Matrix:
        return np.where(_outputs(*gate, inputs) > 0.5, _outputs(*power, inputs), off)

    return Fitted(predict, export, {"rounds": gate[1]})


def _boost(lesson: Lesson, truth: Matrix, classes: int) -> tuple[Any, int]:
    lightgbm, settings, flat = from_extra("lightgbm"), _settings(lesson, classes), lesson.problem.inputs.flat
    data = lightgbm.Dataset(flat[lesson.rows], truth[lesson.rows], params=settings)
    booster = lightgbm.Booster(settings, data)
    if lesson.validation is not None:
        checked = data.create_valid(flat[lesson.validation], truth[lesson.validation], params=data.params)
        booster.add_valid(checked, "validation")
    return booster, _grow(booster, lesson)


def _outputs(booster: Any, rounds: int, inputs: Inputs) -> Matrix:
    return np.asarray(booster.predict(inputs.flat, num_iteration=rounds, num_threads=1)).reshape(len(inputs), -1)


def _trees(booster: Any, rounds: int) -> list[Arrays]:
    """Not kept as LightGBM's text, which only its C++ parser could read back."""
    blocks = booster.model_to_string(num_iteration=rounds).split("end of trees")[0].split("\nTree=")[1:]
    return [_tree(block) for block in blocks]


def _grow(booster: Any, lesson: Lesson) -> int:
    validated = lesson.validation is not None
    patience = 10 + 2 / lesson.parameters["learning_rate"]
    lowest, best = np.inf, 1
    for done in range(1, 1 + (_MOST_ROUNDS if validated else lesson.parameters["rounds"])):
        booster.update()
        loss = booster.eval_valid()[0][2] if validated else -done
        if loss < lowest:
            lowest, best = loss, done
        if done > best + patience or lesson.late():
            break
    return best


def _settings(lesson: Lesson, classes: int) -> Json:
    given = lesson.parameters
    if classes > 2:
        aim: Json = {"objective": "multiclass", "num_class": classes}
    elif classes:
        aim = {"objective": "binary"}
    else:
        aim = {"objective": {"huber": "huber", "squared": "l2", "absolute": "l1"}[given["loss"]], "metric": "l1"}
    return aim | {
        "learning_rate": given["learning_rate"],
        "num_leaves": given["leaves"],
        "min_data_in_leaf": min(given["leaf_rows"], max(1, len(lesson.problem.training) // 10)),
        "feature_fraction": given["column_share"],
        "lambda_l2": given["penalty"],
        "extra_trees": given["splits"] == "random",
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": 10_000,
        "feature_pre_filter": False,
        "use_missing": False,
        "force_col_wise": True,
        "deterministic": True,
        "seed": lesson.search.seed,
        "num_threads": 1,
        "verbosity": -1,
    }


def _tree(block: str) -> Arrays:
    lines = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
    leaves, feature, threshold, left, right = (
        np.array(lines.get(name, "").split(), float)
        for name in ("leaf_value", "split_feature", "threshold", "left_child", "right_child")
    )
    # LightGBM counts leaves apart, as -1, -2 and so on. Here they follow the splits.
    left, right = (np.where(side < 0, len(feature) - side - 1, side) for side in (left, right))
    splits = {"feature": feature, "threshold": threshold, "left": left, "right": right}
    tree = {name: np.concatenate([values, np.full(len(leaves), -1)]) for name, values in splits.items()}
    return tree | {"value": np.concatenate([np.zeros(len(feature)), leaves])[:, None]}
