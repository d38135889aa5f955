"""Turns what was counted in each leaf into its chances or its amount. Standard library only."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import add
from typing import NamedTuple

from treecompile.ir import Leaf, Model, Split, Tree
from treecompile.learning.directions import in_order

_PRIOR_ROWS = 30
"""What a parent's estimate weighs in its child's, if the model explains nothing."""
_LEAST_PRIOR_ROWS = 0.5
"""No number of rows makes a chance certain."""


class Sums(NamedTuple):
    """Of a leaf's rows, in rows' worth of evidence."""

    size: float
    totals: tuple[float, ...]
    """By class; or the sum of their amounts."""


def with_chances(model: Model, directions: Mapping[str, int] | None = None) -> Model:
    """From its leaves' counts. Their labels stay."""
    masses = [leaf.mass or () for leaf in model.leaves]
    unit = sum(leaf.rows or 0 for leaf in model.leaves) / (sum(map(sum, masses)) or 1)
    sums = [Sums(unit * sum(mass), tuple(unit * part for part in mass)) for mass in masses]
    whole = _information(_joined(sums))
    unexplained = sum(map(_information, sums)) / whole if whole else 0
    shares = _shrunk(model, sums, max(_PRIOR_ROWS * unexplained, _LEAST_PRIOR_ROWS))
    if model.positive is None:
        chances = list(map(_rounded_shares, shares))
    else:
        positive = model.class_index[model.positive]
        risks = in_order(
            model, [each[positive] for each in shares], [own.size for own in sums], directions or {}
        )
        pairs = ((1 - risk, risk) for risk in map(_rounded_chance, risks))
        chances = [pair if positive else pair[::-1] for pair in pairs]
    leaves = zip(model.leaves, chances, strict=True)
    return model.with_leaves(replace(leaf, chances=own) for leaf, own in leaves)


def with_amounts(
    model: Model, sums: Sequence[Sums], variance: float, directions: Mapping[str, int]
) -> Model:
    """`variance` is that of all the amounts."""
    size, [total] = _joined(sums)
    explained = sum(n * (own / n - total / size) ** 2 for n, [own] in sums if n) / size
    # The variance is known to nine digits, so what is left of an exact rule's is only rounding.
    noise = variance - explained if variance - explained > 1e-7 * variance else 0.0
    prior_rows = _PRIOR_ROWS * noise / variance if variance else 0.0
    means = [mean for [mean] in _shrunk(model, sums, prior_rows)]
    amounts = [
        _rounded_amount(mean, math.sqrt(noise / min(max(own.size, 1), 2_500)))
        for mean, own in zip(means, sums, strict=True)
    ]
    if directions:  # rounded again, all to one step, which cannot change their order
        error = math.sqrt(noise / 2_500)
        amounts = [
            to_step(each, error)
            for each in in_order(model, means, [own.size for own in sums], directions)
        ]
    return model.with_leaves(Leaf(numbers=(amount,)) for amount in amounts)


def _rounded_amount(amount: float, error: float) -> float:
    """To the first digit that is in doubt, but keeping two."""
    return to_step(amount, min(error, abs(amount) / 10))


def to_step(amount: float, error: float) -> float:
    amount = float(f"{amount:.12g}")
    return (round(amount, -math.floor(math.log10(error))) if error else amount) + 0.0


def _joined(parts: Sequence[Sums]) -> Sums:
    size, totals = parts[0]
    for part in parts[1:]:
        size, totals = size + part.size, tuple(map(add, totals, part.totals))
    return Sums(size, totals)


def _information(sums: Sums) -> float:
    return -sum(part * math.log2(part / sums.size) for part in sums.totals if part)


def _shrunk(model: Model, sums: Sequence[Sums], prior_rows: float) -> list[tuple[float, ...]]:
    """Each leaf's means, drawn toward its parent's. A list's rules have the table for a parent."""

    def toward(prior: tuple[float, ...], own: Sums) -> tuple[float, ...]:
        if not own.size:
            return prior
        pairs = zip(own.totals, prior, strict=True)
        return tuple((total + prior_rows * mean) / (own.size + prior_rows) for total, mean in pairs)

    whole = _joined(sums)
    overall = tuple(total / whole.size for total in whole.totals)
    if not isinstance(tree := model.logic, Tree):
        return [toward(overall, own) for own in sums]
    positions = tree.leaf_positions()
    below = {index: sums[position] for index, position in positions.items()}
    splits = [(index, node) for index, node in enumerate(tree.nodes) if isinstance(node, Split)]
    for index, split in reversed(splits):
        below[index] = _joined([below[child] for _, child in split.branches])
    means = {0: overall}
    for index, split in splits:
        means |= {child: toward(means[index], below[child]) for _, child in split.branches}
    default = [toward(overall, sums[-1])] if model.default else []
    return [*(means[index] for index in positions), *default]


def _rounded_chance(chance: float) -> float:
    """To two digits of the chance, or of its opposite if that is the smaller."""
    if chance <= 0.5:
        return float(f"{chance:.2g}")
    return round(1 - float(f"{1 - chance:.2g}"), 15)


def _rounded_shares(shares: Sequence[float]) -> tuple[float, ...]:
    rounded = [round(share, 3) for share in shares]
    largest = shares.index(max(shares))
    rest = round(1 - (sum(rounded) - rounded[largest]), 3)
    if rest < max(rounded) / 2:
        return tuple(shares)
    return (*rounded[:largest], rest, *rounded[largest + 1 :])
