"""A scorecard as people read it: column by column."""

from typing import NamedTuple

from treecompile.ir import Column, Condition, Kind, Rule, Value
from treecompile.ir.conditions import uncovered
from treecompile.lowering import wording
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.rules import RuleView


class CardLine(NamedTuple):
    rule: RuleView
    phrases: list[str]
    """Its tests, without the column's name unless it tests several."""
    points: float
    also: str = ""
    """Such as `missing or unseen`: the values that it takes without naming them."""


class CardGroup(NamedTuple):
    """The rules that test the same columns."""

    columns: tuple[str, ...]
    lines: list[CardLine]
    remarks: list[tuple[str, float]]
    """The values that no rule takes, or that several take without naming them, and their points."""


def card_groups(view: Lowered) -> list[CardGroup]:
    """In the order of their first rules."""
    by_columns: dict[tuple[str, ...], list[tuple[Rule, RuleView]]] = {}
    for member, rules in zip(view.ir.members, view.member_rules, strict=True):
        by_columns.setdefault(tuple(sorted(rules[0].columns)), []).append(
            (member.rules[0], rules[0])
        )
    groups = []
    for columns, pairs in by_columns.items():
        if len(columns) == 1 and not any(rule.choices for rule, _ in pairs):
            groups.append(_of_one(view.ir.column[columns[0]], pairs))
        else:
            lines = [CardLine(worded, worded.tests, worded.numbers[0]) for _, worded in pairs]
            groups.append(CardGroup(columns, lines, [("anything else", 0)]))
    return groups


def _of_one(column: Column, pairs: list[tuple[Rule, RuleView]]) -> CardGroup:
    conditions = [rule.conditions[0] for rule, _ in pairs]
    lines = [
        CardLine(worded, wording.phrases(rule.conditions[0], column), worded.numbers[0])
        for rule, worded in pairs
    ]

    def met_by(value: Value | None) -> tuple[int, ...]:
        return tuple(at for at, condition in enumerate(conditions) if condition.holds(value))

    others: dict[tuple[int, ...], list[str]] = {}
    if _leaves_some_out(column, conditions):
        others[()] = ["anything else"]
    # A rule's words name the missing value that it takes, unless that goes by a stand-in.
    if column.stand_in is not None or not met_by(None):
        others.setdefault(met_by(None), []).append("missing")
    if column.kind is Kind.TEXT:
        others.setdefault(met_by(column.unseen_value()), []).append("unseen")
    remarks = []
    for met, names in others.items():
        if len(met) == 1:
            lines[met[0]] = lines[met[0]]._replace(also=wording.series(names, "or"))
            continue
        numbers = [lines[at].rule.number for at in met]
        route = f", by {wording.rule_numbers(numbers)}" if met else ""
        remarks.append((wording.series(names, "or") + route, sum(lines[at].points for at in met)))
    return CardGroup((column.name,), lines, remarks)


def _leaves_some_out(column: Column, conditions: list[Condition]) -> bool:
    """Whether a value that is neither missing nor unseen can meet none of them."""
    rest = uncovered(conditions).with_missing(False)
    if column.kind is Kind.TEXT and not column.pooled:
        return any(map(rest.holds, column.values))
    return not rest.is_empty
