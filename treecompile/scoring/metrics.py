"""Measures answers against the truth: confusion, ranking, and the errors of amounts."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Examples
from treecompile.ir import Assessment, Model
from treecompile.ir.figures import Errors, Ranking, confusion_table
from treecompile.scoring.scorer import Scored, classes_by_rule


class ClassResults(NamedTuple):
    """Groups of rows that got the same answer: a rule's rows, or those with one sum."""

    predicted: NDArray[np.intp]
    counts: NDArray[Any]
    """By group and true class."""
    leaning: NDArray[np.float64] | None
    """With two classes: rises with the model's belief in the second."""

    @classmethod
    def of_rules(cls, model: Model, counts: NDArray[Any]) -> "ClassResults":
        leaning = None
        if len(model.classes) == 2 and model.has_shares:
            leaning = np.array(
                [o.shares[1] if o.shares else model.class_index[o.label] for o in model.outcomes]
            )
        return cls(classes_by_rule(model), counts, leaning)

    @classmethod
    def of_sums(cls, scored: Scored, examples: Examples, copies: Any = None) -> "ClassResults":
        output, classes = scored.model.sum, len(examples.classes)
        assert output is not None
        one_sum = len(output.base) == 1
        if one_sum:
            keys = scored.sums[0] if output.favoured else -scored.sums[0]
        else:
            keys = scored.sums[1] - scored.sums[0] if len(output.base) == 2 else scored.classes
        distinct, first, group = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.bincount(group * classes + examples.labels, copies, len(distinct) * classes)
        leaning = distinct if len(scored.model.classes) == 2 else None
        return cls(scored.classes[first], counts.astype(np.int64).reshape(-1, classes), leaning)

    @classmethod
    def join(cls, parts: Sequence["ClassResults"]) -> "ClassResults":
        classes = max(part.counts.shape[1] for part in parts)
        counts = [
            np.pad(part.counts, ((0, 0), (0, classes - part.counts.shape[1]))) for part in parts
        ]
        leanings = [part.leaning for part in parts if part.leaning is not None]
        return cls(
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(counts),
            np.concatenate(leanings) if len(leanings) == len(parts) else None,
        )

    def merged(self) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """The distinct leanings in rising order, and the rows of the two classes with each."""
        assert self.leaning is not None
        distinct, group = np.unique(self.leaning, return_inverse=True)
        counts = np.zeros((len(distinct), 2), dtype=np.int64)
        np.add.at(counts, group, self.counts[:, :2])
        return distinct, counts


class AmountResults(NamedTuple):
    predicted: NDArray[np.float64]
    actual: NDArray[np.float64]
    copies: NDArray[np.float64]

    @classmethod
    def join(cls, parts: Sequence["AmountResults"]) -> "AmountResults":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def assess_classes(method: str, folds: Sequence[ClassResults]) -> Assessment:
    """Each fold's rows are ranked among themselves, since another model scored the others'."""
    whole = ClassResults.join(folds)
    classes = whole.counts.shape[1]
    by_prediction = np.zeros((classes, classes), dtype=np.int64)
    np.add.at(by_prediction, whole.predicted, whole.counts)
    confusion = confusion_table(classes, enumerate(by_prediction.tolist()))
    rankings = [found for fold in folds if fold.leaning is not None and (found := _ranking(fold))]
    if not rankings:
        return Assessment(method, confusion)
    auc = sum(each.auc for each in rankings) / len(rankings)
    error = math.sqrt(sum(each.standard_error**2 for each in rankings)) / len(rankings)
    return Assessment(method, confusion, Ranking(_rounded(auc), _rounded(error)))


def _ranking(results: ClassResults) -> Ranking | None:
    """The area under the ROC curve, with DeLong's standard error."""
    low, high = results.merged()[1].T.astype(np.float64)
    if not (low.sum() and high.sum()):
        return None
    beaten = (low.cumsum() - low / 2) / low.sum()
    beaten_by = (high[::-1].cumsum()[::-1] - high / 2) / high.sum()
    auc = float(beaten @ high / high.sum())
    variance = 0.0
    for shares, rows in ((beaten, high), (beaten_by, low)):
        # As if one more row had been ranked at random: a few rows alone show too little spread.
        variance += ((shares - auc) ** 2 @ rows + 1 / 12) / rows.sum() ** 2
    return Ranking(auc, math.sqrt(variance))


def assess_amounts(method: str, folds: Sequence[AmountResults]) -> Assessment:
    predicted, actual, copies = AmountResults.join(folds)
    misses, spread = actual - predicted, actual - np.average(actual, weights=copies)
    varies = actual.min() < actual.max()
    errors = Errors(
        int(copies.sum()),
        _rounded(float(1 - (misses**2 @ copies) / (spread**2 @ copies))) if varies else None,
        _rounded(np.average(abs(misses), weights=copies)),
        _rounded(np.average(abs(spread), weights=copies)),
    )
    return Assessment(method, errors=errors)


def _rounded(figure: float) -> float:
    """So that the order in which rows were added up cannot show."""
    return float(f"{figure:.9g}")
