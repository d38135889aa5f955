"""Scores whole tables with NumPy: the fast path that `ir.evaluator` defines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.common.options import ReadOptions
from treecompile.data.frames import read_frame
from treecompile.data.matching import Matcher
from treecompile.data.typed import Table
from treecompile.ir import Link, Model, Prediction, Sum
from treecompile.ir.evaluator import reason_order
from treecompile.ir.sums import LARGEST_EXPONENT
from treecompile.scoring.reaching import reach
from treecompile.scoring.sums import positions_of, sums_of


@dataclass(frozen=True)
class Scored:
    """A model's answers for the rows of a table. Each is worked out when first asked for."""

    model: Model
    table: Table

    @classmethod
    def of_frame(cls, model: Model, frame: Any) -> "Scored":
        source = read_frame(frame)
        matcher = Matcher(model.tested_columns, source, ReadOptions())
        return cls(model, matcher.read(source.whole()))

    @cached_property
    def positions(self) -> NDArray[np.intp]:
        """By member and row: the position of the rule that the row reaches."""
        if self.model.sum is None:
            return reach(self.model, self.table)[None]
        return positions_of(self.model, self.table)

    @cached_property
    def sums(self) -> NDArray[np.float64]:
        """By sum and row."""
        return sums_of(self.model, self.table)

    @cached_property
    def classes(self) -> NDArray[np.intp]:
        """Each row's label, as its index in the model's classes."""
        model = self.model
        if model.sum is None:
            return classes_by_rule(model).take(self.positions[0])
        if len(self.sums) > 1:
            return self.sums.argmax(axis=0)
        return classes_by_sum(model.sum, self.sums[0])

    @cached_property
    def amounts(self) -> NDArray[np.float64]:
        if self.model.sum is None:
            return np.array([leaf.numbers[0] for leaf in self.model.leaves]).take(self.positions[0])
        return self._linked()[0]

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """By row and class. NaN where the model has none for a row."""
        model, unknown = self.model, (np.nan,) * len(self.model.classes)
        if model.sum is None:
            by_rule = np.array([outcome.shares or unknown for outcome in model.outcomes])
            return by_rule.take(self.positions[0], axis=0)
        if not model.has_shares:
            return np.tile(unknown, (self.table.rows, 1))
        linked = self._linked()
        if len(linked) == 1:
            linked = np.vstack((1 - linked, linked) if model.sum.favoured else (linked, 1 - linked))
        return linked.T

    @property
    def predictions(self) -> list[Prediction]:
        if not self.model.classes:
            return self.amounts.tolist()
        return np.array(self.model.classes, dtype=object).take(self.classes).tolist()

    def reasons(self, most: int) -> NDArray[np.intp]:
        """Of a card, by rank and row: the index of a member that is a reason, or -1."""
        ranked = np.full((most, self.table.rows), -1)
        found = np.zeros(self.table.rows, dtype=np.intp)
        for member in reason_order(self.model):
            rows = np.flatnonzero((self.positions[member] == 0) & (found < most))
            ranked[found[rows], rows] = member
            found[rows] += 1
        return ranked

    def _linked(self) -> NDArray[np.float64]:
        output, sums = self.model.sum, self.sums
        assert output is not None
        match output.link:
            case Link.NONE:
                return sums
            case Link.MEAN:
                return sums / len(self.model.members)
            case Link.EXP:
                return np.exp(np.minimum(sums, LARGEST_EXPONENT))
            case Link.LOGISTIC:
                log_odds: Any = output.log_odds(sums)  # type: ignore[arg-type]
                return 1 / (1 + np.exp(np.minimum(-log_odds, LARGEST_EXPONENT)))
            case Link.SOFTMAX:
                powers = np.exp(sums - sums.max(axis=0))
                return powers / powers.sum(axis=0)


def classes_by_sum(output: Sum, sums: NDArray[np.float64]) -> NDArray[np.intp]:
    """Where one sum decides between two classes."""
    return np.where(sums >= output.threshold, output.favoured, 1 - output.favoured)


def classes_by_rule(model: Model) -> NDArray[np.intp]:
    return np.array([model.class_index[leaf.label] for leaf in model.leaves], dtype=np.intp)
