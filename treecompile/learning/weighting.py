"""What row weights and class weights count for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treecompile.common.options import LearnOptions
from treecompile.ir import Label
from treecompile.ir.errors import OptionError
from treecompile.learning.arrays import Floats, Ints, Mass
from treecompile.learning.classes import class_named
from treecompile.scoring.tally import Tally

_PRECISION_BITS = 20


class Totals(NamedTuple):
    """Per class, where amounts are one class."""

    rows: Ints
    weight: Mass
    squares: Mass
    """Of the weights."""
    moments: tuple[float, float] = (0.0, 0.0)
    """Of amounts, as shares of their range: the weighted sum of them, and of their squares."""


@dataclass(frozen=True)
class RowWeights:
    """Weights are made whole numbers, so that sums are exact in any order and on any engine."""

    repeats: bool = True
    """A row stands for as many rows as its weight. Otherwise weights are only relative."""
    scale: float = 1.0

    @classmethod
    def of(cls, least: float, mean: float, whole: bool) -> "RowWeights":
        if whole and least == 1:
            return cls()
        return cls(False, 2.0 ** (_PRECISION_BITS - math.ceil(math.log2(mean))))

    def figures(self, tally: Tally) -> tuple[Mass, Mass | None]:
        """The rows to report, with their repeats; and their weights, where those are relative."""
        if self.repeats:
            return tally.mass.astype(np.int64), None
        return tally.rows.astype(np.int64), tally.mass / self.scale

    def mass(self, weights: Floats) -> Floats:
        return np.maximum(np.floor(weights * self.scale + 0.5), 1)


@dataclass(frozen=True)
class Weighting:
    rows: int
    """Repeats included."""
    evidence: Floats | None
    """The rows' worth of evidence in a unit of each class's mass, if that is not 1."""
    min_mass: float

    @classmethod
    def of(
        cls, totals: Totals, weights: RowWeights, class_weights: Floats | None, min_rows: int
    ) -> "Weighting":
        rows = int((totals.weight if weights.repeats else totals.rows).sum())
        min_mass = min_rows * float(totals.weight.sum()) / rows if min_rows > 1 else 0.0
        if class_weights is None and weights.repeats:
            return cls(rows, None, min_mass)
        each = np.ones(len(totals.rows)) if class_weights is None else class_weights
        # Uneven weights carry less evidence than even ones: scale to Kish's effective sample size.
        squares = totals.weight if weights.repeats else totals.squares
        effective = steady(float((each @ totals.weight) / (each**2 @ squares)))
        return cls(rows, each * effective, min_mass * (1 - 1e-9))


def steady(figure: float) -> float:
    """Without the last digits, which depend on the order in which an engine added."""
    return float(f"{figure:.9g}")


def class_weights(mass: Floats, classes: Sequence[Label], options: LearnOptions) -> Floats | None:
    if not options.class_weight:
        return None
    if not isinstance(options.class_weight, Mapping):
        return mass.sum() / np.count_nonzero(mass) / np.maximum(mass, 1)
    weights = np.ones(len(classes))
    for label, weight in options.class_weight.items():
        weights[class_named("--class-weight", label, classes)] = weight
    if not weights @ mass:
        raise OptionError("--class-weight leaves no row with any weight.")
    return weights
