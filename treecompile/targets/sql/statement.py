"""Writes one expression, or a SELECT or a view of several."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from treecompile.common.options import OutputOptions
from treecompile.ir import Kind
from treecompile.ir.errors import OptionError
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.steps import Check
from treecompile.targets.environment import render
from treecompile.targets.registry import Target
from treecompile.targets.sql import layout, text_cells
from treecompile.targets.sql.bindings import HELPER_PREFIX, Binding
from treecompile.targets.sql.cases import Cases, too_large
from treecompile.targets.sql.dialects import DIALECTS, Dialect
from treecompile.targets.sql.names import Names
from treecompile.targets.sql.outputs import Output, decided, outputs_of
from treecompile.targets.sql.stages import running_totals, shared_tests, staged
from treecompile.targets.sql.sums import Sums

MOST_LEAVES = 64_000
"""Past this, DuckDB and Spark take minutes to plan a query."""
MOST_SUMS = 100
"""Engines take about this many arguments in a call."""
_MANY_TREES = 20
_OPERATION = re.compile("[(,]| OR | AND | NULL")
_OPERATIONS_IN_AN_ARM = 4
"""Set so that each kind of test stays under the size at which Trino 434 failed to compile it."""


def write(target: Target, model: Lowered, options: OutputOptions) -> str:
    selected = selected_expressions(model, DIALECTS[str(target.dialect)], options)
    if options.table is None and len(selected) > 1:
        raise OptionError(
            f"An expression gives one value, and this selects {len(selected)}. For a SELECT with "
            "them all, give --table NAME."
        )
    return statement(target, model, options, selected)


def selected_expressions(
    model: Lowered, dialect: Dialect, options: OutputOptions
) -> dict[str, Output]:
    """By the name of the column that each gives. Refuses early a model that is too large."""
    if model.sum:
        leaves = sum(len(leaf.numbers) for member in model.ir.members for leaf in member.leaves)
        if leaves > MOST_LEAVES:
            raise too_large(dialect, MOST_LEAVES, "leaves in an ensemble", leaves)
        if len(model.sum.base) > MOST_SUMS:
            raise too_large(dialect, MOST_SUMS, "classes in an ensemble", len(model.sum.base))
    return {
        name: output
        for select in options.selected
        for name, output in outputs_of(model, select).items()
    }


def statement(
    target: Target, model: Lowered, options: OutputOptions, selected: Mapping[str, Output]
) -> str:
    writer = SqlWriter(model, DIALECTS[str(target.dialect)], options, selected)
    if options.table is None:
        return writer.expression()
    view = None if options.view is None else writer.names.table(options.view)
    return writer.select(writer.names.table(options.table), view)


class SqlWriter:
    """Good for one `expression` or `select`."""

    def __init__(
        self,
        model: Lowered,
        dialect: Dialect,
        options: OutputOptions,
        selected: Mapping[str, Output],
    ) -> None:
        self.names = Names(model.ir, dialect, options)
        self._model, self._dialect = model, dialect
        self._outputs = dict(zip(self.names.aliases(selected), selected.values(), strict=True))
        self._cases = Cases(dialect, self._tested_name)
        self._sums = model.sum and Sums(model, model.sum, self._cases, self.names.free("total"))
        self._qualifier = ""

    def expression(self) -> str:
        [output] = self._outputs.values()
        return self._checked(self._value(output) + "\n")

    def select(self, table: str, view: str | None = None) -> str:
        dialect, names, sums = self._dialect, self.names, self._sums
        uses = Counter(i for output in self._outputs.values() if sums for i in sums.needed(output))
        shares_sums = bool(sums and sums.can_be_named) and max(uses.values(), default=0) > 1
        guards_names = dialect.same_name == "first wins" and view is None
        joins = (shares_sums and dialect.same_name != "replaces") or guards_names
        source = names.free("source") if joins or dialect.needs_table_alias else None
        if source:
            table = f"{table} AS {source}"
        if shares_sums and dialect.reads_text:  # json_each has columns such as `type` and `value`
            self._qualifier = f"{source}."
        shared: dict[int, str] = {}
        many_trees = not self._model.is_card and len(self._model.ir.members) >= _MANY_TREES
        if sums and many_trees and dialect.in_stages:
            shared = self._references(dialect.in_statement, sorted(uses))
            table = self._staged(table, sums, shared)
        elif sums and shares_sums:
            totals = {index: self._completed(sums.total(index)) for index in sorted(uses)}
            shared = self._references(dialect.in_statement, list(totals))
            table = self._bound(dialect.in_statement, totals, table=table)
        sql = render(
            "sql/statement.sql.j2",
            dialect=dialect,
            view=view,
            table=table,
            source=source,
            guards_names=guards_names,
            columns={
                names.quoted(alias): layout.indented(self._value(output, shared))
                for alias, output in self._outputs.items()
            },
            own_names=(dialect.quote_text(name.lower()) for name in self._outputs),
            helper_prefix=HELPER_PREFIX if HELPER_PREFIX in table else None,
        )
        most = dialect.limits.view_characters
        if view and most and len(sql) > most:
            raise too_large(dialect, most, "characters in a view", len(sql))
        return self._checked(sql)

    def _staged(self, table: str, sums: Sums, names: dict[int, str]) -> str:
        tests = shared_tests(self._model, self._dialect, self._tested_name)
        self._cases.predicates |= tests.predicates
        totals = running_totals({name: sums.addends(index) for index, name in names.items()})
        return staged(table, [*tests.stages, *totals])

    def _value(self, output: Output, shared: dict[int, str] | None = None) -> str:
        if not (sums := self._sums):
            return self._completed(decided(self._model, output, self._cases))
        totals = shared or {index: sums.total(index) for index in sums.needed(output)}
        if not shared and len(totals) > 1 and (binding := self._dialect.in_expression):
            body = sums.value(output, self._references(binding, list(totals)))
            return self._completed(self._bound(binding, totals, body=body))
        return self._completed(sums.value(output, totals))

    def _tested_name(self, check: Check) -> str:
        name = self.names.column(check.column.name)
        return self._qualifier + name if check.column.kind is Kind.TEXT else name

    def _completed(self, sql: str) -> str:
        """One value whose CASEs were just written, with what reads their cells from text."""
        if most := self._dialect.limits.operations:
            operations = len(_OPERATION.findall(sql)) + _OPERATIONS_IN_AN_ARM * sql.count("WHEN ")
            if operations > most:
                raise too_large(self._dialect, most, "operations in one value", operations)
        tested, self._cases.tested = self._cases.tested, set()
        columns = {
            self.names.column(column.name): column
            for column in self._model.ir.tested_columns
            if self._dialect.reads_text and column.name in tested and column.kind is not Kind.TEXT
        }
        return text_cells.with_readers(sql, columns, self._qualifier) if columns else sql

    def _fields(self, indexes: Sequence[int]) -> dict[int, dict[str, object]]:
        """What a binding's formats may say of each sum."""
        whole = self._model.sum and self._model.sum.whole
        return {
            index: {
                "alias": self.names.free("sums"),
                "name": self.names.free(f"score_{index + 1}" if len(indexes) > 1 else "score"),
                "type": "INTEGER" if whole else "DOUBLE",
                "offset": position,
                "position": position + 1,
            }
            for position, index in enumerate(indexes)
        }

    def _references(self, binding: Binding, indexes: Sequence[int]) -> dict[int, str]:
        fields = self._fields(indexes)
        return {index: binding.reference.format(**fields[index]) for index in indexes}

    def _bound(self, binding: Binding, totals: dict[int, str], **around: str) -> str:
        fields = self._fields(list(totals))
        return binding.form.format(
            sums=layout.block(binding.item.format(value=totals[i], **fields[i]) for i in totals),
            declarations=", ".join(binding.declaration.format(**each) for each in fields.values()),
            alias=self.names.free("sums"),
            **around,
        )

    def _checked(self, sql: str) -> str:
        most = self._dialect.limits.statement_bytes
        if most and (size := len(sql.encode())) > most:
            raise too_large(self._dialect, most, "bytes", size)
        return layout.finished(sql)
