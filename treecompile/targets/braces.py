"""What the languages that write `if (a && b) {` have in common."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from treecompile.ir import Kind, cells
from treecompile.ir.errors import LimitError
from treecompile.ir.evaluator import MOST_REASONS
from treecompile.ir.sums import LARGEST_EXPONENT, MOST_DOUBLINGS
from treecompile.lowering.comparisons import ALWAYS, NEVER, Clauses, Comparison, Native
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.reading import date_reading
from treecompile.lowering.steps import Check, Step
from treecompile.targets.literals import identifiers, number_lines


class Syntax(NamedTuple):
    """`{}` stands for a variable. Missing text is always empty."""

    literal: Callable[[Native], str]
    compare: Callable[[Comparison, str, Kind], str]
    is_missing: Mapping[Kind, str]
    is_present: Mapping[Kind, str]
    reserved: Collection[str]
    joined: Callable[[list[str]], str]
    """Makes a variable's name from words."""
    numbers_miss_as_nan: bool = True
    constant: str = "{1}"
    """A test of variable {0} that is always {1}. Only a hand-written model has one."""


def camel_case(words: list[str]) -> str:
    return words[0] + "".join(map(str.capitalize, words[1:]))


def context(model: Lowered, syntax: Syntax) -> dict[str, Any]:
    """What such a language's templates get, besides `model`."""
    variables = identifiers((each.name for each in model.columns), syntax.reserved, syntax.joined)

    @cache
    def alternatives(check: Check) -> list[str]:
        return _alternatives(check, variables[check.column.name], syntax)

    def test(step: Step) -> str:
        return _all_of(list(map(alternatives, step.checks)))

    def listed(values: Iterable[Native]) -> str:
        return ", ".join(map(syntax.literal, values))

    def added(points: float) -> str:
        return str(int(points)) if model.sum and model.sum.whole else syntax.literal(points)

    columns = model.ir.tested_columns
    dates = {column.name: date_reading(column) for column in columns if column.kind is Kind.DATE}
    return {
        "variables": variables,
        "test": test,
        "literal": syntax.literal,
        "listed": listed,
        "added": added,
        "number_lines": number_lines,
        "kinds": {column.kind for column in columns},
        "on_axis": any(column.kind is not Kind.TEXT for column in columns),
        "folds": any(column.kind is Kind.TEXT and not column.exact for column in columns),
        "small_letters": model.small_letters,
        "dates": dates,
        "has_layouts": any(reading.layout for reading in dates.values()),
        "cells": cells,
        "unusual": "".join(map(chr, cells.ORDINARY)),
        "truth_words": {
            truth: [word for word, meant in cells.TRUTH_WORDS.items() if meant == truth]
            for truth in (True, False)
        },
        "zip": zip,
        "flat": lambda lists: list(chain.from_iterable(lists)),
        "sums": len(model.sum.base) if model.sum else 0,
        "largest_exponent": LARGEST_EXPONENT,
        "most_doublings": MOST_DOUBLINGS,
        "most_reasons": MOST_REASONS,
    }


def _all_of(tests: list[list[str]]) -> str:
    """Join tests, each a list of alternatives."""
    if len(tests) == 1:
        either = tests[0]
        bracketed = (f"({each})" if len(either) > 1 and " && " in each else each for each in either)
        return " || ".join(bracketed)
    return " && ".join(test[0] if len(test) == 1 else f"({_all_of([test])})" for test in tests)


def _alternatives(check: Check, variable: str, syntax: Syntax) -> list[str]:
    """Of which one must hold."""
    kind = check.column.kind

    def present(clauses: Clauses) -> list[str]:
        if clauses in (ALWAYS, NEVER):
            return [syntax.constant.format(variable, syntax.literal(clauses == ALWAYS))]
        written = [[syntax.compare(each, variable, kind) for each in clause] for clause in clauses]
        return written[0] if len(written) == 1 else [_all_of(written)]

    gaps, clauses = check.gaps_remain, check.key_clauses
    if kind is Kind.TEXT:
        return present(check.with_empty_text() if gaps else clauses)
    if not gaps or clauses == (ALWAYS if check.missing else NEVER):
        return present(clauses)
    if check.missing:
        missing = syntax.is_missing[kind].format(variable)
        return [missing, *(() if clauses == NEVER else present(clauses))]
    nan_fails = any(each.operator != "not in" for clause in clauses for each in clause)
    if kind is Kind.NUMBER and syntax.numbers_miss_as_nan and nan_fails:
        return present(clauses)
    guard = [syntax.is_present[kind].format(variable)]
    return [_all_of([guard, present(clauses)])] if clauses else guard


def largest_label(model: Lowered, language: str) -> int:
    """The size of the largest whole-number label, which must fit in 64 bits."""
    largest = max(abs(int(label)) for label in model.classes)
    if largest >= 2**63:
        raise LimitError(f"{language}'s integers cannot hold this model's labels. Make them text.")
    return largest
