"""The rule-list learner, which needs rows and so works on a bounded sample."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from treecompile.data.typed import Examples
from treecompile.ir import Condition, Leaf, Member, Model, Rule, RuleList
from treecompile.ir.limits import MAX_DEPTH
from treecompile.ir.logic import Reach, narrowed
from treecompile.learning.dataset import Dataset, canonical_order
from treecompile.learning.in_memory.binned import Binned
from treecompile.learning.in_memory.targets import Targets
from treecompile.learning.rules.harvest import harvest
from treecompile.learning.rules.regions import Region, regions
from treecompile.learning.rules.row_sets import RowSets
from treecompile.learning.rules.search import RuleSearch
from treecompile.learning.sampling import SAMPLE_ROWS, search_sample
from treecompile.learning.splitter import Splitter
from treecompile.learning.task import Task
from treecompile.learning.trees import is_small

_THOROUGH_ROWS = 10_000
_COPIES_PER_WEIGHTED_ROW = 4


def learn_rule_list(data: Dataset, task: Task) -> Model:
    """Its counts are for the caller to make, on all the rows."""
    options, weighting = task.options, task.weighting
    examples = _unweighted(search_sample(data), data.weights.repeats)
    drawn = np.bincount(examples.labels, minlength=len(data.classes))
    mass_per_row = data.totals.weight / np.maximum(drawn, 1)
    evidence = mass_per_row if weighting.evidence is None else mass_per_row * weighting.evidence
    # A sample is no more evidence than its rows.
    evidence = evidence / max(1.0, float((evidence**2 @ drawn) / (evidence @ drawn)))
    objective = replace(task.objective, evidence=None if (evidence == 1).all() else evidence)
    min_rows = weighting.min_mass / mass_per_row[drawn > 0].min()

    small = is_small(data, _THOROUGH_ROWS)
    table = Binned.of(examples, exact=small)
    columns = tuple(bins.column for bins in table.bins)
    directions = task.directions_of([column.name for column in columns])
    splitter = Splitter(table.bins, objective, min_rows, False, directions)
    rules: list[Rule] = []
    for region in regions(table, splitter, options.max_depth or MAX_DEPTH, options.max_leaves):
        for tests, label in _searched(region, examples, table, splitter, small):
            start: Reach = {}
            merged = reduce(narrowed, (*region.tests, *tests), start)
            rules.append(Rule(len(rules) + 1, tuple(merged.values()), Leaf(data.classes[label])))
    member = Member(RuleList(tuple(rules[:-1])), rules[-1].leaf)
    return Model(data.target, data.classes, columns, (member,))


def _searched(
    region: Region, examples: Examples, table: Binned, splitter: Splitter, small: bool
) -> Iterator[tuple[list[Condition], int]]:
    """A region's rules, each with its class. The last has no tests."""
    classes, objective = region.classes, splitter.objective
    renumbered = np.full(len(examples.classes), -1, dtype=np.int16)
    renumbered[classes] = np.arange(len(classes))
    labels = renumbered[examples.labels]
    # The rows of any other class are wrong whatever the rules, so they need not be looked at.
    rows = region.rows[labels[region.rows] >= 0]
    examples = replace(examples, labels=labels, classes=tuple(classes.tolist())).take(rows)
    if objective.evidence is not None:
        objective = replace(objective, evidence=objective.evidence[classes])
    table = replace(table, targets=Targets(len(classes), labels, None))
    material = harvest(table, rows, replace(splitter, objective=objective), small)
    sets = RowSets(examples, material)
    search = RuleSearch(material, sets, objective, splitter.min_mass, region.most_tests, small)
    premises = search.run(region.most_rules and region.most_rules - 1)
    commonest = objective.scaled(sets.count(sets.decided_by(premises))).argmax(axis=0)
    for premise, label in zip([*premises, ()], classes[commonest].tolist(), strict=True):
        yield [material.tests[test] for test in premise], label


def _unweighted(examples: Examples, repeats: bool) -> Examples:
    """In canonical order, with each row there as often as its weight says."""
    if examples.weights is not None:
        order = canonical_order(examples)
        running = examples.weights[order].cumsum()
        size = min(SAMPLE_ROWS, running[-1] if repeats else len(order) * _COPIES_PER_WEIGHTED_ROW)
        copies = np.diff(np.floor(running * (size / running[-1]) + 0.5), prepend=0)
        examples = replace(examples.take(np.repeat(order, copies.astype(np.intp))), weights=None)
    return examples.take(canonical_order(examples))
