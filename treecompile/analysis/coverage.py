"""Which rules of a list can fire, which overlap, and whether some row matches none."""

from dataclasses import dataclass, field
from itertools import combinations

from treecompile.analysis.search import Budget, OverBudget, outside
from treecompile.analysis.separation import Group, groups
from treecompile.analysis.space import Box, Space, intersection
from treecompile.ir import Model, RuleList


@dataclass
class Coverage:
    """Rules are given by position."""

    space: Space
    contradictory: set[int] = field(default_factory=set)
    shadowed: set[int] = field(default_factory=set)
    unchecked: set[int] = field(default_factory=set)
    """Past the work budget."""
    gap: Box | None = None
    """Rows that no rule matches. Looked for only where there is no default."""
    overlap: tuple[int, int, Box] | None = None
    """Two rules that give different things. Looked for only in a list declared disjoint."""


def coverage(model: Model) -> Coverage:
    logic = model.logic
    assert isinstance(logic, RuleList)
    space, budget = Space.of(model), Budget()
    regions = space.regions(rule.cases for rule in logic.rules)
    found = Coverage(space, contradictory=set(range(len(logic.rules))) - {at for at, _ in regions})
    fires: set[int] = set()
    for group in groups(space, Group({}, regions)):
        waiting = [region.position for region in reversed(group.regions)]
        try:
            if logic.disjoint and not found.overlap:
                found.overlap = _overlap(model, group, budget)
            earlier: list[Box] = []
            for position, box in group.regions:
                # A rule lies wholly within its group, since none straddles a split.
                if next(outside(space, box, earlier, budget), None) is not None:
                    fires.add(position)
                    earlier.append(box)
                else:
                    found.shadowed.add(position)
                if len(waiting) > 1:  # the last stays, to be named if the search for a gap runs out
                    waiting.pop()
            # A lone rule fills its group, or they would have separated.
            if model.default is None and found.gap is None and len(earlier) != 1:
                found.gap = next(outside(space, group.box, earlier, budget), None)
        except OverBudget:
            found.unchecked.update(waiting)
    found.shadowed -= fires  # by another of its cases
    return found


def _overlap(model: Model, group: Group, budget: Budget) -> tuple[int, int, Box] | None:
    for first, second in combinations(group.regions, 2):
        budget.spend(1)
        one, other = (model.leaves[each.position].without_figures() for each in (first, second))
        if one != other and (both := intersection(first.box, second.box)) is not None:
            return first.position, second.position, both
    return None
