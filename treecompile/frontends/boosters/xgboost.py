"""XGBoost's saved model, from JSON or UBJSON → an ensemble."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from treecompile.frontends.boosters.ensemble import (
    Ensemble,
    Fork,
    ForkedTree,
    boosted_sum,
    numbered_classes,
    numbered_features,
    refuse_blank_category,
    refuse_unfit_categories,
    refuse_unknown,
    unsupported,
    weighed_leaf,
)
from treecompile.frontends.boosters.names import CODES, Names, lacking_categories
from treecompile.frontends.boosters.stretches import (
    float32,
    last_at_most,
    last_below,
    shortest,
    stretches,
)
from treecompile.ir import Leaf, Link, Range
from treecompile.ir.validation import require

_OBJECTIVES = {
    Link.NONE: (
        "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror "
        "reg:quantileerror rank:pairwise rank:ndcg rank:map"
    ),
    Link.EXP: "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
    Link.LOGISTIC: "binary:logistic reg:logistic",
    Link.SOFTMAX: "multi:softprob multi:softmax",
}
_LINKS = {name: link for link, names in _OBJECTIVES.items() for name in names.split()}
_LEARNER_FIELDS = (
    "attributes feature_names feature_types gradient_booster learner_model_param objective"
)
_PARAMETERS = "base_score boost_from_average num_class num_feature num_target"
_MODEL_FIELDS = "cats gbtree_model_param iteration_indptr tree_info trees"
_TREE_FIELDS = (
    "base_weights categories categories_nodes categories_segments categories_sizes default_left id "
    "leaf_weights left_children loss_changes parents right_children split_conditions split_indices "
    "split_type sum_hessian tree_param"
)
_UNSIGNED_BITS = {12: 16, 14: 32}
"""By the type of whole-number categories. UBJSON holds them as signed ones."""
_LEAST_CHANCE, _CLAMPS_SINCE = float32(1e-6), [3, 2]
"""From that version on, a base chance is kept this far from 0 and 1."""
_WHOLE_NAMES_SINCE = [3, 4]
"""Earlier versions measure a category's name in characters, and save that many bytes."""


def read_xgboost(document: Any, names: Names, stops_early: bool | None = None) -> Ensemble:
    """`stops_early`: whether to end at the best round. By default, as the file's saver would."""
    learner = document["learner"]
    parameters, booster = learner["learner_model_param"], learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise unsupported('the linear booster "gblinear"')
    if booster["name"] not in ("gbtree", "dart"):
        raise unsupported(f'the booster "{booster["name"]}"')
    model = booster.get("gbtree", booster)["model"]
    refuse_unknown(learner, _LEARNER_FIELDS.split())
    refuse_unknown(parameters, _PARAMETERS.split())
    refuse_unknown(booster, ("name", "model", "gbtree", "weight_drop"))
    refuse_unknown(model, [*_MODEL_FIELDS.split(), "weight_drop"])
    if (objective := learner["objective"]["name"]) not in _LINKS:
        raise unsupported(f'the objective "{objective}"')
    link = _LINKS[objective]
    sums = max(1, int(parameters["num_class"])) * int(parameters.get("num_target", 1))
    classes = numbered_classes(link, sums)

    count = len(model["trees"])
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * count
    stated = int(model["gbtree_model_param"]["num_trees"])
    require(stated == count == len(weights) == len(model["tree_info"]), "some trees are absent")
    wrapper = json.loads(learner["attributes"].get("scikit_learn", "{}"))
    if stops_early is None:
        stops_early = "scikit_learn" in learner["attributes"]
    kept, notes = _trees_used(learner["attributes"], model, sums, stops_early)
    trees = [
        ForkedTree(_nodes(tree, shortest(weight)), first_sum)
        for tree, weight, first_sum in zip(
            model["trees"][:kept], weights, model["tree_info"], strict=False
        )
    ]
    own_names = learner.get("feature_names") or numbered_features(int(parameters["num_feature"]))
    output = boosted_sum(_base(parameters["base_score"], link, sums, document["version"]), link)
    ensemble = Ensemble("XGBoost", names.of_features(own_names), trees, output, classes, {}, notes)
    ensemble = replace(ensemble, categories=_categories(document, model, ensemble, names))
    refuse_unfit_categories(ensemble)
    # Only version 1's scikit-learn wrapper saves this.
    missing = wrapper.get("missing") if names.missing is None else names.missing
    if missing is not None and not math.isnan(missing := float32(missing)):
        edges = (last_below(missing), last_at_most(missing))
        ensemble = ensemble.counting_as_missing(stretches(edges, False, False))
    refuse_blank_category(ensemble)
    return ensemble


