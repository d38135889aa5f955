"""Counts a level with GROUP BY. The tree so far, compiled to SQL, routes each row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from treecompile.common.options import OutputOptions
from treecompile.ir import Leaf, Member, Model, Tree
from treecompile.learning.arrays import Flags, Ints, Mass, run_starts
from treecompile.learning.bins import Bins
from treecompile.learning.counting import Counts, Slices, batches
from treecompile.learning.in_sql.expressions import Expressions, in_groups
from treecompile.learning.nodes import to_nodes
from treecompile.learning.objectives import Objective
from treecompile.learning.splits import Level, Splits
from treecompile.learning.splitter import Splitter
from treecompile.passes import simplify

_Result = TypeVar("_Result")
_SLICES = 2**16
_LARGEST = 1e300


class SqlCounter:
    def __init__(
        self,
        sql: Expressions,
        rows: str,
        bins: Sequence[Bins],
        columns: Mapping[str, str],
        root: Mass,
        multiway: bool,
    ) -> None:
        """`rows` has each column's value under its name in `columns` and its code under that plus
        `_code`, and `label` (the line of mass) and `mass`."""
        self.bins = bins
        self._sql, self._rows, self._columns, self._root = sql, rows, columns, root
        self._splitter = Splitter(bins, Objective(), 0, multiway)
        self._levels: list[Level] = []
        self._offsets = np.cumsum([0, *(each.size for each in bins)])
        # The last level's counts: node, `offset + code` times the classes plus the class, amount.
        self._counts: Ints = np.zeros((3, 0), dtype=np.int64)
        self._near_cuts: str | None = None

    def mass(self) -> Mass:
        return self._root

    def afresh(self) -> "SqlCounter":
        multiway = self._splitter.multiway
        return SqlCounter(self._sql, self._rows, self.bins, self._columns, self._root, multiway)

    def count(self, mass: Mass, wanted: Flags, use: Callable[[Counts], _Result]) -> list[_Result]:
        if self._levels:
            above = self._levels[-1]
            largest, splits, counted = above.by_subtraction(mass, wanted)
            counts = self._with_largest(
                self._query(np.flatnonzero(counted)), above, largest, splits
            )
        else:
            counts = self._query(np.zeros(1, dtype=np.intp))
        self._counts = node, cell, amounts = counts[:, wanted[counts[0]]]
        classes = len(mass)
        results: list[_Result] = []
        for column, bins in enumerate(self.bins):
            start, end = self._offsets[column : column + 2] * classes
            own = np.flatnonzero((start <= cell) & (cell < end))
            keys = node[own] * (end - start) + cell[own] - start
            order = np.argsort(keys)
            layout = np.array([column]), np.array([0, bins.size])
            sums = amounts[own][order].astype(mass.dtype)
            results += map(use, batches(*layout, keys[order], sums, classes))
        return results

    def slices_near(self, splits: Splits, coarse: Ints) -> Slices:
        number, engine = self._sql.number, self._sql.engine
        if self._near_cuts is None:
            self._near_cuts = engine.stage(self._rows_near(splits, coarse))
        slices = max(256, _SLICES // len(coarse))
        windows = []
        for split in coarse.tolist():
            lower, upper = float(splits.lower[split]), float(splits.upper[split])
            start, end = (min(max(bound, -_LARGEST), _LARGEST) for bound in (lower, upper))
            bounds = (lower, upper, start, end, max((end - start) / slices, 1 / _LARGEST))
            windows.append(f"({splits.node[split]}, {split}, {', '.join(map(number, bounds))})")
        found = engine.query(f"""
            SELECT split, code, slice_number, label, MIN(v), MAX(v), SUM(mass)
            FROM (
                SELECT split, code, label, v, mass,
                    CASE WHEN v <= low THEN -1 WHEN v >= high THEN {slices + 1}
                        ELSE FLOOR((v - low) / width) END AS slice_number
                FROM {self._near_cuts} AS near
                JOIN (VALUES {", ".join(windows)})
                    AS windows(node, split, lowest, highest, low, high, width) USING (node)
                WHERE v BETWEEN lowest AND highest
            ) AS sliced
            GROUP BY split, code, slice_number, label
        """)
        table = np.array(found, dtype=np.float64).T
        table = table[:, np.lexsort(table[2::-1])]
        which, _, _, label, least, most, amount = table
        fresh = np.append(True, (table[:3, 1:] != table[:3, :-1]).any(axis=0))
        starts = np.flatnonzero(fresh)
        mass = np.zeros((len(self._root), len(starts)), dtype=self._root.dtype)
        mass[label.astype(np.intp), fresh.cumsum() - 1] = amount
        lows, highs = np.minimum.reduceat(least, starts), np.maximum.reduceat(most, starts)
        return Slices(which[starts].astype(np.intp), lows, highs, mass)

    def divide(self, level: Level) -> None:
        self._levels.append(level)
        if self._near_cuts:
            self._sql.engine.release(self._near_cuts)
            self._near_cuts = None

    def _routed(self, nodes: Ints) -> str:
        """The rows of these nodes, each with its `node`."""
        if not self._levels:
            return f"(SELECT 0 AS node, source.* FROM {self._rows} AS source)"
        levels = [*self._levels, Level(self._levels[-1].children())]
        kept = [np.ones(len(level.splits or ()), dtype=bool) for level in levels]
        unnumbered, origins = to_nodes(levels, kept, self._splitter, range(len(self._root)))
        labels = {(len(self._levels), node): node for node in nodes.tolist()}
        numbered = [
            Leaf(labels.get(origin or (0, 0), -1)) if isinstance(node, Leaf) else node
            for node, origin in zip(unnumbered, origins, strict=True)
        ]
        columns = tuple(bins.column for bins in self.bins)
        model = simplify(
            Model(
                "node", (-1, *labels.values()), columns, (Member(Tree.rooted(numbered), Leaf(-1)),)
            )
        )
        node = self._sql.decision(
            replace(model, columns=model.tested_columns), self._columns, OutputOptions()
        )
        # A join, since engines would work a filter's copy of the CASE out a second time.
        wanted = ", ".join(f"({node})" for node in labels.values())
        return f"""(
            SELECT * FROM (
                SELECT {node} AS node, source.* FROM {self._rows} AS source{self._sql.engine.fence}
            ) AS routed
            JOIN (VALUES {wanted}) AS wanted(node) USING (node)
        )"""

    def _query(self, nodes: Ints) -> Ints:
        routed, classes, found = self._routed(nodes), len(self._root), []
        for part in in_groups(range(len(self.bins))):
            codes = {f"{self._columns[self.bins[at].column.name]}_code": at for at in part}
            keys = (f"CAST({code} AS INTEGER) + {self._offsets[at]}" for code, at in codes.items())
            found += self._sql.engine.query(f"""
                SELECT slot, COALESCE({", ".join(keys)}, 0), CAST(SUM(mass) AS BIGINT)
                FROM (
                    SELECT node * {classes} + label AS slot, mass, {", ".join(codes)}
                    FROM {routed} AS here
                ) AS slotted
                GROUP BY GROUPING SETS ({", ".join(f"(slot, {code})" for code in codes)})
            """)
        slot, key, amounts = np.array(found, dtype=np.int64).reshape(-1, 3).T
        return np.stack([slot // classes, key * classes + slot % classes, amounts])

    def _with_largest(self, counts: Ints, above: Level, largest: Ints, splits: Ints) -> Ints:
        """Adds each largest child's counts: its parent's, less its siblings'."""
        assert above.splits is not None
        largest_of_split = np.full(len(above.splits), -1)
        largest_of_split[splits] = largest
        largest_of_parent = np.full(above.mass.shape[1], -1)
        largest_of_parent[above.splits.node] = largest_of_split
        parents, siblings = np.array(self._counts), counts * [[1], [1], [-1]]
        parents[0] = largest_of_parent[parents[0]]
        siblings[0] = np.repeat(largest_of_split, above.splits.branches)[siblings[0]]
        terms = np.concatenate([counts, parents, siblings], axis=1)
        terms = terms[:, terms[0] >= 0]
        keys = terms[0] * (int(self._offsets[-1]) * len(self._root)) + terms[1]
        order = np.argsort(keys)
        starts = run_starts(keys[order])
        summed: Ints = terms[:, order[starts]]
        summed[2] = np.add.reduceat(terms[2, order], starts)
        return summed[:, summed[2] > 0]

    def _rows_near(self, splits: Splits, coarse: Ints) -> str:
        """The rows in the bins on either side of these cuts, with the value that each cut is on."""
        used = {int(at): self._columns[self.bins[at].column.name] for at in splits.column[coarse]}
        value, code = (
            "CASE cut_column "
            + " ".join(f"WHEN {at} THEN {name}{suffix}" for at, name in used.items())
            + " END"
            for suffix in ("", "_code")
        )
        fields = splits.node, splits.column, splits.lower_code, splits.upper_code
        parts = np.column_stack(fields)[coarse]
        cuts = ", ".join(f"({', '.join(map(str, part))})" for part in parts)
        return f"""
            SELECT node, label, mass, {value} AS v, {code} AS code
            FROM {self._routed(splits.node[coarse])} AS here
            JOIN (VALUES {cuts}) AS cuts(node, cut_column, lower_code, upper_code) USING (node)
            WHERE {code} BETWEEN lower_code AND upper_code
        """
