"""Learns what an engine's columns hold, in a few queries: enough to bin them as in memory."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.data.numbers import has_fractions
from treecompile.data.profile import IDENTIFIER, Profile, Profiler, WholeNumbers
from treecompile.data.spellings import encode
from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, Cells
from treecompile.ir import Column, Kind
from treecompile.learning.bins import Bins, axis_bins, bin_cells, text_bins
from treecompile.learning.in_sql.expressions import Expressions, in_groups

_SAMPLE_CELLS = 2_000_000
_MOST_VALUES = 20_000
"""Of one column, that leave the engine: the commonest."""
_Sample = Mapping[str, list[Any]]


class Surveyed(NamedTuple):
    profile: Profile
    bins: Bins | None = None


@dataclass
class _Values:
    """A column's commonest values."""

    distinct: int = 0
    rows: Counter[Any] = field(default_factory=Counter)
    mass: dict[Any, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Survey:
    sql: Expressions
    relation: str
    """Each column's value, and `label`, `weight`, `copies` and `row_hash`."""
    profiler: Profiler
    classes: int
    most_bins: int
    extents: Mapping[str, Sequence[Any]]
    """Of each axis: how many rows have a value, the least and the greatest."""

    def columns(self, columns: Mapping[str, Column]) -> dict[str, Surveyed]:
        """By name in the relation."""
        sample = self._sample(list(columns))
        texts = {name: column for name, column in columns.items() if column.kind is Kind.TEXT}
        axes = {name: column for name, column in columns.items() if name not in texts}
        surveyed = self._texts(texts, sample) | self._axes(axes, sample)
        return {name: surveyed[name] for name in columns}

    def _texts(self, columns: Mapping[str, Column], sample: _Sample) -> dict[str, Surveyed]:
        # Grouping by a column in which nothing repeats would cost as much as sorting the table.
        surveyed = {
            name: Surveyed(Profile(None, 0, IDENTIFIER))
            for name, column in columns.items()
            if column.name not in self.profiler.included
            and len(sample[name]) > _MOST_VALUES
            and len(set(sample[name])) > 0.99 * len(sample[name])
        }
        values = self._values([name for name in columns if name not in surveyed])
        return surveyed | {name: self._text(name, columns[name], values[name]) for name in values}

    def _axes(self, columns: Mapping[str, Column], sample: _Sample) -> dict[str, Surveyed]:
        drawn = {name: np.array(sample[name], dtype=np.float64) for name in columns}
        seen = {name: numbers[~np.isnan(numbers)] for name, numbers in drawn.items()}
        variety = {name: len(np.unique(seen[name])) for name in columns}
        values = self._values([name for name in columns if variety[name] <= self.most_bins])
        # Most columns with fractions show one in the sample.
        whole = [name for name in columns if not has_fractions(seen[name])]
        fractions = self._aggregates(whole, "MAX(CASE WHEN {0} > FLOOR({0}) THEN 1 ELSE 0 END)")
        whole = [name for name in whole if not fractions[name]]
        maybe_unique = [
            name
            for name in whole
            if columns[name].kind is Kind.NUMBER and variety[name] == len(seen[name])
        ]
        distinct = self._aggregates(maybe_unique, "COUNT(DISTINCT {0})")
        surveyed = {}
        for name, column in columns.items():
            present, least, most = self.extents[name]
            gaps, unique, bins = self.profiler.rows - int(present), None, None
            if name not in whole and not column.decimal:
                column = replace(column, decimal=".")
            if present and distinct.get(name) == present:
                unique = WholeNumbers(int(present), least, most)
            if present and name in values and values[name].distinct <= self.most_bins:
                bins = _exact_bins(column, values[name], gaps)
            elif present:
                bins = _sampled_bins(column, np.append([least, most], seen[name]), gaps)
            surveyed[name] = Surveyed(self.profiler.axis(column, gaps, unique), bins)
        return surveyed

    def _sample(self, names: Sequence[str]) -> dict[str, list[Any]]:
        size = min(100_000, _SAMPLE_CELLS // max(1, len(names)))
        drawn = self.sql.drawn("copies", self.sql.number(min(1.0, size / self.profiler.rows)))
        found = self.sql.engine.query(
            f"SELECT {', '.join([drawn, *names])} FROM {self.relation} AS source WHERE {drawn} > 0"
        )
        rows = [row for row in found for _ in range(int(row[0]))]
        return {name: [row[position] for row in rows] for position, name in enumerate(names, 1)}

    def _aggregates(self, names: Sequence[str], function: str) -> dict[str, Any]:
        found = self.sql.aggregates(self.relation, [function.format(name) for name in names])
        return dict(zip(names, found, strict=True))

    def _values(self, names: Sequence[str]) -> dict[str, _Values]:
        """Of columns of one type."""
        values = {name: _Values() for name in names}
        for part in in_groups(names):
            which = " ".join(f"WHEN {name} IS NOT NULL THEN {at}" for at, name in enumerate(part))
            for at, value, rows, mass, distinct in self.sql.engine.query(f"""
                SELECT which, v, n, mass, kinds FROM (
                    SELECT grouped.*, COUNT(*) OVER (PARTITION BY which) AS kinds,
                        ROW_NUMBER() OVER (PARTITION BY which ORDER BY n DESC, v) AS ranking
                    FROM (
                        SELECT CASE {which} END AS which, COALESCE({", ".join(part)}, NULL) AS v,
                            SUM(copies) AS n, SUM(copies * weight) AS mass
                        FROM {self.relation} AS source
                        GROUP BY GROUPING SETS ({", ".join(f"({name})" for name in part)})
                    ) AS grouped
                    WHERE which IS NOT NULL
                ) AS ranked
                WHERE ranking <= {_MOST_VALUES}
            """):
                own = values[part[at]]
                own.distinct, own.rows[value], own.mass[value] = distinct, int(rows), float(mass)
        return values

    def _text(self, name: str, column: Column, values: _Values) -> Surveyed:
        def by_class() -> Mapping[str, NDArray[Any]]:
            shares = defaultdict[str, NDArray[Any]](lambda: np.zeros(self.classes))
            listed = ", ".join(map(self.sql.dialect.quote_text, values.rows))
            for value, label, rows in self.sql.engine.query(f"""
                SELECT {name}, label, SUM(copies) FROM {self.relation} AS source
                WHERE {name} IN ({listed}) GROUP BY {name}, label
            """):
                shares[value][label] = rows
            return shares

        profile = self.profiler.text(column.name, values.rows, values.distinct, by_class)
        if profile.column is None:
            return Surveyed(profile)
        codes, size = encode(profile.column, list(values.mass)), len(profile.column.values)
        mass = np.bincount(codes, list(values.mass.values()), FIRST_VALUE_CODE + size)
        return Surveyed(profile, text_bins(profile.column, mass))


def _exact_bins(column: Column, values: _Values, gaps: int) -> Bins:
    numbers = np.array(sorted(values.mass), dtype=np.float64)
    running = np.cumsum([values.mass[number] for number in numbers.tolist()])
    median = None if gaps else float(numbers[np.searchsorted(running, running[-1] / 2)])
    return axis_bins(column, numbers, numbers, median)


def _sampled_bins(column: Column, numbers: NDArray[np.float64], gaps: int) -> Bins:
    """A sample's bins, widened to meet so that they hold every value."""
    bins, _ = bin_cells(Cells(column, numbers[~np.isnan(numbers)]), None, exact=False)
    lows = bins.lows[MISSING_CODE + 1 :]
    highs = np.append(np.nextafter(lows[1:], -np.inf), bins.highs[-1])
    median = bins.column.stand_in
    return axis_bins(column, lows, highs, None if gaps or median is None else float(median))
