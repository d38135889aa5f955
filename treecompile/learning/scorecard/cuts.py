"""Ranks every way to cut a band in two, from sums by bin alone."""

import math
from typing import NamedTuple

import numpy as np

from treecompile.data.typed import MISSING_CODE
from treecompile.learning.arrays import Floats, Ints, first_minima, run_lengths, run_starts
from treecompile.learning.scorecard.shape import Premise, Test
from treecompile.learning.scorecard.table import CardTable

BITS_PER_NAT = 1 / math.log(2)
_TEXT_PRIOR_ROWS = 10
_NO_SIZE = 1e-9


class Candidate(NamedTuple):
    gain: float
    """In bits, roughly."""
    penalty: float
    """The bits that it takes to say which it is."""
    premise: Premise


class BinSums(NamedTuple):
    """By bin, with every column's end to end."""

    residuals: Floats
    curvatures: Floats
    sizes: Floats


class Overlap(NamedTuple):
    """What the card's rules have in common with each bin, to tell what a new one would add."""

    shared: Floats
    """By rule and bin: the size of the rows in both."""
    inverse: Floats
    """Of the same between the rules themselves."""


class _Runs(NamedTuple):
    """Each band's bins that have rows, in the order in which they may be cut."""

    bins: Ints
    starts: Ints
    lengths: Ints

    def running(self, values: Floats) -> Floats:
        """Sums up to each bin, for each line of values."""
        totals = values.take(self.bins, axis=1).cumsum(axis=1)
        before = np.hstack([np.zeros((len(values), 1)), totals[:, self.starts[1:] - 1]])
        return totals - self.each(before)

    def each(self, by_run: Floats) -> Floats:
        return np.repeat(by_run, self.lengths, axis=-1)


class Cutter:
    def __init__(self, table: CardTable, min_size: float, ridge: float) -> None:
        self._table, self._min_size, self._ridge = table, max(min_size, _NO_SIZE), ridge
        self.column = np.repeat(np.arange(len(table.inputs)), np.diff(table.offsets))
        """This and the rest are by bin."""
        self.direction = np.array([each.direction for each in table.inputs])[self.column]
        self._code = np.arange(table.offsets[-1]) - table.offsets[self.column]
        self._is_text = np.array([each.bins.is_text for each in table.inputs])[self.column]
        self._is_gap = (self._code == MISSING_CODE) & ~self._is_text

    def best(
        self, sums: BinSums, bands: Ints, noise: float, most: int, overlap: Overlap | None = None
    ) -> list[Candidate]:
        """One cut for each of the best bands. `bands` numbers each bin's."""
        if not (sums.sizes > _NO_SIZE).any():
            return []
        runs = self._runs(sums, bands)
        gains = self._gains(runs, sums, overlap) / noise
        top = np.maximum(np.maximum.reduceat(gains, runs.starts), 0)
        chosen = first_minima(np.minimum(-gains, 1), runs.starts, runs.lengths)
        ways, is_text = np.maximum(runs.lengths - 1.0, 1), self._is_text[runs.bins[runs.starts]]
        # Along a trend many cuts do about as well, which makes the best less of a lucky find.
        as_good = np.add.reduceat(np.exp2(gains - runs.each(top)), runs.starts)
        penalties = np.where(is_text, ways, np.log2(ways / np.clip(as_good, 1, ways)))
        worth = (gains[chosen] - penalties).round(6)
        found = []
        for run in np.argsort(-worth, kind="stable")[:most]:
            if np.isfinite(worth[run]):
                start, cut = runs.starts[run], chosen[run] + 1
                sides = runs.bins[start:cut], runs.bins[cut : start + runs.lengths[run]]
                test = self._test(*sides, sums.sizes, bands)
                found.append(Candidate(float(gains[cut - 1]), float(penalties[run]), (test,)))
        return found

    def _runs(self, sums: BinSums, bands: Ints) -> _Runs:
        """Text is in order of its shrunk residual. Gaps in an axis are tried lowest and highest."""
        used = np.flatnonzero(sums.sizes > _NO_SIZE)
        prior = _TEXT_PRIOR_ROWS * sums.curvatures.sum() / sums.sizes.sum() + 1e-12
        rank = np.where(self._is_text, sums.residuals / (sums.curvatures + prior), self._code)
        again = used[np.isin(bands[used], bands[used[self._is_gap[used]]])]
        runs = np.concatenate([2 * bands[used], 2 * bands[again] + 1])
        ranks = np.concatenate([rank[used], np.where(self._is_gap, np.inf, rank)[again]])
        order = np.lexsort((ranks.round(12), runs))
        starts = run_starts(runs[order])
        return _Runs(np.concatenate([used, again])[order], starts, run_lengths(starts, len(order)))

    def _gains(self, runs: _Runs, sums: BinSums, overlap: Overlap | None) -> Floats:
        """Newton's estimate for a cut after each bin; minus infinity where there may be none."""
        running = runs.running(np.array(sums))
        part = BinSums(*running)
        band = BinSums(*runs.each(running[:, runs.starts + runs.lengths - 1]))
        share = part.curvatures / np.maximum(band.curvatures, 1e-300)
        slope, curvature = part.residuals - share * band.residuals, part.curvatures * (1 - share)
        if overlap is not None:
            shared = runs.running(overlap.shared)
            unexplained = part.sizes - ((overlap.inverse @ shared) * shared).sum(axis=0)
            alone = part.sizes * (1 - part.sizes / band.sizes)
            curvature *= np.clip(unexplained / np.maximum(alone, _NO_SIZE), 0, 1)
        gains = BITS_PER_NAT * slope**2 / (2 * np.maximum(curvature, 0) + self._ridge)
        gains[(slope * self.direction[runs.bins] > 0) & ~self._is_gap[runs.bins]] = -np.inf
        gains[np.minimum(part.sizes, band.sizes - part.sizes) < self._min_size] = -np.inf
        gains[runs.starts + runs.lengths - 1] = -np.inf
        return gains

    def _test(self, first: Ints, rest: Ints, sizes: Floats, bands: Ints) -> Test:
        """The first part of a band's bins that have rows, with the empty ones that belong there."""
        column = int(self.column[first[0]])
        span = self._table.span(column)
        codes, empty = np.zeros(span.stop - span.start, dtype=bool), sizes[span] <= _NO_SIZE
        is_larger = sizes[first].sum() > sizes[rest].sum()
        if self._is_text[first[0]]:
            codes[empty] = is_larger  # an unseen value goes with the most rows
        else:
            codes[: self._code[first].max() + 1 if self._code[rest].any() else None] = True
            codes[MISSING_CODE] = is_larger and empty[MISSING_CODE]
        codes[self._code[first]] = True
        return Test.of(column, codes & (bands[span] == bands[first[0]]))
