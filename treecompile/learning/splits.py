"""Many splits at once, as arrays: first the candidates, then those chosen for a level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treecompile.learning.arrays import Flags, Floats, Ints, Mass, spans, starts_of


class Routes(NamedTuple):
    """Where the codes of text splits go, one run per split."""

    code: Ints
    branch: Ints
    mass: Mass


@dataclass
class Splits:
    node: Ints
    column: Ints
    gain: Floats
    """In bits, summed over the node's rows."""
    gini_gain: Floats
    split_information: Floats
    """The information in the branch sizes, which the gain ratio divides by."""
    penalty: Floats
    """The bits that it takes to say which of the column's cuts this is."""
    branches: Ints
    route_count: Ints
    # The rest is for axes. Branch 0 takes the values up to the cut.
    lower_code: Ints
    """MISSING_CODE where the split is between missing and present."""
    upper_code: Ints
    lower: Floats
    upper: Floats
    """The values on either side of the cut; while `coarse`, bounds on them."""
    coarse: Flags
    missing_branch: Ints
    """-1 where the node has no missing value."""
    left: Mass
    before: Mass
    """The part of `left` that lies below `lower`, or is missing."""
    routes: Routes

    def __len__(self) -> int:
        return len(self.node)

    def _arrays(self) -> list[Any]:
        """Every field but the routes."""
        return list(vars(self).values())[:-1]

    def take(self, chosen: Ints) -> "Splits":
        entries = spans(starts_of(self.route_count)[chosen], self.route_count[chosen])
        routes = Routes(*(array.take(entries, axis=-1) for array in self.routes))
        return Splits(*(array.take(chosen, axis=-1) for array in self._arrays()), routes)  # type: ignore[call-arg]

    @staticmethod
    def join(parts: Sequence["Splits"]) -> "Splits":
        def joined(groups: Any) -> list[Any]:
            return [np.concatenate(arrays, axis=-1) for arrays in zip(*groups, strict=True)]

        if len(parts) == 1:
            return parts[0]
        routes = Routes(*joined(part.routes for part in parts))
        return Splits(*joined(part._arrays() for part in parts), routes)  # type: ignore[call-arg]


@dataclass
class Level:
    """The nodes at one depth. The next level is the branches of its splits, in order."""

    mass: Mass
    splits: Splits | None = None
    """Sorted by node."""
    gains: Floats | None = None
    """By node and column, when tracing; NaN where the column cannot divide the node."""

    @cached_property
    def first_child(self) -> Ints:
        assert self.splits is not None
        return starts_of(self.splits.branches)

    def by_subtraction(self, children: Mass, wanted: Flags) -> tuple[Ints, Ints, Flags]:
        """A split's largest child is its parent less the others, so it need not be counted.

        Returns the wanted children to find that way, their splits, and the children to count.
        """
        assert self.splits is not None
        family = np.arange(len(self.splits)).repeat(self.splits.branches)
        largest = np.lexsort((-children.sum(axis=0), family))[self.first_child]
        counted = wanted | wanted[largest][family]
        counted[largest] = False
        splits = np.flatnonzero(wanted[largest])
        return largest[splits], splits, counted

    def by_family(self, children: Mass) -> Mass:
        """Sums each split's children, which lie along the second axis."""
        if children.shape[1] == 2 * len(self.first_child):  # far quicker than reduceat
            return children[:, ::2] + children[:, 1::2]
        return np.add.reduceat(children, self.first_child, axis=1)

    def children(self) -> Mass:
        splits, first = self.splits, self.first_child
        assert splits is not None
        mass = np.zeros((len(self.mass), splits.branches.sum()), dtype=self.mass.dtype)
        axes = np.flatnonzero(splits.route_count == 0)
        mass[:, first[axes]] = splits.left[:, axes]
        mass[:, first[axes] + 1] = self.mass[:, splits.node[axes]] - splits.left[:, axes]
        child = first.repeat(splits.route_count) + splits.routes.branch
        np.add.at(mass.T, child, splits.routes.mass.T)
        return mass
