"""Finds the rule that each row of a table reaches."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.analysis.separation import as_tree
from treecompile.common.threads import WORKERS, in_parallel
from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, Table
from treecompile.ir import Condition, Leaf, Model, OneOf, Range

_ConditionTest = Callable[[Condition, NDArray[Any]], NDArray[np.bool_]]
_ROWS_PER_LEAF = 4_000


def reach(model: Model, table: Table) -> NDArray[np.intp]:
    """For each row, the position of its rule in `model.rules`, `.leaves` and `.outcomes`."""
    meets, shape = condition_test(table), as_tree(model)
    positions = np.full(table.rows, len(model.leaves) - 1, dtype=np.intp)

    def down_the_list(waiting: NDArray[np.intp]) -> None:
        cases = ((at, case) for at, rule in enumerate(model.rules[:-1]) for case in rule.cases)
        for position, case in cases:
            matched = waiting
            for condition in case:
                data = table.cells[condition.column].data
                matched = matched.compress(meets(condition, data.take(matched)))
                if not len(matched):
                    break
            else:
                positions[matched] = position
                waiting = waiting.compress(positions.take(waiting) != position)

    def down_the_tree(all_rows: NDArray[np.intp]) -> None:
        assert shape is not None
        stack = [(0, all_rows)]
        while stack:
            index, rows = stack.pop()
            node = shape.tree.nodes[index]
            if isinstance(node, Leaf):
                positions[rows] = shape.positions[index]
            elif len(rows):
                data = table.cells[node.column].data.take(rows)
                stack += [
                    (child, rows.compress(meets(test, data))) for test, child in node.branches
                ]

    # Each part pays for each node in Python, so only a small model has the rows divided.
    parts = min(WORKERS, 1 + table.rows // (_ROWS_PER_LEAF * len(model.leaves)))
    rows_of_parts = np.array_split(np.arange(table.rows), parts)
    in_parallel(down_the_tree if shape else down_the_list, rows_of_parts, table.rows * (parts - 1))
    return positions


def condition_test(table: Table) -> _ConditionTest:
    """A function that says which of some of the table's cells meet a condition."""

    @cache
    def codes_of(name: str) -> dict[str, int]:
        values = table.cells[name].column.values
        return {value: code for code, value in enumerate(values, FIRST_VALUE_CODE)}

    def meets(condition: Condition, data: NDArray[Any]) -> NDArray[np.bool_]:
        if isinstance(condition, OneOf):
            return _holds_by_code(condition, codes_of(condition.column)).take(data)
        return _in_range(condition, data)

    return meets


def _holds_by_code(condition: OneOf, codes: dict[str, int]) -> NDArray[np.bool_]:
    holds = np.full(FIRST_VALUE_CODE + len(codes), condition.negated)
    holds[[codes[value] for value in condition.values if value in codes]] = not condition.negated
    holds[MISSING_CODE] = condition.missing
    return holds


def _in_range(condition: Range, data: NDArray[np.float64]) -> NDArray[np.bool_]:
    holds = np.full(len(data), condition.lowest)
    for cut in condition.cuts:
        holds ^= data > cut
    # NaN is above no cut, so it has fallen in with the lowest values.
    if condition.missing != condition.lowest:
        holds ^= np.isnan(data)
    return holds
