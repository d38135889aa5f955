"""A tree or a rule list as nodes to draw: for the terminal, the diagrams and the report."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from treecompile.analysis.separation import Shape, as_tree
from treecompile.ir import Label, Leaf, Model, Split
from treecompile.ir.leaves import shares_of
from treecompile.lowering import wording
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.rules import RuleView


@dataclass
class OutlineNode:
    id: int
    parent: int | None
    depth: int
    positions: Sequence[int]
    """Of the rules that end here or below."""
    column: str | None = None
    """The column that its parent tests; None for the root, and for the rules of a list."""
    tests: list[str] = field(default_factory=list)
    """What leads here, in full."""
    phrases: list[str] = field(default_factory=list)
    """The same without the column's name."""
    rows: int | None = None
    shares: dict[Label, float] = field(default_factory=dict)
    rule: RuleView | None = None
    asks: str | None = None
    """The column that it tests."""
    folded: bool = False
    """Its subtree is left out. With no tests, it stands for its later siblings."""
    last: bool = False
    """Among its siblings."""

    @property
    def leaves(self) -> int:
        return len(self.positions)


class Outline(NamedTuple):
    nodes: list[OutlineNode]
    """In preorder. A rule list is a root with a child for each rule."""
    is_list: bool
    default: RuleView | None
    """A tree's, which is not among its nodes."""


def outline(view: Lowered, most_nodes: int | None = None, most_depth: int | None = None) -> Outline:
    """Within `most_nodes`, the nodes with the most rows unfold first."""
    shape = as_tree(view.ir)
    if shape is None:
        return Outline(_listed(view, most_nodes), True, None)
    default = view.rules[-1] if view.ir.default and len(shape.tree.nodes) > 1 else None
    return Outline(_unfolded(view, shape, most_nodes, most_depth), False, default)


def answer(model: Model, rule: RuleView) -> list[str]:
    """What a rule gives, and then its chance if the model ranks risk."""
    if rule.label is None:
        return [wording.figure(rule.numbers[0])]
    if (chance := chance_of(model, rule)) is None or model.positive is None:
        return [wording.plain(rule.label)]
    stated = f"{wording.percent(chance)} chance of {wording.plain(model.positive)}"
    return [wording.plain(rule.label), stated]


def chance_of(model: Model, rule: RuleView) -> float | None:
    """Of the positive class, as the outputs give it: whether it is stated or counted."""
    if model.positive is None or not rule.support:
        return None
    return rule.support.get(model.positive, 0) / sum(rule.support.values())


def _unfolded(
    view: Lowered, shape: Shape, most_nodes: int | None, most_depth: int | None
) -> list[OutlineNode]:
    model, nodes, totals = view.ir, shape.tree.nodes, shape.tree.totals()
    # In preorder, the leaves under a node are a run of all the leaves.
    in_order = [shape.positions[index] for index in sorted(shape.positions)]
    first = shape.tree.leaf_positions()
    last = dict(first)
    for index in reversed(range(len(nodes))):
        if isinstance(split := nodes[index], Split):
            first[index] = first[split.branches[0].child]
            last[index] = last[split.branches[-1].child]

    def node_at(index: int, parent: OutlineNode | None) -> OutlineNode:
        node = nodes[index]
        return OutlineNode(
            index,
            parent.id if parent else None,
            parent.depth + 1 if parent else 0,
            in_order[first[index] : last[index] + 1],
            column=parent.asks if parent else None,
            rows=totals[index].rows,
            shares=class_shares(model, totals[index]),
            rule=None if isinstance(node, Split) else view.rules[shape.positions[index]],
            asks=node.column if isinstance(node, Split) else None,
        )

    shown, waiting = {0: node_at(0, None)}, [(0, 0)]
    while waiting:
        parent = shown[heapq.heappop(waiting)[1]]
        if not isinstance(split := nodes[parent.id], Split):
            continue
        room = len(split.branches) if most_nodes is None else most_nodes - len(shown)
        if (parent.id and len(split.branches) > room) or parent.depth == most_depth:
            parent.folded = True
            continue
        column, children = model.column[split.column], []
        for test, index in split.branches:
            children.append(node_at(index, parent))
            children[-1].tests = wording.tests(test, column)
            children[-1].phrases = wording.phrases(test, column)
        for child in _within(children, room):
            shown[child.id] = child
            if not child.folded:
                heapq.heappush(waiting, (-(child.rows or child.leaves), child.id))
    return [shown[index] for index in sorted(shown)]


def _listed(view: Lowered, most_nodes: int | None) -> list[OutlineNode]:
    model, total = view.ir, reduce(Leaf.plus, view.ir.leaves)
    everything = range(len(view.rules))
    root = OutlineNode(0, None, 0, everything, rows=total.rows, shares=class_shares(model, total))
    children = [
        OutlineNode(
            at + 1,
            0,
            1,
            [at],
            tests=rule.tests,
            phrases=rule.tests,
            rows=leaf.rows,
            shares=class_shares(model, leaf),
            rule=rule,
        )
        for at, (rule, leaf) in enumerate(zip(view.rules, model.leaves, strict=True))
    ]
    return [root, *_within(children, len(children) if most_nodes is None else most_nodes - 1)]


def _within(siblings: list[OutlineNode], room: int) -> list[OutlineNode]:
    """With one node in place of all those that there is no room for."""
    if len(siblings) > max(room, 1):
        kept = max(room - 1, 0)
        rest = siblings[kept]
        positions = [position for node in siblings[kept:] for position in node.positions]
        siblings[kept:] = [OutlineNode(rest.id, rest.parent, rest.depth, positions, folded=True)]
    siblings[-1].last = True
    return siblings


def class_shares(model: Model, leaf: Leaf) -> dict[Label, float]:
    shares = zip(model.classes, shares_of(leaf.mass) or (), strict=False)
    return {label: share for label, share in shares if share}
