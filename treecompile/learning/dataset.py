"""Training rows, wherever they are held, and their form in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from treecompile.data.typed import Examples, Table
from treecompile.ir import Kind, Label, Model, Split, Tree
from treecompile.learning.amounts import AmountRange
from treecompile.learning.arrays import Flags, Floats, Ints
from treecompile.learning.copies import original_rows, row_hashes
from treecompile.learning.counting import Counter
from treecompile.learning.in_memory.binned import Binned
from treecompile.learning.in_memory.counter import MemoryCounter
from treecompile.learning.weighting import RowWeights, Totals
from treecompile.scoring.reaching import condition_test, reach
from treecompile.scoring.scorer import Scored
from treecompile.scoring.tally import Tally, tally, tally_groups

FOLDS = 5
LATEST_SHARE = 1 / FOLDS
_ONE_BY_ONE_BELOW_ROWS = 30
"""With so few rows, the luck of the folds would swamp the estimate."""


class Dataset(Protocol):
    @property
    def target(self) -> str: ...

    @property
    def classes(self) -> tuple[Label, ...]: ...

    @property
    def amounts(self) -> AmountRange | None: ...

    @property
    def kinds(self) -> Mapping[str, Kind]:
        """Of the inputs."""

    @property
    def weights(self) -> RowWeights: ...

    @property
    def totals(self) -> Totals:
        """Weights here and below are masses: see `RowWeights.mass`."""

    def counter(self, exact: bool, multiway: bool) -> Counter:
        """`exact` asks for a bin for each distinct value, as far as that can be had.

        `multiway` says that text will split ID3's way.
        """

    def sample(self, rates: Floats | None = None) -> Examples:
        """About this share of each class's rows, or all of them."""

    def tally(self, model: Model) -> Tally:
        """Of a model with one member."""

    def patterns(self, card: Model) -> tuple[Flags, Tally]:
        """The rows in groups that meet the same rules; and which those are, by rule and group."""

    def folds(self) -> Iterator[tuple["Dataset", "Dataset"]]:
        """Rows to learn from and rows to test on, for each part in turn. A group stays whole."""

    def split_in_time(self, column: str | None) -> tuple["Dataset", "Dataset"]:
        """The earlier rows and the latest, by an input or else by the time that each row has."""

    def without(self, column: str) -> "Dataset": ...

    def without_copies(self) -> "Dataset":
        """Each row once, if rows repeat far more than their variety explains; otherwise itself."""


