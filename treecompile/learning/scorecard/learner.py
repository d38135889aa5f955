"""The scorecard learner: rules from a bounded sample, and their points from all the rows."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from treecompile.common.options import LearnOptions
from treecompile.data.typed import Examples
from treecompile.ir import Leaf, Link, Member, Model, Rule, Scale, Sum
from treecompile.learning.arrays import Flags, Floats
from treecompile.learning.classes import class_named
from treecompile.learning.dataset import Dataset, canonical_order
from treecompile.learning.estimates import to_step
from treecompile.learning.objectives import SquaredError
from treecompile.learning.sampling import search_sample
from treecompile.learning.scorecard.fitting import Regression
from treecompile.learning.scorecard.search import CardSearch
from treecompile.learning.scorecard.shape import Premise, Shape
from treecompile.learning.scorecard.table import CardTable
from treecompile.learning.task import Task
from treecompile.learning.weighting import steady
from treecompile.scoring.evaluation import with_score_counts
from treecompile.scoring.metrics import ClassResults
from treecompile.scoring.tally import Tally, with_counts

DEFAULT_SCALE = Scale(points=500, odds=1, doubling=20)
_LEAST_RISK_ROWS = 20
_LEAST_AMOUNT_ROWS = 5


class _Groups(NamedTuple):
    """All the rows, in groups that meet the same premises."""

    met: Flags
    tally: Tally
    regression: Regression
    unit: float
    """What a coefficient of 1 is worth: in points, or in the amount's own units."""


def learn_scorecard(data: Dataset, task: Task) -> Model:
    examples = search_sample(data)
    examples = examples.take(canonical_order(examples))
    table, options = CardTable.of(examples, task.directions), task.options
    regression = _on_sample(examples, data, task)
    rows = float(regression.sizes.sum())
    min_size = task.weighting.min_mass / data.totals.weight.sum() * rows
    min_size = min_size or min(
        _LEAST_RISK_ROWS if regression.is_logistic else _LEAST_AMOUNT_ROWS, rows / 50
    )
    objective = task.objective
    if isinstance(objective, SquaredError):
        objective = replace(objective, rows=rows)
    with_pairs = options.max_depth != 1
    shape = CardSearch(table, regression, objective, min_size, options.max_leaves, with_pairs).run()

    draft = _draft(shape, table, data, task)
    groups = _groups(draft, data, task)
    base, points = _points(shape, table, groups, task)
    assert draft.sum is not None
    card = replace(draft, sum=replace(draft.sum, base=(base,)))
    kept = _reading_order(shape, points, groups)
    members = (
        Member.of_card(
            Rule(number, draft.members[at].rules[0].conditions, Leaf(numbers=(float(points[at]),)))
        )
        for number, at in enumerate(kept, 1)
    )
    return _counted(replace(card, members=tuple(members)), groups.met[kept], groups.tally, data)


def _on_sample(examples: Examples, data: Dataset, task: Task) -> Regression:
    sizes = np.ones(examples.inputs.rows) if examples.weights is None else examples.weights
    if not data.weights.repeats:
        sizes = sizes * (sizes.sum() / (sizes @ sizes))
    if examples.amounts is None:
        # A thinned class changes only the base, which is fitted afresh on all the rows.
        return Regression((examples.labels == task.positive).astype(np.float64), sizes, True)
    mean, deviation = _moments(data, task)
    return Regression((examples.amounts - mean) / deviation, sizes, False)


def _moments(data: Dataset, task: Task) -> tuple[float, float]:
    assert isinstance(task.objective, SquaredError) and data.amounts is not None
    mean = data.amounts.low + data.amounts.width * task.objective.mean
    deviation = data.amounts.width * math.sqrt(task.objective.variance)
    return mean, deviation or 1.0


def _draft(shape: Shape, table: CardTable, data: Dataset, task: Task) -> Model:
    """With a rule for every premise, and no points yet."""

    def member(number: int, premise: Premise) -> Member:
        conditions = tuple(table.inputs[test.column].condition(test.codes) for test in premise)
        return Member.of_card(Rule(number, conditions, Leaf(numbers=(0.0,))))

    output = Sum((0.0,))
    if task.positive is not None:
        named = task.options.points_for
        favoured = (
            task.positive if named is None else class_named("--points-for", named, data.classes)
        )
        output = Sum((0.0,), Link.LOGISTIC, favoured, scale=_scale(task.options))
    members = tuple(member(*each) for each in enumerate(shape.premises, 1))
    columns = tuple(each.bins.column for each in table.inputs)
    return Model(data.target, data.classes, columns, members, output)


