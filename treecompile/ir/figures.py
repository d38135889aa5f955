"""What is known of a model's training, and of how well it does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class ClassFigures(NamedTuple):
    rows: int
    predicted: int
    precision: float | None
    recall: float | None


class Ranking(NamedTuple):
    """How well the chances put the rows of the positive class first."""

    auc: float
    standard_error: float


class Errors(NamedTuple):
    """How far predicted amounts are from the true ones."""

    rows: int
    r_squared: float | None
    """None where every row has the same amount."""
    mean_error: float
    """Absolute, in the target's own units."""
    baseline_error: float
    """The same, for always guessing the average."""


@dataclass(frozen=True)
class Assessment:
    """How a model, or its learner, did on some rows."""

    method: str
    confusion: tuple[tuple[int, ...], ...] = ()
    """Rows by true class, then by predicted class. Empty for amounts."""
    ranking: Ranking | None = None
    errors: Errors | None = None

    @property
    def rows(self) -> int:
        return self.errors.rows if self.errors else sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[index] for index, row in enumerate(self.confusion)) / self.rows

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return max(map(sum, self.confusion)) / self.rows

    @property
    def per_class(self) -> list[ClassFigures]:
        figures = []
        for index, column in enumerate(zip(*self.confusion, strict=True)):
            right, rows, predicted = column[index], sum(self.confusion[index]), sum(column)
            precision, recall = (right / whole if whole else None for whole in (predicted, rows))
            figures.append(ClassFigures(rows, predicted, precision, recall))
        return figures


def confusion_table(
    classes: int, groups: Iterable[tuple[int, Sequence[int]]]
) -> tuple[tuple[int, ...], ...]:
    """From groups of rows: each one's predicted class, and its rows by true class."""
    by_prediction = [[0] * classes for _ in range(classes)]
    for predicted, counts in groups:
        for actual, rows in enumerate(counts):
            by_prediction[predicted][actual] += rows
    return tuple(zip(*by_prediction, strict=True))


@dataclass(frozen=True)
class Training:
    algorithm: str
    rows: int
    assessment: Assessment | None = None
    """On rows that the learner did not see."""
    table: str | None = None
    """Its name, with no folder."""
    by_size: tuple[tuple[int, float], ...] = ()
    """Leaves or rules, and the held-out quality at that size: AUC, R² or else accuracy."""
