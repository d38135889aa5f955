"""Sends rows in memory down one level of splits, all nodes at once."""

import numpy as np
from numpy.typing import DTypeLike

from treecompile.common.threads import in_parallel
from treecompile.learning.arrays import Floats, Ints, starts_of
from treecompile.learning.in_memory.binned import Binned
from treecompile.learning.splits import Splits

_CHUNK = 2**17
_FEW_POSITIONS = 8_000


class Routing:
    """Each split gets a little table from a row's code to its child.

    It has a position for missing, and one for each code from `low` to `high`. Those are all the
    codes, unless the tables would be large beside the rows: then an axis keeps only those from
    just below its cut to just above. Rows in the bins that a coarse cut lies in wait until it is
    refined.
    """

    def __init__(self, table: Binned, rows: Ints, node: Ints, splits: Splits) -> None:
        self._table, self._splits = table, splits
        self._first = starts_of(splits.branches)
        self._ended = int(splits.branches.sum())
        above = np.where(splits.coarse, splits.upper_code, splits.lower_code) + 1
        low, high = np.ones_like(above), table.sizes[splits.column] - 1
        spare = int(table.sizes[0])
        if clipped := high.sum() > _FEW_POSITIONS + len(rows) // 4:
            is_axis, spare = splits.route_count == 0, 1
            low = np.where(is_axis, splits.lower_code - splits.coarse, low)
            high = np.where(is_axis, above, high)
        offsets = starts_of(high - low + 2) + spare
        children = self._tables(offsets, low, above, high)

        def by_node(values: Ints, kind: DTypeLike = np.intp) -> Ints:
            # Nodes that are not split, and rows that have ended, read the spare first positions.
            by_index = np.zeros(int(splits.node[-1]) + 2, dtype=kind)
            by_index[splits.node] = values
            return by_index

        codes = table.codes.ravel()
        origins = by_node(splits.column * table.codes.shape[1])
        lows, highs = by_node(low, codes.dtype), by_node(high, codes.dtype)
        starts = by_node(offsets)
        self._child = np.empty(len(rows), dtype=np.intp)

        def route(start: int) -> Ints:
            part = slice(start, start + _CHUNK)
            at = node[part]
            code = codes.take(origins.take(at, mode="clip") + rows[part])
            if clipped:
                least, most = lows.take(at, mode="clip"), highs.take(at, mode="clip")
                code = (np.minimum(np.maximum(code, least), most) - least + (most > 0)) * (code > 0)
            position = starts.take(at, mode="clip") + code
            child = children.take(position, out=self._child[part], mode="clip")
            return np.flatnonzero(child < 0) + start

        self._waiting = np.concatenate(
            in_parallel(route, range(0, len(rows), _CHUNK), 2 * len(rows))
        )
        self._waiting_rows = rows[self._waiting]
        self._waiting_split = ~self._child[self._waiting]
        self._values = np.empty(len(self._waiting))
        column = splits.column[self._waiting_split]
        for index in np.unique(splits.column[splits.coarse]):
            own = np.flatnonzero(column == index)
            self._values[own] = table.values[index].take(self._waiting_rows[own])

    def _tables(self, offsets: Ints, low: Ints, above: Ints, high: Ints) -> Ints:
        """`above` is an axis's first code whose rows are all above the cut."""
        splits, first = self._splits, self._first
        is_axis = splits.route_count == 0
        waiting = splits.coarse * (above - splits.lower_code)
        upper = is_axis * (high - above + 1)
        lower = high - low + 1 - waiting - upper
        parts = (
            (first + (splits.missing_branch > 0), np.ones_like(first)),
            (first, lower),
            (~np.arange(len(first)), waiting),
            (first + 1, upper),
        )
        child, width = np.array(parts).transpose(1, 2, 0).reshape(2, -1)
        children = np.concatenate([np.full(offsets[0], self._ended), child.repeat(width)])
        children[offsets.repeat(splits.route_count) + splits.routes.code] += splits.routes.branch
        return children

    def beside_cuts(self) -> tuple[Ints, Ints, Floats]:
        """The rows that wait, with their splits and their values."""
        return self._waiting_rows, self._waiting_split, self._values

    def children(self) -> Ints:
        """Each row's node in the next level, once the cuts are refined."""
        above = self._values > self._splits.lower[self._waiting_split]
        self._child[self._waiting] = self._first[self._waiting_split] + above
        return self._child
