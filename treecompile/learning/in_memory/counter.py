"""Counts rows that are in memory, with `numpy.add.at`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from treecompile.common.threads import WORKERS, in_parallel
from treecompile.learning.arrays import (
    Flags,
    Ints,
    Mass,
    run_lengths,
    run_starts,
    spans,
    starts_of,
)
from treecompile.learning.bins import Bins
from treecompile.learning.counting import Counts, Slices, batches
from treecompile.learning.in_memory.binned import Binned, Group
from treecompile.learning.in_memory.routing import Routing
from treecompile.learning.in_memory.targets import Targets
from treecompile.learning.splits import Level, Splits

_Result = TypeVar("_Result")
_TEAM_CELLS = 2**18
_PIECE_CELLS = 2**18
"""Rows are counted in pieces that stay in the processor's cache."""


class _Selection(NamedTuple):
    """Rows to count."""

    rows: Ints | None
    """None for the whole table."""
    node: Ints
    targets: Targets


class MemoryCounter:
    def __init__(self, table: Binned, rows: Ints | None = None, node: Ints | None = None) -> None:
        """With `rows` and `node`, the first level has many nodes, which may share rows."""
        self.bins: Sequence[Bins] = table.bins
        self.table = table
        self._whole = rows is None
        self._rows: Ints = np.arange(len(table.targets)) if rows is None else rows
        # A row whose node was not split has the number after the level's last.
        self._node: Ints = np.zeros(len(self._rows), dtype=np.intp) if node is None else node
        self._above: Level | None = None
        self._histograms: dict[int, Mass] = {}
        self._routing: Routing | None = None

    def mass(self, nodes: int = 1) -> Mass:
        _, node, targets = self._select(np.ones(nodes, dtype=bool))
        return targets.by_key(node, nodes)

    def afresh(self) -> "MemoryCounter":
        return MemoryCounter(self.table)

    def fork(self, nodes: Ints, table: Binned) -> "MemoryCounter":
        """A counter whose first level is a copy of each of these nodes, in a form of the table."""
        order = np.argsort(self._node, kind="stable")
        sizes = np.bincount(self._node)
        rows = self._rows[order[spans(starts_of(sizes)[nodes], sizes[nodes])]]
        return MemoryCounter(table, rows, np.arange(len(nodes)).repeat(sizes[nodes]))

    def rows_at(self, node: int) -> Ints:
        rows: Ints = self._rows[self._node == node]
        return rows

    def count(self, mass: Mass, wanted: Flags, use: Callable[[Counts], _Result]) -> list[_Result]:
        groups, nodes = self.table.groups, np.flatnonzero(wanted)
        rows = len(self._rows)
        above, self._histograms = self._histograms, {}
        # Deep levels have many tiny nodes, and a histogram for each would be mostly empty.
        dense = [mass.size * group.offsets[-1] <= 2 * rows * len(group.columns) for group in groups]
        subtract = [is_dense and index in above for index, is_dense in enumerate(dense)]
        selections = {}
        if not all(subtract):
            selections[False] = self._select(wanted)
        if any(subtract):
            assert self._above
            largest, parents, counted = self._above.by_subtraction(mass, wanted)
            selections[True] = self._select(counted)
        most_keys = mass.size * max(group.most_keys for group in groups)
        narrow = np.min_scalar_type(most_keys) if most_keys < 2**32 else np.dtype(np.intp)
        slots = {
            key: each.targets.labels.astype(narrow) * len(wanted) + each.node.astype(narrow)
            for key, each in selections.items()
        }

        def histogram_of(index: int) -> Counts:
            group, selection = groups[index], selections[subtract[index]]
            histogram = _histogram(group, selection, slots[subtract[index]], mass.shape)
            if subtract[index]:
                assert self._above and self._above.splits
                rest = above.pop(index).take(self._above.splits.node[parents], axis=1)
                rest -= self._above.by_family(histogram).take(parents, axis=1)
                histogram[:, largest] = rest
            if histogram.size * 2 <= rows * len(group.columns):
                self._histograms[index] = histogram
            keys = np.flatnonzero(histogram.any(axis=0) & wanted[:, None])
            entries = histogram.reshape(len(mass), -1).take(keys, axis=1)
            return Counts.of(nodes, group.columns, group.offsets, keys, entries)

        def count_team(team: list[int]) -> list[_Result]:
            if dense[team[0]]:
                found = Counts.join([histogram_of(index) for index in team]).in_batches()
            else:
                found = self._sorted_counts(groups[team[0]], selections[False])
            return [use(self.table.in_own_codes(counts)) for counts in found]

        by_team = in_parallel(count_team, self._teams(dense, mass.size), rows * len(self.bins) // 4)
        return [result for results in by_team for result in results]

    def _teams(self, dense: list[bool], slots: int) -> list[list[int]]:
        """Groups whose counts are used together, since each use has a fixed cost in Python."""
        groups = self.table.groups
        teams = [[index] for index, is_dense in enumerate(dense) if not is_dense]
        for text in (False, True):
            alike = [
                at
                for at, group in enumerate(groups)
                if dense[at] and self.bins[group.columns[0]].is_text == text
            ]
            cells = slots * sum(int(groups[at].offsets[-1]) for at in alike)
            count = min(len(alike), WORKERS * (1 + cells // (WORKERS * _TEAM_CELLS)))
            teams += [alike[start::count] for start in range(count)]
        return teams

    def slices_near(self, splits: Splits, coarse: Ints) -> Slices:
        self._routing = Routing(self.table, self._rows, self._node, splits)
        rows, split, values = self._routing.beside_cuts()
        order = np.argsort(values)
        narrow = split.astype(np.min_scalar_type(len(splits)))  # which NumPy sorts by radix
        order = order[np.argsort(narrow[order], kind="stable")]
        rows, split, values = rows[order], split[order], values[order]
        fresh = np.append(True, (values[1:] != values[:-1]) | (split[1:] != split[:-1]))
        starts = np.flatnonzero(fresh)
        mass = self.table.targets[rows].by_key(fresh.cumsum() - 1, len(starts))
        return Slices(split[starts], values[starts], values[starts], mass)

    def divide(self, level: Level) -> None:
        assert level.splits is not None
        routing = self._routing or Routing(self.table, self._rows, self._node, level.splits)
        self._node, self._above, self._routing = routing.children(), level, None
        going = self._node < level.splits.branches.sum()
        if np.count_nonzero(going) < 0.8 * len(going):
            kept = np.flatnonzero(going)
            self._rows, self._node = self._rows.take(kept), self._node.take(kept)
            self._whole = False

    def _select(self, nodes: Flags) -> _Selection:
        table, node = self.table, self._node
        if self._whole and self._above is None and nodes.all():
            return _Selection(None, node, table.targets)
        chosen = np.flatnonzero(np.append(nodes, False).take(node))
        rows = chosen if self._whole else self._rows.take(chosen)
        return _Selection(rows, node.take(chosen), table.targets[rows])

    def _sorted_counts(self, group: Group, selection: _Selection) -> Iterator[Counts]:
        rows, node, targets = selection
        classes, size = targets.classes, int(group.offsets[-1])
        small = (int(node.max()) + 1) * size * max(2, classes) < 2**31
        codes = group.keys if rows is None else group.keys.take(rows, axis=1)
        keys: Ints = codes.astype(np.int32) if small else codes.astype(np.int64)
        keys *= classes
        keys += (node * (size * classes) + targets.labels).astype(keys.dtype)
        keys = keys.ravel()
        if targets.adds is None:
            keys.sort()
            starts = run_starts(keys)
            sizes = run_lengths(starts, len(keys))
            return batches(group.columns, group.offsets, keys[starts], sizes, classes)
        distinct, entry = np.unique(keys, return_inverse=True)
        mass = replace(targets, classes=1).summed(
            [(slice(None), entry.reshape(codes.shape))], len(distinct)
        )
        by_line = distinct[:, None] * len(mass) + np.arange(len(mass))
        lines = classes * len(mass)
        return batches(group.columns, group.offsets, by_line.ravel(), mass.T.ravel(), lines)


def _histogram(group: Group, selection: _Selection, slots: Ints, shape: tuple[int, ...]) -> Mass:
    """By line, node and key."""
    sizes = group.sizes
    if group.joint is None or 2 * shape[0] * shape[1] * sizes.prod() > len(slots):
        return _counted(group.keys, int(group.offsets[-1]), selection, slots, shape)
    both = _counted(group.joint, int(sizes.prod()), selection, slots, shape).reshape(*shape, *sizes)
    return np.concatenate([np.einsum("lnab->lna", both), np.einsum("lnab->lnb", both)], axis=2)


def _counted(
    keys: Ints, size: int, selection: _Selection, slots: Ints, shape: tuple[int, ...]
) -> Mass:
    rows, _, targets = selection
    step = max(1, _PIECE_CELLS // len(keys))

    def piece(start: int) -> tuple[slice, Ints]:
        part = slice(start, start + step)
        codes = keys[:, part] if rows is None else keys.take(rows[part], axis=1)
        return part, slots[part] * size + codes

    pieces = map(piece, range(0, len(slots), step))
    return targets.summed(pieces, shape[1] * size).reshape(*shape, size)
