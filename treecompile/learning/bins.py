"""Numbers each column's values, so that counting is indexing."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, Cells, count_codes
from treecompile.ir import Column, Kind
from treecompile.learning.arrays import Floats, Ints, distinct, run_lengths, run_starts

COARSE_BINS = 127
_GRID = 2**16
_LEAST_GRID_ROWS = 2_000


@dataclass(frozen=True)
class Bins:
    """A column's codes. Text keeps the codes of its cells; an axis's bins count up from 1."""

    column: Column
    occupied: NDArray[np.bool_]
    """Which codes some training row has."""
    lows: Floats = field(default_factory=lambda: np.empty(0))
    highs: Floats = field(default_factory=lambda: np.empty(0))
    """By code, bounds on a bin's values. They are equal where it has just one."""

    @property
    def size(self) -> int:
        return len(self.occupied)

    @property
    def is_text(self) -> bool:
        return self.column.kind is Kind.TEXT

    @property
    def is_flag(self) -> bool:
        """Whether it is a number column of only 0 and 1."""
        two = self.column.kind is Kind.NUMBER and self.size == 3
        return two and self.lows[1:].tolist() == self.highs[1:].tolist() == [0, 1]


def text_bins(column: Column, mass: NDArray[Any]) -> Bins:
    """From the weight that each code has."""
    by_value = mass[FIRST_VALUE_CODE:]
    if not mass[MISSING_CODE] and by_value.any():
        column = replace(column, stand_in=column.values[int(by_value.argmax())])
    return Bins(column, mass > 0)


def axis_bins(column: Column, lows: Floats, highs: Floats, median: float | None) -> Bins:
    """`median` is None for a column with gaps."""
    occupied = np.ones(len(lows) + 1, dtype=bool)
    occupied[MISSING_CODE] = median is None
    if median is not None and np.isfinite(median):
        column = replace(column, stand_in=float(median) + 0.0)
    return Bins(column, occupied, np.append(np.nan, lows), np.append(np.nan, highs))


def bin_cells(cells: Cells, weights: Floats | None, exact: bool) -> tuple[Bins, Ints]:
    """`exact` gives every distinct value a bin; otherwise an axis gets at most COARSE_BINS."""
    column, data = cells.column, cells.data
    if column.kind is Kind.TEXT:
        size = FIRST_VALUE_CODE + len(column.values)
        mass = count_codes(data, size) if weights is None else np.bincount(data, weights, size)
        return text_bins(column, mass), data
    ordered = np.sort(data)
    present = int(np.searchsorted(ordered, np.nan))
    ordered = ordered[:present]
    starts = run_starts(ordered) if exact else _coarse_starts(ordered)
    lows, highs = ordered[starts], ordered[np.append(starts[1:], present)[: len(starts)] - 1]
    codes = _codes(data, lows, highs, gaps=present < len(data))
    median = median_of(data, ordered, weights) if present == len(data) else None
    return axis_bins(column, lows, highs, median), codes


def median_of(data: Floats, ordered: Floats, weights: Floats | None) -> Any:
    if weights is None:
        return ordered[(len(ordered) - 1) // 2]
    order = np.argsort(data)
    running = weights[order].cumsum()
    return data[order[np.searchsorted(running, running[-1] / 2)]]


def _coarse_starts(ordered: Floats) -> Ints:
    """Where bins begin among sorted values: at each value if they are few, else at quantiles."""
    probes = ordered[:: max(1, len(ordered) // (8 * COARSE_BINS))]
    if len(run_starts(probes)) <= COARSE_BINS and len(starts := run_starts(ordered)) <= COARSE_BINS:
        return starts
    # A value that fills several quantiles (zero, often) would waste them, so try finer ones too.
    best: Ints = np.zeros(1, dtype=np.intp)
    for steps in COARSE_BINS * 2 ** np.arange(8):
        quantiles = ordered[np.arange(steps) * len(ordered) // steps]
        common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
        edges = ordered.searchsorted(quantiles), ordered.searchsorted(common, "right")
        starts = distinct(np.concatenate(edges))
        starts = starts[starts < len(ordered)]
        if len(starts) > COARSE_BINS:
            break
        best = starts
    return best


def _codes(data: Floats, lows: Floats, highs: Floats, gaps: bool) -> Ints:
    kind = np.min_scalar_type(len(lows) + 1)
    with np.errstate(all="ignore"):
        scale = (_GRID - 1) / (lows[-1] - highs[0]) if len(lows) > 1 else np.nan
    if len(lows) > COARSE_BINS:  # values that come in order are found far sooner
        order, codes = np.argsort(data), np.empty(len(data), dtype=kind)
        codes[order] = np.searchsorted(lows, data[order], "right")
    elif len(data) < _LEAST_GRID_ROWS or not 0 < scale < np.inf:
        codes = np.searchsorted(lows, data, "right").astype(kind)
    else:
        codes = _codes_by_grid(data, lows, highs, scale).astype(kind, copy=False)
    if gaps:
        codes *= ~np.isnan(data)
    return codes


def _codes_by_grid(data: Floats, lows: Floats, highs: Floats, scale: float) -> Ints:
    """A binary search per value is slow: look most up on an even grid, and search for the rest."""

    def cells(values: Floats) -> Ints:
        with np.errstate(all="ignore"):
            spots = values - highs[0]
            spots *= scale
            return np.clip(spots, 0, _GRID - 1, out=spots).astype(np.uint16)

    firsts = cells(lows[1:])
    widths = run_lengths(np.append(0, firsts), _GRID)
    table = np.arange(1, len(lows) + 1, dtype=np.uint8).repeat(widths)
    table[firsts[firsts == cells(highs[:-1])]] = 0  # cells that two bins share
    codes = np.empty(len(data), dtype=np.uint8)
    for start in range(0, len(data), _GRID):
        table.take(
            cells(data[start : start + _GRID]), out=codes[start : start + _GRID], mode="wrap"
        )
    unsure = np.flatnonzero(codes == 0)
    codes[unsure] = np.searchsorted(lows, data[unsure], "right")
    return codes
