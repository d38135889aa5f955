"""A sample as a scorecard sees it: a few dozen bins to a column, with round numbers between."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treecompile.data.typed import MISSING_CODE, Cells, Examples
from treecompile.ir import Condition, Kind, Range
from treecompile.ir.conditions import following_stand_in
from treecompile.learning.arrays import Flags, Floats, Ints, run_starts
from treecompile.learning.bins import Bins, axis_bins, bin_cells, median_of
from treecompile.learning.nodes import holding, is_one
from treecompile.learning.thresholds import cut_between

_MOST_CUTS = 48
_COUNTED_CELLS = 2**17


class Input(NamedTuple):
    bins: Bins
    cuts: list[float]
    """Of an axis: what lies between each bin of present values and the next."""
    direction: int

    def condition(self, codes: Flags) -> Condition:
        """That a row's bin is one of these."""
        column = self.bins.column
        if self.bins.is_text:
            return following_stand_in(holding(np.flatnonzero(codes).tolist(), self.bins), column)
        missing, present = bool(codes[MISSING_CODE]), codes[MISSING_CODE + 1 :]
        cuts = tuple(self.cuts[at] for at in np.flatnonzero(present[1:] != present[:-1]))
        condition = Range(column.name, cuts, bool(present[0]), missing)
        if cuts and self.bins.is_flag and not self.direction:
            condition = is_one(column, missing) if present[1] else ~is_one(column, not missing)
        return following_stand_in(condition, column)


@dataclass(frozen=True)
class CardTable:
    inputs: list[Input]
    offsets: Ints
    """Where each column's bins begin when laid end to end, and last their total."""
    codes: Ints
    """By column and row."""
    keys: Ints
    """The same, plus each column's offset."""

    @classmethod
    def of(cls, examples: Examples, directions: dict[str, int]) -> "CardTable":
        columns = [cells for _, cells in sorted(examples.inputs.cells.items())]
        inputs, codes = [], np.empty((len(columns), examples.inputs.rows), dtype=np.intp)
        for cells, own in zip(columns, codes, strict=True):
            bins, cuts, own[:] = _binned(cells, examples.weights)
            inputs.append(Input(bins, cuts, directions.get(cells.column.name, 0)))
        offsets = np.cumsum([0, *(each.bins.size for each in inputs)])
        narrow = codes.astype(np.min_scalar_type(offsets[-1]))
        codes += offsets[:-1, None]
        return cls(inputs, offsets, narrow, codes)

    def span(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])

    def sums(self, values: Floats | None, rows: Ints | None = None) -> Floats:
        """By bin, over all the rows or some."""
        sums = np.zeros(self.offsets[-1])
        if values is not None and rows is not None:
            values = values.take(rows)
        step = max(1, _COUNTED_CELLS // max(1, self.keys.shape[1] if rows is None else len(rows)))
        tiled = None if values is None else np.tile(values, min(step, len(self.keys)))
        for start in range(0, len(self.keys), step):
            keys = self.keys[start : start + step]
            keys = (keys if rows is None else keys.take(rows, axis=1)).ravel()
            np.add.at(sums, keys, 1.0 if tiled is None else tiled[: len(keys)])
        return sums


def _binned(cells: Cells, weights: Floats | None) -> tuple[Bins, list[float], Ints]:
    column, data = cells.column, cells.data
    if column.kind is Kind.TEXT:
        bins, codes = bin_cells(cells, weights, exact=True)
        return bins, [], codes
    ordered = np.sort(data)
    present = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(present):
        nothing = np.zeros(1)
        return axis_bins(column, nothing, nothing, None), [], np.zeros(len(data), dtype=np.intp)
    cuts = _round_cuts(present, column.kind)
    ends = np.searchsorted(present, [*cuts, np.inf], "right")
    median = median_of(data, ordered, weights) if len(present) == len(data) else None
    bins = axis_bins(column, present[np.append(0, ends[:-1])], present[ends - 1], median)
    return bins, cuts, np.where(np.isnan(data), MISSING_CODE, np.searchsorted(cuts, data) + 1)


def _round_cuts(ordered: Floats, kind: Kind) -> list[float]:
    """Between all the values if they are few; or else the roundest between some quantiles."""
    marks = ordered[run_starts(ordered)]
    if len(marks) > _MOST_CUTS:
        # Closer together in the tails, where a few rows can differ a great deal.
        shares = (1 - np.cos(np.linspace(0, np.pi, _MOST_CUTS + 1))) / 2
        shares = (shares + np.linspace(0, 1, _MOST_CUTS + 1)) / 2
        quantiles = ordered[(shares * (len(ordered) - 1)).astype(np.intp)]
        # A value that fills several quantiles (zero, often) gets a bin of its own.
        common = np.searchsorted(marks, quantiles[1:][quantiles[1:] == quantiles[:-1]])
        beside = marks[np.clip(np.concatenate([common - 1, common + 1]), 0, len(marks) - 1)]
        marks = np.union1d(quantiles, beside)
    return [cut_between(low, high, kind) for low, high in pairwise(marks.tolist())]
