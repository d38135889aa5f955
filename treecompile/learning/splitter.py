"""Finds each column's best split of each node, from counts alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from treecompile.data.typed import MISSING_CODE
from treecompile.learning.arrays import (
    Floats,
    Ints,
    Mass,
    first_minima,
    run_lengths,
    run_starts,
    running_sums,
    spans,
    starts_of,
)
from treecompile.learning.bins import Bins
from treecompile.learning.counting import Counts, Slices
from treecompile.learning.objectives import Objective, n_log_n
from treecompile.learning.splits import Routes, Splits

_ORDERINGS = 3


@dataclass(frozen=True)
class Splitter:
    bins: Sequence[Bins]
    objective: Objective
    min_mass: float
    """The least that a branch may hold; 0 for no limit."""
    multiway: bool
    """ID3's way: a branch per text value, and no penalty for the choice of a cut."""
    directions: Ints | None = None
    """By column: 1 where the second line's share may only rise with it, -1 only fall, else 0."""

    def candidates(self, node_mass: Mass, counts: Counts) -> Splits:
        """One split for each run of `counts` that can be divided."""
        totals = node_mass.take(counts.node, axis=1)
        if not self.bins[counts.column[0]].is_text:
            return self._cuts(counts, totals)
        if self.multiway:
            return self._branch_per_value(counts, totals)
        return self._groupings(counts, totals)

    def best(self, candidates: Splits, most: int = 1) -> Ints:
        """The `most` best candidates of each node, by node. Ties go to the first column name."""
        net = candidates.gain - candidates.penalty
        worth = net
        if self.objective.criterion == "gini":
            worth = candidates.gini_gain * net / np.maximum(candidates.gain, 1e-12)
        elif self.objective.criterion == "gain-ratio":
            # As in C4.5, a lopsided split cannot win on its ratio with less than the mean gain.
            gains, node = np.maximum(net, 0), candidates.node
            mean = np.bincount(node, gains)[node] / np.bincount(node)[node]
            eligible = (net > 0) & (net >= mean - 1e-9)
            worth = np.where(
                eligible, net / np.maximum(candidates.split_information, 1e-12), net - mean
            )
        shape = candidates.node.max() + 1, len(self.bins)
        cell = candidates.node, candidates.column
        costs, indexes = np.full(shape, np.inf), np.full(shape, -1)
        costs[cell], indexes[cell] = -worth.round(9), np.arange(len(worth))
        if most == 1:
            columns = costs.argmin(axis=1, keepdims=True)
        else:
            columns = costs.argsort(axis=1, kind="stable")[:, :most]
        chosen = indexes[np.arange(len(columns))[:, None], columns]
        return chosen[chosen >= 0]

    def refine_cuts(self, splits: Splits, node_mass: Mass, slices: Slices) -> None:
        """Move each coarse cut to its best position among the slices."""
        starts = run_starts(slices.split)
        lengths, which = run_lengths(starts, len(slices.split)), slices.split[starts]
        totals = node_mass.take(splits.node[which], axis=1)
        in_window = np.add.reduceat(slices.mass, starts, axis=1)
        left = running_sums(slices.mass, starts, in_window, splits.before[:, which])
        at, _ = self._best_prefix(left, totals, starts, lengths)
        splits.left[:, which] = left[:, at]
        splits.before[:, which] = left[:, at] - slices.mass[:, at]
        splits.lower[which], splits.upper[which] = slices.lows[at], slices.highs[at + 1]
        # With only two slices another look would show the same again, so the cut stands.
        finer = (slices.lows != slices.highs)[[at, at + 1]].any(axis=0) & (lengths > 2)
        splits.coarse[which] = finer
        splits.lower[which[~finer]] = slices.highs[at[~finer]]
        splits.upper[which[~finer]] = slices.lows[at[~finer] + 1]

    def _best_prefix(
        self,
        left: Mass,
        totals: Mass,
        starts: Ints,
        lengths: Ints,
        skip: Ints | None = None,
        directions: Ints | None = None,
    ) -> tuple[Ints, Floats]:
        """The entry of each run to cut after, and the impurity left; infinite if there is none."""
        right = totals.repeat(lengths, axis=1)
        right -= left
        impurity = self.objective.impurity(left)
        impurity += self.objective.impurity(right)
        impurity[starts + lengths - 1] = np.inf
        if skip is not None:
            impurity[skip] = np.inf
        if directions is not None:
            rise = right[1] * left[0].astype(np.float64) - left[1] * right[0].astype(np.float64)
            impurity[rise * directions < 0] = np.inf
        if self.min_mass:
            impurity[np.minimum(left.sum(axis=0), right.sum(axis=0)) < self.min_mass] = np.inf
        at = first_minima(impurity, starts, lengths)
        return at, impurity[at]

    def _cuts(self, counts: Counts, totals: Mass) -> Splits:
        """Thresholds, with missing values on whichever side suits them, or alone."""
        starts, lengths, mass = counts.starts, counts.lengths, counts.mass
        running = running_sums(mass, starts, totals)
        has_gaps = counts.keys[starts] == counts.base + MISSING_CODE
        directions = None
        if self.directions is not None:
            directions = np.repeat(self.directions[counts.column], lengths)
            directions[starts[has_gaps]] = 0  # a missing value is neither low nor high
        at, impurity = self._best_prefix(running, totals, starts, lengths, None, directions)
        left = running.take(at, axis=1)
        missing_branch = has_gaps - 1
        if has_gaps.any():
            running -= np.repeat(mass[:, starts] * has_gaps, lengths, axis=1)
            other, its = self._best_prefix(
                running, totals, starts, lengths, starts[has_gaps], directions
            )
            better = has_gaps & (its < impurity - 1e-9)
            at[better], impurity[better], missing_branch[better] = other[better], its[better], 1
            left[:, better] = running[:, at[better]]

        found = np.flatnonzero(np.isfinite(impurity))
        at, left, column = at[found], left.take(found, axis=1), counts.column[found]
        low, high = (counts.keys[entry] - counts.base[found] for entry in (at, at + 1))
        offsets, lows, highs = self._bounds
        pair = offsets[column] + [low, high]
        return self._two_way(
            counts,
            found,
            totals,
            left,
            penalty=np.log2((lengths[found] - 1) * (1 + has_gaps[found])),
            lower_code=low,
            upper_code=high,
            lower=lows[pair[0]],
            upper=highs[pair[1]],
            coarse=(lows[pair] < highs[pair]).any(axis=0) & (low != MISSING_CODE),
            missing_branch=missing_branch[found],
            before=left - mass.take(at, axis=1),
        )

    def _groupings(self, counts: Counts, totals: Mass) -> Splits:
        """Two groups of text values: the best cut when they stand in order of a class's share."""
        starts, lengths, mass = counts.starts, counts.lengths, counts.mass
        run = np.arange(len(starts)).repeat(lengths)
        least = np.full(len(starts), np.inf)
        branch = np.zeros(len(run), dtype=np.intp)
        for share in self._orderings(counts, totals, run):
            # Rounded, so that adding the run's number cannot disturb the order.
            order = np.argsort(run * 2**25 + np.rint(share * 2**24), kind="stable")
            running = running_sums(mass.take(order, axis=1), starts, totals)
            at, impurity = self._best_prefix(running, totals, starts, lengths)
            better = impurity < least - 1e-9
            least[better] = impurity[better]
            changed = np.flatnonzero(better[run])
            branch[order[changed]] = changed > at[run[changed]]
        found = np.flatnonzero(np.isfinite(least))
        left = np.add.reduceat(mass * (branch == 0), starts, axis=1)[:, found]
        ways = lengths[found] - 1.0
        return self._two_way(
            counts,
            found,
            totals,
            left,
            penalty=ways + np.log2(1 - 0.5**ways),
            **_routes(counts, found, branch),
        )

    def _orderings(self, counts: Counts, totals: Mass, run: Ints) -> Iterator[Floats]:
        """With two classes one order holds the best grouping. With more, try the largest few."""
        mass = self.objective.scaled(counts.mass)
        size = np.maximum(mass.sum(axis=0), 1e-300)
        ranked = np.argsort(-self.objective.scaled(totals), axis=0, kind="stable")
        for classes in ranked[: 1 if len(mass) == 2 else _ORDERINGS]:
            yield mass.take(classes[run] * len(run) + np.arange(len(run))) / size
        if len(mass) > _ORDERINGS:
            halves = np.zeros(totals.shape, dtype=bool)
            np.put_along_axis(halves, ranked[::2], True, axis=0)
            yield (mass * halves[:, run]).sum(axis=0) / size

    def _branch_per_value(self, counts: Counts, totals: Mass) -> Splits:
        """One branch for each text value that the node has."""
        starts, lengths, mass = counts.starts, counts.lengths, counts.mass
        divides = lengths > 1
        if self.min_mass:
            divides &= np.minimum.reduceat(mass.sum(axis=0), starts) >= self.min_mass
        found = np.flatnonzero(divides)
        branch = np.arange(len(counts.keys)) - starts.repeat(lengths)
        extra = _routes(counts, found, branch)
        parts = extra["routes"].mass
        return self._splits(counts, found, totals, parts, lengths[found], **extra)

    def _two_way(
        self, counts: Counts, found: Ints, totals: Mass, left: Mass, **known: Any
    ) -> Splits:
        parts = left.repeat(2, axis=1)
        parts[:, 1::2] = totals.take(found, axis=1) - left
        if self.multiway:
            del known["penalty"]
        branches = np.full(len(found), 2)
        return self._splits(counts, found, totals, parts, branches, left=left, **known)

    def _splits(
        self, counts: Counts, found: Ints, totals: Mass, parts: Mass, branches: Ints, **known: Any
    ) -> Splits:
        """`parts` is the mass of every branch, and `known` the fields that apply."""
        objective, whole, first = self.objective, totals.take(found, axis=1), starts_of(branches)

        def fall(measure: Callable[[Mass], Floats]) -> Floats:
            return np.maximum(measure(whole) - np.add.reduceat(measure(parts), first), 0)

        zeros, no_mass = np.zeros(len(found), dtype=np.intp), np.zeros_like(whole)
        blank: dict[str, Any] = {
            **dict.fromkeys(("route_count", "lower_code", "upper_code", "missing_branch"), zeros),
            **dict.fromkeys(
                ("gini_gain", "split_information", "penalty", "lower", "upper"), zeros * 0.0
            ),
            **dict.fromkeys(("left", "before"), no_mass),
            "coarse": zeros > 0,
            "routes": Routes(zeros[:0], zeros[:0], no_mass[:, :0]),
        }
        if objective.criterion == "gini":
            known["gini_gain"] = fall(objective.impurity)
        elif objective.criterion == "gain-ratio":
            known["split_information"] = fall(
                lambda mass: n_log_n(objective.scaled(mass).sum(axis=0))
            )
        node, column = counts.node[found], counts.column[found]
        return Splits(node, column, fall(objective.bits), branches=branches, **(blank | known))

    @cached_property
    def _bounds(self) -> tuple[Ints, Floats, Floats]:
        """Every axis's bin bounds end to end, and where each column's begin."""
        offsets = starts_of(np.array([len(each.lows) for each in self.bins]))
        lows = np.concatenate([each.lows for each in self.bins])
        return offsets, lows, np.concatenate([each.highs for each in self.bins])


def _routes(counts: Counts, found: Ints, branch: Ints) -> dict[str, Any]:
    lengths = counts.lengths[found]
    entries = spans(counts.starts[found], lengths)
    codes = counts.keys[entries] - counts.base[found].repeat(lengths)
    routes = Routes(codes, branch[entries], counts.mass.take(entries, axis=1))
    return {"routes": routes, "route_count": lengths}
