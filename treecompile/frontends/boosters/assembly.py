"""An ensemble, and the origins of its features → a model on raw columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import and_
from typing import Any

from treecompile.frontends.boosters.ensemble import Ensemble, Fork
from treecompile.frontends.boosters.names import Names
from treecompile.frontends.boosters.origins import Origin
from treecompile.ir import (
    Branch,
    Column,
    Condition,
    Kind,
    Label,
    Leaf,
    Member,
    Model,
    Node,
    Range,
    Split,
    Tree,
)
from treecompile.ir.errors import ModelError, OptionError
from treecompile.ir.logic import Reach
from treecompile.ir.validation import require, validate

_Sides = Mapping[int, Mapping[Range, tuple[Condition, Condition]]]
"""By feature and test: the raw values that go left, and those that go right."""


def class_labels(classes: Iterable[Any]) -> tuple[Label, ...]:
    plain = (each.item() if hasattr(each, "item") else each for each in classes)
    labels = [int(c) if isinstance(c, float) and c.is_integer() else c for c in plain]
    if set(map(type, labels)) not in ({str}, {int}, {bool}, set()) or "" in labels:
        raise ModelError("Classes must be all text, all whole numbers, or true and false.")
    return tuple(labels)


def with_names(ensemble: Ensemble, names: Names) -> Ensemble:
    """With the given classes. The readers have taken the other names."""
    if names.missing is not None and ensemble.library != "XGBoost":
        raise OptionError('In the names, "missing" is only for XGBoost.')
    if names.target in ensemble.features:
        raise OptionError(f'In the names, the target "{names.target}" is a column of the model.')
    if names.classes is None:
        return ensemble
    if not ensemble.classes:
        raise OptionError("The names list classes, but the model gives an amount.")
    if not len(ensemble.classes) == len(names.classes) == len(set(names.classes)):
        raise OptionError(f"The names must list {len(ensemble.classes):,} different classes.")
    return replace(ensemble, classes=names.classes)


def own_origins(ensemble: Ensemble) -> dict[int, Origin]:
    """For a model with no steps before it, whose every feature is a column."""
    origins = {}
    for feature in ensemble.tests:
        require(0 <= feature < len(ensemble.features), f"it has no feature {feature}")
        name = ensemble.features[feature]
        if feature in ensemble.categories:
            origins[feature] = Origin.of_categories(name, ensemble.categories[feature])
        else:
            origins[feature] = Origin(Column(name, Kind.NUMBER))
    return origins


def assembled(ensemble: Ensemble, origins: Mapping[int, Origin], target: str | None) -> Model:
    own_order = class_labels(ensemble.classes)
    classes = tuple(sorted(own_order))
    sides = {
        feature: {test: (left := origins[feature].condition(test), ~left) for test in tests}
        for feature, tests in ensemble.tests.items()
    }
    within = lru_cache(maxsize=2**16)(and_)
    members = [Member(_tree(nodes, sides, within), None, first) for nodes, first in ensemble.trees]
    columns = {origin.column.name: origin.column for origin in origins.values()}
    if not target:
        target = "class" if classes else "amount"
        target = f"predicted_{target}" if target in columns else target
    model = Model(
        target,
        classes,
        tuple(columns[name] for name in sorted(columns)),
        tuple(members),
        ensemble.sum,
        positive=own_order[1] if len(classes) == 2 else None,
    )
    if classes != own_order:
        model = _with_sums_sorted(model, own_order)
    model = replace(model, columns=model.tested_columns)
    validate(model)
    return model


def _tree(
    forked: Sequence[Fork | Leaf],
    sides: _Sides,
    within: Callable[[Condition, Condition], Condition],
) -> Tree:
    """In preorder, and without the branches that no row can take."""
    nodes: list[Any] = []  # a split is just its two conditions until its right child has an index
    visited = bytearray(len(forked))
    # Each entry ends with the index of the split whose right branch it is, if any.
    stack: list[tuple[int, Reach, int | None]] = [(0, {}, None)]
    while stack:
        index, reach, parent = stack.pop()
        require(0 <= index < len(forked) and not visited[index], "its nodes do not form a tree")
        visited[index] = True
        node: Node | Fork = forked[index]
        if isinstance(node, Fork):
            both = sides[node.feature][node.goes_left]
            column = both[0].column
            left, right = both
            if column in reach:
                left, right = within(reach[column], left), within(reach[column], right)
            if left.is_empty or right.is_empty:
                stack.append((node.right if left.is_empty else node.left, reach, parent))
                continue
            stack.append((node.right, {**reach, column: right}, len(nodes)))
            stack.append((node.left, {**reach, column: left}, None))
        if parent is not None:
            left, right = nodes[parent]
            nodes[parent] = Split((Branch(left, parent + 1), Branch(right, len(nodes))))
        nodes.append(both if isinstance(node, Fork) else node)
    return Tree(tuple(nodes))


def _with_sums_sorted(model: Model, own_order: Sequence[Label]) -> Model:
    """A model's classes are sorted, and a library's need not be."""
    assert model.sum is not None
    if len(model.sum.base) == 1:
        return replace(model, sum=replace(model.sum, favoured=0))
    own_indexes = [own_order.index(label) for label in model.classes]

    def in_order(numbers: Sequence[float]) -> tuple[float, ...]:
        return tuple(numbers[index] for index in own_indexes)

    def reordered(member: Member) -> Member:
        if len(member.leaves[0].numbers) == 1:
            return replace(member, first_sum=own_indexes.index(member.first_sum))
        leaves = member.leaves
        return member.with_leaves(replace(each, numbers=in_order(each.numbers)) for each in leaves)

    output = replace(model.sum, base=in_order(model.sum.base))
    return replace(model, members=tuple(map(reordered, model.members)), sum=output)
