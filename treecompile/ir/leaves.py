"""What a row finds at the end of a tree's path, or in the rule that it matches."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import TypeAlias, TypeVar

Label: TypeAlias = str | int | bool
Prediction: TypeAlias = Label | float
"""A label, or an amount."""

_Number = TypeVar("_Number", int, float)


@dataclass(frozen=True, slots=True)
class Leaf:
    """Holds either a label or numbers."""

    label: Label | None = None
    counts: tuple[int, ...] | None = None
    """The rows that end here: by class, or one total. None when nobody has counted."""
    weights: tuple[float, ...] | None = None
    """The same rows' weight, where rows were weighted."""
    chances: tuple[float, ...] | None = None
    """Each class's chance, where the model states one in place of its share of the rows."""
    numbers: tuple[float, ...] = ()
    """An amount, or what the leaf adds to a sum."""
    error: float | None = None
    """The mean absolute error of an amount, on the counted rows."""

    @property
    def prediction(self) -> Prediction:
        return prediction_of(self.label, self.numbers)

    @property
    def rows(self) -> int | None:
        return None if self.counts is None else sum(self.counts)

    @property
    def mass(self) -> Sequence[float] | None:
        return self.weights or self.counts

    def without_figures(self) -> "Leaf":
        """All that it states, without what was counted."""
        return Leaf(self.label, chances=self.chances, numbers=self.numbers)

    def plus(self, other: "Leaf") -> "Leaf":
        """This leaf, with another's rows added."""
        counts, weights = _sum(self.counts, other.counts), _sum(self.weights, other.weights)
        return Leaf(self.label, counts, weights, self.chances, self.numbers)


def _sum(
    first: tuple[_Number, ...] | None, second: tuple[_Number, ...] | None
) -> tuple[_Number, ...] | None:
    return None if first is None or second is None else tuple(map(add, first, second))


def prediction_of(label: Label | None, numbers: Sequence[float]) -> Prediction:
    return numbers[0] if label is None else label


def shares_of(mass: Sequence[float] | None) -> tuple[float, ...] | None:
    total = sum(mass or ())
    return tuple(part / total for part in mass) if mass and total else None
