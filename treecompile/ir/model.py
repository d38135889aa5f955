"""The whole model: columns, members and an output."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from treecompile.ir.columns import Column
from treecompile.ir.conditions import Condition
from treecompile.ir.figures import Training
from treecompile.ir.leaves import Label, Leaf, Prediction, prediction_of, shares_of
from treecompile.ir.logic import Rule, RuleList, Tree
from treecompile.ir.members import Member
from treecompile.ir.sums import Link, Sum


class Outcome(NamedTuple):
    """What one rule gives."""

    number: int
    label: Label | None
    shares: tuple[float, ...] | None
    """Per class. None where no chance is stated and no counted row supports an estimate."""
    confidence: float | None
    numbers: tuple[float, ...] = ()

    @property
    def prediction(self) -> Prediction:
        return prediction_of(self.label, self.numbers)


@dataclass(frozen=True)
class Model:
    target: str
    classes: tuple[Label, ...]
    """Sorted, and all of one type. Empty where the model gives an amount."""
    columns: tuple[Column, ...]
    """Sorted by name. May include inputs that no member tests."""
    members: tuple[Member, ...]
    sum: Sum | None = None
    """Without one there is a single member, whose leaf decides."""
    positive: Label | None = None
    """Of two classes, the one whose risk the model ranks, if it was made to."""
    training: Training | None = None
    score_counts: tuple[tuple[float, int, int], ...] = ()
    """Of one sum for two classes: rising sums, each with its counted rows of either class."""
    odd_cells: tuple[tuple[str, int, int], ...] = ()
    """Of rows counted after learning: each tested column, its gaps and its unknown values."""

    @cached_property
    def column(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def tested_columns(self) -> tuple[Column, ...]:
        tested = {condition.column for condition in self.conditions()}
        return tuple(column for column in self.columns if column.name in tested)

    def conditions(self) -> Iterator[Condition]:
        return (condition for member in self.members for condition in member.conditions())

    @cached_property
    def class_index(self) -> dict[Label | None, int]:
        return {label: index for index, label in enumerate(self.classes)}

    @property
    def counted(self) -> bool:
        return bool(self.members) and self.members[0].leaves[0].counts is not None

    @cached_property
    def has_shares(self) -> bool:
        if self.sum:
            return bool(self.classes) and self.sum.link is not Link.NONE
        return any(outcome.shares for outcome in self.outcomes)

    @cached_property
    def is_card(self) -> bool:
        """Whether it is a scorecard: one sum of single rules, each with its own number."""
        if self.sum is None or len(self.sum.base) > 1 or self.sum.link is Link.MEAN:
            return False
        single = all(
            isinstance(member.logic, RuleList)
            and len(member.logic.rules) == 1
            and member.default is not None
            and member.default.numbers == (0,)
            for member in self.members
        )
        return single and len({m.rule_numbers[0] for m in self.members}) == len(self.members)

    @property
    def is_ensemble(self) -> bool:
        """A sum whose rules nobody reads one by one."""
        return self.sum is not None and not self.is_card

    @cached_property
    def leaf_count(self) -> int:
        """Of all the members, with their defaults."""
        return sum(len(member.leaves) for member in self.members)

    @cached_property
    def rule_names(self) -> dict[int, str]:
        """By number, of the rules that have one. An ensemble's have none."""
        return {n: name for member in self.members for n, name in member.rule_names.items()}

    def reason_code(self, number: int) -> str:
        return self.rule_names.get(number) or str(number)

    @cached_property
    def parts(self) -> tuple["Model", ...]:
        """Each member as a model of its own. A sum's parts give their leaves' numbers."""
        if self.sum is None:
            return (self,)
        return tuple(Model(self.target, (), self.columns, (member,)) for member in self.members)

    def without_figures(self) -> "Model":
        """The same answers, with nothing that was counted or measured."""
        members = (
            each.with_leaves(map(Leaf.without_figures, each.leaves)) for each in self.members
        )
        return replace(self, members=tuple(members), training=None, score_counts=(), odd_cells=())

    # The rest is for a model that is not a sum, and so for each of a sum's parts.

    @property
    def member(self) -> Member:
        assert self.sum is None
        return self.members[0]

    @property
    def logic(self) -> Tree | RuleList:
        return self.member.logic

    @property
    def default(self) -> Leaf | None:
        return self.member.default

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        return self.member.leaves

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.member.rules

    @cached_property
    def outcomes(self) -> tuple[Outcome, ...]:
        member, outcomes = self.member, []
        for number, leaf, mass in zip(
            member.rule_numbers, member.leaves, member.masses, strict=True
        ):
            shares = (leaf.chances or shares_of(mass)) if self.classes else None
            confidence = shares[self.class_index[leaf.label]] if shares else None
            outcomes.append(Outcome(number, leaf.label, shares, confidence, leaf.numbers))
        return tuple(outcomes)

    def with_logic(self, logic: Tree | RuleList, default: Leaf | None) -> "Model":
        return replace(self, members=(replace(self.member, logic=logic, default=default),))

    def with_leaves(self, leaves: Iterable[Leaf]) -> "Model":
        return replace(self, members=(self.member.with_leaves(leaves),))
