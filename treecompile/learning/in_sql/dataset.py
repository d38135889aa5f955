"""Training rows that stay in their engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treecompile.common.options import OutputOptions, Select
from treecompile.data.typed import Cells, Examples, Table
from treecompile.ir import Kind, Label, Leaf, Model
from treecompile.learning.amounts import AmountRange
from treecompile.learning.arrays import Flags, Floats, Ints
from treecompile.learning.bins import Bins
from treecompile.learning.copies import are_copies
from treecompile.learning.dataset import FOLDS, start_of_latest
from treecompile.learning.in_sql.counter import SqlCounter
from treecompile.learning.in_sql.expressions import Expressions
from treecompile.learning.weighting import RowWeights, Totals
from treecompile.scoring.tally import Tally

_TIMES_SAMPLED = 20_000
_DISTINCT_SAMPLED = 3_000


@dataclass(frozen=True)
class InEngine:
    sql: Expressions
    relation: str
    """Each column's value and code, and `label`, `weight`, `row_hash`, and perhaps `amount` and
    `held_out_by`."""
    copies: str
    """How many of the table's rows a row of the relation stands for."""
    bins: Sequence[Bins]
    names: Mapping[str, str]
    """Column → its name in the relation."""
    target: str
    classes: tuple[Label, ...]
    weights: RowWeights
    weighted: bool
    amounts: AmountRange | None
    has_groups: bool
    distinct_rows: int
    """Roughly."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return {bins.column.name: bins.column.kind for bins in self.bins}

    @cached_property
    def totals(self) -> Totals:
        sums = np.zeros((5, max(1, len(self.classes))))
        for label, *found in self.sql.engine.query(f"""
            SELECT label, SUM(rows_here), SUM(mass), SUM(mass * weight),
                SUM(mass * {self._share}), SUM(mass * {self._share} * {self._share})
            FROM {self._rows} AS source GROUP BY label
        """):
            sums[:, label] = found
        return Totals(sums[0].astype(np.int64), sums[1], sums[2], (sums[3, 0], sums[4, 0]))

    def counter(self, exact: bool, multiway: bool) -> SqlCounter:
        rows, root = self._rows, self.totals.weight if self.weighted else self.totals.rows
        if self.amounts:  # each row comes twice, once for each line
            whole = f"weight * {self.sql.number(self.amounts.unit)}"
            upper = f"FLOOR({self._share} * ({whole}) + 0.5)"
            inputs = "".join(f"{name}, {name}_code, " for name in map(self.names.get, self.kinds))
            rows = f"""(
                SELECT {inputs}line AS label,
                    rows_here * CASE line WHEN 1 THEN {upper} ELSE {whole} - {upper} END AS mass
                FROM {rows} AS source CROSS JOIN (VALUES (0), (1)) AS both_lines(line)
            )"""
            query = f"SELECT SUM(mass) FROM {rows} AS source GROUP BY label ORDER BY label"
            root = np.array(self.sql.engine.query(query), dtype=np.float64)[:, 0]
        return SqlCounter(self.sql, rows, self.bins, self.names, root[:, None], multiway)

    def sample(self, rates: Floats | None = None) -> Examples:
        drawn = "rows_here"
        if rates is not None:
            arms = (
                f"WHEN {label} THEN {self.sql.number(rate)}" for label, rate in enumerate(rates)
            )
            drawn = self.sql.drawn("rows_here", f"CASE label {' '.join(arms)} END")
        examples, copies = self._fetched(
            f"SELECT {drawn}, {self._sampled} FROM {self._rows} AS source WHERE {drawn} > 0"
        )
        return examples.take(np.repeat(np.arange(len(copies)), copies))

    def tally(self, model: Model) -> Tally:
        miss = None if model.classes else f"ABS(amount - {self._decision(model, 'prediction')})"
        keys, found = self._grouped([self._decision(model, "rule")], miss)
        positions = {outcome.number: at for at, outcome in enumerate(model.outcomes)}
        return self._tally(found, np.array([positions[key] for key in keys[0]]), len(positions))

    def patterns(self, card: Model) -> tuple[Flags, Tally]:
        flags = [
            self._decision(
                part.with_leaves(Leaf(numbers=(met,)) for met in (1.0, 0.0)), "prediction"
            )
            for part in card.parts
        ]
        met, found = self._grouped(flags, None)
        return met > 0, self._tally(found, np.arange(found.shape[1]), found.shape[1])

    def folds(self) -> Iterator[tuple["InEngine", "InEngine"]]:
        """A row's hash picks its fold, and its copies are dealt round from there."""
        for fold in range(FOLDS):
            turn = f"(row_hash + {fold}) % {FOLDS}"
            held_out = f"CAST(FLOOR(({self.copies} + {turn}) / {FOLDS}.0) AS BIGINT)"
            if self.has_groups:
                held_out = self._where(f"COALESCE(held_out_by, row_hash) % {FOLDS} = {fold}")
            yield self._parted(held_out)

    def split_in_time(self, column: str | None) -> tuple["InEngine", "InEngine"]:
        name = "held_out_by" if column is None else self.names[column]
        rate = min(1.0, _TIMES_SAMPLED / max(1, self.totals.rows.sum()))
        drawn = self.sql.drawn("rows_here", self.sql.number(rate))
        found = self.sql.engine.query(
            f"SELECT {name}, {drawn} FROM {self._rows} AS source WHERE {drawn} > 0"
        )
        times, copies = np.array(found, dtype=np.float64).reshape(-1, 2).T
        start = start_of_latest(np.repeat(times, copies.astype(np.intp)))
        return self._parted(self._where(f"{name} >= {self.sql.number(start)}"))

    def without(self, column: str) -> "InEngine":
        return replace(self, bins=[bins for bins in self.bins if bins.column.name != column])

    def without_copies(self) -> "InEngine":
        if self.weighted:
            return self
        rate = min(1.0, _DISTINCT_SAMPLED / max(1, self.distinct_rows))
        keys = self._sampled
        distinct, copies = self._fetched(f"""
            SELECT SUM(rows_here), {self._sampled} FROM {self._rows} AS source
            WHERE {self.sql.drawn("1", self.sql.number(rate))} > 0 GROUP BY {keys}
        """)
        if not are_copies(distinct, copies, rate):
            return self
        once = self.sql.engine.stage(f"""
            SELECT * FROM (
                SELECT source.*, ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY row_hash) AS copy
                FROM {self.relation} AS source
            ) AS numbered WHERE copy = 1
        """)
        return replace(self, relation=once, copies="1")

    def _where(self, condition: str) -> str:
        return f"(CASE WHEN {condition} THEN {self.copies} ELSE 0 END)"

    def _parted(self, held_out: str) -> tuple["InEngine", "InEngine"]:
        return replace(self, copies=f"({self.copies} - {held_out})"), replace(self, copies=held_out)

    def _decision(self, model: Model, select: Select) -> str:
        return self.sql.decision(model, self.names, OutputOptions(select=select))

    def _grouped(self, keys: Sequence[str], miss: str | None) -> tuple[Floats, Floats]:
        """For each group of rows with the same keys and class: its keys; its class and sums."""
        named = "".join(f"{key} AS key_{index}, " for index, key in enumerate(keys))
        names = "".join(f"key_{index}, " for index in range(len(keys)))
        found = self.sql.engine.query(f"""
            SELECT {names}label, SUM(rows_here), SUM(mass), SUM(mass * amount), SUM(mass * miss)
            FROM (
                SELECT {named}label, rows_here, mass,
                    {"amount" if self.amounts else "0"} AS amount, {miss or "0"} AS miss
                FROM {self._rows} AS source
            ) AS keyed
            GROUP BY {names}label
        """)
        table = np.array(sorted(found), dtype=np.float64).reshape(-1, len(keys) + 5).T
        return table[: len(keys)], table[len(keys) :]

    def _tally(self, found: Floats, groups: Ints, size: int) -> Tally:
        sums = np.zeros((4, size, max(1, len(self.classes))))
        sums[:, groups, found[0].astype(np.intp)] = found[1:]
        return Tally(sums[0].astype(np.int64), sums[1], *(sums[2:] if self.amounts else ()))

    @property
    def _sampled(self) -> str:
        """The columns that `_fetched` expects, after a count."""
        inputs = (
            self.names[bins.column.name] + ("_code" if bins.is_text else "") for bins in self.bins
        )
        return ", ".join(["label", "weight", *inputs, *(["amount"] if self.amounts else [])])

    def _fetched(self, query: str) -> tuple[Examples, Ints]:
        width = 3 + len(self.bins) + bool(self.amounts)
        table = np.array(self.sql.engine.query(query), dtype=np.float64).reshape(-1, width)
        copies, labels, weights, *values = np.ascontiguousarray(table.T)
        cells = {
            bins.column.name: Cells(
                replace(bins.column, stand_in=None),
                data.astype(np.min_scalar_type(bins.size)) if bins.is_text else data,
            )
            for bins, data in zip(self.bins, values, strict=False)
        }
        examples = Examples(
            Table(len(labels), cells),
            self.target,
            self.classes,
            labels.astype(np.int16),
            weights if self.weighted else None,
            values[-1] if self.amounts else None,
        )
        return examples, copies.astype(np.intp)

    @property
    def _share(self) -> str:
        """As `AmountRange.shares`."""
        if self.amounts is None:
            return "0"
        low, width = map(self.sql.number, (self.amounts.low, self.amounts.width))
        return f"((amount - {low}) / {width})"

    @property
    def _rows(self) -> str:
        mass = f"{self.copies} * weight" if self.weighted else self.copies
        return f"""(
            SELECT source.*, {self.copies} AS rows_here, {mass} AS mass
            FROM {self.relation} AS source WHERE {self.copies} > 0
        )"""
