"""A member as the steps of code with early returns: what to read, test and return."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from treecompile.ir import Column, Kind, Model, OneOf, Outcome
from treecompile.lowering.chain import Guard, chain
from treecompile.lowering.comparisons import Clauses, Native, clauses, membership


@dataclass(frozen=True, eq=False)
class ColumnView:
    """A column as templates see it, with its stand-in as a native value."""

    ir: Column
    name: str
    kind: Kind
    values: tuple[str, ...]
    pooled: bool
    spellings: Mapping[str, str]
    stand_in: Native | None
    exact: bool

    @classmethod
    def of(cls, column: Column) -> "ColumnView":
        return cls(
            column,
            column.name,
            column.kind,
            column.values,
            column.pooled,
            dict(sorted(column.spellings.items())),
            None if column.stand_in is None else column.native(column.stand_in),
            column.exact,
        )


class Check(NamedTuple):
    column: ColumnView
    clauses: Clauses
    """For a value that is not missing. Text lists every spelling that training had."""
    missing: bool
    gaps: bool
    """Whether a missing value can get this far."""
    key_clauses: Clauses
    """The same as `clauses`, for text that has been folded unless its column is exact."""

    @property
    def gaps_remain(self) -> bool:
        """The same as `gaps`, for code that puts in a column's stand-in as it reads a cell."""
        return self.gaps and self.column.stand_in is None

    def with_empty_text(self) -> Clauses:
        """A text check's `key_clauses`, made to give the answer for a missing value on "" too."""
        own = self.key_clauses
        listed = own[0][0] if own and own[0] else None
        negated = listed.operator == "not in" if listed else not own
        if not self.gaps or self.missing == negated:
            return own
        return membership((*(listed.values if listed else ()), ""), negated)


class Step(NamedTuple):
    depth: int
    checks: tuple[Check, ...]
    outcome: Outcome | None
    reads: tuple[ColumnView, ...]
    """The columns of its checks that this path has not yet read."""


def steps_of(model: Model, columns: Mapping[str, ColumnView]) -> list[Step]:
    @cache
    def check(guard: Guard) -> Check:
        condition, view = guard.condition, columns[guard.condition.column]
        if isinstance(condition, OneOf):
            spelt = clauses(condition.with_spellings(view.ir), view.ir)
            keyed = clauses(condition.on_keys(view.ir), view.ir)
        else:
            spelt = keyed = clauses(condition, view.ir)
        return Check(view, spelt, condition.missing, guard.gaps, keyed)

    steps, outcomes = [], model.outcomes
    read_at_depth: dict[str, int] = {}
    for depth, guards, position in chain(model):
        checks = tuple(map(check, guards))
        reads = tuple(each.column for each in checks if each.column.name not in read_at_depth)
        read_at_depth.update((column.name, depth) for column in reads)
        steps.append(Step(depth, checks, None if position is None else outcomes[position], reads))
        if not checks:  # the block ends
            while read_at_depth and next(reversed(read_at_depth.values())) == depth:
                read_at_depth.popitem()
    return steps