@dataclass(frozen=True)
class InMemory:
    examples: Examples
    weights: RowWeights
    amounts: AmountRange | None = None

    @classmethod
    def of(cls, examples: Examples) -> "InMemory":
        weights, amounts, mean = RowWeights(), None, 1.0
        if (given := examples.weights) is not None:
            whole, mean = bool((given == np.floor(given)).all()), float(given.mean())
            weights = RowWeights.of(float(given.min()), mean, whole)
            examples = replace(examples, weights=weights.mass(given))
        if (values := examples.amounts) is not None:
            amounts = AmountRange.of(float(values.min()), float(values.max()), mean * weights.scale)
        return cls(examples, weights, amounts)

    @property
    def target(self) -> str:
        return self.examples.target

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.examples.classes

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: cells.column.kind for name, cells in self.examples.inputs.cells.items()}

    @cached_property
    def totals(self) -> Totals:
        labels, weights = self.examples.labels, self.examples.weights
        size, moments = max(1, len(self.classes)), (0.0, 0.0)
        if self.amounts and self.examples.amounts is not None:
            shares = self.amounts.shares(self.examples.amounts)
            weighted = shares if weights is None else shares * weights
            moments = float(weighted.sum()), float((weighted * shares).sum())
        rows = np.bincount(labels, minlength=size)
        if weights is None:
            return Totals(rows, rows.astype(np.float64), rows.astype(np.float64), moments)
        mass, squares = (np.bincount(labels, each, size) for each in (weights, weights**2))
        return Totals(rows, mass, squares, moments)

    def counter(self, exact: bool, multiway: bool) -> MemoryCounter:
        return MemoryCounter(Binned.of(self.examples, exact, self.amounts))

    def sample(self, rates: Floats | None = None) -> Examples:
        if rates is None:
            return self.examples
        order = canonical_order(self.examples)
        passed = np.floor(np.cumsum(rates[self.examples.labels[order]]) + 0.5)
        return self.examples.take(order[np.diff(passed, prepend=0) > 0])

    def tally(self, model: Model) -> Tally:
        examples = self.examples
        if examples.amounts is None or not isinstance(model.logic, Tree):
            return tally(Scored(model, examples.inputs), examples)
        splits = tuple(node for node in model.logic.nodes if isinstance(node, Split))
        if splits not in self._reached:
            self._reached.clear()
            self._reached[splits] = reach(model, examples.inputs)
        positions, amounts = self._reached[splits], [leaf.numbers[0] for leaf in model.leaves]
        misses = abs(examples.amounts - np.take(amounts, positions))
        return tally_groups(positions, len(amounts), examples, misses)

    @cached_property
    def _reached(self) -> dict[tuple[Split, ...], Ints]:
        """Each row's leaf in the last tree of amounts, which comes again once it has its means."""
        return {}

    def patterns(self, card: Model) -> tuple[Flags, Tally]:
        table, meets = self.examples.inputs, condition_test(self.examples.inputs)
        met = np.ones((len(card.members), table.rows), dtype=bool)
        for member, rows in zip(card.members, met, strict=True):
            for condition in member.conditions():
                rows &= meets(condition, table.cells[condition.column].data)
        keys = np.zeros(table.rows, dtype=np.int64)
        for start in range(0, len(met), 30):
            for rows in met[start : start + 30]:
                keys += keys + rows
            keys = pl.Series(keys).rank("dense").to_numpy().astype(np.int64) - 1
        example = np.empty(int(keys.max()) + 1, dtype=np.intp)
        example[keys] = np.arange(table.rows)
        return met[:, example], tally_groups(keys, len(example), self.examples)

    def folds(self) -> Iterator[tuple["InMemory", "InMemory"]]:
        order = canonical_order(self.examples)
        fold = np.empty(len(order), dtype=np.uint8)
        parts = len(order) if len(order) < _ONE_BY_ONE_BELOW_ROWS else FOLDS
        fold[order] = np.arange(len(order)) % parts
        if (groups := self.examples.held_out_by) is not None:
            # Dealt round from the largest, so that the folds come out even.
            known = ~np.isnan(groups)
            _, group, sizes = np.unique(groups[known], return_inverse=True, return_counts=True)
            fold[known] = np.argsort(np.argsort(-sizes, kind="stable"))[group] % parts
        return (self._parted(fold == part) for part in range(parts))

    def split_in_time(self, column: str | None) -> tuple["InMemory", "InMemory"]:
        examples = self.examples
        times = examples.held_out_by if column is None else examples.inputs.cells[column].data
        assert times is not None
        return self._parted(times >= start_of_latest(times))

    def without(self, column: str) -> "InMemory":
        inputs = self.examples.inputs
        cells = {name: each for name, each in inputs.cells.items() if name != column}
        return replace(self, examples=replace(self.examples, inputs=Table(inputs.rows, cells)))

    def without_copies(self) -> "InMemory":
        originals = original_rows(self.examples)
        return self if originals is None else replace(self, examples=self.examples.take(originals))

    def _parted(self, held_out: Flags) -> tuple["InMemory", "InMemory"]:
        train, test = (self.examples.take(np.flatnonzero(each)) for each in (~held_out, held_out))
        return replace(self, examples=train), replace(self, examples=test)


def start_of_latest(times: Floats) -> float:
    """Rows of one time stay together, and some are always earlier if any are."""
    distinct, rows = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(distinct) < 2:
        return np.inf
    later = 1 - rows.cumsum()[:-1] / rows.sum()
    return float(distinct[1 + abs(later - LATEST_SHARE).argmin()])


def about_rows(data: Dataset, rows: int) -> Examples:
    """An even sample of about this size, or all the rows."""
    rate = rows / data.totals.rows.sum()
    return data.sample(np.full(len(data.totals.rows), rate) if rate < 1 else None)


def canonical_order(examples: Examples) -> Ints:
    """The rows by class, shuffled by what they hold: the same whatever order they came in."""
    by_class = examples.labels.astype(np.uint64) << np.uint64(54)
    return np.argsort(by_class | row_hashes(examples) >> np.uint64(10))
