"""What the rows that a model was counted on say of it. If it learned from them, they flatter it."""

import math
from itertools import groupby
from typing import NamedTuple

from treecompile.ir import Assessment, Model
from treecompile.ir.evaluator import prediction_for, shares_for
from treecompile.ir.figures import confusion_table

Z_95 = 1.96


def interval(share: float, rows: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays wide for few rows even at 0% and 100%."""
    pull = Z_95**2 / rows
    middle = share + pull / 2
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (middle - margin) / (1 + pull)), min(1.0, (middle + margin) / (1 + pull))


def rows_counted(model: Model) -> int | None:
    """Every row reaches one leaf of each member, so the first will do."""
    return sum(leaf.rows or 0 for leaf in model.members[0].leaves) if model.counted else None


def counted_assessment(model: Model) -> Assessment | None:
    """An ensemble has none: it keeps its rows in bands of sums, which its cut-off may divide."""
    groups: list[tuple[int, tuple[int, ...]]] = []
    if model.is_card:
        for total, *counts in model.score_counts:
            groups.append((model.classes.index(prediction_for(model, [total])), tuple(counts)))
    elif model.classes and model.sum is None:
        groups = [(model.class_index[leaf.label], leaf.counts or ()) for leaf in model.leaves]
    assessment = Assessment("counting", confusion_table(len(model.classes), groups))
    return assessment if assessment.rows else None


class RiskGroup(NamedTuple):
    """Rows that the model treats alike, or a band of such groups."""

    rows: int
    rate: float
    """The positive class's share of them."""
    chance: float | None
    """The mean of what the model gives them."""
    flagged: int
    keys: tuple[float, ...]
    """The numbers of their rules, or their sums."""

    @property
    def positives(self) -> float:
        return self.rows * self.rate

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.rate, self.rows)


def risk_groups(model: Model) -> list[RiskGroup]:
    """The riskiest first. Empty unless the model ranks risk, and both classes were counted."""
    if model.positive is None:
        return []
    groups = _by_sum(model) if model.sum else _by_rule(model)
    return groups if 0 < sum(g.positives for g in groups) < sum(g.rows for g in groups) else []


def _by_rule(model: Model) -> list[RiskGroup]:
    positive, groups = model.class_index[model.positive], []
    for leaf, outcome in zip(model.leaves, model.outcomes, strict=True):
        if leaf.rows and leaf.mass and any(leaf.mass) and outcome.shares:
            rate = leaf.mass[positive] / sum(leaf.mass)
            flagged = leaf.rows if leaf.label == model.positive else 0
            chance = outcome.shares[positive]
            groups.append(RiskGroup(leaf.rows, rate, chance, flagged, (outcome.number,)))
    return sorted(groups, key=lambda group: -(group.chance or 0))


def _by_sum(model: Model) -> list[RiskGroup]:
    assert model.sum is not None
    positive, groups = model.class_index[model.positive], []
    for total, *counts in model.score_counts:
        if rows := sum(counts):
            shares = shares_for(model, [total])
            flagged = rows if prediction_for(model, [total]) == model.positive else 0
            chance = shares[positive] if shares else None
            groups.append(RiskGroup(rows, counts[positive] / rows, chance, flagged, (total,)))
    return groups[::-1] if model.sum.favoured == positive else groups


def joined(groups: list[RiskGroup]) -> RiskGroup:
    rows = sum(group.rows for group in groups)
    expected = sum(group.rows * (group.chance or 0) for group in groups)
    return RiskGroup(
        rows,
        min(1.0, sum(group.positives for group in groups) / rows),
        None if groups[0].chance is None else expected / rows,
        sum(group.flagged for group in groups),
        tuple(key for group in groups for key in group.keys),
    )


def in_bands(groups: list[RiskGroup], bands: int) -> list[RiskGroup]:
    """With about as many rows in each. No band has rows from both sides of the cut-off."""
    rows, banded = sum(group.rows for group in groups), list[RiskGroup]()
    for _, run in groupby(groups, lambda group: bool(group.flagged)):
        side = list(run)
        side_rows = sum(group.rows for group in side)
        side_bands, before = max(1, round(bands * side_rows / rows)), 0
        by_place: dict[int, list[RiskGroup]] = {}
        for group in side:
            middle = before + group.rows // 2
            by_place.setdefault(middle * side_bands // side_rows, []).append(group)
            before += group.rows
        banded += map(joined, by_place.values())
    return banded