def _base(text: str, link: Link, sums: int, version: list[int]) -> list[float]:
    """It is saved as a prediction, but with several classes as a margin."""
    scores = [shortest(float(score)) for score in text.strip("[]").split(",")]
    if link is Link.LOGISTIC:
        least = _LEAST_CHANCE if version >= _CLAMPS_SINCE else 0.0
        chances = (float32(min(max(chance, least), 1 - least)) for chance in scores)
        # Near a chance of 1, float32's rounding of the quotient shows in every score.
        scores = [-math.log(float32(1 / chance) - 1) + 0.0 for chance in chances]
    elif link is Link.EXP:
        if 0 in scores:
            raise unsupported("a base score of 0", "Were its training amounts all 0?")
        scores = list(map(math.log, scores))
    require(len(scores) in (1, sums), "its base score does not fit its classes")
    return scores * (sums // len(scores))


def _trees_used(
    attributes: Mapping[str, str], model: Any, sums: int, stops_early: bool
) -> tuple[int, list[str]]:
    count = len(model["trees"])
    if "best_iteration" not in attributes:
        return count, []
    rounds = int(attributes["best_iteration"]) + 1
    require(rounds > 0, "its best round is negative")
    if starts := model.get("iteration_indptr"):
        best = starts[min(rounds, len(starts) - 1)]
    else:
        best = rounds * sums * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
    if best >= count:
        return count, []
    if stops_early:
        return best, [
            f"Training stopped early. The first {best:,} of {count:,} trees are used, as by the "
            "scikit-learn wrapper that saved them."
        ]
    return count, [
        f"Training stopped early, but all {count:,} trees are used, as by Booster.predict. For "
        f"the best round alone, save booster[:{rounds}]."
    ]


def _nodes(tree: Any, weight: float) -> list[Fork | Leaf]:
    refuse_unknown(tree, _TREE_FIELDS.split())
    count, width = len(tree["left_children"]), int(tree["tree_param"].get("size_leaf_vector", 1))
    require(count == int(tree["tree_param"]["num_nodes"]), "some nodes are absent")
    covers = tree.get("sum_hessian") or [1.0] * count
    places = (tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes"))
    listed = {
        at: tree["categories"][start : start + size]
        for at, start, size in zip(*places, strict=True)
    }
    kinds = tree.get("split_type") or [0] * count
    nodes: list[Fork | Leaf] = []
    for at, (left, right, feature, condition, default_left, kind) in enumerate(
        zip(
            tree["left_children"],
            tree["right_children"],
            tree["split_indices"],
            tree["split_conditions"],
            tree["default_left"],
            kinds,
            strict=True,
        )
    ):
        if left != -1:
            test = _test(kind, condition, listed.get(at), bool(default_left))
            nodes.append(Fork(feature, test, left, right))
            continue
        if width <= 1:
            numbers = [condition]
        elif "leaf_weights" in tree:
            numbers = tree["leaf_weights"][right * width : (right + 1) * width]
        else:
            numbers = tree["base_weights"][at * width : (at + 1) * width]
        require(len(numbers) == max(1, width), "a leaf has no numbers")
        nodes.append(weighed_leaf((shortest(n) * weight for n in numbers), float32(covers[at])))
    return nodes


def _test(kind: int, threshold: float, codes: Any, missing: bool) -> Range:
    if kind == 0:
        require(not math.isnan(threshold), "a threshold is not a number")
        return stretches([last_below(float32(threshold))], True, missing)
    if kind != 1:
        raise unsupported(f"the unknown split type {kind}")
    # The listed categories go right.
    edges = (last_below(code + step) for code in sorted(set(codes)) for step in (0, 1))
    return stretches(edges, True, missing)


def _categories(
    document: Any, model: Any, ensemble: Ensemble, names: Names
) -> dict[int, Sequence[Any]]:
    learner, columns = document["learner"], ensemble.features
    given, own, lacking = names.by_feature(columns), {}, []
    encodings = model.get("cats", {}).get("enc")
    for feature, kind in enumerate(learner.get("feature_types", ())):
        if kind == "i" and feature not in given:
            own[feature] = [False, True]
        elif kind == "c" and encodings and encodings[feature]["values"]:
            if values := _saved_names(encodings[feature], document["version"]):
                own[feature] = values
            else:
                lacking.append(
                    (feature, "XGBoost before 3.4 garbles names outside ASCII, such as those")
                )
        # Only a data frame has categories that are not their own codes, and it names its columns.
        elif kind == "c" and learner["feature_names"] and not encodings:
            lacking.append((feature, "XGBoost did not save the names"))
    for feature, problem in lacking:
        if feature in ensemble.tests and feature not in given:
            raise lacking_categories(
                f'{problem} of the categories of "{columns[feature]}".',
                columns[feature],
                f', in the order of their codes (or "{CODES}" if it holds the codes themselves),',
            )
    return names.with_own(columns, own)


def _saved_names(encoding: Any, version: list[int]) -> list[Any] | None:
    if "offsets" not in encoding:
        if bits := _UNSIGNED_BITS.get(encoding["type"]):
            return [value % 2**bits for value in encoding["values"]]
        return encoding["values"]
    joined = bytes(byte % 256 for byte in encoding["values"])
    if joined.isascii() or version >= _WHOLE_NAMES_SINCE:
        with suppress(UnicodeError):
            return [joined[start:end].decode() for start, end in pairwise(encoding["offsets"])]
    return None
