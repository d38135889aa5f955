"""Counts where new rows go, and which of their cells are empty or unknown. Needs no outcomes."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from treecompile.data.batch import Batch
from treecompile.data.raw import RawColumn
from treecompile.data.typed import MISSING_CODE, OTHER_CODE
from treecompile.ir import Kind, Model
from treecompile.scoring.scorer import Scored
from treecompile.scoring.tally import counted_rules

_KEPT_VALUES = 100


class Traffic:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.rows = 0
        members = () if model.is_ensemble else model.members
        self._by_leaf = [np.zeros(len(member.leaves), np.int64) for member in members]
        self.by_score = np.zeros(len(model.score_counts), np.int64)
        """In the bands of the model's `score_counts`."""
        self.gaps, self.unknown = Counter[str](), Counter[str]()
        self.new_values = {column.name: Counter[str]() for column in model.tested_columns}
        """The commonest of each column's unknown values."""

    @property
    def by_rule(self) -> list[int]:
        """In the order of `counted_rules`."""
        counts = [count for member in self._by_leaf for count in member.tolist()]
        return [counts[index] for index, _, _ in counted_rules(self.model)]

    @property
    def odd_cells(self) -> tuple[tuple[str, int, int], ...]:
        """As a model keeps them."""
        return tuple((name, self.gaps[name], self.unknown[name]) for name in self.new_values)

    def add(self, batch: Batch, scored: Scored, names: Mapping[str, str]) -> None:
        """`names` has each column's name in the batch."""
        self.rows += scored.table.rows
        for member, counts in enumerate(self._by_leaf):
            counts += np.bincount(scored.positions[member], minlength=len(counts))
        if self.model.score_counts:
            starts = [least for least, *_ in self.model.score_counts[1:]]
            bands = np.searchsorted(starts, scored.sums[0], side="right")
            self.by_score += np.bincount(bands, minlength=len(self.by_score))
        for name, cells in scored.table.cells.items():
            if cells.column.kind is not Kind.TEXT:
                self.gaps[name] += int(np.count_nonzero(np.isnan(cells.data)))
                continue
            self.gaps[name] += int(np.count_nonzero(cells.data == MISSING_CODE))
            if (unknown := cells.data == OTHER_CODE).any():
                self.unknown[name] += int(np.count_nonzero(unknown))
                distinct = RawColumn(batch.column(names[name]).filter(unknown)).distinct
                found = dict(zip(distinct.values, distinct.counts.tolist(), strict=True))
                commonest = (self.new_values[name] + Counter(found)).most_common(_KEPT_VALUES)
                self.new_values[name] = Counter(dict(commonest))
