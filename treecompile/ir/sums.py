"""The output of a model whose members' numbers are added up."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

LARGEST_EXPONENT = 700.0
"""A little more, and `exp` would overflow a double."""
MOST_DOUBLINGS = 500
"""Of a scorecard's odds: far past a chance of 1, and short of an overflow."""


class Link(StrEnum):
    """What turns sums into class shares or an amount."""

    NONE = "none"
    MEAN = "mean"
    LOGISTIC = "logistic"
    SOFTMAX = "softmax"
    EXP = "exp"


class Scale(NamedTuple):
    """A scorecard's: at `points` the odds are `odds` to 1, and `doubling` more double them."""

    points: float
    odds: float
    doubling: float

    @property
    def even_points(self) -> float:
        return self.points - self.doubling * math.log2(self.odds)

    @property
    def log_odds_per_point(self) -> float:
        return math.log(2) / self.doubling


@dataclass(frozen=True)
class Sum:
    base: tuple[float, ...]
    """One number, or one for each class. The members' numbers are added to it in order."""
    link: Link = Link.NONE
    # The rest is for one sum that decides between two classes.
    favoured: int = 1
    """The index of the class whose chance rises with the sum."""
    threshold: float = 0.0
    """From this sum up, the label is the favoured class."""
    scale: Scale | None = None
    """Without one, the logistic link takes the sum itself for the log odds."""

    def log_odds(self, total: float) -> float:
        if self.scale is None:
            return total
        return (total - self.scale.even_points) * self.scale.log_odds_per_point
