"""How each family of models is fitted."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, neural_network, tree
from sklearn.cluster import KMeans

from fairline.learning.baselines.boosting import fit_boosting
from fairline.learning.baselines.encoding import Inputs, Matrix
from fairline.learning.baselines.lesson import Fitted, Lesson
from fairline.learning.baselines.parts import Part, joined_trees, scaled
from fairline.learning.baselines.ranges import SEQUENCE_FAMILIES

_ABSENT = -30.0  # the log odds of a class that the rows to learn from lack
_PRIOR = 0.002  # a little doubt in every leaf, or one confident miss would decide the log loss


def fit_family(family: str, lesson: Lesson) -> Fitted:
    if family in SEQUENCE_FAMILIES:
        from fairline.learning.baselines.sequences import train_network

        return lesson.best_epoch(train_network(family, lesson))
    return _FITS[family](lesson)


def _linear(lesson: Lesson) -> Fitted:
    rows, given = lesson.affordable(200_000 // max(1, lesson.classes - 1)), lesson.parameters
    inputs, truth = scaled(lesson.problem.inputs[rows], given["scaling"]), lesson.problem.truth[rows]
    if not lesson.classes:
        model = linear_model.Ridge(given["penalty"]).fit(inputs.astype(float), truth)
        weight, bias = model.coef_[:, None], np.array([model.intercept_])
    else:
        weight, bias = np.zeros((inputs.shape[1], lesson.classes)), np.full(lesson.classes, _ABSENT)
        bias[truth] = 0
        if truth.min() < truth.max():
            model = linear_model.LogisticRegression(C=1 / given["penalty"]).fit(inputs, truth)
            scored = model.classes_[-len(model.coef_) :]
            weight[:, scored], bias[scored] = model.coef_.T, model.intercept_
    part = Part("layers", {"weight0": weight, "bias0": bias}, {"link": lesson.link, "scaling": given["scaling"]})
    return Fitted(part.predict, lambda: part)


def _tree(lesson: Lesson) -> Fitted:
    rows, given = lesson.affordable(40_000), lesson.parameters
    kind = tree.DecisionTreeClassifier if lesson.classes else tree.DecisionTreeRegressor
    model = kind(max_depth=given["depth"], min_samples_leaf=given["leaf_rows"], random_state=lesson.search.seed)
    return _averaged([model.fit(lesson.problem.inputs.flat[rows], lesson.problem.truth[rows])], lesson)


def _forest(lesson: Lesson) -> Fitted:
    rows, given = lesson.affordable(50_000), lesson.parameters
    kind = {
        ("best", True): ensemble.RandomForestClassifier,
        ("best", False): ensemble.RandomForestRegressor,
        ("random", True): ensemble.ExtraTreesClassifier,
        ("random", False): ensemble.ExtraTreesRegressor,
    }[given["splits"], lesson.classes > 0]
    model = kind(
        min_samples_leaf=given["leaf_rows"],
        max_features=given["column_share"],
        max_leaf_nodes=20_000 // max(5, lesson.classes),  # bounds the stored model
        warm_start=True,
        random_state=lesson.search.seed,
    )
    inputs, truth = lesson.problem.inputs.flat[rows], lesson.problem.truth[rows]
    step = max(1, min(25, 500_000 // inputs.size))
    for count in [*range(step, given["trees"], step), given["trees"]]:
        model.set_params(n_estimators=count).fit(inputs, truth)
        if lesson.late():
            break
    fitted = _averaged(model.estimators_, lesson, np.unique(truth))
    fitted.settled["trees"] = count
    return fitted


def _averaged(models: list[Any], lesson: Lesson, classes: Matrix | None = None) -> Fitted:
    structures = [model.tree_ for model in models]

    def shares(values: Matrix) -> Matrix:
        if not lesson.classes:
            return values / len(models)
        full = np.full((len(values), lesson.classes), _PRIOR / lesson.classes)
        full[:, models[0].classes_ if classes is None else classes] += (1 - _PRIOR) * values
        return np.asarray(full / len(models))

    def predict(inputs: Inputs) -> Matrix:
        flat = np.ascontiguousarray(inputs.flat)
        return np.asarray(sum(shares(one.value[one.apply(flat), 0]) for one in structures))

    def export() -> Part:
        trees = [
            {"feature": one.feature, "threshold": one.threshold, "value": shares(one.value[:, 0])}
            | {"left": one.children_left, "right": one.children_right}
            for one in structures
        ]
        return joined_trees(trees, "identity", np.zeros(len(trees), int))

    return Fitted(predict, export)


def _perceptron_epochs(lesson: Lesson) -> Iterator[Part]:
    given, problem = lesson.parameters, lesson.problem
    model = (neural_network.MLPClassifier if lesson.classes else neural_network.MLPRegressor)(
        hidden_layer_sizes=(given["units"],) * given["layers"],
        learning_rate_init=given["learning_rate"],
        alpha=given["penalty"],
        batch_size=min(len(lesson.rows), int(np.clip(len(lesson.rows) // 8, 16, 128))),
        random_state=lesson.search.seed,
    )
    classes = {"classes": np.arange(lesson.classes)} if lesson.classes else {}
    for (rows,) in lesson.batches(8192, 8192):
        inputs = scaled(Inputs(problem.inputs.flat[rows]), given["scaling"])
        model.partial_fit(inputs, problem.truth[rows], **classes)
        arrays = {f"weight{layer}": values.copy() for layer, values in enumerate(model.coefs_)}
        arrays |= {f"bias{layer}": values.copy() for layer, values in enumerate(model.intercepts_)}
        yield Part("layers", arrays, {"link": lesson.link, "scaling": given["scaling"]})


def _combinatorial(lesson: Lesson) -> Fitted:
    """Hart's method, with the rest of the house as one more appliance."""
    problem, target = lesson.problem, lesson.problem.target
    column = next(column for column in problem.encoder.columns if column.name == problem.aggregate)
    place, centre, scale = problem.encoder.places[column.name].start, column.centres[0], column.scales[0]
    power = problem.truth[lesson.rows] * target.scale + target.centre
    rest = problem.inputs.cells[lesson.rows, place] * scale + centre - power
    own = np.array([target.standby, *_levels(power[power > target.on_above], lesson.parameters["states"] - 1)])
    others = _levels(rest, lesson.parameters["other_states"])
    sums, powers = np.add.outer(own, others).ravel(), np.repeat(own, len(others))
    order = np.argsort(sums, kind="stable")
    arrays = {"sums": (sums[order] - centre) / scale, "powers": (powers[order] - target.centre) / target.scale}
    part = Part("states", arrays, {"place": place})
    return Fitted(part.predict, lambda: part)


def _levels(power: Matrix, count: int) -> Matrix:
    if len(distinct := np.unique(power)) <= count:
        return distinct
    return np.asarray(KMeans(count, random_state=0).fit(power[:, None]).cluster_centers_[:, 0])


_FITS: dict[str, Callable[[Lesson], Fitted]] = {
    "linear": _linear,
    "tree": _tree,
    "forest": _forest,
    "boosting": fit_boosting,
    "mlp": lambda lesson: lesson.best_epoch(_perceptron_epochs(lesson)),
    "combinatorial": _combinatorial,
}
