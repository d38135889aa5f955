"""Adds up what a sum's members give the rows of a table, from the model's lowered tables."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from treecompile.common.threads import in_parallel
from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, Cells, Table
from treecompile.ir import Kind, Model
from treecompile.lowering.bins import MISSING_BIN, Bins
from treecompile.lowering.masks import WORD_BITS, Masks
from treecompile.lowering.node_table import NODE_FIELDS, NodeTable
from treecompile.lowering.tables import Tables, tables_of

_BLOCK_ROWS = 8_192
_CACHED_WORDS = 2**16
"""Masks are ANDed for a few rows at a time, about this many words, to stay in the cache."""
_JOINT_WORDS = 2**17
"""Columns share one table of masks, with a row for each combination of bins, up to this size."""
_MOST_BLOCK_LEAVES = 2**22


def sums_of(model: Model, table: Table) -> NDArray[np.float64]:
    """By sum and row. They are added in member order, so they equal the evaluator's exactly."""
    assert model.sum is not None
    sums = np.repeat(np.array(model.sum.base)[:, None], table.rows, axis=1)
    tables = tables_of(model)
    arrays = _arrays_of(tables)

    def add(rows: slice) -> None:
        totals = list(sums[:, rows])
        trees = zip(arrays.leaves(table, rows), arrays.numbers, tables.first_sums, strict=True)
        for leaves, by_sum, first in trees:
            for index, numbers in enumerate(by_sum, first):
                totals[index] += numbers.take(leaves)

    in_parallel(add, _blocks(table, model), table.rows * len(model.members) // 10)
    return sums


def positions_of(model: Model, table: Table) -> NDArray[np.intp]:
    """By member and row: the position of the rule that the row reaches."""
    tables = tables_of(model)
    found = np.empty((len(model.members), table.rows), dtype=np.intp)
    positions = [np.asarray(each) for each in tables.positions]
    for rows in _blocks(table, model):
        for member, leaves in enumerate(_arrays_of(tables).leaves(table, rows)):
            found[member, rows] = positions[member].take(leaves)
    return found


def _blocks(table: Table, model: Model) -> Iterator[slice]:
    size = min(_BLOCK_ROWS, _MOST_BLOCK_LEAVES // max(1, len(model.members)) + 1)
    return (slice(start, min(start + size, table.rows)) for start in range(0, table.rows, size))


class _Arrays:
    def __init__(self, tables: Tables) -> None:
        self._columns = [_Binner(bins) for bins in tables.bins]
        self._finder: _ByMasks | _ByNodes
        if tables.masks:
            self._finder = _ByMasks(tables.masks, tables.bins)
        elif tables.nodes:
            self._finder = _ByNodes(tables.nodes)
        self.numbers = [np.reshape(each, (-1, tables.width)).T.copy() for each in tables.numbers]

    def leaves(self, table: Table, rows: slice) -> NDArray[Any]:
        """By member and row."""
        bins = np.empty((len(self._columns), rows.stop - rows.start), dtype=np.intp)
        for index, binner in enumerate(self._columns):
            bins[index] = binner.bins(table.cells[binner.name], rows)
        return self._finder.leaves(bins)


_arrays = WeakKeyDictionary[Tables, _Arrays]()


def _arrays_of(tables: Tables) -> _Arrays:
    if tables not in _arrays:
        _arrays[tables] = _Arrays(tables)
    return _arrays[tables]


class _Binner:
    def __init__(self, bins: Bins) -> None:
        self.name, self._bins = bins.column.name, bins
        self._cuts = np.array([*bins.cuts, np.inf])  # NaN sorts after infinity
        self._of_place = np.array([*range(1, bins.last + 1), MISSING_BIN])

    def bins(self, cells: Cells, rows: slice) -> NDArray[np.intp]:
        if cells.column.kind is not Kind.TEXT:
            return self._of_place.take(self._cuts.searchsorted(cells.data[rows]))
        by_code = np.full(FIRST_VALUE_CODE + len(cells.column.values), self._bins.last)
        by_code[FIRST_VALUE_CODE:] = list(map(self._bins.of_text, cells.column.values))
        by_code[MISSING_CODE] = MISSING_BIN
        return by_code.take(cells.data[rows])


class _ByMasks:
    """A row's leaf is the lowest bit that its columns' masks all leave set."""

    def __init__(self, masks: Masks, bins: list[Bins]) -> None:
        self._trees, self._words = len(masks.positions), masks.words
        self._all_words = words = self._trees * masks.words
        self._counts = [each.last + 1 for each in bins]
        self._groups: list[tuple[list[int], NDArray[np.uint32]]] = []
        for column in sorted(range(len(bins)), key=self._counts.__getitem__):
            changes = np.zeros((self._counts[column], words), dtype=np.uint32)
            rows, word, bits = np.array(masks.flips[column], dtype=np.int64).reshape(-1, 3).T
            # Every tree's first word, then every tree's second, and so on.
            changes[rows, word % masks.words * self._trees + word // masks.words] = bits
            own = ~np.bitwise_xor.accumulate(changes)
            if self._groups and self._groups[-1][1].size * len(own) <= _JOINT_WORDS:
                columns, joint = self._groups.pop()
                self._groups.append(([*columns, column], (joint[:, None] & own).reshape(-1, words)))
            else:
                self._groups.append(([column], own))

    def leaves(self, bins: NDArray[np.intp]) -> NDArray[np.uint8]:
        choices = []
        for (first, *others), masks in self._groups:
            joint = bins[first]
            for column in others:
                joint = joint * self._counts[column] + bins[column]
            choices.append((masks, joint))
        leaves = np.empty((self._trees, bins.shape[1]), dtype=np.uint8)
        step = _CACHED_WORDS // self._all_words + 1
        for start in range(0, bins.shape[1], step):
            rows = slice(start, start + step)
            alive = np.full((leaves[:, rows].shape[1], self._all_words), 2**WORD_BITS - 1, "uint32")
            for masks, joint in choices:
                alive &= masks.take(joint[rows], axis=0)
            leaves[:, rows] = self._lowest_bits(alive).T
        return leaves

    def _lowest_bits(self, alive: NDArray[np.uint32]) -> NDArray[np.uint8]:
        zeros = np.bitwise_count(~alive & (alive - 1)).reshape(len(alive), self._words, -1)
        lowest = zeros[:, -1]
        for word in reversed(range(self._words - 1)):
            lowest = zeros[:, word] + lowest * (zeros[:, word] == WORD_BITS)
        return lowest


class _ByNodes:
    def __init__(self, table: NodeTable) -> None:
        self._roots = np.array(table.roots, dtype=np.int32)
        self._nodes = np.array(table.nodes, dtype=np.int32).reshape(-1, len(NODE_FIELDS))

    def leaves(self, bins: NDArray[np.intp]) -> NDArray[np.int32]:
        rows = bins.shape[1]
        leaves = np.empty((len(self._roots), rows), dtype=np.int32)
        step = 2 * _BLOCK_ROWS // rows
        for start in range(0, len(self._roots), step):
            trees = slice(start, start + step)
            leaves[trees] = self._walk(self._roots[trees], bins).reshape(-1, rows)
        return leaves

    def _walk(self, roots: NDArray[np.int32], bins: NDArray[np.intp]) -> NDArray[np.int32]:
        """Takes every row down each of some trees, a level at a time."""
        rows = bins.shape[1]
        at = np.repeat(roots, rows)
        waiting = np.flatnonzero(at >= 0)
        row_of = np.tile(np.arange(rows), len(roots))
        nodes = at.take(waiting)
        while len(waiting):
            column, low, high, yes, no = self._nodes.take(nodes, axis=0).T
            own = bins.take(column * rows + row_of.take(waiting))
            at[waiting] = nodes = no + (yes - no) * ((low <= own) & (own <= high))
            going_on = nodes >= 0
            waiting, nodes = waiting.compress(going_on), nodes.compress(going_on)
        return -1 - at
