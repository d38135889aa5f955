"""Brings a file that may be larger than memory into embedded DuckDB, typed as it is in memory."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, pairwise

import polars as pl

from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.data.axes import read_axis, typed_series
from treecompile.data.batch import Batch, CellError, Source
from treecompile.data.engines.duckdb import DuckDb
from treecompile.data.engines.relations import Relation
from treecompile.data.kinds import Typing, has_codes
from treecompile.data.labels import read_amounts
from treecompile.data.raw import RawColumn
from treecompile.data.reading import Reading
from treecompile.data.roles import Roles
from treecompile.data.training import column_of, data_rows, has_amounts, roles_in
from treecompile.ir import Column, Kind
from treecompile.ir.errors import DataError
from treecompile.learning.dataset import Dataset
from treecompile.learning.in_sql.opening import open_in_engine
from treecompile.learning.in_sql.user_table import UserTable
from treecompile.targets.sql.dialects import DIALECTS

_TYPING_ROWS = 200_000


@contextmanager
def stage_in_duckdb(
    source: Source, read_options: ReadOptions, options: LearnOptions, sample_rows: int
) -> Iterator[tuple[Dataset, Reading]]:
    batches = _data_batches(source)
    head, rows = [], 0
    while rows < _TYPING_ROWS and (batch := next(batches, None)):
        head.append(batch)
        rows += batch.frame.height
    first = replace(source, batches=iter(head)).whole()
    if not rows:
        raise DataError(f"{source.name} has no rows to learn from.")
    roles = roles_in(source, first, options)
    with first.naming(roles.target):
        if has_amounts(RawColumn.of(first, roles.target), roles):
            roles = replace(roles, numeric=roles.numeric | {roles.target})
    typing = Typing.of(source, first, read_options)
    layout = _Layout(first, roles, typing)
    with closing(DuckDb(memory_limit=read_options.memory_limit, scratch=True)) as engine:
        if source.parquet_files and layout.as_stored:
            sql, schema = _parquet_scan(source.parquet_files), first.frame.schema
        else:
            staged = None
            for batch in chain([first], batches):
                frame = layout.typed(batch)
                staged = engine.append(
                    staged, frame.rename({name: f"c{at}" for at, name in enumerate(frame.columns)})
                )
            sql, schema = str(staged), frame.schema
        columns = {name: column for name, column in layout.columns.items() if column}
        table = UserTable(Relation(engine, source.name, sql, schema), roles, columns)
        dataset, reading = open_in_engine(table, source, read_options, options)
        reading.notes += typing.notes_on(roles.inputs)
        reading.sample = first.spread(sample_rows) if sample_rows else None
        yield dataset, reading


def _parquet_scan(paths: Sequence[str]) -> str:
    # Brackets keep DuckDB from taking a file's name for a pattern.
    literal = (re.sub(r"[*?\[]", r"[\g<0>]", os.path.abspath(path)) for path in paths)
    files = ", ".join(map(DIALECTS["duckdb"].quote_text, literal))
    return f"read_parquet([{files}], hive_partitioning = false, union_by_name = true)"


def _data_batches(source: Source) -> Iterator[Batch]:
    for batch, following in pairwise(chain(source.batches, [None])):
        assert batch is not None
        yield data_rows(source, batch, last=following is None)


class _Layout:
    """The columns as the first rows have them. A later row that would change one is an error."""

    def __init__(self, first: Batch, roles: Roles, typing: Typing) -> None:
        self._roles, self._typing = roles, typing
        self.columns: dict[str, Column | None] = {}
        self._undecided = set[str]()
        for name in (roles.target, roles.weight, roles.held_out_by, *roles.inputs):
            if name is not None:
                raw = RawColumn.of(first, name)
                with first.naming(name):
                    self.columns[name] = column = self._column(raw)
                if raw.is_text and column and column.kind is Kind.TEXT and not raw.present.any():
                    self._undecided.add(name)
        # DuckDB can read a Parquet file itself where it would make the same of every column.
        alike = (_is_stored_as(first.frame[name], each) for name, each in self.columns.items())
        self.as_stored = not self._undecided and all(alike)

    def typed(self, batch: Batch) -> pl.DataFrame:
        typed = []
        for name, column in self.columns.items():
            with batch.naming(name):
                typed.append(self._series(RawColumn.of(batch, name), column))
        return pl.DataFrame(typed)

    def _column(self, raw: RawColumn) -> Column | None:
        roles = self._roles
        if raw.name == roles.group or (raw.name == roles.target and raw.name not in roles.numeric):
            return Column(raw.name, Kind.TEXT)
        if raw.name == roles.weight:
            return self._typing.numbers(raw)
        return column_of(raw, roles, self._typing)

    def _series(self, raw: RawColumn, column: Column | None) -> pl.Series:
        if column is None:
            return pl.Series(raw.name, [None] * len(raw.series), pl.Binary)
        may_be_codes = column.kind is Kind.NUMBER and raw.name not in self._roles.numeric
        if (raw.name in self._undecided and self._column(raw) != column) or (
            may_be_codes
            and raw.series.dtype == pl.String
            and has_codes(raw.series, raw.plain_numbers)
            and not column.decimal
        ):
            raise CellError(
                0,
                "from about here on, the cells are of another kind than in the first rows. Move "
                f'such rows up, give --categorical "{raw.name}", or use --engine memory.',
            )
        if column.kind is Kind.TEXT:
            return _as_text(raw)
        read = read_amounts if raw.name == self._roles.target else read_axis
        return typed_series(raw.name, column.kind, read(raw, column))


def _as_text(raw: RawColumn) -> pl.Series:
    if raw.is_text:
        return raw.series.cast(pl.String)
    return raw.distinct.values.gather(raw.distinct.codes).alias(raw.name)


def _is_stored_as(series: pl.Series, column: Column | None) -> bool:
    if column and column.kind is Kind.TEXT:
        return RawColumn(series).is_text or series.dtype.is_integer() or series.dtype == pl.Boolean
    return not RawColumn(series).is_text and not getattr(series.dtype, "time_zone", None)
