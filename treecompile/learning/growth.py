"""The level-at-a-time loop that every algorithm and every engine shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from treecompile.learning.arrays import Flags, Ints, Mass
from treecompile.learning.counting import Counter
from treecompile.learning.pruning import Pruner
from treecompile.learning.splits import Level, Splits
from treecompile.learning.splitter import Splitter

Pick = Callable[[Splits, Mass, int], Ints]
"""Given a level's candidates, its nodes' mass and its depth: at most one to use for each node."""
_PATIENT_DEPTH = 3
"""Near the root there are few nodes, so it is cheap to look past splits that gain nothing."""


@dataclass(frozen=True)
class Grower:
    splitter: Splitter
    max_depth: int
    pruner: Pruner | None = None
    """With one, growth stops where it would only be pruned away."""
    patience: int = 0
    """How many splits in a row may fail to pay for themselves, in the hope of a later gain."""
    trace: bool = False
    max_leaves: int | None = None

    def grow(
        self,
        counter: Counter,
        mass: Mass,
        depth: int = 0,
        pick: Pick | None = None,
        first: Splits | None = None,
        on_level: Callable[[int], None] | None = None,
    ) -> list[Level]:
        """Grow from a level with this mass. `first` dictates that level's splits."""
        levels = [Level(mass)]
        failures = np.zeros(mass.shape[1], dtype=np.intp)
        loss = whole = float(self.splitter.objective.bits(mass).sum())
        while (wanted := self._wanted(levels[-1].mass, depth)).any():
            level = levels[-1]
            if on_level:
                on_level(depth + 1)
            if len(levels) > 1:
                counter.divide(levels[-2])
            least_gain = 0.0
            if self.pruner and levels[0].mass.shape[1] == 1:  # a whole tree, not trial subtrees
                least_gain = self.pruner.least_gain(loss, whole, self.max_leaves)
            splits = first or self._choose(counter, level, wanted, depth, pick)
            if not first and depth >= _PATIENT_DEPTH and splits:
                hopeful = self._failures(splits, failures) <= self.patience
                hopeful &= splits.gain >= least_gain
                splits = splits if hopeful.all() else splits.take(np.flatnonzero(hopeful))
            if not splits:
                break
            while len(coarse := np.flatnonzero(splits.coarse)):
                self.splitter.refine_cuts(splits, level.mass, counter.slices_near(splits, coarse))
            level.splits, first = splits, None
            failures = self._failures(splits, failures).repeat(splits.branches)
            levels.append(Level(level.children()))
            depth, loss = depth + 1, loss - float(splits.gain.sum())
        return levels

    def _wanted(self, mass: Mass, depth: int) -> Flags:
        splitter = self.splitter
        wanted: Flags = np.count_nonzero(splitter.objective.scaled(mass), axis=0) > 1
        if splitter.min_mass:
            wanted &= mass.sum(axis=0) >= 2 * splitter.min_mass
        if self.pruner:
            wanted &= splitter.objective.could_gain(mass, self.pruner.leaf_price)
        return wanted & (depth < self.max_depth and bool(splitter.bins))

    def _failures(self, splits: Splits, before: Ints) -> Ints:
        if self.pruner is None:
            return before[splits.node]
        return (before[splits.node] + 1) * (self.pruner.evidence(splits) <= 0)

    def _choose(
        self, counter: Counter, level: Level, wanted: Flags, depth: int, pick: Pick | None
    ) -> Splits:
        splitter, mass = self.splitter, level.mass
        candidates = Splits.join(counter.count(mass, wanted, partial(splitter.candidates, mass)))
        if self.trace:
            level.gains = np.full((mass.shape[1], len(splitter.bins)), np.nan)
            level.gains[candidates.node, candidates.column] = candidates.gain
        if not candidates:
            return candidates
        chosen = pick(candidates, mass, depth) if pick else splitter.best(candidates)
        return candidates.take(chosen)
