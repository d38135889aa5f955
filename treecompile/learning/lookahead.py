"""On a small table, tries each node's few best splits by growing a tree under each."""

from dataclasses import replace

import numpy as np

from treecompile.learning.arrays import Ints, Mass, first_minima, run_lengths, run_starts
from treecompile.learning.growth import Grower
from treecompile.learning.in_memory.counter import MemoryCounter
from treecompile.learning.splits import Level, Splits

_BREADTH = 4
_TRIAL_BINS = 32
_LEAST_LEVELS = 3
_MARGIN = 0.3
"""Standard deviations by which a rival must beat the greedy choice: searching also finds luck."""


def grow_looking_ahead(grower: Grower, counter: MemoryCounter, greedy_depth: int) -> list[Level]:
    """`greedy_depth` is the pruned greedy tree's. What trials grew far below it would not stay."""
    rough = counter.table.roughened(_TRIAL_BINS)

    def pick(candidates: Splits, mass: Mass, depth: int) -> Ints:
        assert grower.pruner is not None
        shortlist = grower.splitter.best(candidates, _BREADTH)
        trials = candidates.take(shortlist)
        nodes, trials.node = trials.node, np.arange(len(trials))
        horizon = min(grower.max_depth, max(depth + _LEAST_LEVELS, greedy_depth + 1))
        trier = replace(grower, max_depth=horizon)
        trees = trier.grow(counter.fork(nodes, rough), mass[:, nodes], depth, first=trials)
        [pays, *_], cost = grower.pruner.prune(trees)
        starts = run_starts(nodes)
        cost[starts] -= _MARGIN * grower.splitter.objective.luck(
            cost[starts], mass[:, nodes[starts]]
        )
        best = shortlist[first_minima(cost, starts, run_lengths(starts, len(nodes)))]
        return best.compress(np.logical_or.reduceat(pays, starts))  # the rest would be pruned

    return grower.grow(counter, counter.mass(), pick=pick)
