"""Counts the rows that reach each rule, and makes those a model's counts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Examples
from treecompile.ir import Leaf, Model
from treecompile.scoring.scorer import Scored


class Tally(NamedTuple):
    """By rule and class, where amounts are one class. A sum's rules follow member by member."""

    rows: NDArray[Any]
    mass: NDArray[Any]
    """The rows' weight."""
    totals: NDArray[np.float64] | None = None
    errors: NDArray[np.float64] | None = None
    """The weighted sums of true amounts, and of their distances from the model's."""

    def plus(self, later: "Tally") -> "Tally":
        """The later rows may have shown more classes."""
        padding = ((0, 0), (0, later.rows.shape[1] - self.rows.shape[1]))
        parts: list[Any] = [
            None if own is None else np.pad(own, padding) + other
            for own, other in zip(self, later, strict=True)
        ]
        return Tally(*parts)


def counted_rules(model: Model) -> Iterator[tuple[int, int, Leaf]]:
    """Each rule's index in a tally, its number and its leaf. A card's defaults are no rules."""
    first = 0
    for member in () if model.is_ensemble else model.members:
        for position, leaf in enumerate(member.leaves[:1] if model.is_card else member.leaves):
            yield first + position, member.rule_numbers[position], leaf
        first += len(member.leaves)


def tally(scored: Scored, examples: Examples) -> Tally:
    misses = None if examples.amounts is None else abs(examples.amounts - scored.amounts)
    by_member = [
        tally_groups(positions, len(member.leaves), examples, misses)
        for positions, member in zip(scored.positions, scored.model.members, strict=True)
    ]
    if not by_member:
        nothing = np.zeros((0, max(1, len(examples.classes))), dtype=np.intp)
        return Tally(nothing, nothing)
    parts = zip(*by_member, strict=True)
    joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in parts]
    return Tally(*joined)


def tally_groups(
    groups: NDArray[Any], size: int, examples: Examples, misses: NDArray[np.float64] | None = None
) -> Tally:
    """`groups` has a number below `size` for each row."""
    classes, weights = max(1, len(examples.classes)), examples.weights
    keys = groups * classes + examples.labels

    def summed(values: NDArray[Any] | None) -> NDArray[Any]:
        return np.bincount(keys, values, size * classes).reshape(-1, classes)

    rows = summed(None)
    totals, errors = (
        None if values is None else summed(values if weights is None else values * weights)
        for values in (examples.amounts, misses)
    )
    return Tally(rows, rows if weights is None else summed(weights), totals, errors)


def with_counts(
    model: Model, rows: NDArray[Any], weights: NDArray[Any] | None = None, errors: Any = None
) -> Model:
    """The model with a tally as its leaves' figures. What they give stays as it is."""
    nothing = [None] * len(rows)
    figures = zip(
        map(tuple, rows.tolist()),
        nothing if weights is None else map(tuple, weights.tolist()),
        nothing if errors is None else errors,
        strict=True,
    )

    def counted(leaf: Leaf) -> Leaf:
        counts, mass, error = next(figures)
        return Leaf(leaf.label, counts, mass, leaf.chances, leaf.numbers, error)

    members = tuple(member.with_leaves(map(counted, member.leaves)) for member in model.members)
    return replace(model, members=members)


def typical_errors(model: Model, counted: Tally) -> list[float | None] | None:
    """Of each leaf's amount, to three digits."""
    if counted.errors is None or model.sum is not None:
        return None
    pairs = zip(counted.errors[:, 0].tolist(), counted.mass[:, 0].tolist(), strict=True)
    return [float(f"{error / mass:.3g}") if mass else None for error, mass in pairs]
