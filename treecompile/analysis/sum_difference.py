"""What differs between two models of which one or both are sums. Their rules are compared, since
the rows that reach a cut-off cannot be listed.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from treecompile.analysis.alignment import Alignment
from treecompile.analysis.space import Space
from treecompile.ir import Condition, Member, Model, Rule
from treecompile.ir.cells import as_text
from treecompile.ir.conditions import anything

_Tests: TypeAlias = frozenset[frozenset[Condition]]
"""A rule's cases, in no order."""


def _tests(rule: Rule) -> _Tests:
    return frozenset(frozenset(case) for case in rule.cases if not any(x.is_empty for x in case))


class CardRule(NamedTuple):
    member: int
    rule: Rule
    """On the shared columns."""

    @property
    def tests(self) -> _Tests:
        return _tests(self.rule)

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self.rule.columns)

    @property
    def points(self) -> float:
        return self.rule.leaf.numbers[0]


class RuleChange(NamedTuple):
    """One side is None for a rule that was added or removed."""

    old: CardRule | None
    new: CardRule | None


class SumDifference:
    def __init__(self, old: Model, new: Model) -> None:
        self.models, self.alignment = (old, new), Alignment(old, new)
        self.of_cards = old.is_card and new.is_card
        self.of_sums = old.sum is not None and new.sum is not None
        self.changes: list[RuleChange] = []
        """Of two scorecards."""
        self.trees: list[int] = []
        """Of other sums: the indexes of the members that differ."""
        self.same = False
        if old.sum is None or new.sum is None:
            return
        same_classes = list(map(as_text, old.classes)) == list(map(as_text, new.classes))
        same_output = same_classes and replace(old.sum, base=new.sum.base) == new.sum
        if self.of_cards:
            self.changes = _paired(*(self._card_rules(side) for side in (0, 1)))
            shift = Fraction(new.sum.base[0]) - Fraction(old.sum.base[0])
            self.same = same_output and _cancel_out(self.alignment, self.changes, shift)
        else:
            members = enumerate(zip_longest(old.members, new.members))
            self.trees = [index for index, pair in members if not self._same_member(*pair)]
            self.same = same_output and old.sum.base == new.sum.base and not self.trees

    def _aligned(self, side: int, rule: Rule) -> Rule:
        conditions = self.alignment.conditions(side, rule.conditions)
        columns = self.alignment.columns
        limiting = tuple(each for each in conditions if each != anything(columns[each.column]))
        choices = tuple(
            tuple(self.alignment.conditions(side, case) for case in choice)
            for choice in rule.choices
        )
        return replace(rule, conditions=limiting, choices=choices)

    def _card_rules(self, side: int) -> list[CardRule]:
        """Those that add something to some row."""
        members = enumerate(self.models[side].members)
        rules = (CardRule(index, self._aligned(side, each.rules[0])) for index, each in members)
        return [rule for rule in rules if rule.points and rule.tests]

    def _same_member(self, old: Member | None, new: Member | None) -> bool:
        if old is None or new is None or old.first_sum != new.first_sum:
            return False
        if [leaf.numbers for leaf in old.leaves] != [leaf.numbers for leaf in new.leaves]:
            return False
        if old.logic == new.logic and all(one == other for one, other in self.alignment.in_both):
            return True
        return all(
            _tests(self._aligned(0, one)) == _tests(self._aligned(1, other))
            for one, other in zip(old.rules, new.rules, strict=True)
        )


_LIKENESSES: tuple[Callable[[CardRule], Hashable], ...] = (
    lambda each: (each.tests, each.points),
    lambda each: each.tests,
    lambda each: (each.columns, each.points),
    lambda each: (each.columns, each.rule.number),
)


def _paired(old: list[CardRule], new: list[CardRule]) -> list[RuleChange]:
    """Each old rule with the new one that is most like it, if that is not the same."""
    pairs: list[RuleChange] = []
    for likeness in _LIKENESSES:
        waiting = defaultdict[Hashable, list[CardRule]](list)
        for rule in reversed(new):
            waiting[likeness(rule)].append(rule)
        unpaired = []
        for rule in old:
            if not (alike := waiting[likeness(rule)]):
                unpaired.append(rule)
            elif (twin := alike.pop()).tests != rule.tests or twin.points != rule.points:
                pairs.append(RuleChange(rule, twin))
        old = unpaired
        new = sorted((rule for alike in waiting.values() for rule in alike), key=lambda r: r.member)
    pairs += [RuleChange(rule, None) for rule in old] + [RuleChange(None, rule) for rule in new]
    return sorted(pairs, key=lambda pair: next(filter(None, pair)).member)


def _signed(changes: list[RuleChange]) -> Iterator[tuple[_Tests, Fraction]]:
    for old, new in changes:
        if old:
            yield old.tests, -Fraction(old.points)
        if new:
            yield new.tests, Fraction(new.points)


def _cancel_out(alignment: Alignment, changes: list[RuleChange], shift: Fraction) -> bool:
    """Whether every row keeps its sum, as when a band is split or points move to the start."""
    gains = defaultdict[_Tests, Fraction](Fraction)
    for tests, points in _signed(changes):
        gains[tests] += points
    shift += gains.pop(frozenset([frozenset()]), 0)
    gains_by_case = {case: gain for tests, gain in gains.items() if gain for case in tests}
    if any(gain and list(map(len, tests)) != [1] for tests, gain in gains.items()):
        return False
    bands = {band: gain for [band], gain in gains_by_case.items()}
    space = Space(alignment.columns, bands)
    for name in {band.column for band in bands}:
        own = [(space.mask(band), gain) for band, gain in bands.items() if band.column == name]
        cells = range(space.everything[name].bit_length())
        by_cell = {sum(gain for mask, gain in own if mask >> cell & 1) for cell in cells}
        if len(by_cell) > 1:
            return False
        shift += by_cell.pop()
    return not shift
