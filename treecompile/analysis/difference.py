"""Exactly where two trees or lists decide differently."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import TypeAlias

from treecompile.analysis.alignment import Alignment
from treecompile.analysis.search import Budget, OverBudget, outside
from treecompile.analysis.separation import Group, groups
from treecompile.analysis.space import Box, Region, Space, intersection
from treecompile.ir import Leaf, Model, Tree
from treecompile.ir.cells import as_text
from treecompile.ir.logic import Case

MOST_CASES = 5_000
"""Before they are merged. Two unrelated trees differ in millions."""
_MOST_PIECES = 8
"""Beyond this, a change is easier to read as one box with exceptions."""
_STEPS_PER_GROUP = 25
"""Separating one more group takes about as long as this many steps of a search."""

Pair: TypeAlias = tuple[int, int]
"""The positions of a rule of the old model and a rule of the new."""


@dataclass(frozen=True)
class Change:
    box: Box
    results: tuple[Leaf, Leaf]
    pairs: frozenset[Pair]
    """The rules that decide these rows."""
    exceptions: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """Rows that match one of these rules, by number in the old model or the new, are not meant."""
    within: tuple[int | None, int | None] = (None, None)
    """Only rows that match this rule, which has an OR that the box leaves out, are meant."""


class Difference:
    def __init__(self, old: Model, new: Model, unbounded: bool = False) -> None:
        self.models, self.alignment = (old, new), Alignment(old, new)
        self._rules = [
            [[self.alignment.conditions(side, case) for case in rule.cases] for rule in model.rules]
            for side, model in enumerate(self.models)
        ]
        self._results = [[_result(model, leaf) for leaf in model.leaves] for model in self.models]
        tests = {
            condition
            for side in self._rules
            for rule in side
            for case in rule
            for condition in case
        }
        self.space = Space(self.alignment.columns, tests)
        same = self._rules[0] == self._rules[1] and self._results[0] == self._results[1]
        self.complete = same
        """False where the search stopped at a bound, so that there may be more changes."""
        found: list[Change] = []
        if not same:
            with suppress(OverBudget):
                for change in self._search(Budget(math.inf if unbounded else None)):
                    if len(found) == MOST_CASES and not unbounded:
                        raise OverBudget
                    found.append(change)
                self.complete = True
        self.changes = _merged(self.space, found)

    def differs(self, pair: Pair) -> bool:
        return self._results[0][pair[0]] != self._results[1][pair[1]]

    def changes_prediction(self, pair: Pair) -> bool:
        return self._results[0][pair[0]][0] != self._results[1][pair[1]][0]

    def change_between(self, pair: Pair) -> Change:
        """All the rows that two rules decide. It takes no search, but may need exceptions."""
        rules = [model.rules[at] for model, at in zip(self.models, pair, strict=True)]
        old, new = (self._outline(side[at]) for side, at in zip(self._rules, pair, strict=True))
        both = intersection(old, new) or {}
        ahead = [
            []
            if isinstance(model.logic, Tree) and rules[side].conditions
            else [region for region in self._regions[side] if region.position < pair[side]]
            for side, model in enumerate(self.models)
        ]
        in_old, in_new = (rule.number if rule.choices else None for rule in rules)
        return replace(self._change(both, pair, ahead), within=(in_old, in_new))

    def _outline(self, cases: list[Case]) -> Box:
        """The least box that holds them all."""
        first, *others = map(self.space.box, cases)
        for other in others:
            first = {name: mask | other[name] for name, mask in first.items() if name in other}
        return first

    @cached_property
    def _regions(self) -> list[list[Region]]:
        # A last rule with no conditions takes what is left, so it takes no part in a separation.
        return [self.space.regions(side if any(side[-1]) else side[:-1]) for side in self._rules]

    def _change(self, box: Box, pair: Pair, ahead: Sequence[Sequence[Region]] = ((), ())) -> Change:
        old, new = self.models
        in_old, in_new = (
            tuple(
                dict.fromkeys(
                    model.member.rule_numbers[position]
                    for position, other in regions
                    if position != own and intersection(box, other) is not None
                )
            )
            for model, regions, own in zip(self.models, ahead, pair, strict=True)
        )
        results = old.leaves[pair[0]].without_figures(), new.leaves[pair[1]].without_figures()
        return Change(box, results, frozenset([pair]), (in_old, in_new))

    def _search(self, budget: Budget) -> Iterator[Change]:
        for outer in groups(self.space, Group({}, *self._regions)):
            budget.spend(max(0, len(outer.followers) - 1))
            inner_groups = groups(self.space, Group(outer.box, outer.followers, outer.regions))
            for earlier, inner in enumerate(inner_groups):
                if earlier:
                    budget.spend(_STEPS_PER_GROUP)
                yield from self._changes_in(inner, budget)

    def _changes_in(self, group: Group, budget: Budget) -> Iterator[Change]:
        old = _deciders(self.space, self.models[0], group.box, group.followers)
        new = _deciders(self.space, self.models[1], group.box, group.regions)
        for i, j in product(range(len(old)), range(len(new))):
            if i or j:
                budget.spend(1)
            pair = old[i].position, new[j].position
            within_old = intersection(group.box, old[i].box) if self.differs(pair) else None
            both = None if within_old is None else intersection(within_old, new[j].box)
            if both is None:
                continue
            earlier = [region.box for region in (*old[:i], *new[:j])]
            pieces = list(islice(outside(self.space, both, earlier, budget), _MOST_PIECES + 1))
            if len(pieces) <= _MOST_PIECES:
                yield from (self._change(piece, pair) for piece in pieces)
            else:
                # A rule cannot be an exception to itself, so its own earlier cases are cut away.
                ahead = old[:i], new[:j]
                own = [
                    region.box
                    for at, side in zip(pair, ahead, strict=True)
                    for region in side
                    if region.position == at
                ]
                pieces = list(outside(self.space, both, own, budget)) if own else [both]
                yield from (self._change(piece, pair, ahead) for piece in pieces)


def _result(model: Model, leaf: Leaf) -> tuple[str | float, Hashable]:
    """The prediction and the stated chances, in a form that two models can share."""
    if leaf.label is None:
        return leaf.numbers[0], None
    # 96% of one class is 4% of the other, though not to the last bit.
    chances = zip(model.classes, leaf.chances or (), strict=False)
    rounded = frozenset((as_text(label), round(chance, 14)) for label, chance in chances if chance)
    return as_text(leaf.label), rounded


def _deciders(space: Space, model: Model, box: Box, regions: Sequence[Region]) -> list[Region]:
    """The rules that may decide rows of a box, ending with one that takes all that is left."""
    for count, region in enumerate(regions, 1):
        if all(not box.get(name, space.everything[name]) & ~m for name, m in region.box.items()):
            return list(regions[:count])
    return [*regions, Region(len(model.leaves) - 1, {})]


def _merged(space: Space, changes: list[Change]) -> list[Change]:
    """Join changes of one kind whose boxes differ in a single column, until no more do."""
    count = None
    while count != len(changes):
        count, by_kind = len(changes), defaultdict[object, list[Change]](list)
        for change in changes:
            box = {
                name: mask for name, mask in change.box.items() if mask != space.everything[name]
            }
            kind = change.results, change.exceptions, frozenset(box)
            by_kind[kind].append(replace(change, box=box))
        changes = [change for alike in by_kind.values() for change in _joined(alike)]
    return sorted(changes, key=lambda change: min(change.pairs))


def _joined(alike: list[Change]) -> list[Change]:
    for name in reversed(alike[0].box) if len(alike) > 1 else ():
        joined: dict[object, Change] = {}
        for change in alike:
            rest = frozenset(item for item in change.box.items() if item[0] != name)
            if (twin := joined.setdefault(rest, change)) is not change:
                box = {**twin.box, name: twin.box[name] | change.box[name]}
                joined[rest] = replace(twin, box=box, pairs=twin.pairs | change.pairs)
        alike = list(joined.values())
    return alike
