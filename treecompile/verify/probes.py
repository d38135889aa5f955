"""Rows made from a model to catch an output that differs from it.

Every reachable leaf gets a row. Every test gets rows on and beside its thresholds, with each of
its values, and with a missing and an unseen one. Their other cells are chosen, where they can
be, so that a wrong turn at that test would change the label and not just the rule.
"""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import TypeAlias

from treecompile.analysis.mask_tree import MaskTree
from treecompile.analysis.search import Budget, OverBudget, outside
from treecompile.analysis.separation import Shape, as_tree
from treecompile.analysis.space import Box, Region, Space, intersection
from treecompile.ir import Column, Condition, Kind, Model, OneOf, Split, Value
from treecompile.ir.conditions import just_after, just_before
from treecompile.lowering.comparisons import Native
from treecompile.passes import prediction_alone

Row: TypeAlias = dict[str, Native | None]
_Probe: TypeAlias = tuple[Box, str | None, Value | None]
"""Any row of the box, but with this value in this column."""

_MOST_PROBED_LEAVES = 6_400
_MOST_SAMPLED_ROWS = 10_000
_CONTRAST_LEAVES = 8
_STEPS_PER_PROBE = 20_000


def probe_rows(model: Model) -> list[Row]:
    whole = Space.of(model)
    usual = {
        column.name: _native(column, whole.example(column.name, whole.everything[column.name]))
        for column in model.tested_columns
    }
    rows: dict[tuple[Native | None, ...], Row] = {(None,) * len(usual): dict.fromkeys(usual)}
    share = 1.0 if probes_every_test(model) else _MOST_PROBED_LEAVES / model.leaf_count
    for part in model.parts:
        for cells in _member_cells(part, share):
            row = usual | cells
            rows[tuple(row.values())] = row
    step = 1 if share == 1 else math.ceil(len(rows) / _MOST_SAMPLED_ROWS)
    return list(rows.values())[::step]


def probes_every_test(model: Model) -> bool:
    """Each probe runs through all of a sum's trees, so a large sum has only a sample of them."""
    return not model.is_ensemble or model.leaf_count <= _MOST_PROBED_LEAVES


def _native(column: Column, value: Value | None) -> Native | None:
    return None if value is None else column.native(value)


def _member_cells(model: Model, share: float) -> Iterator[Row]:
    """The cells that matter to one member, in the probes of this share of its nodes."""
    space, shape = Space.of(model), as_tree(model)

    @cache
    def example(name: str, mask: int) -> Native | None:
        return _native(model.column[name], space.example(name, mask))

    probes = _tree_probes(model, space, shape, share) if shape else _list_probes(model, space)
    for box, name, value in probes:
        cells = {column: example(column, mask) for column, mask in box.items()}
        if name is not None:
            cells[name] = _native(model.column[name], value)
        yield cells


def _values(column: Column, conditions: Sequence[Condition]) -> list[Value | None]:
    """The raw values that try out some conditions on a column."""
    if column.kind is Kind.BOOLEAN:
        return [0.0, 1.0, None]
    if column.kind is Kind.TEXT:
        named = {value for each in conditions if isinstance(each, OneOf) for value in each.values}
        unnamed = islice((value for value in column.values if value not in named), 20)
        near = [twin for value in sorted(named)[:1] for twin in (value.swapcase(), value + " ")]
        return [*sorted(named), *unnamed, *column.spellings, *near, column.unseen_value(), None]
    cuts = sorted({cut for each in conditions if not isinstance(each, OneOf) for cut in each.cuts})
    beside = (
        point
        for cut in cuts
        for point in (just_before(cut, column.kind), cut, just_after(cut, column.kind))
    )
    if column.kind is Kind.DATE:
        return [*(day for day in beside if day >= 1), None]
    # Engines differ over subnormal numbers, so beside zero take the least normal one.
    least = sys.float_info.min
    normal = (least * (1 if x > 0 else -1) if 0 < abs(x) < least else x for x in beside)
    return [*normal, 0.0, None]


def _cell(space: Space, column: Column, value: Value | None) -> int:
    if isinstance(value, str):
        value = column.read({column.name: value})
    return space.cell(column.name, value)


def _tree_probes(model: Model, space: Space, shape: Shape, share: float) -> Iterator[_Probe]:
    tree = MaskTree(space, shape, len(model.leaves) - 1)
    labels = {node: prediction_alone(model.leaves[at]) for node, at in tree.positions.items()}

    def contrasting(box: Box, taken: int, other: int) -> Box:
        for leaf, part in islice(tree.leaves(box, taken), _CONTRAST_LEAVES):
            for rival, both in islice(tree.leaves(part, other), _CONTRAST_LEAVES):
                if labels[leaf] != labels[rival]:
                    return both
        return box

    for node, box in tree.walk({}) if share == 1 else _some_nodes(tree, space, share):
        if node in labels:
            yield box, None, None
            continue
        split, (name, branches) = shape.tree.nodes[node], tree.forks[node]
        assert isinstance(split, Split)
        column, reach = model.column[name], box.get(name, space.everything[name])
        contrasts: dict[int, Box] = {}
        for value in _values(column, [branch.condition for branch in split.branches]):
            if (cell := _cell(space, column, value)) & reach:
                if cell not in contrasts:
                    taken = next(at for at, (mask, _) in enumerate(branches) if mask & cell)
                    children = branches[taken][1], branches[taken - 1][1]
                    contrasts[cell] = contrasting({**box, name: cell}, *children)
                yield contrasts[cell], name, value


def _some_nodes(tree: MaskTree, space: Space, share: float) -> Iterator[tuple[int, Box]]:
    """A seeded sample of what `tree.walk` gives, at the cost of the sample alone."""
    way_in = {
        child: (node, name, mask)
        for node, (name, branches) in tree.forks.items()
        for mask, child in branches
    }
    nodes = [0, *way_in]
    for chosen in random.Random(len(nodes)).sample(nodes, math.ceil(share * len(nodes))):
        box: Box = {}
        node = chosen
        while node in way_in:
            node, name, mask = way_in[node]
            box[name] = box.get(name, space.everything[name]) & mask
        if all(box.values()):
            yield chosen, box


def _list_probes(model: Model, space: Space) -> Iterator[_Probe]:
    regions = space.regions(rule.cases for rule in model.rules[:-1])
    regions.append(Region(len(model.rules) - 1, {}))
    whole_budget = Budget()

    def witness(index: int, box: Box) -> Box:
        """Rows of the box that get as far as this rule, and would get another label after it."""
        label = prediction_alone(model.leaves[regions[index].position])
        with suppress(OverBudget):
            whole_budget.spend(len(regions))
            earlier = [region.box for region in regions[:index]]
            budget = Budget(_STEPS_PER_PROBE)
            alike: list[Box] = []
            for position, other in chain(regions[index + 1 :], [Region(-1, {})]):
                if position < 0:
                    alike.clear()  # no later rule differs, so any row that gets here will do
                elif prediction_alone(model.leaves[position]) == label:
                    alike.append(other)
                    continue
                if (both := intersection(box, other)) is not None:
                    for found in outside(space, both, earlier + alike, budget):
                        return found
        return box

    for index, region in enumerate(regions):
        yield witness(index, region.box), None, None
    for index, (position, box) in enumerate(regions[:-1]):
        for condition in model.rules[position].all_conditions:
            column = model.column[condition.column]
            for value in _values(column, [condition]):
                cell = _cell(space, column, value)
                yield witness(index, {**box, column.name: cell}), column.name, value
