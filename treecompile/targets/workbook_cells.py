"""What a workbook's table holds, column by column. `frontends/workbook` reads it back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from treecompile.ir import Column, Condition, Model, Prediction, Rule
from treecompile.ir.columns import whole_if_possible
from treecompile.lowering import sheet_words as words
from treecompile.lowering import wording
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.rules import stated_chances

Content: TypeAlias = str | int | float | None
Role: TypeAlias = Literal["key", "test", "result", "figure"]

TEXT, NUMBER, COUNT, SHARE, CHANCE = "@", "General", "#,##0", "0.0%", "0.0############%"
_ORDER_STEP = 10
"""Leaves room for rules in between."""


class Field(NamedTuple):
    heading: str
    role: Role
    number_format: str
    cells: Sequence[Content]


def fields_of(view: Lowered) -> list[Field]:
    model, rules = view.ir, view.ir_rules
    numbers = [rule.number for rule in rules]
    fields = [Field(words.RULE, "key", NUMBER, numbers)]
    # A card's order only settles ties between reasons, and the last digit of a sum.
    if not view.is_card or numbers != sorted(numbers):
        order = [
            index * _ORDER_STEP if not rule.is_default else words.OTHERWISE
            for index, rule in enumerate(rules, 1)
        ]
        fields.insert(0, Field(words.ORDER, "key", NUMBER, order))
    fields.append(
        Field(words.NAME, "key", TEXT, [rule.name and text_cell(rule.name) for rule in rules])
    )
    fields += _card(model, rules) if view.is_card else _decisions(model, rules)
    return [*fields, *_figures(view, rules)]


def _card(model: Model, rules: Sequence[Rule]) -> Iterator[Field]:
    columns, tests, others = list[Content](), list[Content](), list[Content]()
    for rule in rules:
        first = next(iter(rule.conditions), None)
        columns.append(name_cell(first.column) if first else None)
        tests.append(_test(first, model.column[first.column]) if first else None)
        rest = replace(rule, conditions=rule.conditions[1:])
        others.append(" AND ".join(wording.rule_tests(rest, model.column)))
    yield Field(words.COLUMN, "test", TEXT, columns)
    yield Field(words.TEST, "test", TEXT, tests)
    yield Field(words.ALSO, "test", TEXT, others)
    points = [number_cell(rule.leaf.numbers[0]) for rule in rules]
    yield Field(words.POINTS if model.classes else words.ADDS, "result", NUMBER, points)


def _decisions(model: Model, rules: Sequence[Rule]) -> Iterator[Field]:
    by_rule = [{test.column: test for test in rule.conditions} for rule in rules]
    for name in dict.fromkeys(name for own in by_rule for name in own):
        cells = [_test(own[name], model.column[name]) if name in own else None for own in by_rule]
        yield Field(f"{words.IF} {name_cell(name)}", "test", TEXT, cells)
    if any(rule.choices for rule in rules):
        ors = [" AND ".join(wording.choices(rule, model.column, alone=True)) for rule in rules]
        yield Field(words.ALSO, "test", TEXT, ors)
    form = TEXT if model.classes and isinstance(model.classes[0], str | bool) else NUMBER
    given = [result_cell(rule.leaf.prediction) for rule in rules]
    yield Field(f"{words.THEN} {name_cell(model.target)}", "result", form, given)
    stated = [stated_chances(model, rule.leaf) for rule in rules]
    for label in model.classes:
        if any(label in own for own in stated):
            chances = [_chance(own[label]) if label in own else None for own in stated]
            yield Field(f"{words.CHANCE_OF} {result_cell(label)}", "result", CHANCE, chances)


def _figures(view: Lowered, rules: Sequence[Rule]) -> Iterator[Field]:
    if not view.counted:
        return
    yield Field(words.ROWS, "figure", COUNT, [rule.rows for rule in view.rules])
    if view.classes and not view.is_card and view.positive is None:
        yield Field(words.RIGHT, "figure", SHARE, [rule.accuracy for rule in view.rules])
    if any(rule.leaf.error is not None for rule in rules):
        yield Field(words.ERROR, "figure", NUMBER, [rule.leaf.error for rule in rules])


def _test(condition: Condition, column: Column) -> str:
    phrases = wording.phrases(condition, column)
    if len(phrases) == 1:
        return phrases[0]
    if condition.missing and column.stand_in is None:
        return f"({_test(condition.with_missing(False), column)}) or missing"
    return " and ".join(f"({phrase})" if " or " in phrase else phrase for phrase in phrases)


def _is_plain(text: str, openings: str) -> bool:
    """Whether it can be read back from a cell as it is."""
    return text.isprintable() and text == text.strip() and text[:1] not in openings


def name_cell(name: str) -> str:
    return name if _is_plain(name, "[") else wording.name(name)


def text_cell(text: str) -> str:
    return text if _is_plain(text, words.QUOTES) else wording.literal(text)


def result_cell(result: Prediction) -> Content:
    if isinstance(result, str):
        return text_cell(result)
    return wording.literal(result) if isinstance(result, bool) else number_cell(result)


def _survives(number: float) -> bool:
    """Spreadsheets keep 15 digits, and no very small numbers."""
    return not number or (float(f"{number:.15g}") == number and abs(math.log10(abs(number))) < 15)


def number_cell(number: float) -> Content:
    return whole_if_possible(number) if _survives(number) else wording.literal(number)


def _chance(chance: float) -> Content:
    return chance if _survives(chance) else wording.exact_percent(chance)
