"""The SQL that turns an engine's columns into the learner's values and codes."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

from treecompile.common.options import OutputOptions
from treecompile.data.axes import EPOCH, stored_kind
from treecompile.data.engines.engine import Engine
from treecompile.data.spellings import encode
from treecompile.data.typed import MISSING_CODE, OTHER_CODE
from treecompile.ir import Column, Kind, Model
from treecompile.learning.bins import Bins
from treecompile.targets.registry import to_sql
from treecompile.targets.sql import literals
from treecompile.targets.sql.dialects import DIALECTS, Dialect

_HASH_RANGE = 2**52
_LEAST_GRID_EDGES = 8
_MOST_AGGREGATES = 180
_MOST_CELLS = 10_000
_Item = TypeVar("_Item")


def in_groups(columns: Sequence[_Item]) -> list[Sequence[_Item]]:
    """As many columns as one query may group by: Spark takes 64."""
    return [columns[start : start + 60] for start in range(0, len(columns), 60)]


@dataclass(frozen=True)
class Expressions:
    engine: Engine

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.engine.dialect]

    def number(self, value: float) -> str:
        if math.isinf(value):
            return self.dialect.as_number.format("'-Infinity'" if value < 0 else "'Infinity'")
        return self.dialect.as_number.format(f"({literals.number(float(value))})")

    def drawn(self, copies: str, rate: str) -> str:
        """How many of a row's copies a sample at this rate takes."""
        return f"FLOOR({copies} * {rate} + row_hash / {self.number(_HASH_RANGE)})"

    def aggregates(self, relation: str, values: Sequence[str]) -> list[Any]:
        """In as few scans as engines' limits on a select list allow."""
        found: list[Any] = []
        for start in range(0, len(values), _MOST_AGGREGATES):
            listed = ", ".join(values[start : start + _MOST_AGGREGATES])
            found += self.engine.query(f"SELECT {listed} FROM {relation} AS source")[0]
        return found

    def text(self, column: str, dtype: Any) -> str:
        """As `as_text` writes it, and "" for missing."""
        as_text = self.dialect.as_text.format
        written = as_text(column)
        if stored_kind(dtype) is Kind.NUMBER and not dtype.is_integer():
            value = self.axis(column, Kind.NUMBER)
            whole = f"{value} = FLOOR({value}) AND ABS({value}) < 1e15"
            integer, fraction = as_text(f"CAST({value} AS BIGINT)"), as_text(f"({value})")
            written = f"CASE WHEN {whole} THEN {integer} ELSE {fraction} END"
        return f"COALESCE({written}, '')"

    def axis(self, column: str, kind: Kind) -> str:
        """A double on the column's axis, or NULL."""
        as_number = self.dialect.as_number.format
        if kind is Kind.DATE:
            days = self.engine.counting.days_since_1970.format(column)
            return as_number(f"({days} + {EPOCH})")
        if kind is Kind.BOOLEAN:
            return as_number(f"CAST({column} AS INTEGER)")
        not_a_number = as_number("'NaN'")
        return f"NULLIF({as_number(column)}, {not_a_number})"

    def lookup(self, column: str, codes: Mapping[str, int], otherwise: int) -> str:
        arms = (f"WHEN {self.dialect.quote_text(text)} THEN {code}" for text, code in codes.items())
        return f"CASE {column} {' '.join(arms)} ELSE {otherwise} END"

    def code(self, column: str, bins: Bins) -> str:
        if bins.is_text:
            known = ["", *bins.column.values, *bins.column.spellings]
            codes = dict(zip(known, encode(bins.column, known).tolist(), strict=True))
            return self.lookup(column, codes, OTHER_CODE)
        edges: list[float] = bins.lows[2:].tolist()
        if by_grid := self._by_grid(column, edges):
            return by_grid
        if edges and (bucket := self.engine.counting.bucket):
            present = "1 + " + bucket.format(column, ", ".join(map(self.number, edges)))
        else:
            present = self._search(column, edges, 1)
        return f"CASE WHEN {column} IS NULL THEN {MISSING_CODE} ELSE {present} END"

    def _by_grid(self, column: str, edges: Sequence[float]) -> str | None:
        """DuckDB is slow through many CASEs. A cell that holds one edge at most leaves one test."""
        if self.engine.dialect != "duckdb" or len(edges) < _LEAST_GRID_EDGES:
            return None
        gap = min(high - low for low, high in pairwise(edges))
        if not 1e-100 < gap <= edges[-1] - edges[0] < min(_MOST_CELLS * gap, 1e100):
            return None
        # Cells are a power of two wide, so that no engine rounds a value into another.
        scale = 2.0 ** -math.floor(math.log2(gap))
        cells = [math.floor(edge * scale) for edge in edges]
        lowest = [str(1 + bisect_left(cells, cell)) for cell in range(cells[0], cells[-1] + 1)]
        low, high, times, first = map(self.number, (edges[0], edges[-1], scale, cells[0]))
        cell = (
            f"CAST(FLOOR(LEAST(GREATEST({column}, {low}), {high}) * {times}) - {first} AS BIGINT)"
        )
        code = f"('[{','.join(lowest)}]'::BIGINT[])[{cell} + 1]"
        # NULL has fallen in the first bin. Inside a COALESCE, `code` would be worked out twice.
        above = f"COALESCE({column}, '-inf') >= ('{edges}'::DOUBLE[])[{code}]"
        return f"{code} + CAST({above} AS BIGINT) - CAST({column} IS NULL AS BIGINT)"

    def _search(self, column: str, edges: Sequence[float], first: int) -> str:
        if not edges:
            return str(first)
        middle = len(edges) // 2
        below = self._search(column, edges[:middle], first)
        above = self._search(column, edges[middle + 1 :], first + middle + 1)
        return f"CASE WHEN {column} < {self.number(edges[middle])} THEN {below} ELSE {above} END"

    def decision(self, model: Model, columns: Mapping[str, str], options: OutputOptions) -> str:
        """A model compiled by the SQL back end, for columns that are already text or doubles."""
        # The survey has listed every spelling, so no text need be folded.
        plain = (
            replace(column, exact=True)
            if column.kind is Kind.TEXT
            else Column(column.name, Kind.NUMBER, stand_in=column.stand_in)
            for column in model.columns
        )
        names = {column.name: columns[column.name] for column in model.columns}
        return to_sql(
            replace(model, columns=tuple(plain)),
            self.engine.dialect,
            replace(options, columns=names),
        )
