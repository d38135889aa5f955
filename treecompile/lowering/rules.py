"""A model's rules in words, with their figures."""

from functools import cache, reduce
from typing import NamedTuple

from treecompile.ir import Condition, Label, Leaf, Member, Model, Prediction, RuleList, Tree
from treecompile.ir.columns import whole_if_possible
from treecompile.ir.errors import LimitError
from treecompile.ir.leaves import prediction_of, shares_of
from treecompile.lowering import wording

MAX_WORDED_TESTS = 400_000
"""On all the paths of an ensemble. 1,000 trees of depth 6 fit, and read back in seconds."""


class RuleView(NamedTuple):
    number: int
    label: Label | None
    tests: list[str]
    verdict: str
    """What follows THEN."""
    rows: int | None
    right: int | None
    confidence: float | None
    support: dict[Label, float]
    numbers: tuple[int | float, ...]
    chance: float | None
    """Of the positive class, where the rule states it."""
    rate: float | None
    """The positive class's share of the rule's counted rows."""
    record: str
    """Such as `3 rows, 100% right`; nothing where no rows have been counted."""
    columns: tuple[str, ...]
    name: str

    @property
    def title(self) -> str:
        """Its number, and its name if it has one."""
        return wording.rule_title(self.number, self.name)

    @property
    def prediction(self) -> Prediction:
        return prediction_of(self.label, self.numbers)

    @property
    def text(self) -> str:
        if self.tests:
            return f"IF {' AND '.join(self.tests)} THEN {self.verdict}"
        return f"OTHERWISE {self.verdict}"

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows and self.right is not None else None


def rules_of(model: Model, member: Member) -> list[RuleView]:
    """In rule order, the default last."""
    average = _rate(model, reduce(Leaf.plus, member.leaves)) if model.positive is not None else None

    @cache
    def worded(condition: Condition) -> list[str]:
        return wording.tests(condition, model.column[condition.column])

    views = []
    for rule, mass in zip(member.rules, member.masses, strict=True):
        leaf, right, confidence, support, chance = rule.leaf, None, None, {}, None
        if leaf.label is not None:
            own = model.class_index[leaf.label]
            right = leaf.counts[own] if leaf.counts else None
            basis = leaf.chances or mass or ()
            support = {c: part for c, part in zip(model.classes, basis, strict=False) if part}
            confidence = shares[own] if (shares := leaf.chances or shares_of(mass)) else None
        if leaf.chances and model.positive is not None:
            chance = leaf.chances[model.class_index[model.positive]]
        rate = None if average is None else _rate(model, leaf)
        # Training chose the rule for its rate, so the stated chance is the fairer figure there.
        risk = chance if chance is not None and model.training else rate
        tests = [test for condition in rule.conditions for test in worded(condition)]
        if rule.choices:
            tests += wording.choices(rule, model.column, alone=not rule.conditions)
        views.append(
            RuleView(
                rule.number,
                leaf.label,
                tests,
                _added(model, member, leaf) if model.sum else _decided(model, leaf),
                leaf.rows,
                right,
                confidence,
                support,
                tuple(map(whole_if_possible, leaf.numbers)),
                chance,
                rate,
                _record(leaf, right, risk, average),
                rule.columns,
                rule.name,
            )
        )
    return views


def check_can_be_worded(ensemble: Model) -> None:
    tests = 0
    for member in ensemble.members:
        tests += _tests_on_paths(member.logic)
        if tests > MAX_WORDED_TESTS:
            raise LimitError(
                f"Written as rules, this ensemble would have more than {MAX_WORDED_TESTS:,} tests, "
                "which is the limit. model.json holds it exactly."
            )


def _tests_on_paths(logic: Tree | RuleList) -> int:
    if isinstance(logic, RuleList):
        return sum(len(rule.all_conditions) for rule in logic.rules)
    depths, tests = [0] * len(logic.nodes), 0
    for index, node in enumerate(logic.nodes):
        if isinstance(node, Leaf):
            tests += depths[index]
            continue
        for _, child in node.branches:
            depths[child] = depths[index] + 1
    return tests


def _rate(model: Model, leaf: Leaf) -> float | None:
    shares = shares_of(leaf.mass)
    return shares[model.class_index[model.positive]] if shares and len(shares) == 2 else None


def _decided(model: Model, leaf: Leaf) -> str:
    return f"{wording.name(model.target)} is {result_of(model, leaf)}"


def result_of(model: Model, leaf: Leaf) -> str:
    """A label or an amount, with any stated chances."""
    verdict = wording.literal(leaf.prediction)
    stated = ", ".join(
        f"{wording.exact_percent(chance)} OF {wording.literal(label)}"
        for label, chance in stated_chances(model, leaf).items()
    )
    return f"{verdict} WITH CHANCE {stated}" if stated else verdict


def stated_chances(model: Model, leaf: Leaf) -> dict[Label, float]:
    """Without those that go without saying."""
    if leaf.chances is None:
        return {}
    chances = dict(zip(model.classes, leaf.chances, strict=True))
    if len(chances) != 2:
        return {label: chance for label, chance in chances.items() if chance}
    named = model.classes[1] if model.positive is None else model.positive
    other = leaf.chances[1 - model.class_index[named]]
    return {named: chances[named]} if 1 - chances[named] == other else chances


def _added(model: Model, member: Member, leaf: Leaf) -> str:
    return f"ADD {addends(model, leaf.numbers, member.first_sum)}"


def addends(model: Model, numbers: tuple[float, ...], first_sum: int = 0) -> str:
    """`34 POINTS`, `0.25`, or `0.25 FOR "a", 0.1 FOR "b"`."""
    assert model.sum is not None
    if len(model.sum.base) == 1:
        number = wording.literal(numbers[0])
        if not (model.classes and model.is_card):
            return number
        return f"{number} {'POINT' if abs(numbers[0]) == 1 else 'POINTS'}"
    return ", ".join(
        f"{wording.literal(number)} FOR {wording.literal(label)}"
        for number, label in zip(numbers, model.classes[first_sum:], strict=False)
    )


def _record(leaf: Leaf, right: int | None, risk: float | None, average: float | None) -> str:
    if not leaf.rows:
        return "" if leaf.rows is None else "no rows"
    rows = wording.counted(leaf.rows, "row")
    if risk is not None and average:
        return f"{rows}, {wording.times(risk / average)} the average risk"
    if right is not None:
        return f"{rows}, {wording.percent(right / leaf.rows)} right"
    if leaf.error is not None:
        return f"{rows}, typical error {wording.amount(leaf.error)}"
    return rows
