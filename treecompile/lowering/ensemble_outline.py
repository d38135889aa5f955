"""An ensemble in a few lines. Only the rules that are shown are ever put into words."""

import heapq
import math
from collections.abc import Iterator
from operator import gt, mul
from typing import NamedTuple

from treecompile.ir import Condition, Member, Model, RuleList, Split
from treecompile.ir.logic import Reach, narrowed
from treecompile.lowering import wording

_CANDIDATES_PER_RULE = 20
"""Most of the heaviest leaves are like a heavier one, and are passed over."""


class HeavyRule(NamedTuple):
    tree: int
    """From 1, as in the rule text."""
    number: int
    tests: list[str]
    adds: str
    rows: int | None


def heaviest_rules(model: Model, most: int) -> list[HeavyRule]:
    """The leaves that move the sum most: by their distance from their tree's mean.

    That is multiplied by their share of the rows, where this is known. Trees repeat each other,
    so of the leaves that test the same first columns and pull the same way, one is kept.
    """
    weighed = (
        (weight, -tree, position, rises)  # of equals, the earlier tree wins
        for tree, member in enumerate(model.members)
        for weight, position, rises in heapq.nlargest(most, _weights(member))
        if weight
    )
    kept: dict[object, HeavyRule] = {}
    for _, negated_tree, position, rises in heapq.nlargest(most * _CANDIDATES_PER_RULE, weighed):
        tree = -negated_tree
        member = model.members[tree]
        conditions = _conditions(member, position)
        likeness = (frozenset(each.column for each in conditions[:2]), member.first_sum, rises)
        if likeness not in kept:
            kept[likeness] = _worded(model, tree, position, conditions)
        if len(kept) == most:
            break
    return list(kept.values())


def _weights(member: Member) -> Iterator[tuple[float, int, tuple[bool, ...]]]:
    """Each leaf's weight, its position, and which of its numbers lie above their mean."""
    numbers = [leaf.numbers for leaf in member.leaves]
    masses = [sum(leaf.mass or (1,)) for leaf in member.leaves]
    total = sum(masses) or 1
    mean = [sum(map(mul, masses, own)) / total for own in zip(*numbers, strict=True)]
    if member.leaves[0].mass is None:  # with no rows counted, the distance alone is the weight
        total = 1
    for position, (own, mass) in enumerate(zip(numbers, masses, strict=True)):
        yield math.dist(own, mean) * mass / total, position, tuple(map(gt, own, mean))


def _worded(model: Model, tree: int, position: int, conditions: tuple[Condition, ...]) -> HeavyRule:
    assert model.sum is not None
    member = model.members[tree]
    leaf = member.leaves[position]
    if isinstance(member.logic, RuleList):
        tests = wording.rule_tests(member.rules[position], model.column)
    else:
        tests = wording.all_tests(conditions, model.column)
    adds = [wording.figure(float(f"{number:.3g}"), "+") for number in leaf.numbers]
    if len(model.sum.base) > 1:
        pairs = zip(adds, leaf.numbers, model.classes[member.first_sum :], strict=False)
        adds = [f"{text} for {wording.plain(label)}" for text, number, label in pairs if number]
    return HeavyRule(
        tree + 1, member.rule_numbers[position], tests, ", ".join(adds) or "0", leaf.rows
    )


def _conditions(member: Member, position: int) -> tuple[Condition, ...]:
    if isinstance(member.logic, RuleList):
        return member.rules[position].conditions
    indexes = list(member.logic.leaf_positions())
    if position == len(indexes):  # the default
        return ()
    reach: Reach = {}
    node = member.logic.nodes[0]
    while isinstance(node, Split):
        # In preorder, a node lies under the last child that does not come after it.
        test, child = [each for each in node.branches if each.child <= indexes[position]][-1]
        reach, node = narrowed(reach, test), member.logic.nodes[child]
    return tuple(reach.values())