def _scale(options: LearnOptions) -> Scale:
    given = (options.base_points, options.base_odds, options.doubling_points)
    pairs = zip(given, DEFAULT_SCALE, strict=True)
    return Scale(*(float(usual if own is None else own) for own, usual in pairs))


def _groups(draft: Model, data: Dataset, task: Task) -> _Groups:
    met, tally = data.patterns(draft)
    mass = tally.mass.sum(axis=1)
    evidence = task.weighting.evidence
    sizes = mass * (1.0 if evidence is None else evidence[0])
    assert draft.sum is not None
    if scale := draft.sum.scale:
        sign = 1 if draft.sum.favoured == task.positive else -1
        regression = Regression(tally.mass[:, task.positive] / mass, sizes, True)
        return _Groups(met, tally, regression, sign / scale.log_odds_per_point)
    assert tally.totals is not None
    _, deviation = _moments(data, task)
    outcomes = tally.totals[:, 0] / mass / deviation
    return _Groups(met, tally, Regression(outcomes, sizes, False), deviation)


def _points(shape: Shape, table: CardTable, groups: _Groups, task: Task) -> tuple[float, Floats]:
    """The base, and each premise's. The band of each column with the least risk gets none."""
    regression, met = groups.regression, np.vstack([np.ones(groups.met.shape[1]), groups.met])
    fit = regression.fit(met, tolerance=1e-9)
    coefficients, start = fit.coefficients[1:].copy(), 0
    for column, bands in shape.bands.items():
        own = coefficients[start : start + len(bands)]
        if direction := table.inputs[column].direction:  # all the rows may differ from the sample
            first = int(bands[0].is_missing_alone)
            own[first:] = direction * np.array(list(accumulate(direction * own[first:], max)))
        own -= own.min()
        start += len(bands)
    step = 1.0 if regression.is_logistic else groups.unit / 50
    points = np.array([to_step(each * groups.unit, step) for each in coefficients.tolist()])
    # The base makes up for what the rounding has moved.
    moved = fit.coefficients @ met - points / groups.unit @ groups.met
    base = float(np.average(moved, weights=fit.curvatures + 1e-300)) * groups.unit
    if regression.is_logistic:
        base += _scale(task.options).even_points
    return to_step(base, step), points


def _reading_order(shape: Shape, points: Floats, groups: _Groups) -> list[int]:
    """The premises with points: by column, those that move rows most first; and then the pairs."""
    premises, sizes, variance = shape.premises, groups.regression.sizes, {}
    for column in shape.bands:
        own = [len(each) == 1 and each[0].column == column for each in premises]
        sums = points[own] @ groups.met[own]
        variance[column] = steady(
            np.average((sums - np.average(sums, weights=sizes)) ** 2, weights=sizes)
        )

    def key(index: int) -> tuple[object, ...]:
        first, *others = premises[index]
        columns = [test.column for test in premises[index]]
        return bool(others), -variance.get(first.column, 0), columns, first.is_missing_alone

    return sorted(np.flatnonzero(points).tolist(), key=key)


def _counted(card: Model, met: Flags, tally: Tally, data: Dataset) -> Model:
    def by_leaf(values: Floats) -> Floats:
        """Each rule's rows, and then the others."""
        matched = met @ values
        others = values.sum(axis=0) - matched
        return np.stack([matched, others], axis=1).reshape(-1, values.shape[1])

    counted = with_counts(
        card, *data.weights.figures(Tally(by_leaf(tally.rows), by_leaf(tally.mass)))
    )
    if not card.classes:
        return counted
    assert card.sum is not None
    sums = card.sum.base[0] + np.array([each.leaves[0].numbers[0] for each in card.members]) @ met
    rows = tally.mass * (data.weights.figures(tally)[0].sum() / tally.mass.sum())
    results = ClassResults(
        np.zeros(len(sums), dtype=np.intp),
        rows.round().astype(np.int64),
        sums if card.sum.favoured else -sums,
    )
    return with_score_counts(counted, results)
