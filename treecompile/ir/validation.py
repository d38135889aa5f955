"""What makes a model well formed. The outputs rely on every point."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from itertools import pairwise

from treecompile.ir.cells import number_readings
from treecompile.ir.columns import Column, Kind
from treecompile.ir.conditions import FALSE_TRUE_CUT, Condition, OneOf, following_stand_in
from treecompile.ir.errors import LimitError, ModelError
from treecompile.ir.figures import Assessment
from treecompile.ir.leaves import Leaf
from treecompile.ir.limits import MAX_CASES, MAX_CLASSES, MAX_COLUMNS, MAX_DEPTH, MAX_NODES
from treecompile.ir.logic import RuleList, Split, Tree, are_opposites
from treecompile.ir.members import Member
from treecompile.ir.model import Model
from treecompile.ir.sums import Link, Sum

_MAX_COUNT = 2**63
MAX_NUMBER = 1e150
"""No sum of numbers up to this overflows, and nor does a square."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise ModelError(f"It is damaged: {problem}.")


def validate(model: Model) -> None:
    _check_limit(len(model.classes), MAX_CLASSES, "classes")
    _check_limit(len(model.columns), MAX_COLUMNS, "columns")
    check_nodes(sum(len(m.logic.nodes) for m in model.members if isinstance(m.logic, Tree)))
    require(_distinct(model.classes), "its classes are repeated")
    two_sided = len(model.classes) == 2 and model.positive in model.classes
    require(model.positive is None or two_sided, "its positive class is not one of two classes")
    require(len(model.column) == len(model.columns), "two columns share a name")
    for column in model.columns:
        _check_column(column)
    known = {column.name: frozenset(column.values) for column in model.columns}
    for condition in dict.fromkeys(model.conditions()):
        _check_condition(condition, model.column[condition.column], known[condition.column])
    if model.sum is None:
        require(len(model.members) == 1, "it has no sum, so it must have just one member")
    else:
        _check_sum(model.sum, len(model.classes), len(model.members))
    for member in model.members:
        if isinstance(member.logic, Tree):
            _check_tree(member.logic)
            require(member.default or not member.logic.needs_default(), "it lacks a default")
        else:
            _check_rules(member.logic)
        _check_leaves(member, model)
        may_have = model.sum is None and isinstance(member.logic, RuleList) and member.default
        require(may_have or not member.default_name, "only a list's default can have a name")
    require(not (model.is_ensemble and model.rule_names), "its trees have names")
    for name, *cells in model.odd_cells:
        require(name in model.column and _are_counts(cells), "its counts of cells are wrong")
    if model.score_counts:
        sums, *counts = zip(*model.score_counts, strict=True)
        one_sum = model.sum is not None and len(model.sum.base) == 1 and len(model.classes) == 2
        rising = all(low < high for low, high in pairwise(sums))
        require(one_sum and rising and all(map(_are_counts, counts)), "its score counts are wrong")
    if model.training and model.training.assessment:
        _check_assessment(model.training.assessment, len(model.classes))


def check_nodes(count: int) -> None:
    _check_limit(count, MAX_NODES, "nodes")


def _distinct(items: Sequence[object]) -> bool:
    return len(set(items)) == len(items)


