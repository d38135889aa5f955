"""Runs an output that is SQL."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import date
from typing import Any, NamedTuple

from treecompile.common.options import OutputOptions
from treecompile.data.engines.engine import Engine
from treecompile.ir import Column, Kind
from treecompile.ir.cells import as_text
from treecompile.ir.errors import EngineError, LimitError
from treecompile.lowering.comparisons import Native
from treecompile.lowering.lowered import Lowered
from treecompile.targets.registry import Target
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.statement import selected_expressions, statement
from treecompile.verify.checks import DoesNotRun, Given, Refused, Reply
from treecompile.verify.rows import Sample


def basis_expressions(model: Lowered, target: Target) -> list[str]:
    """For a row's rule number, or for each of its sums. None where they are past a limit."""
    options = OutputOptions(select="score" if model.sum else "rule")
    try:
        selected = selected_expressions(model, DIALECTS[str(target.dialect)], options)
        return [statement(target, model, options, dict([each])) for each in selected.items()]
    except LimitError:
        return []


class TypedQuery(NamedTuple):
    engine: Engine
    expressions: Sequence[str]
    """For the prediction, then perhaps for its basis."""

    def replies(self, sample: Sample) -> list[Reply]:
        try:
            rows = self.engine.evaluate(sample.typed_frame, self.expressions)
        except EngineError as error:
            raise DoesNotRun(str(error)) from None
        return [Given(row[0], row[1:]) for row in rows]


class SqliteQuery(NamedTuple):
    """A SQLite column holds whatever it is given, so this one is given the raw cells."""

    expressions: Sequence[str]

    def replies(self, sample: Sample) -> list[Reply]:
        names = list(map(DIALECTS["sqlite"].quote_name, sample.batch.frame.columns))
        columns = [
            [_stored(column, cell) for cell in sample.cells[column.name]]
            for column in sample.model.tested_columns
        ]
        # An expression may end in a comment, so each has its own line.
        selected = "\n,".join(self.expressions)
        select = (
            f"SELECT {selected}\nFROM probes WHERE {names[0]} BETWEEN ? AND ? ORDER BY {names[0]}"
        )
        try:
            with closing(sqlite3.connect(":memory:")) as database:
                declared = ", ".join([f"{names[0]} INTEGER PRIMARY KEY", *names[1:]])
                database.execute(f"CREATE TABLE probes ({declared})")
                database.executemany(
                    f"INSERT INTO probes VALUES ({', '.join('?' * len(names))})",
                    zip(range(sample.table.rows), *columns, strict=True),
                )
                database.execute(select, (0, -1))  # an error here is no row's fault
                return _replies(database, select, sample.table.rows)
        except sqlite3.Error as error:
            raise DoesNotRun(f"SQLite: {error}") from None


def _replies(database: sqlite3.Connection, select: str, rows: int) -> list[Reply]:
    """One refused row ends a query, so a stretch that has one is tried again in halves."""
    replies: list[Reply] = []
    stretches = [(0, rows - 1)]
    while stretches:
        first, last = stretches.pop()
        try:
            found = database.execute(select, (first, last)).fetchall()
            replies += [Given(row[0], row[1:]) for row in found]
        except sqlite3.OperationalError as error:
            if first == last:
                replies.append(Refused(f"SQLite: {error}"))
            else:
                middle = (first + last) // 2
                stretches += [(middle + 1, last), (first, middle)]
    return replies


def _stored(column: Column, cell: Native | None) -> Any:
    if cell != cell:  # SQLite has no NaN. What stands for one in an imported table is a marker.
        return None if column.kind is Kind.TEXT else "NA"
    too_large = isinstance(cell, int) and abs(cell) >= 2**63
    if isinstance(cell, date) or too_large or (column.kind is Kind.TEXT and cell is not None):
        return as_text(cell)
    return cell
