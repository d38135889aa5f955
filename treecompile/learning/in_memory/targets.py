"""What each row in memory adds to the lines of a mass."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Examples
from treecompile.learning.amounts import AmountRange
from treecompile.learning.arrays import Ints, Mass


@dataclass(frozen=True)
class Targets:
    classes: int
    """1 for amounts."""
    labels: Ints
    adds: NDArray[Any] | None
    """Each row's mass, if not 1. An amount's two lines are one complex number, to add at once."""

    @classmethod
    def of(cls, examples: Examples, amounts: AmountRange | None) -> "Targets":
        weights = examples.weights
        if amounts is None or examples.amounts is None:
            return cls(len(examples.classes), examples.labels, weights)
        lines = np.empty(len(examples.labels), dtype=np.complex128)
        lines.imag = upper = amounts.upper_line(examples.amounts, weights)
        lines.real = amounts.unit * (1 if weights is None else weights) - upper
        return cls(1, examples.labels, lines)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Ints | slice) -> "Targets":
        def part(values: Ints) -> Ints:
            return values[rows] if isinstance(rows, slice) else values.take(rows)

        return Targets(
            self.classes, part(self.labels), None if self.adds is None else part(self.adds)
        )

    def summed(self, pieces: Iterable[tuple[slice, Ints]], size: int) -> Mass:
        """By line and key. A piece has `label * size + key` for some rows, perhaps by column."""
        sums = np.zeros(self.classes * size, np.intp if self.adds is None else self.adds.dtype)
        for rows, keys in pieces:
            adds: Any = 1
            if self.adds is not None:
                adds = np.broadcast_to(self.adds[rows], keys.shape).ravel()
            np.add.at(sums, keys.ravel(), adds)
        if np.iscomplexobj(sums):
            return np.stack([sums.real, sums.imag])
        return sums.reshape(self.classes, -1)

    def by_key(self, keys: Ints, size: int) -> Mass:
        return self.summed([(slice(None), self.labels.astype(np.intp) * size + keys)], size)
