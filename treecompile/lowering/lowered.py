"""The one lowered form: the `model` that every template sees. docs/templates.md describes it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from treecompile.analysis.space import Space, intersection
from treecompile.ir import (
    Label,
    Leaf,
    Link,
    Member,
    Model,
    Outcome,
    Rule,
    RuleList,
    Scale,
    Split,
    Tree,
)
from treecompile.ir.columns import whole_if_possible
from treecompile.ir.errors import OptionError
from treecompile.ir.evaluator import reason_order
from treecompile.lowering import sentences, wording
from treecompile.lowering.comparisons import Comparison, lower_bound
from treecompile.lowering.reading import small_letters
from treecompile.lowering.rules import RuleView, addends, check_can_be_worded, rules_of
from treecompile.lowering.steps import ColumnView, Step, steps_of
from treecompile.lowering.tables import Tables, tables_of
from treecompile.passes import prediction_alone, simplify

MOST_WRITTEN_LEAVES = 150
"""Nobody reads an ensemble with more, and tables score it faster than tests do."""


class Term(NamedTuple):
    """Code that gives numbers to add: a tree, or some rules of a card that cannot overlap."""

    steps: list[Step]
    columns: list[ColumnView]
    first_sum: int
    width: int
    """How many numbers it gives, for the sums from `first_sum` on."""

    def for_every_sum(self, outcome: Outcome, sums: int) -> tuple[float, ...]:
        after = sums - self.first_sum - self.width
        return (0.0,) * self.first_sum + outcome.numbers + (0.0,) * after


class SumView(NamedTuple):
    base: tuple[int | float, ...]
    link: Link
    members: int
    """What the mean divides by."""
    whole: bool
    """Whether every sum is a whole number that 32 bits hold."""
    favoured: Label | None
    """With one sum for two classes: the label where `threshold` holds, and `other` elsewhere."""
    other: Label | None
    threshold: Comparison
    scale: Scale | None

    @property
    def truth_operator(self) -> str | None:
        """Where the labels are true and false: what compares a sum with the threshold for true."""
        if not isinstance(self.favoured, bool):
            return None
        operator = self.threshold.operator
        return operator if self.favoured else {">": "<=", ">=": "<"}[operator]


class Lowered:
    def __init__(self, model: Model) -> None:
        self.ir = model
        self.target = model.target
        self.classes = model.classes
        self.positive = model.positive
        self.training = model.training
        self.counted = model.counted
        self.is_card = model.is_card
        self.is_ensemble = model.is_ensemble
        self.is_tree = model.sum is None and isinstance(model.logic, Tree)
        self.disjoint = not model.is_card and all(
            isinstance(member.logic, Tree) or member.logic.disjoint for member in model.members
        )
        self.columns = [ColumnView.of(column) for column in model.tested_columns]
        self._views = {view.name: view for view in self.columns}

    # In words

    @cached_property
    def size(self) -> str:
        model = self.ir
        if model.is_card:
            return f"a scorecard of {wording.counted(len(model.members), 'rule')}"
        leaves = model.leaf_count - sum(member.default is not None for member in model.members)
        if model.sum:
            trees = wording.counted(len(model.members), "tree")
            return f"an ensemble of {trees} with {wording.counted(leaves, 'leaf', 'leaves')}"
        if self.is_tree:
            return f"a tree of {wording.counted(leaves, 'leaf', 'leaves')}"
        rules = f"a list of {wording.counted(leaves, 'rule')}"
        return f"{rules} and a default" if model.default else rules

    @property
    def counted_row(self) -> str:
        """What to call a row that the rules' figures are of."""
        return "training row" if self.training else "counted row"

    @property
    def counted_rows(self) -> str:
        return f"{self.counted_row}s"

    @property
    def assumptions(self) -> list[str]:
        return sentences.assumptions(self.ir.tested_columns)

    @property
    def relied_on(self) -> list[str]:
        """Every sentence that is not a rule, nor about a sum's output."""
        return sentences.relied_on(self.ir, self.disjoint)

    @property
    def rule_names(self) -> dict[int, str]:
        return self.ir.rule_names

    @property
    def start(self) -> str:
        assert self.ir.sum is not None
        return f"START AT {addends(self.ir, self.ir.sum.base)}"

    @property
    def conclusion(self) -> list[str]:
        return sentences.conclusion(self.ir)

    @cached_property
    def member_rules(self) -> list[list[RuleView]]:
        if self.ir.sum:
            check_can_be_worded(self.ir)
        return [rules_of(self.ir, member) for member in self.ir.members]

    @cached_property
    def rules(self) -> list[RuleView]:
        if self.is_card:
            return [rules[0] for rules in self.member_rules]
        return [rule for rules in self.member_rules for rule in rules]

    @property
    def ir_rules(self) -> Sequence[Rule]:
        """What each of `rules` puts into words. Not for an ensemble."""
        return [member.rules[0] for member in self.ir.members] if self.is_card else self.ir.rules

    # As code

    @cached_property
    def steps(self) -> list[Step]:
        if self.ir.sum is not None:
            raise OptionError("This model is a sum, so it has `terms` in place of `steps`.")
        return steps_of(self.ir, self._views)

    @cached_property
    def label_steps(self) -> list[Step]:
        """For code that gives predictions alone, and so may merge leaves with other shares."""
        if self.is_tree and _has_twin_leaves(self.ir):
            return steps_of(simplify(self.ir, prediction_alone), self._views)
        return self.steps

    @cached_property
    def sum(self) -> SumView | None:
        if (output := self.ir.sum) is None:
            return None
        members, favoured, other = self.ir.members, None, None
        if self.classes and len(output.base) == 1:
            favoured, other = self.classes[output.favoured], self.classes[1 - output.favoured]
        points = [*output.base, *(member.leaves[0].numbers[0] for member in members)]
        whole = self.is_card and all(p == int(p) for p in points) and sum(map(abs, points)) < 2**31
        base = tuple(map(whole_if_possible, output.base))
        threshold = lower_bound(output.threshold)
        return SumView(
            base, output.link, len(members), whole, favoured, other, threshold, output.scale
        )

    @cached_property
    def terms(self) -> list[Term]:
        """To add to the base, in order."""
        parts = _bands(self.ir) if self.is_card else self.ir.parts
        return [
            Term(
                steps_of(part, self._views),
                [self._views[column.name] for column in part.tested_columns],
                part.member.first_sum,
                len(part.leaves[0].numbers),
            )
            for part in parts
        ]

    @cached_property
    def small_letters(self) -> dict[str, str]:
        """What folding text for this model does to letters outside ASCII."""
        return small_letters(self.ir.tested_columns)

    @cached_property
    def is_large(self) -> bool:
        """Whether it is an ensemble that code should hold as `tables`, and not as `terms`."""
        return self.is_ensemble and self.ir.leaf_count > MOST_WRITTEN_LEAVES

    @property
    def tables(self) -> Tables:
        return tables_of(self.ir)

    @cached_property
    def reason_numbers(self) -> list[int]:
        """The rules of a card that can be reasons, the heaviest first."""
        return [self.ir.members[index].rule_numbers[0] for index in reason_order(self.ir)]

    @cached_property
    def card_steps(self) -> dict[int, list[Step]]:
        """Each rule of a card alone, by its number."""
        return {part.rules[0].number: steps_of(part, self._views) for part in self.ir.parts}


def _has_twin_leaves(model: Model) -> bool:
    """Whether two leaves of one split give the same prediction."""
    assert isinstance(model.logic, Tree)
    nodes = model.logic.nodes
    for split in (node for node in nodes if isinstance(node, Split)):
        children = [nodes[child] for _, child in split.branches]
        given = [prediction_alone(child) for child in children if isinstance(child, Leaf)]
        if len(set(given)) < len(given):
            return True
    return False


def _bands(card: Model) -> list[Model]:
    """Neighbouring rules that no row can meet two of, each run as one first-match list."""
    space, runs = Space.of(card), list[list[Member]]()
    for member in card.members:
        box = space.box(member.rules[0].conditions)
        earlier = (space.box(other.rules[0].conditions) for other in (runs[-1] if runs else ()))
        if runs and all(
            other.keys() == box.keys() and intersection(box, other) is None for other in earlier
        ):
            runs[-1].append(member)
        else:
            runs.append([member])
    lists = (replace(run[0], logic=RuleList(tuple(m.rules[0] for m in run))) for run in runs)
    return [Model(card.target, (), card.columns, (member,)) for member in lists]
