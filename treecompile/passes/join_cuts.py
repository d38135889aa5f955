"""Joins two tests in a row on one column where the first changes nothing.

`x <= 3 → A, else (x <= 5 → A, else B)` becomes `x <= 5 → A, else B`.
"""

from itertools import permutations

from treecompile.ir import Branch, Leaf, Node, Range, Split, Tree
from treecompile.ir.logic import are_opposites
from treecompile.passes.likeness import Likeness


def join_cuts(tree: Tree, default: Leaf | None, likeness: Likeness) -> Tree:
    nodes = list(tree.nodes)
    for index in reversed(range(len(nodes))):
        while joined := _joined(nodes[index], nodes, likeness):
            nodes[index] = joined
    return tree if tuple(nodes) == tree.nodes else Tree.rooted(nodes)


def _joined(node: Node, nodes: list[Node], likeness: Likeness) -> Split | None:
    if isinstance(node, Leaf) or len(node.branches) != 2:
        return None
    for near, onward in permutations(node.branches):
        leaf, inner = nodes[near.child], nodes[onward.child]
        if not (isinstance(leaf, Leaf) and isinstance(inner, Split)):
            continue
        if inner.column != node.column:
            continue
        if not (are_opposites(node.conditions) and are_opposites(inner.conditions)):
            continue
        for far, rest in permutations(inner.branches):
            twin = nodes[far.child]
            if not isinstance(twin, Leaf) or likeness(twin) != likeness(leaf):
                continue
            both = near.condition | (onward.condition & far.condition)
            if (~both).is_empty or (isinstance(both, Range) and len(both.cuts) > 1):
                continue
            nodes[near.child] = leaf.plus(twin)
            branches = (Branch(both, near.child), Branch(~both, rest.child))
            return Split(branches if near is node.branches[0] else branches[::-1])
    return None
