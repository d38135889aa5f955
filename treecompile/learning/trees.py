"""The two tree learners: ID3, and the compact one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from treecompile.common.allocation import collector_paused
from treecompile.ir import Leaf, Member, Model, Tree
from treecompile.ir.limits import MAX_DEPTH
from treecompile.learning.arrays import Flags
from treecompile.learning.counting import Counter
from treecompile.learning.dataset import Dataset
from treecompile.learning.growth import Grower
from treecompile.learning.in_memory.counter import MemoryCounter
from treecompile.learning.leaf_limit import within_leaves
from treecompile.learning.lookahead import grow_looking_ahead
from treecompile.learning.nodes import to_nodes
from treecompile.learning.objectives import Objective
from treecompile.learning.pruning import Pruner
from treecompile.learning.splits import Level
from treecompile.learning.splitter import Splitter
from treecompile.learning.task import Task

SMALL_ROWS = 3_000
_LIMITED_SEARCH_ROWS = 10_000
_USUAL_COLUMNS = 33
_EXACT_ID3_ROWS = 100_000
_EVIDENCE_BINDS_ROWS = 30_000
"""With more rows, it is the price of size that stops a tree."""


def is_small(data: Dataset, most_rows: int = SMALL_ROWS) -> bool:
    rows = int(data.totals.rows.sum())
    return rows <= most_rows and rows * len(data.kinds) <= most_rows * _USUAL_COLUMNS


def is_searched(data: Dataset, max_leaves: int | None) -> bool:
    """With few leaves to spend, each counts for more and costs less to choose well."""
    return is_small(data, _LIMITED_SEARCH_ROWS if max_leaves else SMALL_ROWS)


@dataclass(frozen=True)
class Grown:
    splitter: Splitter
    levels: list[Level]
    kept: list[Flags]

    @collector_paused()
    def model(self, data: Dataset) -> Model:
        """Before the passes. Its counts are right only for classes whose rows have no weights."""
        nodes, _ = to_nodes(self.levels, self.kept, self.splitter, data.classes or (0, 1))
        default = None
        if self.splitter.multiway:
            commonest = self.splitter.objective.scaled(self.levels[0].mass).argmax()
            default = Leaf(data.classes[commonest], (0,) * len(data.classes))
        columns = tuple(bins.column for bins in self.splitter.bins)
        return Model(data.target, data.classes, columns, (Member(Tree.rooted(nodes), default),))


@dataclass(frozen=True)
class TreeLearner:
    data: Dataset
    task: Task
    trace: bool = False
    on_level: Callable[[int], None] | None = None

    def id3(self) -> Grown:
        options = self.task.options
        # With no limit on depth, it must be able to tell any two values apart.
        exact = options.max_depth is None or self.data.totals.rows.sum() <= _EXACT_ID3_ROWS
        counter = self.data.counter(bool(exact), multiway=True)
        grower = self._grower(counter, self.task.objective, multiway=True)
        levels = grower.grow(counter, counter.mass(), on_level=self.on_level)
        kept = [np.ones(len(level.splits or ()), dtype=bool) for level in levels]
        if options.max_leaves:
            kept, _ = within_leaves(levels, kept, grower.splitter, options.max_leaves)
        return Grown(grower.splitter, levels, kept)

    def compact(self) -> Grown:
        small, limit = is_small(self.data), self.task.options.max_leaves
        counter = self.data.counter(exact=small, multiway=False)
        grower, pruner, greedy = self._greedy(counter, small)
        trees = [greedy]
        if pruner.finds_only_noise(greedy):
            none_kept = np.zeros(len(greedy[0].splits or ()), dtype=bool)
            return Grown(grower.splitter, greedy[:1], [none_kept])
        if is_searched(self.data, limit) and isinstance(counter, MemoryCounter) and len(greedy) > 2:
            priced = pruner.priced_to_fit(greedy, limit) if limit else pruner.priced_for(greedy)
            depth = sum(bool(kept.any()) for kept in priced.prune(greedy).kept)
            searcher = replace(grower, pruner=priced)
            trees.append(grow_looking_ahead(searcher, counter.afresh(), depth))
        if not limit:
            kept = pruner.priced_for(trees[-1]).prune(trees[-1]).kept
            return Grown(grower.splitter, trees[-1], kept)
        # The user has named the size that they can read, so size has no further price.
        fits = [within_leaves(t, pruner.prune(t).kept, grower.splitter, limit) for t in trees]
        best = min(range(len(trees)), key=lambda index: fits[index][1])
        return Grown(grower.splitter, trees[best], fits[best][0])

    def _greedy(self, counter: Counter, small: bool) -> tuple[Grower, Pruner, list[Level]]:
        """Grown again while each tree shows the noise to be less than the objective took it for."""
        objective = self.task.objective
        while True:
            pruner = Pruner.of(objective, len(self.data.kinds))
            grower = self._grower(counter, objective, multiway=False)
            grower = replace(grower, pruner=pruner, patience=int(small))
            levels = grower.grow(counter, counter.mass(), on_level=self.on_level)
            if self.data.totals.rows.sum() <= _EVIDENCE_BINDS_ROWS:
                objective = objective.knowing(float(pruner.prune(levels).cost[0]))
            if objective is pruner.objective:
                return grower, pruner, levels
            counter = counter.afresh()

    def _grower(self, counter: Counter, objective: Objective, multiway: bool) -> Grower:
        options = self.task.options
        directions = self.task.directions_of([bins.column.name for bins in counter.bins])
        mass_per_row = 1.0 if objective.evidence is None else 1 / float(objective.evidence[0])
        min_mass = self.task.min_mass or objective.least_rows * mass_per_row
        splitter = Splitter(counter.bins, objective, min_mass, multiway, directions)
        depth = min(
            options.max_depth or MAX_DEPTH, (options.max_leaves or MAX_DEPTH + 1) - 1, MAX_DEPTH
        )
        return Grower(splitter, depth, trace=self.trace, max_leaves=options.max_leaves)
