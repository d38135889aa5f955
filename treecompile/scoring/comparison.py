"""Tries two models on the same rows, and counts what changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.analysis.alignment import Alignment, meanings_of
from treecompile.analysis.difference import Difference, Pair
from treecompile.analysis.effect import Effect
from treecompile.analysis.sum_difference import SumDifference
from treecompile.common.options import ReadOptions
from treecompile.data import stray_rows
from treecompile.data.matching import Matcher
from treecompile.data.roles import find_column
from treecompile.data.sources import open_rows
from treecompile.data.typed import FIRST_VALUE_CODE, MISSING_CODE, OTHER_CODE, Cells, Table
from treecompile.ir import Kind
from treecompile.ir.cells import as_text
from treecompile.scoring.known_rows import is_known, target_matcher
from treecompile.scoring.reaching import condition_test
from treecompile.scoring.scorer import Scored

_ROUNDING = 1e-12
"""Chances and sums this close are the same but for the order of additions."""


def compare(difference: Difference | SumDifference, data: Any, options: ReadOptions) -> Effect:
    effect, models = Effect(), difference.models
    with open_rows(data, options) as source:
        matchers = [Matcher(model.tested_columns, source, options) for model in models]
        target = models[1].target
        truths = []
        if find_column(target, source.header, source.name) is not None:
            truths = [target_matcher(model, source, options, target) for model in models]
        for batch in source.batches:
            batch = batch if source.typed else stray_rows.without_blank_rows(batch)
            if not batch.frame.height:
                continue
            scored = [Scored(models[side], matchers[side].read(batch)) for side in (0, 1)]
            effect.rows += batch.frame.height
            changed = _count_predictions(effect, *scored)
            if isinstance(difference, Difference):
                _count_by_rules(effect, difference, scored)
            else:
                effect.rescored += int(np.count_nonzero(_rescored(*scored) & ~changed))
                _count_by_card_rule(effect, difference, scored)
            for side, truth in enumerate(truths):
                _count_right(effect, side, truth.read(batch), scored[side])
    effect.notes = list(dict.fromkeys(note for each in matchers for note in each.notes))
    return effect


def _grouped(first: NDArray[Any], second: NDArray[Any]) -> Iterator[tuple[Pair, NDArray[np.intp]]]:
    """Each distinct pair of small whole numbers, with the rows that have it."""
    keys = first.astype(np.int64) << 32 | second.astype(np.int64)
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        yield (int(first[rows[0]]), int(second[rows[0]])), rows


def _count_predictions(effect: Effect, old: Scored, new: Scored) -> NDArray[np.bool_]:
    """Returns which rows change."""
    if new.model.classes:
        changed = np.zeros(new.table.rows, dtype=bool)
        for (before, after), rows in _grouped(old.classes, new.classes):
            move = old.model.classes[before], new.model.classes[after]
            if as_text(move[0]) != as_text(move[1]):
                effect.moves[move] += len(rows)
                changed[rows] = True
    else:
        added_up = old.model.sum or new.model.sum
        changed = ~np.isclose(old.amounts, new.amounts, rtol=_ROUNDING if added_up else 0, atol=0)
        effect.distance += float(abs(new.amounts - old.amounts)[changed].sum())
    effect.changed += int(np.count_nonzero(changed))
    return changed


def _rescored(old: Scored, new: Scored) -> NDArray[np.bool_]:
    before, after = old.model, new.model
    if before.has_shares and after.has_shares and before.classes == after.classes:
        figures = old.shares.T, new.shares.T
    elif before.classes and before.sum and after.sum and len(old.sums) == len(new.sums):
        figures = old.sums, new.sums
    else:
        return np.zeros(new.table.rows, dtype=bool)
    return np.asarray(~np.isclose(*figures, rtol=_ROUNDING, atol=0).all(axis=0))


def _count_by_card_rule(effect: Effect, difference: SumDifference, scored: list[Scored]) -> None:
    for index, change in enumerate(difference.changes):
        before, after = (
            np.where(each.positions[rule.member] == 0, rule.points, 0.0) if rule else 0.0
            for each, rule in zip(scored, change, strict=True)
        )
        effect.by_change[index] += int(np.count_nonzero(before != after))


def _count_by_rules(effect: Effect, difference: Difference, scored: list[Scored]) -> None:
    changes_of = defaultdict[Pair, list[int]](list)
    for index, change in enumerate(difference.changes if difference.complete else ()):
        for pair in change.pairs:
            changes_of[pair].append(index)
    if any(len(indexes) > 1 for indexes in changes_of.values()):
        table = _aligned_table(difference.alignment, [each.table for each in scored])
    else:
        table = Table(0, {})
    meets = condition_test(table)
    for pair, rows in _grouped(scored[0].positions[0], scored[1].positions[0]):
        if not difference.differs(pair):
            continue
        effect.by_pair[pair] += len(rows)
        if not difference.changes_prediction(pair):
            effect.rescored += len(rows)
        # The rows of two rules may take several boxes to describe.
        for index in changes_of[pair]:
            inside = rows
            box = difference.changes[index].box if len(changes_of[pair]) > 1 else {}
            for test in difference.space.conditions(box):
                inside = inside[meets(test, table.cells[test.column].data[inside])]
            effect.by_change[index] += len(inside)


def _aligned_table(alignment: Alignment, tables: Sequence[Table]) -> Table:
    cells = {}
    for name, column in alignment.columns.items():
        sides = [table.cells.get(name) for table in tables]
        data = next(each.data for each in sides if each)
        if column.kind is Kind.TEXT:
            data = _aligned_codes(alignment, name, sides, tables[0].rows)
        cells[name] = Cells(column, data)
    return Table(tables[0].rows, cells)


def _aligned_codes(
    alignment: Alignment, name: str, sides: list[Cells | None], rows: int
) -> NDArray[Any]:
    def meaning(cells: Cells | None, code: int) -> str | None:
        if cells is None or code == OTHER_CODE:
            return None
        return "" if code == MISSING_CODE else cells.column.values[code - FIRST_VALUE_CODE]

    codes = {
        text: code for code, text in enumerate(alignment.columns[name].values, FIRST_VALUE_CODE)
    }
    code_of = {meanings: codes[text] for meanings, text in alignment.representatives[name].items()}
    code_of[meanings_of("", alignment.sides[name])] = MISSING_CODE
    aligned = np.zeros(rows, dtype=np.intp)
    for pair, its_rows in _grouped(*(each.data if each else np.zeros(rows, int) for each in sides)):
        aligned[its_rows] = code_of.get(tuple(map(meaning, sides, pair)), OTHER_CODE)
    return aligned


def _count_right(effect: Effect, side: int, truth: NDArray[Any], scored: Scored) -> None:
    known = is_known(scored.model, truth)
    if scored.model.classes:
        effect.right[side] += int(np.count_nonzero(truth == scored.classes))
    else:
        effect.errors[side] += float(abs(truth - scored.amounts)[known].sum())
    if side:
        effect.labelled += int(np.count_nonzero(known))