def _check_limit(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise LimitError(f"The model has more than {limit:,} {what}, which is the limit.")


def _check_column(column: Column) -> None:
    known = set(column.values)
    sound = (
        _distinct(column.values)
        and "" not in known
        and (column.kind is Kind.TEXT or not (known or column.spellings))
        and known.isdisjoint(column.spellings)
        and "" not in column.spellings
        and known.issuperset(filter(None, column.spellings.values()))
        and (not isinstance(column.stand_in, str) or column.stand_in in known)
        and (column.exact or column.folds_cleanly)
    )
    require(sound, f'the values, spellings and stand-in of "{column.name}" disagree')
    sound = (
        column.decimal in ("", ".", ",")
        and (not column.unit or number_readings(f"1{column.unit}")[0] == column.unit)
        and (column.kind is Kind.NUMBER or not (column.decimal or column.unit or column.decorated))
        and (not column.date_format or column.kind is Kind.DATE)
        and (not column.date_format or is_date_format(column.date_format))
    )
    require(sound, f'"{column.name}" has no such way of writing its cells')


def is_date_format(text: str) -> bool:
    try:
        datetime.strptime(datetime(2021, 3, 14, tzinfo=UTC).strftime(text), text)
    except (ValueError, re.error):
        return False
    return "%" in text


def _check_condition(condition: Condition, column: Column, known: frozenset[str]) -> None:
    if isinstance(condition, OneOf):
        sound = condition.values <= known
    else:
        cuts = condition.cuts
        sound = all(low < high for low, high in pairwise(cuts))
        if column.kind is Kind.BOOLEAN:
            sound = cuts in ((), (FALSE_TRUE_CUT,))
        elif column.kind is Kind.DATE and cuts:
            sound = sound and cuts[-1] < date.max.toordinal()
    require(sound, f'a test on "{column.name}" has values that the column cannot hold')
    follows = following_stand_in(condition, column) == condition
    require(follows, f'a test on "{column.name}" sends a missing value away from its stand-in')


def _check_tree(tree: Tree) -> None:
    shape = "its nodes do not form a tree in preorder (is there a cycle?)"
    stack = [0]
    for index, node in enumerate(tree.nodes):
        if not stack or stack.pop() != index:
            require(False, shape)
        if isinstance(node, Split):
            stack += [child for _, child in reversed(node.branches)]
    require(not stack, shape)
    if len(tree.nodes) > MAX_DEPTH:
        _check_limit(tree.depth(), MAX_DEPTH, "levels")
    require(all(map(_disjoint, tree.distinct_splits)), "a node has no clear branches")


def _disjoint(conditions: Sequence[Condition]) -> bool:
    if not conditions or are_opposites(conditions):
        return bool(conditions)
    covered, *others = conditions
    for other in others:
        if not (covered & other).is_empty:
            return False
        covered |= other
    return True


def _check_rules(logic: RuleList) -> None:
    numbers = [rule.number for rule in logic.rules]
    in_range = all(0 < number < 2**31 - 1 for number in numbers)
    require(in_range and _distinct(numbers), "its rule numbers repeat or are out of range")
    for rule in logic.rules:
        alternatives = [case for choice in rule.choices for case in choice]
        sound = (
            not rule.is_default
            and all(alternatives)
            and all(
                _distinct([test.column for test in case])
                for case in (rule.conditions, *alternatives)
            )
        )
        require(sound, f"rule {rule.number} needs one test per column")
        require(all(len(each) > 1 for each in rule.choices), f"rule {rule.number} has a lone OR")
        _check_limit(math.prod(map(len, rule.choices)), MAX_CASES, "ways to meet one rule")


def _check_sum(output: Sum, classes: int, members: int) -> None:
    if not classes:
        sound = len(output.base) == 1 and output.link in (Link.NONE, Link.MEAN, Link.EXP)
    elif len(output.base) == 1:
        sound = classes == 2 and output.link in (Link.NONE, Link.MEAN, Link.LOGISTIC)
    else:
        sound = len(output.base) == classes and output.link in (Link.NONE, Link.MEAN, Link.SOFTMAX)
    require(sound and output.favoured in (0, 1), "its sum does not fit its classes")
    require(members or output.link is not Link.MEAN, "it takes the mean of no members")
    require(_moderate((*output.base, output.threshold)), "its sum is too large")
    if scale := output.scale:
        positive = min(scale.odds, scale.doubling) > 1 / MAX_NUMBER and _moderate(scale)
        require(positive and output.link is Link.LOGISTIC, "its scale of points makes no sense")


def _moderate(numbers: Sequence[float]) -> bool:
    return all(abs(number) <= MAX_NUMBER for number in numbers)


def _check_leaves(member: Member, model: Model) -> None:
    require(member.leaves, "it has no rules")
    first, classes = member.leaves[0], len(model.classes)
    of_labels = bool(classes) and model.sum is None
    sums = len(model.sum.base) if model.sum else 1
    require(0 <= member.first_sum <= sums - max(1, len(first.numbers)), "a leaf fits no sum")
    widths = (classes,) if of_labels else (classes, 1)
    for leaf in {id(leaf): leaf for leaf in member.leaves}.values():  # a forest shares them
        if of_labels:
            _check_label(leaf, model)
        else:
            sound = leaf.label is None and leaf.chances is None and _moderate(leaf.numbers)
            require(sound and 0 < len(leaf.numbers) == len(first.numbers), "a leaf has no numbers")
        for mass, first_mass in ((leaf.counts, first.counts), (leaf.weights, first.weights)):
            require((mass is None) == (first_mass is None), "only some leaves have counts")
            if mass is not None:
                alike = len(mass) in widths and len(mass) == len(first_mass or ())
                require(alike and _are_counts(mass), "a leaf's counts are wrong")


def _check_label(leaf: Leaf, model: Model) -> None:
    known = leaf.label in model.class_index and type(leaf.label) is type(model.classes[0])
    require(known and not leaf.numbers, f"the label {leaf.label!r} is not among its classes")
    if (chances := leaf.chances) is not None:
        sound = len(chances) == len(model.classes) and _are_counts(chances)
        require(sound and math.isclose(sum(chances), 1), "a leaf's chances do not add up to 1")


def _check_assessment(assessment: Assessment, classes: int) -> None:
    rows = assessment.confusion
    square = len(rows) == classes and all(len(row) == classes and _are_counts(row) for row in rows)
    if not classes:
        sound = not rows and assessment.errors is not None and assessment.rows > 0
    elif rows:
        sound = square and not assessment.errors and assessment.rows > 0
    else:
        sound = assessment.ranking is not None and not assessment.errors
    require(sound, "its measured figures do not fit its classes")


def _are_counts(amounts: Sequence[float]) -> bool:
    return bool(amounts) and min(amounts) >= 0 and max(amounts) < _MAX_COUNT
