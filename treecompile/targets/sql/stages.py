"""A large ensemble on DuckDB, as subqueries that each add columns to the one before.

DuckDB's time in a CASE goes by the operations that its arms hold, so the first stages leave each
arm with one: a ready truth, or a comparison that needs no guard. Its time to plan a sum goes by
the square of the terms, so the later stages each add a few trees to a running total.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from treecompile.ir import Kind
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.steps import Check
from treecompile.targets.sql.bindings import HELPER_PREFIX
from treecompile.targets.sql.dialects import Dialect
from treecompile.targets.sql.layout import block
from treecompile.targets.sql.predicates import all_of, literal, predicate

_LEAST_USES = 6
_TREES_IN_A_STAGE = 15


class SharedTests(NamedTuple):
    stages: list[str]
    """Select lists."""
    predicates: dict[Check, list[str]]


def shared_tests(model: Lowered, dialect: Dialect, named: Callable[[Check], str]) -> SharedTests:
    numbers: dict[str, str] = {}
    truths: dict[str, str] = {}

    def name_of(value: str, stage: dict[str, str]) -> str:
        return stage.setdefault(value, f"{HELPER_PREFIX}{len(numbers) + len(truths) + 1}")

    def written(check: Check) -> list[str]:
        match check.column.kind, check.clauses:
            case Kind.NUMBER, [[("<" | "<=" | ">" | ">=" as operator, [cut])]]:
                # A missing number becomes the infinity that goes its way. NaN is above all already.
                number = dialect.as_number.format(named(check))
                if operator.startswith(">") == check.missing or not check.gaps:
                    filled = f"coalesce({number}, 'inf')"
                else:
                    filled = f"coalesce(nullif({number}, 'nan'), '-inf')"
                return [f"{name_of(filled, numbers)} {operator} {literal(cut, dialect)}"]
        return predicate(check, named(check), dialect)

    # A tree is written once for each sum that it adds to.
    steps = (step for term in model.terms for step in term.steps * term.width)
    checks = Counter(check for step in steps for check in step.checks)
    predicates = {check: written(check) for check in checks}
    tests = {check: all_of([predicates[check]]) for check in checks}
    uses = Counter[str]()
    for check, count in checks.items():
        uses[tests[check]] += count
    for check, test in tests.items():
        if uses[test] >= _LEAST_USES:
            predicates[check] = [name_of(test, truths)]
    stages = [
        block(["*", *(f"{value} AS {name}" for value, name in stage.items())])
        for stage in (numbers, truths)
        if stage
    ]
    return SharedTests(stages, predicates)


def running_totals(addends: Mapping[str, Sequence[str]]) -> list[str]:
    """Select lists that leave each sum under its name. Its addends stay in their order."""
    longest = max(map(len, addends.values()))
    step = max(_TREES_IN_A_STAGE, math.isqrt(longest))  # stages can nest only so deep
    starts = range(1, longest, step)
    stages, so_far = [], {name: terms[0] for name, terms in addends.items()}
    for number, start in enumerate(starts, 1):
        totals = []
        for name, terms in addends.items():
            added = "\n+ ".join([so_far[name], *terms[start : start + step]])
            so_far[name] = name if number == len(starts) else f"{name}_part_{number}"
            totals.append(f"{added} AS {so_far[name]}")
        stages.append(block(["*", *totals]))
    return stages


def staged(table: str, stages: Sequence[str]) -> str:
    """FROM comes first, so that the stages read in the order in which they run."""
    for stage in stages:
        table = f"(FROM {table} SELECT{stage})"
    return table
