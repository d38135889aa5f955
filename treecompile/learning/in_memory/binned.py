"""A table in memory as one matrix of codes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treecompile.common.threads import in_parallel
from treecompile.data.typed import Examples
from treecompile.learning.amounts import AmountRange
from treecompile.learning.arrays import Floats, Ints
from treecompile.learning.bins import Bins, bin_cells
from treecompile.learning.counting import Counts
from treecompile.learning.in_memory.targets import Targets

_GROUP_CELLS = 2**19
_PAIRED_FROM_ROWS = 200_000
_JOINT_CODES = 4_000


class Group(NamedTuple):
    """Columns that are counted in one go, to spare a small table a call for each."""

    columns: Ints
    offsets: Ints
    """Where each column's codes begin when laid end to end, and last their total."""
    keys: Ints
    """By column and row: offset plus code."""
    joint: Ints | None = None
    """Of two columns with few codes: one key for both, which counts them in a single pass."""

    @property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def most_keys(self) -> int:
        both = 0 if self.joint is None else self.sizes.prod()
        return int(max(both, self.offsets[-1]))


@dataclass(frozen=True)
class Binned:
    bins: list[Bins]
    codes: Ints
    """By column and row."""
    values: list[Floats]
    groups: list[Group]
    targets: Targets
    steps: Ints | None = None
    """By column: how many of its codes the groups count as one, where that may be several."""

    @classmethod
    def of(cls, examples: Examples, exact: bool, amounts: AmountRange | None = None) -> "Binned":
        rows, weights = examples.inputs.rows, examples.weights
        cells = [cells for _, cells in sorted(examples.inputs.cells.items())]
        binned = in_parallel(lambda each: bin_cells(each, weights, exact), cells, rows * len(cells))
        bins = [each for each, _ in binned]
        codes = np.stack([each for _, each in binned]) if cells else np.zeros((0, rows), np.uint8)
        groups = _groups(bins, np.array([each.size for each in bins], dtype=np.intp), codes)
        values = [each.data for each in cells]
        return cls(bins, codes, values, groups, Targets.of(examples, amounts))

    @cached_property
    def sizes(self) -> Ints:
        """How many codes each column has."""
        return np.array([each.size for each in self.bins])

    def roughened(self, most_bins: int) -> "Binned":
        """For quick trials: an axis with a bin for each value is cut only at every few."""
        last = self.sizes - 1
        is_exact = [not each.is_text and (each.lows == each.highs)[1:].all() for each in self.bins]
        steps = np.where(is_exact, np.maximum(last - 1, 0) // most_bins + 1, 1)
        codes = (self.codes + steps[:, None] - 1) // steps[:, None]
        groups = _groups(self.bins, (last + steps - 1) // steps + 1, codes)
        return replace(self, groups=groups, steps=steps)

    def in_own_codes(self, counts: Counts) -> Counts:
        """Codes that were counted as one stand under the last of them."""
        if self.steps is None or self.bins[counts.column[0]].is_text:
            return counts
        codes = counts.keys - counts.base.repeat(counts.lengths)
        codes *= self.steps[counts.column].repeat(counts.lengths)
        last = self.sizes[counts.column] - 1
        ends = counts.starts + counts.lengths - 1
        codes[ends] = np.minimum(codes[ends], last)
        return counts._replace(keys=codes, base=np.zeros_like(counts.base))


def _groups(bins: list[Bins], sizes: Ints, codes: Ints) -> list[Group]:
    groups, rows = [], codes.shape[1]
    per_group = max(1, _GROUP_CELLS // rows)
    for text in (False, True):
        alike = np.flatnonzero([each.is_text == text for each in bins])
        if rows >= _PAIRED_FROM_ROWS:
            pairs = _pairs(alike, sizes)
            for first, second in pairs:
                kind = np.min_scalar_type(sizes[first] * sizes[second])
                joint = codes[first].astype(kind) * int(sizes[second]) + codes[second]
                group = _group(np.array([first, second]), sizes, codes)
                groups.append(group._replace(joint=joint[None]))
            alike = np.setdiff1d(alike, pairs)
        for start in range(0, len(alike), per_group):
            groups.append(_group(alike[start : start + per_group], sizes, codes))
    return groups


def _pairs(columns: Ints, sizes: Ints) -> Ints:
    ranked = columns[np.argsort(sizes[columns], kind="stable")]
    pairs = ranked[: len(ranked) // 2 * 2].reshape(-1, 2)
    return pairs.compress(sizes[pairs].prod(axis=1) <= _JOINT_CODES, axis=0)


def _group(columns: Ints, sizes: Ints, codes: Ints) -> Group:
    offsets = np.append(0, sizes[columns].cumsum())
    if len(columns) == 1:
        return Group(columns, offsets, codes[columns[0]][None])
    kind = np.min_scalar_type(offsets[-1])
    return Group(columns, offsets, codes[columns].astype(kind) + offsets[:-1, None].astype(kind))
