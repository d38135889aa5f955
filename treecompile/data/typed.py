"""Typed columns: what reading hands to the learner and the scorer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.ir import Column, Label

MISSING_CODE = 0
OTHER_CODE = 1
"""Text that is not among the column's known values: pooled when learning, unseen afterwards."""
FIRST_VALUE_CODE = 2
_PAIRED_FROM_ROWS = 100_000


def count_codes(codes: NDArray[Any], size: int) -> NDArray[np.intp]:
    """How often each number below `size` occurs."""
    if codes.dtype != np.uint8 or size > 256 or len(codes) < _PAIRED_FROM_ROWS:
        return np.bincount(codes, minlength=size)
    # No other thread runs while NumPy counts, so it pays to count two bytes as one number.
    even = len(codes) // 2 * 2
    pairs = np.ascontiguousarray(codes[:even]).view(np.uint16)
    table = np.bincount(pairs, minlength=256 * size).reshape(size, 256)[:, :size]
    counts = np.bincount(codes[even:], minlength=size)
    counts += table.sum(axis=0) + table.sum(axis=1)
    return counts


@dataclass(frozen=True)
class Cells:
    """One column of a table."""

    column: Column
    data: NDArray[Any]
    """Text: unsigned codes, `FIRST_VALUE_CODE + i` for `column.values[i]`.

    Any other kind: float64 positions on the column's axis, NaN where missing.
    """


@dataclass(frozen=True)
class Table:
    rows: int
    cells: Mapping[str, Cells]

    def take(self, rows: NDArray[np.intp]) -> "Table":
        taken = {name: Cells(cells.column, cells.data[rows]) for name, cells in self.cells.items()}
        return Table(len(rows), taken)


@dataclass(frozen=True)
class Examples:
    """Rows whose target is known."""

    inputs: Table
    target: str
    classes: tuple[Label, ...]
    """Empty where the target is an amount."""
    labels: NDArray[np.integer[Any]]
    """Each row's index in `classes`; 0 with amounts."""
    weights: NDArray[np.float64] | None = None
    """Finite and positive."""
    amounts: NDArray[np.float64] | None = None
    held_out_by: NDArray[np.float64] | None = None
    """Each row's time, or its group's number: NaN if it has none."""

    def take(self, rows: NDArray[np.intp]) -> "Examples":
        optional = (self.weights, self.amounts, self.held_out_by)
        taken = (None if each is None else each[rows] for each in optional)
        return Examples(
            self.inputs.take(rows), self.target, self.classes, self.labels[rows], *taken
        )
