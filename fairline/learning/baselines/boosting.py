"""Gradient boosting, by LightGBM."""

from typing import Any

import numpy as np

from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.lesson import Fitted, Lesson
from fairline.learning.baselines.parts import Arrays, Part, joined_trees
from fairline.learning.extra import from_extra
from fairline.plain import Json

_MOST_ROUNDS = 3000


def fit_boosting(lesson: Lesson) -> Fitted:
    lightgbm, settings = from_extra("lightgbm"), _settings(lesson)
    flat, truth = lesson.problem.inputs.flat, lesson.problem.truth
    data = lightgbm.Dataset(flat[lesson.rows], truth[lesson.rows], params=settings)
    booster = lightgbm.Booster(settings, data)
    if lesson.validation is not None:
        booster.add_valid(data.create_valid(flat[lesson.validation], truth[lesson.validation]), "validation")
    rounds = _grow(booster, lesson)

    def predict(inputs: Inputs) -> Matrix:
        outputs = booster.predict(inputs.flat, num_iteration=rounds, num_threads=1).reshape(len(inputs), -1)
        return np.hstack([1 - outputs, outputs]) if lesson.classes == 2 else outputs

    def export() -> Part:
        # Not kept as LightGBM's text, which only its C++ parser could read back.
        blocks = booster.model_to_string(num_iteration=rounds).split("end of trees")[0].split("\nTree=")[1:]
        part = joined_trees([_tree(block) for block in blocks], lesson.link)
        part.settings["turns"] = booster.num_model_per_iteration()
        return part

    return Fitted(predict, export, {"rounds": rounds})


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


def _settings(lesson: Lesson) -> Json:
    given = lesson.parameters
    if lesson.classes > 2:
        aim: Json = {"objective": "multiclass", "num_class": lesson.classes}
    elif lesson.classes:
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
        "bin_construct_sample_cnt": 30_000,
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
