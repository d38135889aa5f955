"""Decides which splits earn their place. docs/learning.md explains the method.

A subtree stays only if it passes two tests: it gains more bits than it takes to describe, so that
it is not noise; and it saves enough loss to pay for its leaves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treecompile.learning.arrays import Flags, Floats
from treecompile.learning.objectives import Objective
from treecompile.learning.splits import Level, Splits

BITS_PER_SPLIT = 2
"""One more split is two more nodes, each of which is a leaf or not."""
_GROWN_LEAVES = 200


class Pruned(NamedTuple):
    kept: list[Flags]
    """By level and split. A split under one that is not kept is not kept either."""
    cost: Floats
    """Of each node of the first level, with its subtree."""

    @property
    def leaves(self) -> int:
        return len(self.cost) + sum(int(kept.sum()) for kept in self.kept)


@dataclass(frozen=True)
class Pruner:
    objective: Objective
    columns: int
    leaf_price: float
    penalty_share: float
    """The share of its description that a split's gain must cover."""

    @classmethod
    def of(cls, objective: Objective, columns: int) -> "Pruner":
        return cls(objective, max(1, columns), objective.least_leaf_price, objective.penalty_share)

    def least_gain(self, loss: float, whole: float, leaves: int | None) -> float:
        """In bits. Growth need not follow a split that gains far less than a leaf will cost."""
        if not self.objective.loss_is_bits:
            return 0.0
        return self.objective.price_of_size(loss, max(_GROWN_LEAVES, 8 * (leaves or 0)), whole)

    def description(self, splits: Splits) -> Floats:
        """The bits that it takes to name each split's column and cut."""
        return splits.penalty + math.log2(self.columns)

    def evidence(self, splits: Splits) -> Floats:
        return splits.gain - self.penalty_share * (self.description(splits) + BITS_PER_SPLIT)

    def prune(self, levels: Sequence[Level]) -> Pruned:
        passed: list[Flags] = []
        cost = evidence = np.empty(0)
        for level in reversed(levels):
            cost_below, evidence_below = cost, evidence
            cost = self.objective.expected_loss(level.mass) + self.leaf_price
            evidence, keep = np.zeros(len(cost)), np.zeros(0, dtype=bool)
            if splits := level.splits:
                split_cost = np.add.reduceat(cost_below, level.first_child)
                if self.objective.loss_is_bits:  # so the description adds to the loss
                    split_cost += splits.gain - self.evidence(splits)
                bits = np.add.reduceat(evidence_below, level.first_child) + self.evidence(splits)
                keep = (split_cost < cost[splits.node] - 1e-9) & (bits > 0)
                cost[splits.node[keep]], evidence[splits.node[keep]] = split_cost[keep], bits[keep]
            passed.append(keep)
        passed.reverse()
        reached = np.ones(len(cost), dtype=bool)
        for level, keep in zip(levels, passed, strict=True):
            if level.splits:
                keep &= reached[level.splits.node]
                reached = keep.repeat(level.splits.branches)
        return Pruned(passed, cost)

    def finds_only_noise(self, levels: Sequence[Level]) -> bool:
        """Splits may cover only part of their description once some have covered all of it."""
        return self.penalty_share < 1 and replace(self, penalty_share=1).prune(levels).leaves == 1

    def priced_for(self, levels: Sequence[Level]) -> "Pruner":
        """With the price of a leaf that suits the tree that it leads to."""
        pruner, leaves, whole = self, 0, float(self.objective.loss(levels[0].mass)[0])
        for _ in range(10):
            pruned = pruner.prune(levels)
            if pruned.leaves == leaves:
                break
            leaves = pruned.leaves
            loss = float(pruned.cost[0]) - pruner.leaf_price * leaves
            pruner = replace(
                self, leaf_price=self.leaf_price + self.objective.price_of_size(loss, leaves, whole)
            )
        return pruner

    def priced_to_fit(self, levels: Sequence[Level], leaves: int) -> "Pruner":
        """With about the highest price that still leaves a tree of this size."""
        pruner = self
        while True:
            dearer = replace(self, leaf_price=pruner.leaf_price * 1.25)
            if dearer.prune(levels).leaves < max(leaves, 2):
                return pruner
            pruner = dearer
