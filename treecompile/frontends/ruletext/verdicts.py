"""What the rules of a first-match list give: labels, with or without chances, or amounts."""

import math
from collections import Counter
from typing import NamedTuple

from lark import Token

from treecompile.frontends.ruletext.labels import known_class, label_of, read_classes, read_positive
from treecompile.frontends.ruletext.statements import Statements, Verdict
from treecompile.frontends.ruletext.tokens import (
    error_at,
    moderate_number,
    name_of,
    number_of,
    place_of,
)
from treecompile.ir import Label, Leaf
from treecompile.ir.limits import MAX_CLASSES
from treecompile.lowering import wording


class Verdicts(NamedTuple):
    classes: tuple[Label, ...]
    positive: Label | None
    leaves: list[Leaf]


def read_target(names: list[Token]) -> str:
    target = name_of(names[0])
    for name in names:
        if name_of(name) != target:
            problem = f"all rules must decide one column. Did you mean {wording.name(target)}?"
            raise error_at(name, problem)
    return target


def read_verdicts(statements: Statements, verdicts: list[Verdict], notes: list[str]) -> Verdicts:
    if statements.amount or _are_amounts(statements, [verdict.value for verdict in verdicts]):
        refuse_classes(statements)
        return Verdicts((), None, list(map(_amount, verdicts)))
    used = [verdict.value for verdict in verdicts]
    named = [chance.label for verdict in verdicts for chance in verdict.chances if chance.label]
    if not statements.classes:
        # A class that only a chance names is a slip, unless it is the missing second one, or
        # all the rules name it.
        given, uses = set(map(label_of, used)), Counter(map(label_of, named))
        used += [each for each in named if len(given) == 1 or uses[label_of(each)] == len(verdicts)]
    classes = read_classes(statements, used, notes)
    positive = read_positive(statements, classes, _implied_positive(verdicts))
    if len(classes) == 2:
        _check_bare_chances(verdicts, classes, positive)
    bare = [verdict.value for verdict in verdicts if not verdict.chances]
    if 0 < len(bare) < len(verdicts):
        notes.append(
            f"{place_of(bare[0], capital=True)}: this rule states no chance, though others do."
        )
    leaves = [Leaf(label_of(each.value), chances=_chances(each, classes)) for each in verdicts]
    return Verdicts(classes, positive, leaves)


def _are_amounts(statements: Statements, values: list[Token]) -> bool:
    """Plain whole numbers are classes."""
    if statements.classes or any(value.type != "NUMBER" for value in values):
        return False
    return len(set(values)) > MAX_CLASSES or any(
        "," in value or "%" in value or not number_of(value).is_integer() for value in values
    )


def refuse_classes(statements: Statements) -> None:
    if statements.classes:
        problem = "these rules give amounts, so they have no classes. Delete this sentence."
        raise error_at(statements.classes[0], problem)
    read_positive(statements, (), None)  # which refuses a positive class


def _amount(verdict: Verdict) -> Leaf:
    if verdict.value.type != "NUMBER":
        raise error_at(verdict.value, "these rules give amounts, so this must be a number.")
    if verdict.chances:
        raise error_at(verdict.chances[0].number, "an amount has no chance. Delete WITH CHANCE.")
    return Leaf(numbers=(moderate_number(verdict.value),))


def _implied_positive(verdicts: list[Verdict]) -> Label | None:
    """The one class that all the chances are of, or that is given though it is the less likely."""
    stated = [(chance, each.value) for each in verdicts for chance in each.chances]
    about = {label_of(chance.label or own) for chance, own in stated}
    flagged = (own for (number, label), own in stated if not label and _chance(number) < 0.5)
    return about.pop() if len(about) == 1 else next(map(label_of, flagged), None)


def _check_bare_chances(
    verdicts: list[Verdict], classes: tuple[Label, ...], positive: Label | None
) -> None:
    """`late is "no" WITH CHANCE 4%` says 4% of "no", and surely means 4% of "yes"."""
    if positive is None:
        positive = _implied_positive(verdicts)
    for _, own, chances in verdicts:
        for number, label in chances:
            if not label and label_of(own) != positive and _chance(number) < 0.5:
                other = wording.literal(classes[1 - classes.index(label_of(own))])
                raise error_at(
                    number,
                    f"this reads as the chance of {own}, the rule's own class. Say which you "
                    f"mean: {number} OF {other}, or {number} OF {own}.",
                )


def _chance(token: Token) -> float:
    if not token.endswith("%"):
        raise error_at(token, "write a chance with a percent sign, such as 31%.")
    if not 0 <= (chance := number_of(token)) <= 1 + 1e-9:
        raise error_at(token, "a chance lies between 0% and 100%.")
    return chance


def _chances(verdict: Verdict, classes: tuple[Label, ...]) -> tuple[float, ...] | None:
    if not verdict.chances:
        return None
    stated: dict[Label, float] = {}
    for number, token in verdict.chances:
        if (label := known_class(token or verdict.value, classes)) in stated:
            raise error_at(number, f"the chance of {wording.literal(label)} is stated twice.")
        stated[label] = _chance(number)
    total = sum(stated.get(label, 0.0) for label in classes)
    unstated, whole = len(classes) - len(stated), math.isclose(total, 1)
    if unstated == 1 and total <= 1 and (len(classes) == 2 or not whole):
        return tuple(stated.get(label, 1 - total) for label in classes)
    if not whole:
        remedy = "State the others too, each with OF and its class." if total < 1 else "Lower one."
        if len(classes) == 1:
            remedy = "Name the other class in `The classes are`."
        problem = f"these chances add up to {total * 100:.10g}%, not 100%. {remedy}"
        raise error_at(verdict.chances[0].number, problem)
    return tuple(stated.get(label, 0.0) for label in classes)
