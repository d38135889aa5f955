"""Orders a model's tests as a chain, for early returns and for CASE arms.

The deepest branch of each split carries on the chain and only the others nest, so nesting stays
under log2(leaves) however deep the tree is.
"""

from collections.abc import Iterator
from typing import NamedTuple

from treecompile.analysis.separation import Shape, as_tree
from treecompile.ir import Condition, Leaf, Model, OneOf, Split, Tree
from treecompile.ir.logic import Reach, narrowed

_EASY_NESTING = 6
"""Up to here, code may nest a little more than it must, so as to end in a plain default."""


class Guard(NamedTuple):
    condition: Condition
    gaps: bool
    """Whether a missing value can get this far."""


class ChainLink(NamedTuple):
    """With guards and a position: answer. Guards alone open a block; a position alone ends it."""

    depth: int
    guards: tuple[Guard, ...]
    position: int | None
    """Of the rule that answers."""


def chain(model: Model) -> Iterator[ChainLink]:
    last = len(model.leaves) - 1
    if shape := as_tree(model):
        yield from _tree_chain(shape, last)
        return
    for position, rule in enumerate(model.rules[:last]):
        for case in rule.cases:
            yield ChainLink(0, tuple(Guard(test, True) for test in case), position)
    yield ChainLink(0, (), last)


class _Task(NamedTuple):
    node: int | None
    """None stands for the model's default."""
    depth: int
    guards: tuple[Guard, ...]
    reach: Reach


def _tree_chain(shape: Shape, default_position: int) -> Iterator[ChainLink]:
    tree, positions = shape
    sizes = _sizes(tree)
    stack = [_Task(0, 0, (), {})]
    while stack:
        index, depth, guards, reach = stack.pop()
        if index is None or isinstance(split := tree.nodes[index], Leaf):
            yield ChainLink(depth, guards, default_position if index is None else positions[index])
            continue
        if guards:
            yield ChainLink(depth, guards, None)
            depth += 1
        arms = _arms(split, reach, sizes, depth)
        gaps = split.column not in reach or reach[split.column].missing
        tasks = []
        for position, (test, child) in enumerate(arms, 1):
            arm_guards = (Guard(test, gaps),) if position < len(arms) else ()
            tasks.append(_Task(child, depth, arm_guards, narrowed(reach, test)))
            gaps = gaps and not test.missing
        stack.extend(reversed(tasks))


def _arms(
    split: Split, reach: Reach, sizes: list[tuple[int, int]], depth: int
) -> list[tuple[Condition, int | None]]:
    """A split's branches in the order to test them. The last needs no test."""
    # Among equals, leave the negated or missing side untested: its test is the wordier.
    onward = max(
        reversed(split.branches),
        key=lambda branch: (
            sizes[branch.child],
            isinstance(branch.condition, OneOf) and branch.condition.negated,
            branch.condition.missing,
        ),
    )
    others: list[tuple[Condition, int | None]] = [b for b in split.branches if b is not onward]
    remainder = split.remainder(reach)
    if remainder is None:
        return [*others, onward]
    levels = sizes[onward.child][0]
    if not levels or depth + levels < _EASY_NESTING:
        return [*split.branches, (remainder, None)]
    return [*others, (remainder, None), onward]


def _sizes(tree: Tree) -> list[tuple[int, int]]:
    """For each node, the least levels of nesting that it needs, and its leaves."""
    sizes = [(0, 1)] * len(tree.nodes)
    for index in reversed(range(len(sizes))):
        if isinstance(node := tree.nodes[index], Split):
            below = sorted((sizes[child] for _, child in node.branches), reverse=True)
            nested = below[1][0] if len(below) > 1 else 0
            sizes[index] = (max(below[0][0], nested + 1), sum(leaves for _, leaves in below))
    return sizes
